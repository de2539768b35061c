defaults:
  - dataset/vision@_here_
  - _self_

device: D27_Samsung_GalaxyS5
