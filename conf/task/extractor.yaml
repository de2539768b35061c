_target_: spn.training.extractor.run.train_extractor
run_dir: ${run_dir}
seed: ${seed}
data: ${data}
network: ${model.network}
module: ${model.module}
trainer: ${trainer}
logger: null  # Filled in from logger=.
precision: auto  # bf16-mixed where the hardware has it, else 32-true.
pretrained: ${pretrained}
adaptation_rate: ${adaptation_rate}
resume: ${resume}
calibration_side: ${calibration.side}
calibration_photos: ${calibration.photos}
