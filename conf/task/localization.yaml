_target_: spn.evaluation.localization.evaluate_localization
run_dir: ${run_dir}
seed: ${seed}
study: ${camera}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
cache_dir: ${cache_dir}
data_root: ${data_root}
weights: ${weights}
area: ${area}
extractors: [wavelet, universal]
# A folder with photos/ and masks/. By default the camera's part of data_root/rtd, or else
# forgeries generated from its test photos.
forgeries: null
