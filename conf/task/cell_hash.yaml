# Train the default hash's comparison network on a folder of photos.
_target_: spn.training.hash_cells.train_cells
run_dir: ${run_dir}
seed: ${seed}
smoke: ${smoke}

photos: ${data_root}/kodak # one or more folders; null uses scikit-image's samples
per_folder: 24
originals: 12000
steps: 8000

# The threshold flags this share of harmless copies of every fourth photo.
false_alarm: 0.005
calibration_copies: 5000
