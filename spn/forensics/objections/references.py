"""Objections that a probe agrees with some references for another reason than the sensor."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from spn.forensics.decision import Objection
from spn.forensics.objections.claim import Claim
from spn.forensics.objections.leave_out import minority, selection_loss, unconfirmed
from spn.forensics.policy import POLICY
from spn.prnu.correlation import normalised_sum
from spn.prnu.guards.sketch import look_alike, scene_detail, window


def copy(claim: Claim) -> Iterator[Objection]:
    """A copy of a reference matches that reference, so it must match the others without it."""
    if claim.copied:
        names = " and ".join(map(claim.reference_name, claim.copied))
        reason = (
            f"It agrees with the reference {names} of {claim.camera.name} as a copy of it, "
            "or a second shot of its scene, would, "
        )
        if claim.score >= claim.needed:
            reason += "so only the other references were counted."
        else:
            reason += "and the other references do not make it a match."
        yield Objection("reference_copy", claim.score, claim.needed, reason)


def same_scene(claim: Claim) -> Iterator[Objection]:
    """Object if the probe shows a reference's scene, and no other reference confirms the match.

    A scene leaks into the residual, so two views of it correlate whichever cameras took them.
    """
    if not claim.record:
        return
    inside = window(claim.camera.shape, claim.covered)
    own = [scene_detail(texture[inside]) for texture in claim.textures() if texture[inside].size]
    alike = [
        number
        for number, sketch in enumerate(claim.record.sketches)
        if number not in claim.copied
        and any(_look_alike(picture, scene_detail(sketch.texture[inside])) for picture in own)
    ]
    if alike and (rest := _score(claim, set(_counted(claim)) - set(alike))) < POLICY.confirming:
        reason = (
            f"It shows the scene of the reference {claim.reference_name(alike[0])} of "
            f"{claim.camera.name} in the same place, which can pass for the pattern, and no "
            "reference of another scene confirms it."
        )
        yield Objection("shared_scene", rest, POLICY.confirming, reason)


def few(claim: Claim) -> Iterator[Objection]:
    """Object if the match rests on the few references that agree best.

    Those may come from another camera, or show part of the probe's scene.
    """
    if len(numbers := _counted(claim)) < 2:
        return
    assert claim.record
    kept = claim.record.kept_shares[numbers]
    variances = np.array([np.square(claim.with_reference(n)).sum() for n in numbers], float)
    order = np.argsort(-_scores(claim, numbers) / np.sqrt(kept))
    best, rest = np.split(order, [minority(len(numbers))])
    share = variances[rest].sum() / ((variances / kept).sum() or 1)
    predicted = claim.score * math.sqrt(share) - selection_loss(len(numbers), len(best))
    names = ", ".join(claim.reference_name(numbers[index]) for index in best[:3])
    reason = (
        f"Its agreement with {claim.camera.name} rests on {len(best)} of {len(numbers)} references "
        f"({names}), which may be from elsewhere; the others do not confirm it."
    )
    found = _score(claim, (numbers[index] for index in rest))
    yield from unconfirmed("few_references", found, predicted, reason)


def dissenting(claim: Claim) -> Iterator[Objection]:
    """Object if a reference that clearly carries the fingerprint does not agree with the probe.

    The probe then shares something else with the other references, such as the pattern of a capture
    mode. The test is skipped if a control holds a shared pattern, which is subtracted instead.
    """
    if len(numbers := _counted(claim)) < 2 or claim.camera.has_sharing_control:
        return
    assert claim.record
    kept, scores = np.sqrt(claim.record.kept_shares[numbers]), _scores(claim, numbers)
    agreements = claim.record.agreements[numbers] * kept
    if not agreements.any():
        return
    predicted = agreements * (scores @ agreements) / (agreements @ agreements)
    is_silent = (scores < POLICY.confirming) & (predicted >= 2 * POLICY.telling)
    if is_silent.any():
        silent = [numbers[index] for index in np.flatnonzero(is_silent)]
        reason = (
            f"It agrees with some references of {claim.camera.name}, but not with "
            f"{claim.reference_name(silent[0])}, which shows their pattern. What it shares may "
            "belong to a capture mode, and then says nothing of the device."
        )
        expected = float(np.linalg.norm(predicted[is_silent]))
        yield from unconfirmed("shared_pattern", _score(claim, silent), expected, reason)


def _counted(claim: Claim) -> list[int]:
    """The numbers of the references that count as evidence: all but those that the probe copies."""
    count = len(claim.camera.references) if claim.record else 0
    return [number for number in range(count) if number not in claim.copied]


def _scores(claim: Claim, numbers: list[int]) -> np.ndarray:
    """The probe's score against each of these references."""
    return np.array([normalised_sum(claim.with_reference(number)) for number in numbers])


def _score(claim: Claim, numbers: Iterable[int]) -> float:
    """The probe's score against the sum of these references."""
    return normalised_sum(sum(map(claim.with_reference, numbers), np.zeros(1, np.float32)))


def _look_alike(first: np.ndarray, second: np.ndarray) -> bool:
    pair = np.array([first.ravel(), second.ravel()])
    products = pair @ pair.T / first.size
    return bool(look_alike(products, products.diagonal())[0, 1])
