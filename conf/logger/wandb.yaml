# Nothing leaves this machine unless logger.offline=false.
_target_: pytorch_lightning.loggers.WandbLogger
save_dir: ${run_dir}
project: spn-forensics
offline: true
