"""The last step of enrolment: the fingerprint, and the record that is kept beside it."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from spn.forensics.cameras.record import MOST_WHOLE, Record, packed_signs, packed_sums
from spn.forensics.cameras.references import Reference
from spn.forensics.cameras.stack import Stack
from spn.prnu.emphasis import fit_emphasis
from spn.prnu.fingerprint import Estimate, FingerprintEstimator
from spn.prnu.guards.signs import Signs


def finish(
    estimator: FingerprintEstimator,
    stack: Stack,
    used: Sequence[Reference],
    sketches: Mapping[str, np.ndarray],
    earlier: Record | None,
    earlier_sums: Mapping[str, np.ndarray] | None,
) -> tuple[Estimate, Record]:
    """Estimate the fingerprint, and build the record.

    Args:
        used: The references that were just summed.
        earlier: The record of the camera that they are added to.
        earlier_sums: The sums from which the estimator was restored.
    """
    extractor, emphasis = estimator.extractor, None
    arrays = packed_sums(estimator)
    if extractor.learns_references:  # The emphasis is fitted to two independent estimates.
        if earlier_sums:
            mean = earlier_sums[f"{extractor.name}.mean"].astype(np.float32)
            emphasis = fit_emphasis(extractor.noise(mean), stack.total(used))
        else:
            emphasis = fit_emphasis(stack.total(used[::2]), stack.total(used[1::2]))
        arrays[f"{extractor.name}.emphasis"] = emphasis
    estimate = estimator.estimate(emphasis)

    agreements = list(earlier.agreements) if earlier else []
    room = MOST_WHOLE - (len(earlier.numbers_with_signs) if earlier else 0)
    arrays |= earlier.stored_signs() if earlier else {}
    for number, reference in enumerate(used[:room], len(agreements)):
        noise = stack.noise(reference) / np.float32(stack.deviation(used))
        signs = Signs.of(noise if emphasis is None else cv2.filter2D(noise, -1, emphasis))
        arrays |= packed_signs(number, signs)
    agreements += [reference.agreement for reference in used]
    shape = estimate.fingerprint.shape[:2]
    return estimate, Record.of(shape, arrays, sketches, np.array(agreements))
