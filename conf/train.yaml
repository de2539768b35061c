defaults:
  - common
  - _self_
  - camera: simulated
  - data: camera
  - model: dncnn
  - loss: mse
  - trainer: default
  - logger: csv
  - task: extractor
  - experiment: null
  - debug: null

compile: null  # A mode of torch.compile: default, or reduce-overhead for CUDA graphs.
focus: null  # With data=camera, train for this one of the study's cameras, by name.
pretrained: null  # Start from "universal", a weights file or a run folder.
resume: null  # Continue the run in this folder from its last epoch; auto: the run folder's, if any.
