defaults:
  - common
  - _self_
  - camera: simulated
  - task: identification
  - experiment: null
  - debug: null

area: null  # [rows, columns] of the centre to evaluate; by default whole photos.
weights: null  # A weights file, a run folder or a sweep folder, or a list of them.
