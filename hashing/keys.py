"""Pseudo-random choices drawn from a key."""

import hashlib

import numpy as np

PUBLIC_KEY = b""


def keystream(key: bytes, purpose: bytes, length: int) -> bytes:
    """Return `length` bytes that depend on the key, and are unrelated between purposes."""
    return hashlib.shake_256(hashlib.sha256(key).digest() + purpose).digest(length)


def uniform(key: bytes, purpose: str, *shape: int) -> np.ndarray:
    """Return keyed numbers in [0, 1).

    NumPy's generators may change between releases, which would void stored signatures.
    """
    stream = keystream(key, purpose.encode(), 4 * int(np.prod(shape)))
    return np.frombuffer(stream, ">u4").reshape(shape) / 2.0**32
