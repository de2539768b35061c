defaults:
  - dataset/raise@_here_
  - _self_

device: Nikon_D7000
