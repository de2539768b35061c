"""Keeping float32 exact on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from spn.parallel import Shared


@contextmanager
def _without_tf32() -> Iterator[None]:
    """TF32 keeps ten bits, which moves a bright pixel by about as much as the PRNU does."""
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before


exact_float32 = Shared(_without_tf32)
