_target_: pytorch_lightning.loggers.CSVLogger
save_dir: ${run_dir}
name: ""
version: ""
