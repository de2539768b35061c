defaults:
  - dataset/vision@_here_
  - _self_

device: D26_Samsung_GalaxyS3Mini
