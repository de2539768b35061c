_target_: spn.training.extractor.losses.damped_mse
_partial_: true
