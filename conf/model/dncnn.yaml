# The network, optimiser and schedule of the SPN-CNN paper.
patch: 40
align: 1
network:
  _target_: spn.networks.dncnn.DnCNN
  _partial_: true
  depth: 17
  width: 64
module:
  _target_: spn.training.module.ExtractorModule
  _partial_: true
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
