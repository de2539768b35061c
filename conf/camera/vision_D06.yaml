defaults:
  - dataset/vision@_here_
  - _self_

device: D06_Apple_iPhone6
