_target_: spn.evaluation.residuals.evaluate_residuals
run_dir: ${run_dir}
study: ${camera}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
cache_dir: ${cache_dir}
weights: ${weights}
extractors: [wavelet_unweighted, universal]
photos: 2
side: 400
