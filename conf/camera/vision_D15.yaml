defaults:
  - dataset/vision@_here_
  - _self_

device: D15_Apple_iPhone6
