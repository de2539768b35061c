defaults:
  - dataset/vision@_here_
  - _self_

device: D01_Samsung_GalaxyS3Mini
