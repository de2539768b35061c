_target_: spn.training.extractor.losses.correlation_loss
_partial_: true
