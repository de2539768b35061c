"""The training loop that the small networks of the sketch and the compact hash share."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import nn


class HashNetwork(nn.Module):
    """A network that is trained in PyTorch, and then run in NumPy from its `arrays`."""

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.contiguous().numpy() for name, value in self.state_dict().items()}

    def minimise(self, losses: Iterable[torch.Tensor], steps: int) -> None:
        """Take one step for each of `steps` losses, which must come from a lazy iterator."""
        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=steps)
        for loss in losses:
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimizer.step()
            schedule.step()
