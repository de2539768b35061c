"""Checking one decoded copy against one signature or original."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hashing.contract import ChangedBox
from hashing.sketch.hasher import SketchHash
from hashing.sketch.placement import Placement, bounds
from spn.errors import FormatError, InputError
from spn.forensics.signing import verdicts
from spn.forensics.signing.framing import framing_of
from spn.forensics.signing.keys import Key
from spn.forensics.signing.models import OWN_MODEL, HashModel, load_model
from spn.forensics.signing.results import ChangedRegion, Framing, Judgement, Verification
from spn.forensics.signing.signature import Signature
from spn.forensics.signing.views import Views, pictures
from spn.media.appearance import Appearance

# A transparent copy is checked on white and on black. The verdict that comes first here wins.
_GRAVITY = "tampered", "different", "inconclusive", "reframed", "authentic"


def against_signature(
    copy: Appearance,
    signature: Signature,
    model: HashModel | None,
    key: Key,
    hints: Sequence[Placement] = (),
) -> Verification:
    code = signature.unseal(key)
    chosen = signers_model(signature, code, model)
    code, hasher = code[len(chosen.digest) :], chosen.hasher
    try:
        if isinstance(hasher, SketchHash):
            views = Views.from_bytes(code)
        else:
            comparison = hasher.compare(copy.over(255), code, key.secret)
    except ValueError as error:
        raise FormatError(f"the signature is damaged: {error}") from error
    if isinstance(hasher, SketchHash):
        size = signature.aspect_ratio, signature.shorter_side
        result = _against_views(copy, views, hasher, *size, hints)
    else:
        judgement = verdicts.judge_fixed_frame(comparison, signature, copy)
        result = _result(copy, judgement, comparison.distance, hasher.threshold, comparison.regions)
    return replace(
        result,
        model=signature.model,
        signature_sha256=signature.sha256,
        signer=signature.signer,
        signed_at=signature.signed_at,
    )


def against_original(
    copy: Appearance, original: Appearance, model: HashModel | None
) -> Verification:
    hasher = (model or load_model("default")).hasher
    if not isinstance(hasher, SketchHash):
        raise InputError("only the default kind of model compares a copy with its original")
    if original.photo.damage:
        raise InputError(f"{original.photo.label} cannot serve: {original.photo.damage}")
    height, width = original.photo.shape
    views = Views.of_original(original)
    result = _against_views(copy, views, hasher, width / height, min(height, width), ())
    return replace(result, model="original", signature_sha256=original.photo.sha256)


def signers_model(signature: Signature, code: bytes, model: HashModel | None) -> HashModel:
    if model is None and signature.model_number == OWN_MODEL:
        raise InputError("this signature was made with a model file; pass it as --model (model=)")
    chosen = model or load_model(signature.model)
    if chosen.number != signature.model_number or not code.startswith(chosen.digest):
        raise InputError(f"{chosen.path.name} is not the model that made this signature")
    return chosen


def _against_views(
    copy: Appearance,
    views: Views,
    hasher: SketchHash,
    aspect_ratio: float,
    signed_side: float,
    hints: Sequence[Placement],
) -> Verification:
    shape, shown = copy.photo.shape, pictures(copy)
    pairs = [(shown[-n], views.layers[-n]) for n in range(max(len(shown), len(views.layers)))]
    # White writing is invisible on white, so the view with the most contrast is aligned for both.
    pairs.sort(key=lambda pair: -pair[1][0].luma.std())
    flattened = len(shown) != len(views.layers)
    results, alignment = [], None
    for rgb, layers in pairs:
        comparison = hasher.compare(rgb, layers, hints, None if flattened else alignment)
        alignment = comparison.alignment
        framing = framing_of(alignment.placement, aspect_ratio, shape)
        judgement = verdicts.judge_sketch(comparison, framing, shape, signed_side)
        regions = [_mapped(region, alignment.placement) for region in comparison.regions]
        found = framing if alignment.recognised and judgement.verdict != "different" else None
        results.append(
            _result(copy, judgement, comparison.distance, hasher.threshold, regions, found)
        )
    results.sort(key=lambda result: (_GRAVITY.index(result.verdict), -result.distance))
    worst, best = results[0], results[-1]
    if flattened and best.verdict in _GRAVITY[2:] and worst.verdict != best.verdict:
        return replace(best, **verdicts.TRANSPARENCY_CHANGED._asdict())
    if worst.verdict in _GRAVITY[3:] and not views.has_later_pages_of(copy):
        return replace(worst, **verdicts.LATER_PAGES._asdict())
    return worst


def _mapped(region: ChangedBox, placement: Placement) -> ChangedBox:
    box = region.left, region.top, region.right, region.bottom
    return ChangedBox(*bounds(placement.matrix, box), region.distance)


def _result(
    copy: Appearance,
    judgement: Judgement,
    distance: float,
    threshold: float,
    regions: Sequence[ChangedBox],
    framing: Framing | None = None,
) -> Verification:
    """Build the result, converting `regions` from fractions of the copy to its pixels."""
    photo = copy.photo
    if photo.damage and judgement.verdict in _GRAVITY[:2]:
        judgement = verdicts.damaged(photo.damage)
    changed = []
    for box in regions if judgement.verdict == "tampered" else ():
        edges = np.multiply((box.left, box.top, box.right, box.bottom), photo.shape[::-1] * 2)
        left, top, right, bottom = np.rint(edges).astype(int).tolist()
        changed.append(ChangedRegion(left, top, right, bottom, box.distance))
    return Verification(
        *judgement, distance, threshold, tuple(changed), "", photo.shape, photo.sha256, framing
    )
