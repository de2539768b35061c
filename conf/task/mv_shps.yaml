# Learn MV-SHPS projections from a folder of photos.
_target_: spn.training.hash_mvshps.train_mv_shps
run_dir: ${run_dir}
seed: ${seed}
smoke: ${smoke}

photos: ${data_root}/kodak # one or more folders; null uses scikit-image's samples
per_folder: 24
variants: 18000
labelled: 5000
layout: cover # or random, the paper's, which leaves part of the picture unseen

# Chosen among, on forgeries of every fourth photo.
validation_pairs: 250
etas: [0.1, 1, 10]
saliency_weights: [2, 5, 10]
