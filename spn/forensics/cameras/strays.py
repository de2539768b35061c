"""Finding the references that another camera took. One is left out only on positive evidence."""

import math
from collections.abc import Sequence

import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.references import Reference
from spn.forensics.policy import POLICY
from spn.prnu.calibration import Calibration
from spn.prnu.correlation import block_score
from spn.prnu.fingerprint import LEAST_VISIBILITY, predicted_score
from spn.prnu.groups.linkage import LinkThreshold, link

STRAY = (
    "It should show the others' pattern and does not: "
    "it is from another camera, or was zoomed or edited."
)
UNCONFIRMED = "It shows too little to confirm that it is from the same camera."


class Agreement:
    """How well sets of references agree, and how well they would if one camera took them all.

    Args:
        correlations: The (N, N) correlations between the references' noise.
        score_factors: Each reference's part of the factor that turns a correlation into a score.
        counted: The (N, N) pairs that count. It is False on the diagonal and for look-alikes.
        clarities: The visibility and plainness of each reference, as (N, 2).
        pixels: The number of pixels in each reference.
    """

    def __init__(
        self,
        correlations: np.ndarray,
        score_factors: np.ndarray,
        counted: np.ndarray,
        clarities: np.ndarray,
        pixels: int,
        calibration: Calibration,
    ) -> None:
        self._correlations, self._counted, self._clarities = correlations, counted, clarities
        self._weights = np.outer(score_factors, score_factors) * counted
        self._calibration = calibration
        least = LinkThreshold(calibration, pixels, counted.size, POLICY.link_rate).score
        self.labels = link(correlations[None], score_factors, counted, least).labels

    def score(self, first: np.ndarray, second: np.ndarray) -> float:
        """Return the score between the sums of two sets of references, given as masks."""
        return self._summed(self._correlations * self._weights, first, second)

    def is_coherent(self, group: np.ndarray) -> bool:
        """Whether a set shares a pattern, however faint."""
        pairs = np.outer(group, group) & np.triu(self._counted)
        total = (self._correlations * self._weights)[pairs].sum()
        return total / math.sqrt(max(pairs.sum(), 1)) >= POLICY.confirming

    def least(self, group: np.ndarray, others: np.ndarray) -> float:
        """Return the lowest `score` that `others` should reach if the group's camera took them."""
        amplitude = self._amplitude(group)
        # A photo is expected to show no more than the group, and less if it is dimmer or busier.
        usual = np.maximum(np.median(self._clarities[group], axis=0), LEAST_VISIBILITY)
        shown = (
            self._calibration.retention * amplitude * (self._clarities / usual).clip(0, 1).prod(1)
        )
        for label in set(self.labels[others]):  # They may show a pattern among themselves.
            own = self.labels == label
            if not (own & group).any():
                shown[own] = np.maximum(
                    shown[own], self._calibration.retention * self._amplitude(own)
                )
        return self._summed(amplitude * shown * self._weights, group, others)

    def _amplitude(self, group: np.ndarray) -> float:
        """Estimate the correlation of one photo of the group with the true pattern."""
        within = self._correlations[np.outer(group, group) & self._counted]
        return math.sqrt(max(np.median(within), 0)) if len(within) else 0.0

    def _summed(self, pairs: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
        powers = (max(self._correlations[np.ix_(own, own)].sum(), 1) for own in (first, second))
        return float(pairs[np.ix_(first, second)].sum() / math.sqrt(math.prod(powers)))


def find_strays(references: Sequence[Reference], agreement: Agreement) -> list[Reference]:
    """Return the references that the majority contradicts: first groups, then single photos.

    A reference that is neither confirmed nor contradicted is kept, and marked as unconfirmed.
    """
    labels, kept = agreement.labels, np.ones(len(references), bool)
    groups = sorted((labels == label for label in np.unique(labels)), key=np.sum)
    for group in (group for group in groups if group.sum() > 1):
        rest = kept & ~group
        if group.sum() > rest.sum():
            continue
        score, least = agreement.score(group, rest), agreement.least(group, rest)
        if _confirms(score, least):
            continue
        if group.sum() < rest.sum() and _contradicts(score, least, agreement.is_coherent(rest)):
            kept &= ~group
        elif len(set(labels[rest])) == 1 and _contradicts(score, least):
            raise InputError(
                f"the photos split evenly between cameras, {references[int(group.argmax())].label} "
                "among them; sort them with spn cluster"
            )
        else:
            for number in np.flatnonzero(group).tolist():
                references[number].keep("unconfirmed", _minority(int(group.sum())))
    core = max((group & kept for group in groups), key=np.sum)
    if core.sum() > 1:
        for number in np.flatnonzero(kept & ~core).tolist():
            alone = np.arange(len(references)) == number
            score, least = agreement.score(kept & ~alone, alone), agreement.least(core, alone)
            if not _confirms(score, least):
                # A minority cannot outvote the rest, however clear its own pattern is.
                kept[number] = not (2 * core.sum() > kept.sum() and _contradicts(score, least))
                references[number].keep("unconfirmed", UNCONFIRMED)
    return [reference for reference, stays in zip(references, kept, strict=True) if not stays]


def is_stray_to(base: Camera, reference: Reference, noise: np.ndarray, visibility: float) -> bool:
    """Whether a photo that is being added contradicts the camera's existing fingerprint."""
    score = block_score(noise, base.fingerprint)
    predicted = predicted_score(base.strength, visibility, noise.size)
    least = base.extractor.calibration.retention * predicted
    if _confirms(score, least):
        return False
    reference.keep("unconfirmed", UNCONFIRMED)
    return _contradicts(score, least)


def _confirms(score: float, least: float) -> bool:
    """Whether a score is above chance, and above what another device of the model reaches."""
    return score >= max(POLICY.confirming, 2 * POLICY.retention * least)


def _contradicts(score: float, least: float, has_own_pattern: bool = False) -> bool:
    """Whether a score falls plainly short of the `least` that the same camera would give."""
    return has_own_pattern or least >= max(POLICY.telling, score + POLICY.confirming)


def _minority(count: int) -> str:
    return f"It is one of {count} that share a pattern which the other references do not confirm."
