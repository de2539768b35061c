"""A picture of what a network extracts, like Figure 2 of the SPN-CNN paper."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torchvision.utils import save_image

from spn.forensics.extractors import WaveletExtractor
from spn.prnu.fingerprint import Extractor, centre
from spn.prnu.grey import to_grey

SIDE = 400


def save_preview(photos: Sequence[np.ndarray], extractor: Extractor, path: Path) -> None:
    """One row for each photo: itself, the network's residual and the wavelet's."""
    wavelet = WaveletExtractor(weigh_by_intensity=False)
    crops = [photo[centre(photo.shape, (SIDE, SIDE))] for photo in photos[:3]]
    panels = [view(crop) for crop in crops for view in (to_grey, extractor.probe, wavelet.probe)]
    save_image(
        torch.from_numpy(np.stack(panels))[:, None], path, nrow=3, normalize=True, scale_each=True
    )
