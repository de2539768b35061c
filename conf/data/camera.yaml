# Patches of one camera's photos, against its fingerprint.
_target_: spn.training.extractor.camera_data.CameraData
study:
  _target_: spn.datasets.devices.focused
  study: ${camera}
  name: ${focus}
seed: ${seed}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
cache_dir: ${cache_dir}
batch_size: 32
patch: ${model.patch}
align: ${model.align}
patches_per_photo: 1000
teacher: null  # universal, wavelet or weights: learn its residuals instead of the fingerprint.
validation_side: 1024
validation_photos: 4
