_target_: spn.evaluation.video.evaluate_video
run_dir: ${run_dir}
study: ${camera}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
cache_dir: ${cache_dir}
weights: ${weights}
extractors: [wavelet, universal]
frames: 128  # From the start of each clip.
simulation:  # For a camera that has no clips.
  clips: ${simulation.flat}
  frames: ${simulation.natural}
  crf: 18
