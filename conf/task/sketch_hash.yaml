# Train the default hash's comparison network on a folder of photos.
_target_: spn.training.hashes.sketch.train_sketch
run_dir: ${run_dir}
data_root: ${data_root}
seed: ${seed}
smoke: ${smoke}

# One or more folders. null means data_root/kodak or, without data_root, scikit-image's samples.
photos: null
per_folder: 24
originals: 6000
steps: 14000

# The threshold flags this share of harmless copies of every fourth photo.
false_alarm: 0.004
calibration_copies: 2400
