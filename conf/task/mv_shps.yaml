# Learn MV-SHPS projections from a folder of photos.
_target_: spn.training.hash_mvshps.train_mv_shps
run_dir: ${run_dir}
data_root: ${data_root}
seed: ${seed}
smoke: ${smoke}

# One or more folders. null means data_root/kodak or, without data_root, scikit-image's samples.
photos: null
per_folder: 24
variants: 18000
labelled: 5000
layout: cover # or random, the paper's, which leaves part of the picture unseen

# Chosen among, on forgeries of every fourth photo.
validation_pairs: 250
etas: [0.1, 1, 10]
saliency_weights: [2, 5, 10]
