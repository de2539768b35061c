"""The last step of enrolment: summing the selected references into a camera and its record."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera, Finding, provisional_name
from spn.forensics.cameras.planes import StoredPlane
from spn.forensics.cameras.reading import Reader
from spn.forensics.cameras.record import MOST_WHOLE, Record, packed_signs, packed_sums
from spn.forensics.cameras.references import NONE_USABLE, Content, Reference
from spn.forensics.cameras.selection import Selection
from spn.forensics.extractors import companions
from spn.media.orientation import oriented
from spn.prnu.emphasis import fit_emphasis
from spn.prnu.fingerprint import Extractor, FingerprintEstimator, Terms
from spn.prnu.guards.signs import Signs

CHANCE_VARIANCE = 2.0  # Of the scores of equally good references, with a margin.
EQUAL_SHARE = 0.5  # Of the mean score. Every reference gets it, as a score is only an estimate.

Arrays = Mapping[str, np.ndarray]


def finished_camera(
    selection: Selection,
    extractor: Extractor,
    base: Camera | None,
    reader: Reader,
    name: str | None,
) -> Camera:
    """Build the camera from the references of `base`, if any, and those that were selected."""
    earlier = base.record if base else None
    earlier_sums = earlier.sums(extractor.name, base.fingerprint) if base and earlier else None
    estimator = _summed(selection, extractor, earlier_sums, reader)
    arrays, emphasis = packed_sums(estimator), None
    if extractor.learns_references:
        emphasis = _emphasis(selection, extractor, earlier_sums)
        arrays[f"{extractor.name}.emphasis"] = emphasis
    fingerprint, strength, quality = estimator.estimate(emphasis)
    del estimator, earlier_sums  # These are the largest arrays, and the signs need room.
    arrays |= _signs(selection, earlier, emphasis)

    used = selection.used
    agreements = [*(earlier.agreements if earlier else ()), *(each.agreement for each in used)]
    digests = (*(base.references if base else ()), *(each.sha256 for each in used))
    if base and base.name != provisional_name(base.references):
        name = name or base.name
    findings = [
        Finding(r.name, r.sha256, r.used, r.issue, r.reason, r.is_clip, r.metadata)
        for r in selection.references
        if not r.error
    ]
    return Camera(
        name or provisional_name(digests),
        StoredPlane.of(fingerprint),  # type: ignore[arg-type]
        strength,
        digests,
        extractor,
        quality=quality,
        findings=(*(base.findings if base else ()), *findings),
        controls=base.controls if base else (),
        record=Record.of(selection.shape, arrays, selection.sketches(), np.array(agreements)),
    )


def _summed(
    selection: Selection, extractor: Extractor, earlier_sums: Arrays | None, reader: Reader
) -> FingerprintEstimator:
    """Sum the used references as they lie on the sensor, for the extractor and its companions."""
    stack = selection.stack
    estimator = FingerprintEstimator(extractor, selection.shape, companions(extractor))
    if earlier_sums:
        estimator.restore(earlier_sums)
    weights = _weights(selection.used) if extractor.learns_references else {}

    def placed(reference: Reference, content: Content, through: Extractor) -> Terms:
        term, weight = stack.placed(reference, content.terms(through))
        if through is not extractor or reference not in weights:
            return term, weight  # The classical estimate stays as it was published.
        return term * np.float32(weights[reference]), weight * weights[reference]

    for reference, content in reader.each(selection.used, stack.content):
        terms = (placed(reference, content, each) for each in estimator.extractors)
        estimator.add(terms, [oriented(frame, reference.turn) for frame in content.frames])
    if not estimator.count:
        raise InputError(NONE_USABLE)
    return estimator


def _weights(references: Sequence[Reference]) -> dict[Reference, float]:
    """Weigh each reference by how well it shows the pattern of the others. The mean weight is 1.

    A phone keeps far more of its pattern in some shots than in others, and a network cannot see
    which. No weights are given if references share a scene, since that raises their scores too.
    """
    scores = np.maximum([reference.agreement for reference in references], 0)
    if any(reference.issue == "scene" for reference in references) or not scores.any():
        return {}
    # Only the spread beyond that of chance is believed (James and Stein's estimator).
    believed = 1 - CHANCE_VARIANCE / max(scores.var(), CHANCE_VARIANCE)
    weights = believed * (scores - scores.mean()) + (1 + EQUAL_SHARE) * scores.mean()
    return dict(zip(references, (weights / weights.mean()).tolist(), strict=True))


def _emphasis(
    selection: Selection, extractor: Extractor, earlier_sums: Arrays | None
) -> np.ndarray:
    """Fit the emphasis to two independent estimates: old and new photos, or two halves."""
    stack, used = selection.stack, selection.used
    if earlier_sums:
        mean = earlier_sums[f"{extractor.name}.mean"].astype(np.float32)
        return fit_emphasis(extractor.noise(mean), stack.total(used))
    return fit_emphasis(stack.total(used[::2]), stack.total(used[1::2]))


def _signs(
    selection: Selection, earlier: Record | None, emphasis: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Return the earlier record's signs, and those of as many new references as have room."""
    stack, used = selection.stack, selection.used
    arrays = earlier.stored_signs() if earlier else {}
    first = len(earlier.agreements) if earlier else 0
    room = MOST_WHOLE - (len(earlier.numbers_with_signs) if earlier else 0)
    for number, reference in enumerate(used[:room], first):
        noise = stack.noise(reference, unit=stack.deviation(used))
        if emphasis is not None:
            noise = cv2.filter2D(noise, -1, emphasis)
        arrays |= packed_signs(number, Signs.of(noise))
    return arrays
