# @package _global_
# Table I of the SPN-CNN paper: every VISION camera through every camera's network.
defaults:
  - override /camera: vision_D01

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
    title: "Table I: median right-camera correlation, by the camera a network was trained for"
    # Each camera's network in this order, then the wavelet and the Gaussian DnCNN.
    medians:
      D01_Samsung_GalaxyS3Mini: [0.075, 0.058, 0.046, 0.055, 0.062, 0.053, 0.072, 0.058, 0.061, 0.063, 0.055, 0.054]
      D02_Apple_iPhone4s: [0.070, 0.082, 0.051, 0.065, 0.072, 0.073, 0.072, 0.071, 0.072, 0.073, 0.064, 0.060]
      D03_Huawei_P9: [0.020, 0.020, 0.045, 0.027, 0.028, 0.032, 0.019, 0.030, 0.029, 0.027, 0.024, 0.019]
      D06_Apple_iPhone6: [0.058, 0.054, 0.054, 0.092, 0.061, 0.068, 0.058, 0.064, 0.062, 0.079, 0.051, 0.051]
      D10_Apple_iPhone4s: [0.065, 0.057, 0.044, 0.052, 0.082, 0.051, 0.059, 0.056, 0.061, 0.059, 0.056, 0.051]
      D15_Apple_iPhone6: [0.073, 0.070, 0.074, 0.087, 0.076, 0.116, 0.071, 0.081, 0.086, 0.081, 0.065, 0.060]
      D26_Samsung_GalaxyS3Mini: [0.062, 0.045, 0.038, 0.048, 0.053, 0.046, 0.067, 0.054, 0.051, 0.055, 0.045, 0.047]
      D27_Samsung_GalaxyS5: [0.064, 0.061, 0.057, 0.061, 0.065, 0.061, 0.065, 0.083, 0.069, 0.064, 0.071, 0.069]
      D29_Apple_iPhone5: [0.052, 0.048, 0.045, 0.047, 0.052, 0.054, 0.048, 0.055, 0.064, 0.052, 0.053, 0.048]
      D34_Apple_iPhone5: [0.061, 0.054, 0.042, 0.066, 0.057, 0.054, 0.058, 0.057, 0.060, 0.081, 0.049, 0.046]
