# @package _global_
# The comparison of the MV-SHPS paper. -m task.data=casia1,rtd covers both its public datasets.
defaults:
  - override /task: hashing

task:
  data: casia1
  methods: [mv_shps, wavelet, svd, rpivd, quaternion, default]
protocol:
  networks: {}
  published:
    _target_: spn.evaluation.published.compare_figures
    _partial_: true
    title: "MV-SHPS: the figures of the paper's Table 1 are not known here"
    figures:
      mv_shps: {baselines_beaten: 4, threshold: 0.16, error: null, error_at_paper_threshold: null}
