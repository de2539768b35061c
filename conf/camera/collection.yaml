# path holds one folder for each camera, with or without flat/ and nat/ inside.
_target_: spn.datasets.devices.collection
path: ???
