# Patches of one camera's video frames, against its still fingerprint aligned to them.
defaults:
  - camera
  - _self_

_target_: spn.training.extractor.video_data.VideoData
run_dir: ${run_dir}
frames_per_clip: 20
simulation:  # For a camera that has no clips.
  clips: ${simulation.flat}
  frames: ${simulation.natural}
  crf: 18
