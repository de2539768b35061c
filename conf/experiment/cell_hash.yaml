# @package _global_
defaults:
  - override /task: cell_hash
