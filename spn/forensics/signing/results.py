"""What `verify` returns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["authentic", "reframed", "tampered", "different", "inconclusive"]


class Judgement(NamedTuple):
    """A verdict, with its reason as a stable word and as a sentence."""

    verdict: Verdict
    code: str
    reason: str


@dataclass(frozen=True)
class Box:
    """A rectangle. Its `right` and `bottom` edges lie just outside it."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class ChangedRegion:
    """A box, in pixels of the upright copy, whose content differs from what was signed.

    Attributes:
        left: The first column of the box.
        top: Its first row.
        right: The column after its last.
        bottom: The row after its last.
        distance: How much it differs, on the scale of the result's `threshold`.

    Examples:
        >>> (region,) = spn.verify("edited/pasted.jpg", "alpha.sig").regions
        >>> region.left < 620 < region.right, region.top < 430 < region.bottom
        (True, True)
    """

    left: int
    top: int
    right: int
    bottom: int
    distance: float


@dataclass(frozen=True)
class Framing:
    """How the signed picture lies in the copy.

    Each box has the fields `left`, `top`, `right` and `bottom`.

    Attributes:
        changes: Those of `cropped`, `surrounded`, `mirrored`, `turned` and `stretched` that apply.
        kept: The part of the signed picture that is left, in fractions of its width and height.
        shown: Where that part lies, in pixels of the upright copy.
        added: The strips of the copy around that part, in pixels. They are not signed.
        rotation: The clockwise turn in degrees, after any left-right mirroring.
        aspect_ratio: The signed picture's width over its height.

    Examples:
        >>> result = spn.verify("edited/only_cropped_mirrored.jpg", "alpha.sig")
        >>> result.verdict, result.framing.changes
        ('reframed', ('cropped', 'mirrored'))
    """

    changes: tuple[str, ...]
    kept: Box
    shown: Box
    added: tuple[Box, ...]
    rotation: float
    aspect_ratio: float


@dataclass(frozen=True)
class Verification:
    """The answer of `verify` for one copy.

    Attributes:
        verdict: `authentic`, `reframed`, `tampered`, `different` or `inconclusive`.
        code: The reason, as a stable word.
        reason: Why, in a sentence that may change between releases.
        distance: How much the worst region differs from what was signed.
        threshold: The distance above which content counts as changed.
        regions: Where a tampered copy differs, worst first. It is empty for the other verdicts.
        model: The name and version of the model that made the signature.
        shape: The (height, width) of the upright copy.
        sha256: The digest of the copy.
        framing: How the signed picture lies in the copy, or None if the two were not aligned.
        signature_sha256: The digest of the signature's binary form, or of the original photo.
        source: The signature that a search by content chose, or None.
        signer: The SHA-256 of the public key that verified the signature, or None.
        signed_at: The time that the key's holder stated, in ISO 8601, or None.

    Examples:
        >>> result = spn.verify("edited/pasted.jpg", "alpha.sig")
        >>> result.code, result.distance > result.threshold
        ('content_changed', True)
    """

    verdict: Verdict
    code: str
    reason: str
    distance: float
    threshold: float
    regions: tuple[ChangedRegion, ...]
    model: str
    shape: tuple[int, int]
    sha256: str
    framing: Framing | None = None
    signature_sha256: str | None = None
    source: str | None = None
    signer: str | None = None
    signed_at: str | None = None
