# @package _global_
# The wide network that teaches the shipped extractors. docs/model-card.md gives its data.
defaults:
  - override /data: planted
  - override /model: block_unet
  - override /loss: mse

model:
  network:
    width: 32
simulation:
  captures: 3000
calibration:
  side: 1536
  photos: 10
data:
  phone_share: 0
  scenes_per_camera: 3
  validation_side: 768
  validation_photos: 6
trainer:
  max_epochs: 56
  # The annealed last epoch is best, by less than the noise of this validation.
  check_val_every_n_epoch: ${trainer.max_epochs}
  gradient_clip_val: 1.0
