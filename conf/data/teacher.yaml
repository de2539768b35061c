# Simulated captures and the cameras' photos, with a teacher's residuals.
defaults:
  - planted
  - _self_

_target_: spn.training.distillation.lessons.TeacherData
teacher: universal
windows_per_photo: 8
planted_weight: 0.0
one_scene: []
batch_size: 8
patch: 96
