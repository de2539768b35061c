"""Scores that come from a pattern which other devices have too.

A witness is a plane that holds the shared pattern and nothing of this sensor: the fingerprint's own
shifted copies, or another device's fingerprint. What is left when it is subtracted must match.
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
FEW_RIVALS = 20
_MEANING = "So it fits that model, mode or software, which says nothing of the device."


def listed(claim: Claim) -> Iterator[Objection]:
    """A pattern that does not repeat can only be subtracted with the help of a control."""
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
    """What repeats in the fingerprint is predicted from its shifted copies."""
    if claim.camera.lags:
        witness = repeated_part(claim.fingerprint, claim.camera.lags)
        what = "a repeating pattern, such as firmware prints in every device of a model"
        yield from _subtracted(claim, witness, what)


def with_other_devices(claim: Claim) -> Iterator[Objection]:
    """The camera's controls, and any camera in the question that fits both it and the probe."""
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
        witness = plane.astype(np.float32)
        witness *= claim.fingerprint.std() / (witness.std() or 1)
        # A fingerprint from fewer photos holds less of the pattern, so more of it may be needed.
        scale = math.sqrt(max(len(camera.references) / references, 1))
        yield from _subtracted(claim, witness, what, scale)


def _likely_rivals(claim: Claim) -> Sequence[Camera]:
    """In a large library, those that show a hint on a strip of the frame."""
    if len(claim.rivals) <= FEW_RIVALS:
        return claim.rivals
    strips = {}
    for turn in TURNS[:4]:  # Turning the probe back, once, spares turning every rival.
        turned = turn.unturn(claim.residual)
        rows = slice(len(turned) * 7 // 16, len(turned) * 9 // 16)
        strips[turn] = turned.shape, rows, np.ascontiguousarray(turned[rows])
    return [
        rival
        for rival in claim.rivals
        if any(
            block_score(strip, rival.fingerprint[rows], claim.side) >= POLICY.telling / 2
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
    camera, grey = claim.camera, claim.grey()
    if grey is None or not (found := amplitudes(grey, pattern, blur)):
        return
    dark, bright = found
    if bright.level < POLICY.least_contrast * dark.level:
        return
    if dark.value - 2 * dark.error < POLICY.additive_amplitude:
        return
    # Tone curves bend a sensor's rise, so only the fourth root of that of the light is asked for.
    threshold = (bright.level / dark.level) ** 0.25
    error = math.hypot(dark.error, bright.error) / dark.value
    if threshold - 1 > error and bright.value / dark.value < threshold:
        reason = (
            f"It agrees with {camera.name} about as strongly in the shadows as in the midtones, "
            f"as grain that software adds would. {_MEANING}"
        )
        yield Objection(CODE, bright.value / dark.value, threshold, reason)


def _subtracted(
    claim: Claim, witness: np.ndarray, what: str, scale: float = 1
) -> Iterator[Objection]:
    """The probe itself tells how much to subtract.

    A stranger's photo agrees with the fingerprint and the witness in about one ratio, in every
    band. The sensor's pattern raises that ratio in coarse grain, where it survives. So only what
    plainly exceeds the ratios of all finer bands counts for the device.

    Args:
        scale: How much less of the shared pattern the witness may hold than the fingerprint.
    """
    side, bands = 2 * claim.side, [in_band(claim.residual, blur) for blur in BANDS]
    shown = [block_score(band, witness, side) for band in bands]
    # A faint witness gives no sure ratio. The plainer it shows, the more a wrong guess would leave.
    most = POLICY.faint_multiple * scale * max(max(shown) / claim.needed, 1)
    ratios: list[float] = []
    tried = []
    for blur, band, witnessed in zip(BANDS, bands, shown, strict=True):
        multiple = min(POLICY.ratio_margin * max(ratios, default=most), most)
        own = claim.fingerprint - np.float32(multiple) * witness
        tried.append((block_score(band, own, side), blur, multiple))
        if witnessed >= POLICY.telling:
            ratios.append(max(inner(band, claim.fingerprint) / inner(band, witness), 1))
    score, blur, multiple = max(tried)
    # Each band is one more try, which a normal tail pays for with this much.
    needed = math.sqrt(claim.needed**2 + 2 * math.log(len(BANDS)))
    name = claim.camera.name
    if score >= needed:
        reason = f"It still does after subtracting {what}."
    else:
        reason = f"It agrees with {name}, but not after subtracting {what}. {_MEANING}"
    yield Objection(CODE, score, needed, reason)
    # The witness may lack a second shared pattern, which is then what is left.
    yield from _added(claim, claim.fingerprint - np.float32(multiple) * witness, blur)
