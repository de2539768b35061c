# path holds flat/ and nat/. others lists folders of other cameras' photos, best of the same model.
_target_: spn.datasets.devices.folder
path: ???
others: []
