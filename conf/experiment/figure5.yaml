# @package _global_
# Figure 5 of the SPN-CNN paper: the videos of VISION's D01.
defaults:
  - override /camera: vision_D01
  - override /task: video

protocol:
  networks:
    video: [experiment=paper, data=video]
  published:
    _target_: spn.evaluation.published.compare_figures
    _partial_: true
    title: "Figure 5: mean PCE of single frames"
    figures:
      wavelet: {i_frame_pce: 75, other_frame_pce: null}
      spn_cnn: {i_frame_pce: 135, other_frame_pce: null}
