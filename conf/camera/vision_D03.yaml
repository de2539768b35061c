defaults:
  - dataset/vision@_here_
  - _self_

device: D03_Huawei_P9
