# The network of the shipped extractor.
defaults:
  - module: muon
  - _self_

patch: 96
align: 8
network:
  _target_: spn.networks.block_unet.BlockUNet
  _partial_: true
  width: 16
module:
  optimizer:
    _target_: torch.optim.Muon  # Its parameters are matrices already.
    lr: 3.5e-3
