defaults:
  - common
  - _self_
  - camera: simulated
  - data: camera
  - model: dncnn
  - trainer: default
  - logger: csv
  - task: extractor
  - experiment: null
  - debug: null

pretrained: null  # Start from "universal", a weights file or a run folder.
resume: null  # Continue the run in this folder from its last epoch.
