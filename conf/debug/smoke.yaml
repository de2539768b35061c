# @package _global_
# Shrinks any run to seconds. The figures mean nothing.
smoke: true
limit_photos: 3
area: [128, 128]
simulation:
  shape: [128, 128]
  flat: 4
  natural: 8
  cameras: 2
  captures: 8
  gaussian_patches: 8
  localizer_cameras: 4
  localizer_side: 192
  localizer_steps: 2
calibration:
  side: 128
  photos: 2
data:
  batch_size: 4
  validation_side: 128
  validation_photos: 1
trainer:
  max_epochs: 1
  limit_train_batches: 2
