# @package _global_
defaults:
  - override /task: mv_shps
