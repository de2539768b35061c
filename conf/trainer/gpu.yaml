defaults:
  - default
  - _self_

accelerator: gpu
benchmark: true  # cuDNN picks the fastest kernels, and runs no longer repeat bit for bit.
