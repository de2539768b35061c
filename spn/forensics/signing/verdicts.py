"""Turning a comparison of hashes into a verdict. The first rule that applies decides."""

from hashing.contract import HashComparison
from hashing.sketch.hasher import SketchComparison
from hashing.writing import is_writing
from spn.forensics.signing.framing import describe
from spn.forensics.signing.results import Framing, Judgement
from spn.forensics.signing.signature import Signature
from spn.media.appearance import Appearance

# In a picture with a shorter side than these, saving or shrinking alone changes the cells, so a
# mismatch is no sign of an edit.
_SMALLEST, _SMALLEST_SHRUNK = 64, 128
_FRAME_TOLERANCE = 0.004
_MOST_SHAPES_LOST = 0.4
# A gamma of 0.8, or a fifth more saturation, stays under these RMS changes in grey levels.
_TONE_TOLERANCE, _COLOUR_TOLERANCE = 20, 8

UNCHANGED = Judgement(
    "authentic", "unchanged", "No region differs by more than recompression or resizing explains."
)
ANOTHER_PICTURE = Judgement(
    "different",
    "another_picture",
    "The signed picture was not found in the copy. It is another picture, "
    "or one changed beyond recognition.",
)
TRANSPARENCY_CHANGED = Judgement(
    "inconclusive",
    "transparency_changed",
    "The copy looks like the signed picture on a white or a black ground, but not on both, "
    "because only one of them has transparency.",
)
LATER_PAGES = Judgement(
    "inconclusive",
    "later_pages_unverified",
    "No change was found on the first page or frame, but the later ones are not known to be "
    "those that were signed. They may have been changed, added, removed or only saved again.",
)


def judge_sketch(
    comparison: SketchComparison, framing: Framing, shape: tuple[int, int], signed_side: float
) -> Judgement:
    """Judge a copy of `shape` against a sketch of a picture whose shorter side is `signed_side`."""
    alignment, base, differs = comparison.alignment, comparison.base, bool(comparison.regions)
    retoned = base.tone_change > _TONE_TOLERANCE
    recoloured = base.colour_change > _COLOUR_TOLERANCE
    if not alignment.recognised and (retoned or recoloured) and alignment.featureless:
        return ANOTHER_PICTURE
    # What counts is how large the signed picture is in the copy, whatever was cut off or added.
    side = round(comparison.resolution * min(alignment.signed.shape))
    if differs and _is_too_small(side if alignment.recognised else min(shape), signed_side):
        return _too_small(min(side, *shape))
    if not alignment.convincing and comparison.widespread:
        return ANOTHER_PICTURE
    if not alignment.recognised and not alignment.featureless and (differs or retoned):
        return ANOTHER_PICTURE
    if not alignment.recognised and framing.changes:
        return Judgement(
            "inconclusive",
            "featureless",
            "The framing differs, and the signed picture has too few features to align the copy.",
        )

    reframed = f" The picture was also {describe(framing)}." if framing.changes else ""
    if differs and comparison.filtered:
        return Judgement(
            "inconclusive",
            "filtered",
            "The copy shows the same shapes but differs all over, as after a filter or very "
            f"heavy compression. An edit cannot be told from that.{reframed}",
        )
    if differs and retoned and comparison.clipped:
        return Judgement(
            "inconclusive",
            "tone_changed",
            "The whole picture has another brightness or contrast. Where that turned it white "
            f"or black, it cannot be compared.{reframed}",
        )
    if differs:
        return _tampered(len(comparison.regions), reframed)
    # A copy that has lost this much structure never passes, even if the network found no edit.
    if comparison.shapes_lost > _MOST_SHAPES_LOST:
        reason = "No edit was located, but much of the signed detail is missing from the copy."
        return Judgement("inconclusive", "detail_lost", reason + reframed)
    for applies, code, what in (
        (base.greyed, "converted_to_grey", "was converted to grey"),
        (recoloured, "colour_changed", "has other colours"),
        (retoned, "tone_changed", "has another brightness or contrast"),
    ):
        if applies:
            reason = f"The whole picture {what}. No local change was found.{reframed}"
            return Judgement("inconclusive", code, reason)
    if framing.changes:
        added = " What was added around it is not signed." * bool(framing.added)
        return Judgement(
            "reframed",
            "reframed",
            f"The signed picture was {describe(framing)}. "
            f"No change was found in what is visible of it.{added}",
        )
    return UNCHANGED


def judge_fixed_frame(
    comparison: HashComparison, signature: Signature, copy: Appearance
) -> Judgement:
    """Judge a copy against a short hash, which can neither align it nor resolve text."""
    shape, side = copy.photo.shape, min(copy.photo.shape)
    if not signature.has_proportions_of(shape):
        return _framing_differs(
            "The framing differs: the copy has another aspect ratio than the signed photo, "
            "so it was cropped, padded, stretched or turned, or is another picture."
        )
    if comparison.frame_offset > max(_FRAME_TOLERANCE, 1 / side):
        return _framing_differs(
            "The framing differs: the copy was cropped or shifted by about "
            f"{comparison.frame_offset:.1%} at one edge."
        )
    if copy.alpha is not None:
        return Judgement(
            "inconclusive",
            "transparency_unsigned",
            "The copy has transparency, which this kind of signature does not cover.",
        )
    if is_writing(copy.photo.pixels):
        return Judgement(
            "inconclusive",
            "text_unresolved",
            "The copy is a page of text, and this kind of signature is too coarse to see "
            "what it says. The default signature is not.",
        )
    if not comparison.regions:
        return LATER_PAGES if copy.several_pages else UNCHANGED
    if comparison.greyed:
        reason = "The whole picture was converted to grey, so its colours cannot be compared."
        return Judgement("inconclusive", "converted_to_grey", reason)
    if _is_too_small(side, signature.shorter_side):
        return _too_small(side)
    if not comparison.anchored:
        return _framing_differs(
            "The copy does not match, and no part of it shows that the framing is the same. "
            "It may be cropped, mirrored or turned, heavily edited, or another picture."
        )
    if comparison.only_overall:
        reason = "The whole picture has other colours or brightness. No local change was found."
        return Judgement("inconclusive", "colour_changed", reason)
    return _tampered(len(comparison.regions))


def damaged(cause: str) -> Judgement:
    reason = f"The copy does not match, but {cause}, which can look like an edit."
    return Judgement("inconclusive", "damaged_file", reason)


def _is_too_small(side: int, signed_side: float) -> bool:
    return side < (_SMALLEST_SHRUNK if side < 0.95 * signed_side else _SMALLEST)


def _too_small(side: int) -> Judgement:
    return Judgement(
        "inconclusive",
        "too_small",
        f"The copy does not match, but at {side} pixels it is too small "
        "to tell an edit from resizing or compression.",
    )


def _framing_differs(reason: str) -> Judgement:
    return Judgement("inconclusive", "framing_differs", reason)


def _tampered(count: int, more: str = "") -> Judgement:
    reason = f"The content differs in {count} region{'s' * (count > 1)}.{more}"
    return Judgement("tampered", "content_changed", reason)
