# @package _global_
# Figure 3 of the SPN-CNN paper, in roc_by_camera.png. camera=dresden_D70_0 gives its lower row.
defaults:
  - override /camera: vision_D01

task:
  extractors: [wavelet, wavelet_unweighted]
  enrolments: [flat]
  sizes: [100, 50]
  tile: 400
protocol:
  networks:
    each_camera: [experiment=paper]
    gaussian: [experiment=gaussian]
  published:
    _target_: spn.evaluation.published.compare_figures
    _partial_: true
    title: "Figure 3: the paper finds the network ahead on every camera"
    figures:
      wavelet_unweighted: {auc: null, detection_at_1pct: null}
      dncnn: {auc: null, detection_at_1pct: null}
      spn_cnn: {auc: null, detection_at_1pct: null}
