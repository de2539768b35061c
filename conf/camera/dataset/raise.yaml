_target_: spn.datasets.devices.public_dataset
data_root: ${data_root}
dataset: raise
peers: []
