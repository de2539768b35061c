defaults:
  - dataset/vision@_here_
  - _self_

device: D34_Apple_iPhone5
