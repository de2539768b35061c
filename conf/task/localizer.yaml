_target_: spn.training.localizing.run.train_localizer
run_dir: ${run_dir}
seed: ${seed}
study: ${camera}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
trainer: ${trainer}
logger: null  # Filled in from logger=.
extractors: [universal, wavelet]
scenes: []
simulated_cameras: ${simulation.localizer_cameras}
phone_share: 0.0  # Of the simulated cameras.
side: ${simulation.localizer_side}
photos: 7
steps: ${simulation.localizer_steps}
batch_size: 12
rate: 4.0e-3
