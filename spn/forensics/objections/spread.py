"""Scores that come from one part of the probe. A sensor's pattern lies under all of it."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from spn.forensics.decision import Objection
from spn.forensics.objections.claim import Claim
from spn.forensics.objections.leave_out import minority, selection_loss, unconfirmed
from spn.forensics.policy import POLICY
from spn.prnu.correlation import BLOCK, normalised_sum
from spn.prnu.maps.blocks import block_products

GRID = 8  # Cells along each side of the probe.
REGIONS = ((4, 4), (2, GRID), (GRID, 2))  # In cells: each is a quarter of the frame.
SURROUNDINGS = (9, 9)  # Blocks.


def over_frames(claim: Claim) -> Iterator[Objection]:
    """An end card or a title is the same picture in every clip, whichever camera took the rest."""
    if scores := sorted(claim.frames()):
        rest = scores[: -minority(len(scores))]
        reason = (
            f"Its agreement with {claim.camera.name} rests on {len(scores) - len(rest)} of "
            f"{len(scores)} frames, as that of a still picture in both would."
        )
        predicted = claim.score
        if rest:
            share = len(rest) / len(scores)
            predicted = claim.score * math.sqrt(share)
            predicted -= selection_loss(len(scores), len(scores) - len(rest))
        found = sum(rest) / math.sqrt(len(rest) or 1)
        yield from unconfirmed("few_frames", found, predicted, reason)


def over_regions(claim: Claim) -> Iterator[Objection]:
    """Leave out the quarter of the frame that adds most, which may hold a logo or a scene."""
    residual, fingerprint = claim.residual[claim.covered], claim.fingerprint[claim.covered]
    if min(residual.shape) < GRID * claim.side:
        return
    products = block_products(residual, fingerprint, claim.side)
    tops, lefts = (np.arange(GRID) * side // GRID for side in products.shape)
    sums, variances = (
        np.add.reduceat(np.add.reduceat(plane, tops, dtype=float), lefts, axis=1)
        for plane in (products, products**2)
    )
    rests = []
    for height, width in REGIONS:
        for top, left in np.ndindex(GRID - height + 1, GRID - width + 1):
            outside = np.ones((GRID, GRID), bool)
            outside[top : top + height, left : left + width] = False
            variance = variances[outside].sum()
            rests.append((sums[outside].sum() / (math.sqrt(variance) or 1), variance))
    found, variance = min(rests)
    # The residual and the fingerprint are both weak where the pattern cannot show.
    predicted = claim.score * math.sqrt(variance / (variances.sum() or 1))
    reason = (
        f"It agrees with {claim.camera.name} in only a quarter of the frame, "
        "as a logo or a piece of scene in both would."
    )
    yield from unconfirmed("one_region", found, predicted, reason)


def between_marks(claim: Claim) -> Iterator[Objection]:
    """Faint text adds up over the references, so it is loud in the fingerprint wherever it lies.

    The pattern must also show in the blocks that are quieter than their surroundings.
    """
    residual, fingerprint = claim.residual[claim.covered], claim.fingerprint[claim.covered]
    products, power = (
        block_products(plane, fingerprint, BLOCK) for plane in (residual, fingerprint)
    )
    if not (known := power > 0).any():
        return
    usual = cv2.blur(power, SURROUNDINGS)[known] / cv2.blur(known.astype("f4"), SURROUNDINGS)[known]
    loudness, products = power[known] / np.maximum(usual, 1e-30), products[known]
    quiet = loudness <= np.median(loudness)
    # Blocks of a shrunk probe depend on each other, so the claim's score sets the scale.
    scale = claim.score / (normalised_sum(products) or 1)
    predicted = claim.score * math.sqrt(power[known][quiet].sum() / power.sum())
    found, threshold = scale * normalised_sum(products[quiet]), POLICY.least_share * predicted
    if predicted >= POLICY.telling and found < threshold:
        reason = (
            f"It agrees with {claim.camera.name} mainly where the fingerprint stands out, "
            "as a watermark on both would."
        )
        yield Objection("overlay", found, threshold, reason)
