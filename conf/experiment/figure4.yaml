# @package _global_
# Figure 4 of the SPN-CNN paper, in roc.png: the Nikon D7000 of the Realistic Tampering Dataset.
defaults:
  - override /camera: raise_D7000
  - override /task: localization

task:
  extractors: [wavelet]
protocol:
  networks:
    camera: [experiment=paper]
  published:
    _target_: spn.evaluation.published.compare_figures
    _partial_: true
    title: "Figure 4: pooled pixel AUC, and forgeries on which the network beats the wavelet"
    figures:
      wavelet: {auc: 0.75}
      spn_cnn: {auc: 0.82, forgeries: 55, beats_first: 48}
