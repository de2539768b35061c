"""Adding up the residuals of a clip's frames."""

from collections.abc import Iterator

import numpy as np

from spn.forensics.cameras.clip_reference import weighted_residual
from spn.forensics.policy import POLICY
from spn.media.video import Frame
from spn.prnu.cleanup import remove_periodic, remove_still_scene
from spn.prnu.fingerprint import Extractor
from spn.prnu.guards.copies import cosine
from spn.prnu.guards.sketch import quantised
from spn.scratch import Scratch
from spn.search.geometry import Shape

SAMPLE = 128  # Pixels along each side of the sample by which a repeated frame is recognised.


class FrameSum:
    """The weighted sum of a clip's residuals, which is compared with a fingerprint.

    It is the numerator of the maximum-likelihood estimate. A copy is kept whenever the count
    doubles or the sum is asked for, which makes about ten at most. Single frames are kept on disk.
    """

    def __init__(self, extractor: Extractor, shape: Shape) -> None:
        self.count, self._extractor = 0, extractor
        self._total = np.zeros(shape, np.float32)
        self._earlier: dict[int, np.ndarray] = {}
        self._disk = Scratch()
        # Each distinct frame's number maps to its key on disk and a sample of its residual.
        self._distinct: dict[int, tuple[int, np.ndarray]] = {}

    def add(self, frame: Frame) -> tuple[float, np.ndarray]:
        """Add a frame, and return its weight and weighted residual.

        A frame that repeats the noise of an earlier one is no new exposure, and has no weight.
        """
        weight, residual = weighted_residual(self._extractor, frame)
        down, across = (max(side // SAMPLE, 1) for side in residual.shape)
        sample = residual[::down, ::across].copy()
        self.count += 1
        if any(cosine(sample, seen) >= POLICY.same_frame for _, seen in self._distinct.values()):
            weight = 0.0
        else:
            self._total += residual
            self._distinct[self.count] = self._disk.put(quantised(residual)), sample
        if self.count.bit_count() == 1:
            self.residual(self.count)
        return weight, residual

    def residual(self, count: int) -> np.ndarray:
        """Return the cleaned sum of the first `count` frames.

        The count must be the current one, a power of two, or one that was asked for before.
        """
        if count not in self._earlier:
            if count != self.count:
                raise ValueError(f"the sum of {count} frames was not kept")
            # A codec's grid and a still scene add up as the sensor's pattern does.
            self._earlier[count] = remove_still_scene(remove_periodic(self._total))
        return self._earlier[count]

    def history(self, count: int) -> Iterator[tuple[int, np.ndarray]]:
        return ((n, self.residual(n)) for n in sorted({*self._earlier, count}) if n <= count)

    def frames(self, count: int) -> Iterator[np.ndarray]:
        """Yield each distinct residual among the first `count`, times an arbitrary factor."""
        keys = (key for number, (key, _) in self._distinct.items() if number <= count)
        return (self._disk[key].astype(np.float32) for key in keys)
