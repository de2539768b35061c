"""Losses that watch or disturb a training from inside, in whichever process it runs."""

import itertools
import os
import shutil
from pathlib import Path

from spn.training.extractor.losses import separation_loss

_steps = itertools.count()


def recording(output, target, folder):
    """Notes each patch under its rank, and keeps a copy of the first epoch's checkpoint."""
    rank = os.environ["LOCAL_RANK"]
    with Path(folder, f"patches-{rank}.txt").open("a") as file:
        file.writelines(f"{patch.sum()}\n" for patch in target)
    if next(_steps) == 2 and rank == "0":
        shutil.copytree(folder, f"{folder}-interrupted")
    return separation_loss(output, target)


def dying(output, target, step):
    if next(_steps) == step:
        os._exit(9)  # No handler runs, as after a kill.
    return separation_loss(output, target)
