# @package _global_
# The SPN-CNN paper's other baseline: a DnCNN for noise of sigma 3, on the same schedule.
defaults:
  - paper
  - override /data: gaussian

simulation:
  gaussian_patches: 50000
