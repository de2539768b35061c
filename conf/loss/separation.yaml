_target_: spn.training.extractor.losses.separation_loss
_partial_: true
