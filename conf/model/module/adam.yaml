# The optimiser and schedule of the SPN-CNN paper.
_target_: spn.training.extractor.module.ExtractorModule
_partial_: true
loss: ${loss}
compile: ${compile}
optimizer:
  _target_: torch.optim.Adam
  _partial_: true
  lr: 1.0e-3
# The paper's "weight decay of 0.2 after every 30 epochs" is DnCNN's step in the rate.
scheduler:
  _target_: torch.optim.lr_scheduler.StepLR
  _partial_: true
  step_size: 30
  gamma: 0.2
