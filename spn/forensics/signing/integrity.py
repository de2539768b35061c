"""Sign a photo, and later check whether and where a copy's content changed."""

from dataclasses import dataclass
from typing import Literal

from hashing.contract import Comparison
from hashing.keys import PUBLIC_KEY
from spn.errors import FormatError, InputError
from spn.forensics.signing.models import OWN_MODEL, HashModel, load_model
from spn.forensics.signing.signature import Signature
from spn.media.images import ImageLike, Photo, read_photo
from spn.storage import StrPath

Key = str | bytes | None
Verdict = Literal["authentic", "tampered", "inconclusive"]

# Below these sides, saving or shrinking alone disturbs the cells, so a mismatch accuses nobody.
_SMALLEST, _SMALLEST_SHRUNK = 64, 128
_FRAME_TOLERANCE = 0.004
# The comparison allows for clipping and fine texture, which a much reduced decode would hide.
_VERIFYING_SIDE = 1000


@dataclass(frozen=True)
class ChangedRegion:
    """A box in pixels of the upright copy; `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int
    distance: float


@dataclass(frozen=True)
class Verification:
    """A copy against a signature.

    Attributes:
        verdict: `authentic`, `tampered` or `inconclusive`.
        reason: The verdict's grounds, in a sentence.
        distance: That of the worst region; above `threshold`, the content differs.
        regions: Where a tampered copy differs, worst first. Empty for the other verdicts.
        model: Name and version of the model.
        shape: (height, width) of the upright copy.
        sha256: Digest of the copy.
    """

    verdict: Verdict
    reason: str
    distance: float
    threshold: float
    regions: tuple[ChangedRegion, ...]
    model: str
    shape: tuple[int, int]
    sha256: str


def sign(image: ImageLike, *, model: StrPath = "default", key: Key = None) -> Signature:
    """Hash the upright picture.

    Args:
        image: A path, or an (H, W) or (H, W, 3) array of uint8 or uint16.
        model: "default", "mv_shps" for the paper's method, or a model file from `train.py`.
        key: A secret that verifying will need too.
    """
    return sign_with_digest(image, model=model, key=key)[0]


def sign_with_digest(
    image: ImageLike, *, model: StrPath | HashModel, key: Key
) -> tuple[Signature, str]:
    """Return the signature, and the SHA-256 of what was signed."""
    chosen, secret = load_model(model), _secret(key)
    photo = read_photo(image, upright=True, at_least=chosen.hasher.least_side)
    code = chosen.digest + chosen.hasher.hash(photo.pixels, secret)
    return Signature.seal(chosen.number, photo.shape, code, secret), photo.sha256


def verify(
    image: ImageLike, signature: Signature, *, model: StrPath | None = None, key: Key = None
) -> Verification:
    """Compare a copy with the photo that was signed.

    Args:
        image: A path or an array, as for `sign`.
        signature: Must have come by a route that a forger cannot reach.
        model: Needed only if the signature was made with a model file.
        key: The signer's secret, if there was one.

    Raises:
        SpnError: The signature is damaged, or the key or model is not the signer's.
    """
    return verify_with_photo(image, signature, model=model, key=key)[0]


def verify_with_photo(
    image: ImageLike, signature: Signature, *, model: StrPath | HashModel | None, key: Key
) -> tuple[Verification, Photo]:
    """Return the result, and the upright copy as it was decoded, for drawing on."""
    if not isinstance(signature, Signature):
        raise InputError("pass a Signature; Signature.load, from_bytes and from_text read one")
    secret = _secret(key)
    code = signature.unseal(secret)
    chosen = _signers_model(signature, code, model)
    photo = read_photo(image, upright=True, at_least=_VERIFYING_SIDE)
    try:
        comparison = chosen.hasher.compare(photo.pixels, code[len(chosen.digest) :], secret)
    except ValueError as error:
        raise FormatError(f"the signature is damaged: {error}") from error

    verdict, reason = _judge(comparison, signature, photo)
    height, width = photo.shape
    regions = tuple(
        ChangedRegion(
            *(round(box.left * width), round(box.top * height)),
            *(round(box.right * width), round(box.bottom * height)),
            box.distance,
        )
        for box in comparison.regions
        if verdict == "tampered"
    )
    result = Verification(
        verdict,
        reason,
        comparison.distance,
        chosen.hasher.threshold,
        regions,
        signature.model,
        photo.shape,
        photo.sha256,
    )
    return result, photo


def _secret(key: Key) -> bytes:
    if key is None:
        return PUBLIC_KEY
    if not isinstance(key, str | bytes) or not key:
        raise InputError("a key must be text or bytes, and not empty")
    return key.encode(errors="surrogateescape") if isinstance(key, str) else key


def _signers_model(
    signature: Signature, code: bytes, model: StrPath | HashModel | None
) -> HashModel:
    if model is None and signature.model_number == OWN_MODEL:
        raise InputError("this signature was made with a model file; pass it as --model (model=)")
    chosen = load_model(signature.model if model is None else model)
    if chosen.number != signature.model_number or not code.startswith(chosen.digest):
        raise InputError(f"{chosen.path.name} is not the model that made this signature")
    return chosen


def _judge(comparison: Comparison, signature: Signature, photo: Photo) -> tuple[Verdict, str]:
    if not signature.has_proportions_of(photo.shape):
        return "inconclusive", (
            "The framing differs: the copy has another aspect ratio than the signed photo, "
            "so it was cropped, padded, stretched or turned, or is another picture."
        )
    side = min(photo.shape)
    if comparison.frame_offset > max(_FRAME_TOLERANCE, 1 / side):
        return "inconclusive", (
            "The framing differs: the copy was cropped or shifted by about "
            f"{comparison.frame_offset:.1%} at one edge."
        )
    if not comparison.regions:
        return (
            "authentic",
            "No region differs by more than recompression or resizing would explain.",
        )
    was_shrunk = side < 0.95 * signature.shorter_side
    if side < (_SMALLEST_SHRUNK if was_shrunk else _SMALLEST) and not comparison.recoloured:
        return "inconclusive", (
            f"The copy does not match, but at {side} pixels it is too small "
            "to tell an edit from resizing or compression."
        )
    if comparison.widespread:
        return "tampered", (
            "Much of the picture differs: the framing changed (a crop, shift, turn or mirror "
            "image), or it was heavily edited or degraded, or it is another picture."
        )
    if comparison.recoloured:
        return "tampered", "The overall colour or brightness differs from the signed photo's."
    count = len(comparison.regions)
    return "tampered", (
        f"The content differs in {count} region{'s' * (count > 1)}. "
        "A slight change of framing can look the same."
    )
