"""Sign a photo, and later check whether and where a copy's content changed."""

import os
from datetime import datetime
from pathlib import Path

import numpy as np

from hashing.sketch.hasher import SketchHash
from spn.errors import InputError
from spn.forensics.signing import views
from spn.forensics.signing.checking import against_original, against_signature
from spn.forensics.signing.keys import Key, KeyLike, as_key
from spn.forensics.signing.lookup import SignatureIndex
from spn.forensics.signing.models import HashModel, load_model
from spn.forensics.signing.results import Verification
from spn.forensics.signing.signature import SUFFIX, TEXT_PREFIX, Signature
from spn.media.appearance import Appearance, read_appearance
from spn.media.formats import PHOTO_SUFFIXES, is_photo, read_head
from spn.media.images import ImageLike
from spn.storage import StrPath

Reference = Signature | SignatureIndex | Appearance

# The comparison allows for clipping and fine texture, which a much reduced decode would hide.
_VERIFYING_SIDE = 1000


def sign(
    image: ImageLike,
    *,
    model: StrPath = "default",
    key: KeyLike = None,
    time: datetime | None = None,
) -> Signature:
    """Make a signature of a photo, against which later copies can be checked.

    The signature covers the upright picture, as a viewer sees it. The default one holds a
    thumbnail, so it reveals the picture unless a shared secret enciphers it.

    Args:
        image: A path, or an (H, W) or (H, W, 3) array of uint8 or uint16.
        model: `"default"`, `"compact"` for 160 bytes, `"mv_shps"` for the paper's method, or a
            model file from `train.py`.
        key: A private key from `keygen`, or a secret that verifying will need too. Text and
            bytes are the key itself, and a `Path` names its file.
        time: With a private key, the time to state, with its zone. The default is now.

    Returns:
        The signature. `bytes()` and `str()` of it are its two stored forms.

    Raises:
        InputError: The image is unreadable, the model is unknown, or the key is weak or public.
        FormatError: The model file is damaged.

    Examples:
        >>> len(bytes(spn.sign("questioned/alpha.jpg", model="compact")))
        160
    """
    return sign_with_digest(image, load_model(model), as_key(key), time)[0]


def sign_with_digest(
    image: ImageLike, model: HashModel, key: Key, time: datetime | None = None
) -> tuple[Signature, str]:
    """Return the signature, and the SHA-256 of what was signed."""
    key.check_for_signing(time)
    seen, hasher = read_appearance(image, at_least=model.hasher.least_side), model.hasher
    if isinstance(hasher, SketchHash):
        code, compact = views.encode(seen), False
    else:
        code, compact = hasher.hash(seen.over(255), key.secret), True
    signature = Signature.seal(
        model.number, seen.photo.shape, model.digest + code, key, compact=compact, time=time
    )
    return signature, seen.photo.sha256


def verify(
    image: ImageLike,
    signature: Signature | SignatureIndex | ImageLike,
    *,
    model: StrPath | None = None,
    key: KeyLike = None,
) -> Verification:
    """Tell whether, and where, a copy differs from the photo that was signed.

    Args:
        image: The copy, as a path or an array.
        signature: A signature, its file or its line of text. A folder or a `SignatureIndex` is
            searched by content, and the original photo is compared directly. Without a key, this
            must have come by a route that a forger cannot reach.
        model: The model file that made the signature. A shipped model need not be named.
        key: The signer's public key or shared secret, if there was one.

    Returns:
        The verdict, the changed regions, and how the signed picture lies in the copy.

    Raises:
        InputError: The copy is unreadable, or the key or model is not the signer's.
        FormatError: The signature is damaged, or comes from a later release.

    Examples:
        >>> signature = spn.sign("questioned/alpha.jpg")
        >>> spn.verify("edited/only_shrunk.jpg", signature).verdict
        'authentic'
        >>> spn.verify("edited/pasted.jpg", signature).verdict
        'tampered'
    """
    chosen, secret = None if model is None else load_model(model), as_key(key)
    if isinstance(signature, SignatureIndex) and (chosen or secret.given):
        raise InputError("a SignatureIndex takes its key and model when it is made")
    reference = read_reference(signature, chosen, secret)
    return check(read_copy(image, reference), reference, chosen, secret)


def read_reference(given: object, model: HashModel | None, key: Key) -> Reference:
    """Tell what was given in place of a signature, and read it."""
    if isinstance(given, Signature | SignatureIndex):
        return given
    if isinstance(given, str) and given.lstrip().startswith(TEXT_PREFIX):
        return Signature.from_text(given)
    if not isinstance(given, str | os.PathLike | np.ndarray):
        raise InputError("pass a Signature, a path or an array; Signature.from_bytes reads bytes")
    if not isinstance(given, np.ndarray):
        if Path(given).is_dir():
            return SignatureIndex.load(given, model=model, key=key)
        if not _is_original(Path(given)):
            return Signature.load(given)
    if key.given:
        # Accepting it would let anyone replace a keyed signature with their forgery itself.
        raise InputError("a key was given, but a photo stands in place of the signature")
    return read_appearance(given)


def read_copy(image: ImageLike, reference: Reference | None = None) -> Appearance:
    """Decode the copy as finely as the reference can make use of."""
    in_full = isinstance(reference, Appearance)
    return read_appearance(image, at_least=None if in_full else _VERIFYING_SIDE)


def check(
    copy: Appearance, reference: Reference, model: HashModel | None, key: Key
) -> Verification:
    if isinstance(reference, SignatureIndex):
        return reference.check(copy)
    if isinstance(reference, Appearance):
        return against_original(copy, reference, model)
    return against_signature(copy, reference, model, key)


def _is_original(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == SUFFIX or not path.is_file():
        return False
    head = read_head(path)
    return is_photo(head) or (suffix in PHOTO_SUFFIXES and not Signature.begins(head))
