"""Objections that a score comes from only part of the probe, whereas PRNU covers all of it."""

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
# The (rows, columns) of cells that are left out. Each shape is a quarter of the frame.
REGIONS = ((4, 4), (2, GRID), (GRID, 2))
SURROUNDINGS = (9, 9)  # The window, in blocks, with which a block's power is compared.


def over_frames(claim: Claim) -> Iterator[Objection]:
    """Leave out the frames that agree best, which may be a title or end card in both clips."""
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
    """Leave out the quarter of the frame that agrees best, which may hold a logo or a scene."""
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
    # Dark and clipped areas add little variance, so they are expected to add little score.
    predicted = claim.score * math.sqrt(variance / (variances.sum() or 1))
    reason = (
        f"It agrees with {claim.camera.name} in only a quarter of the frame, "
        "as a logo or a piece of scene in both would."
    )
    yield from unconfirmed("one_region", found, predicted, reason)


def between_marks(claim: Claim) -> Iterator[Objection]:
    """Leave out the blocks in which the fingerprint is stronger than in their surroundings.

    A faint watermark adds up over the references, and so stands out in the fingerprint. PRNU must
    also show in the blocks between its letters.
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
    # The 8 x 8 blocks of a resized probe are not independent, so rescale to the claim's score.
    scale = claim.score / (normalised_sum(products) or 1)
    predicted = claim.score * math.sqrt(power[known][quiet].sum() / power.sum())
    found, threshold = scale * normalised_sum(products[quiet]), POLICY.least_share * predicted
    if predicted >= POLICY.telling and found < threshold:
        reason = (
            f"It agrees with {claim.camera.name} mainly where the fingerprint stands out, "
            "as a watermark on both would."
        )
        yield Objection("overlay", found, threshold, reason)
