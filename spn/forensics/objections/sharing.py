"""Objections that a score comes from a pattern which other devices have too.

The main test subtracts a template, which is an estimate of the shared pattern that holds none of
this sensor's PRNU. It is made from shifted copies of the fingerprint if the pattern repeats, or
else from another device's fingerprint. The probe must still match what is left.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.controls import (
    BANDS,
    agreement,
    equalised,
    shares,
    turned_to_fit,
)
from spn.forensics.cameras.known_sharing import KnownSharing
from spn.forensics.decision import Objection
from spn.forensics.objections.claim import Claim
from spn.forensics.policy import POLICY
from spn.prnu.correlation import block_score, inner
from spn.prnu.guards.amplitude import amplitudes, in_band
from spn.prnu.guards.repeats import repeated_part
from spn.search.geometry import TURNS

CODE = "shared_pattern"
# With more cameras than this, each is screened cheaply before its fingerprint is used.
FEW_RIVALS = 20
_MEANING = "So it fits that model, mode or software, which says nothing of the device."


def listed(claim: Claim) -> Iterator[Objection]:
    """Object if the model or mode is listed as sharing a pattern, and no control can remove it."""
    if claim.camera.has_sharing_control:
        return
    for entry in claim.camera.listed(claim.metadata):
        yield known_pattern(entry, claim.camera.name, claim.needed)


def known_pattern(entry: KnownSharing, other: str, needed: float) -> Objection:
    """The objection that a listed pattern raises to any agreement with `other`. It stands."""
    reason = (
        f"It agrees with {other}, but a shared pattern is "
        f"{'presumed' if entry.presumed else 'known'} for {entry.name}, and without a control "
        f"it cannot be told from the sensor's. {_MEANING}"
    )
    return Objection(CODE, 0.0, needed, reason)


def repeating(claim: Claim) -> Iterator[Objection]:
    """Subtract the part of the fingerprint that repeats across the frame, which PRNU never does."""
    if claim.camera.lags:
        template = repeated_part(claim.fingerprint, claim.camera.lags)
        what = "a repeating pattern, such as firmware prints in every device of a model"
        yield from _subtracted(claim, template, what)


def with_other_devices(claim: Claim) -> Iterator[Objection]:
    """Subtract each control, and each other camera that agrees with both probe and fingerprint."""
    camera = claim.camera
    devices = [
        (f"a pattern that it shares with the control {c.name}", c.references, c.fingerprint)
        for c in camera.controls
        if c.fingerprint is not None
    ]
    for rival in _likely_rivals(claim):
        for plane in turned_to_fit(rival, camera.shape):
            if claim.score_of(plane) >= POLICY.telling and shares(camera, agreement(camera, plane)):
                what = f"a pattern that it shares with {rival.name}, which may be the same device"
                devices.append((what, len(rival.references), equalised(plane, camera.fingerprint)))
    for what, references, plane in devices:
        template = plane.astype(np.float32)
        template *= claim.fingerprint.std() / (template.std() or 1)
        # A fingerprint from fewer photos holds less of the pattern, so more of it may be needed.
        scale = math.sqrt(max(len(camera.references) / references, 1))
        yield from _subtracted(claim, template, what, scale)


def _likely_rivals(claim: Claim) -> Sequence[Camera]:
    """The other cameras; of many, only those that agree a little with a strip of the probe."""
    if len(claim.rivals) <= FEW_RIVALS:
        return claim.rivals
    strips = {}
    for turn in TURNS[:4]:  # Turning the probe once is cheaper than turning every camera.
        turned = turn.unturn(claim.residual)
        rows = slice(len(turned) * 7 // 16, len(turned) * 9 // 16)
        strips[turn] = turned.shape, rows, np.ascontiguousarray(turned[rows])
    return [
        rival
        for rival in claim.rivals
        if any(
            block_score(strip, rival.fingerprint_levels(rows), claim.side) >= POLICY.telling / 2
            for shape, rows, strip in strips.values()
            if shape == rival.shape
        )
    ]


def additive(claim: Claim) -> Iterator[Objection]:
    """Test for `added_grain`, unless `_subtracted` has tested what a shared pattern left over."""
    if not (claim.camera.lags or claim.camera.has_sharing_control):
        yield from added_grain(claim)


def added_grain(claim: Claim) -> Iterator[Objection]:
    """Object if the pattern is strong and no weaker in the shadows, since PRNU grows with light."""
    return _added(claim, claim.fingerprint)


def _added(claim: Claim, pattern: np.ndarray, blur: float = 0) -> Iterator[Objection]:
    """The test of `added_grain` for any `pattern`, in the frequency band that `blur` selects."""
    camera, grey = claim.camera, claim.grey()
    if grey is None or not (found := amplitudes(grey, pattern, blur)):
        return
    dark, bright = found
    if bright.level < POLICY.least_contrast * dark.level:
        return
    if dark.value - 2 * dark.error < POLICY.additive_amplitude:
        return
    # PRNU is proportional to the light, but tone curves flatten that. So it need only grow as the
    # fourth root of the brightness.
    threshold = (bright.level / dark.level) ** 0.25
    error = math.hypot(dark.error, bright.error) / dark.value
    if threshold - 1 > error and bright.value / dark.value < threshold:
        reason = (
            f"It agrees with {camera.name} about as strongly in the shadows as in the midtones, "
            f"as grain that software adds would. {_MEANING}"
        )
        yield Objection(CODE, bright.value / dark.value, threshold, reason)


def _subtracted(
    claim: Claim, template: np.ndarray, what: str, scale: float = 1
) -> Iterator[Objection]:
    """Test the probe against the fingerprint less a multiple of `template`.

    The multiple is fitted to the probe. Another device's photo agrees with the fingerprint and with
    the template in about the same ratio in every frequency band. The sensor's PRNU raises that
    ratio in the coarse bands, where it survives processing. So each band subtracts a little more
    than the highest ratio of the finer bands, and the best score that remains counts.

    Args:
        what: The shared pattern, in words for the reason.
        scale: How many times weaker that pattern may be in the template than in the fingerprint.
    """
    side, bands = 2 * claim.side, [in_band(claim.residual, blur) for blur in BANDS]
    shown = [block_score(band, template, side) for band in bands]
    # This multiple is used until a band gives a reliable ratio. It grows with the template's score,
    # since an error would then leave more of the shared pattern behind.
    most = POLICY.faint_multiple * scale * max(max(shown) / claim.needed, 1)
    ratios: list[float] = []
    tried = []
    for blur, band, template_score in zip(BANDS, bands, shown, strict=True):
        multiple = min(POLICY.ratio_margin * max(ratios, default=most), most)
        own = claim.fingerprint - np.float32(multiple) * template
        tried.append((block_score(band, own, side), blur, multiple))
        if template_score >= POLICY.telling:
            ratios.append(max(inner(band, claim.fingerprint) / inner(band, template), 1))
    score, blur, multiple = max(tried)
    # Taking the best of several bands is several tries, so the threshold rises to match.
    needed = math.sqrt(claim.needed**2 + 2 * math.log(len(BANDS)))
    name = claim.camera.name
    if score >= needed:
        reason = f"It still does after subtracting {what}."
    else:
        reason = f"It agrees with {name}, but not after subtracting {what}. {_MEANING}"
    yield Objection(CODE, score, needed, reason)
    # What is left may be a second shared pattern that the template lacks, so test that too.
    yield from _added(claim, claim.fingerprint - np.float32(multiple) * template, blur)
