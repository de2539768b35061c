defaults:
  - module: muon
  - _self_

patch: 40
align: 1
network:
  _target_: my_idea.Gated
  _partial_: true
  width: 8
