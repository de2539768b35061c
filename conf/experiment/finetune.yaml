# @package _global_
# With pretrained=RUN: small steps towards the camera's fingerprint.
defaults:
  - override /model/module: muon
  - override /loss: correlation

data:
  batch_size: 32
model:
  module:
    optimizer:
      lr: 1.0e-4
trainer:
  max_epochs: 4
  check_val_every_n_epoch: ${trainer.max_epochs}
