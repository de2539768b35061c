_target_: spn.datasets.devices.public_dataset
data_root: ${data_root}
dataset: vision
peers:
  - D01_Samsung_GalaxyS3Mini
  - D02_Apple_iPhone4s
  - D03_Huawei_P9
  - D06_Apple_iPhone6
  - D10_Apple_iPhone4s
  - D15_Apple_iPhone6
  - D26_Samsung_GalaxyS3Mini
  - D27_Samsung_GalaxyS5
  - D29_Apple_iPhone5
  - D34_Apple_iPhone5
