# @package _global_
# The recipe of the shipped localizer. docs/localization.md gives its data.
defaults:
  - override /task: localizer

trainer:
  gradient_clip_val: 1.0
  log_every_n_steps: 50
