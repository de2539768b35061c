_target_: spn.datasets.devices.public_dataset
data_root: ${data_root}
dataset: dresden
peers:
  - Nikon_D200_0
  - Nikon_D200_1
  - Nikon_D70_0
  - Nikon_D70_1
  - Nikon_D70s_0
  - Nikon_D70s_1
