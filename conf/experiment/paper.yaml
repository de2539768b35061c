# @package _global_
# The full schedule of the SPN-CNN paper: about a day on two cores.
data:
  batch_size: 128
  validation_photos: 10
trainer:
  max_epochs: 100
