# Learn MV-SHPS projections from a folder of photos.
_target_: spn.training.hashes.mvshps.train_mv_shps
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
validation_pairs: 480
similar_weights: [30, 100, 300] # of all similar pairs in S, where the dissimilar ones weigh 1
etas: [0.1, 1]
saliency_weights: [1, 3] # of the change in a region's saliency
subject_weights: [0, 1, 2] # of its saliency itself
