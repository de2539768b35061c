"""The last step of enrolment: the fingerprint, and the record that is kept beside it."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from spn.forensics.cameras.record import MOST_WHOLE, Record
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
) -> tuple[Estimate, Record]:
    """`used` are the references that were just summed, after those of the `earlier` record."""
    sums, extractor, emphasis = estimator.all_sums(), estimator.extractor, None
    if extractor.learns_references:  # It is fitted to two independent, aligned estimates.
        if earlier:
            mean = earlier.arrays[f"{extractor.name}.mean"].astype(np.float32)
            emphasis = fit_emphasis(extractor.noise(mean), stack.total(used))
        else:
            emphasis = fit_emphasis(stack.total(used[::2]), stack.total(used[1::2]))
    estimate = estimator.estimate(emphasis)

    signs, agreements = (earlier.signs, list(earlier.agreements)) if earlier else ({}, [])
    for number, reference in enumerate(used[: MOST_WHOLE - len(signs)], len(agreements)):
        noise = stack.noise(reference) / np.float32(stack.deviation(used))
        signs[number] = Signs.of(noise if emphasis is None else cv2.filter2D(noise, -1, emphasis))
    agreements += [reference.agreement for reference in used]
    shape = estimate.fingerprint.shape[:2]
    return estimate, Record.of(shape, sums, sketches, signs, np.array(agreements))
