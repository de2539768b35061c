# The loss of the SPN-CNN paper.
_target_: torch.nn.MSELoss
