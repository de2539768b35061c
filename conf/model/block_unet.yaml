# The network of the shipped extractor.
patch: 96
align: 8
network:
  _target_: spn.networks.block_unet.BlockUNet
  _partial_: true
  width: 32
module:
  _target_: spn.training.module.ExtractorModule
  _partial_: true
  optimizer:
    _target_: torch.optim.Muon
    _partial_: true
    lr: 3.5e-3
    momentum: 0.9
    weight_decay: 0.03
    adjust_lr_fn: match_rms_adamw
  scheduler:
    _target_: torch.optim.lr_scheduler.PolynomialLR
    _partial_: true
    total_iters: ${trainer.max_epochs}
