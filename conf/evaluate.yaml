defaults:
  - common
  - _self_
  - camera: simulated
  - logger: csv
  - task: identification
  - experiment: null
  - debug: null

area: null  # [rows, columns] of the centre to evaluate; by default whole photos.
weights: null  # A weights file, a run folder or a sweep folder, or a list of them.

# Without weights=, a paper's experiment first trains the networks that it needs.
training:
  dir: ${run_dir}/networks  # Name it to share networks between experiments, or to resume them.
  overrides: []  # Arguments of train.py, such as "['trainer=gpu','loss=correlation']".
