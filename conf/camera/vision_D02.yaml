defaults:
  - dataset/vision@_here_
  - _self_

device: D02_Apple_iPhone4s
