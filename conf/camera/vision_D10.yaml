defaults:
  - dataset/vision@_here_
  - _self_

device: D10_Apple_iPhone4s
