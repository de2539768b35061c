# @package _global_
# The recipe of the shipped extractor. docs/model-card.md gives its data and its teacher.
defaults:
  - override /data: teacher
  - override /model: block_unet
  - override /loss: damped_mse

simulation:
  captures: 1000
calibration:
  side: 1536
  photos: 10
data:
  batch_size: 16
  uses: 8
  windows_per_photo: 14
  planted_weight: 0.3
  scenes_per_camera: 3
  validation_side: 768
  validation_photos: 6
trainer:
  max_epochs: 32
  # The annealed last epoch is best, by less than the noise of this validation.
  check_val_every_n_epoch: ${trainer.max_epochs}
  gradient_clip_val: 1.0
