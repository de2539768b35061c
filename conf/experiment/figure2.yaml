# @package _global_
# Figure 2 of the SPN-CNN paper: two photos and their residuals.
defaults:
  - override /camera: vision_D01
  - override /task: residuals

task:
  extractors: [wavelet_unweighted]
protocol:
  networks:
    camera: [experiment=paper]
  published:
    _target_: spn.evaluation.published.compare_figures
    _partial_: true
    title: "Figure 2: the paper finds the network's correlation notably higher"
    figures:
      wavelet_unweighted: {median_correlation: null}
      spn_cnn: {median_correlation: null}
