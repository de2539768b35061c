# @package _global_
# The recipe of the shipped 17 layers. docs/model-card.md gives its data.
defaults:
  - override /data: teacher
  - override /task: distillation

simulation:
  captures: 3000
calibration:
  side: 768
  photos: 6
data:
  phone_share: 0
  scenes_per_camera: 3
  validation_photos: 2
