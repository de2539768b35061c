# For short runs.
_target_: spn.training.extractor.module.ExtractorModule
_partial_: true
loss: ${loss}
compile: ${compile}
optimizer:
  _target_: spn.training.extractor.optimizers.KernelMuon
  _partial_: true
  lr: 2.0e-3
  momentum: 0.9
  weight_decay: 0.03
  adjust_lr_fn: match_rms_adamw
scheduler:
  _target_: torch.optim.lr_scheduler.PolynomialLR
  _partial_: true
  total_iters: ${trainer.max_epochs}
