# @package _global_
# Table II of the SPN-CNN paper: every Dresden camera through every camera's network.
defaults:
  - override /camera: dresden_D70_0

task:
  extractors: [wavelet, wavelet_unweighted]
  enrolments: [flat]
protocol:
  networks:
    each_camera: [experiment=paper]
    gaussian: [experiment=gaussian]
  published:
    _target_: spn.evaluation.published.compare_medians
    _partial_: true
    title: "Table II: median right-camera correlation, by the camera a network was trained for"
    # Each camera's network in this order, then the wavelet and the Gaussian DnCNN.
    medians:
      Nikon_D200_0: [0.071, 0.071, 0.067, 0.066, 0.069, 0.068, 0.048, 0.048]
      Nikon_D200_1: [0.087, 0.089, 0.084, 0.083, 0.086, 0.084, 0.059, 0.060]
      Nikon_D70_0: [0.083, 0.084, 0.088, 0.087, 0.087, 0.086, 0.053, 0.052]
      Nikon_D70_1: [0.081, 0.082, 0.086, 0.086, 0.086, 0.084, 0.050, 0.050]
      Nikon_D70s_0: [0.094, 0.095, 0.098, 0.096, 0.098, 0.096, 0.059, 0.059]
      Nikon_D70s_1: [0.066, 0.066, 0.067, 0.066, 0.068, 0.068, 0.040, 0.040]
