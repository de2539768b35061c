# @package _global_
# After experiment=distil, with pretrained=ITS_RUN: small steps towards the camera's fingerprint.
defaults:
  - override /model/module: muon
  - override /loss: correlation

pretrained: ???
data:
  batch_size: 64
model:
  module:
    optimizer:
      lr: 3.0e-4
trainer:
  max_epochs: 4
  check_val_every_n_epoch: ${trainer.max_epochs}
