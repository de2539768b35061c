# Counts false matches under each extractor's calibration, and fits a new one.
_target_: spn.evaluation.false_alarms.evaluate_false_alarms
run_dir: ${run_dir}
study: ${camera}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
weights: ${weights}
extractors: [wavelet, universal]
side: ${calibration.side}
photos: ${calibration.photos}
tile: 256
