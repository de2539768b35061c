_target_: spn.training.losses.correlation_loss
_partial_: true
