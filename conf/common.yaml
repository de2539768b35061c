seed: 0
split_seed: 0  # Apart from seed, so that every run of a sweep holds out the same photos.
data_root: ${oc.env:SPN_DATA,null}
cache_dir: null  # For fingerprints; by default the user's cache folder.
run_dir: ${hydra:runtime.output_dir}
limit_photos: null  # Most photos of one camera in each role.
networks: []  # Classes of your own that weights files may use, such as [my_idea.Separable].
smoke: false

# Sizes that debug=smoke shrinks.
simulation:
  shape: [416, 416]
  flat: 12
  natural: 24
  cameras: 3
  captures: 300
  gaussian_patches: 1200
  localizer_cameras: 44
  localizer_side: 640
  localizer_steps: 6000
calibration:
  side: 768
  photos: 8

hydra:
  callbacks:
    summary:
      _target_: spn.experiments.sweep.Summary
  job:
    chdir: false
  # Microseconds, because runs started in the same second would share a folder.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
