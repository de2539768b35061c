defaults:
  - dataset/dresden@_here_
  - _self_

device: Nikon_D70s_0
