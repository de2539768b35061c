defaults:
  - dataset/vision@_here_
  - _self_

device: D29_Apple_iPhone5
