"""Finding a copy's signature by content, among many."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from hashing.sketch import coding
from hashing.sketch.alignment import COARSE_TO_FINE, refine
from hashing.sketch.hasher import SketchHash
from hashing.sketch.index import SketchIndex
from hashing.sketch.placement import Placement
from hashing.sketch.surface import shrunk, to_grey
from spn.errors import InputError, SpnError
from spn.forensics.signing.checking import against_signature, signers_model
from spn.forensics.signing.keys import Key, KeyLike, as_key
from spn.forensics.signing.models import HashModel, load_model
from spn.forensics.signing.results import Judgement, Verification
from spn.forensics.signing.signature import SUFFIX, Signature
from spn.forensics.signing.views import Views, icon_of, pictures
from spn.media.appearance import Appearance
from spn.media.files import list_files
from spn.storage import StrPath

_SHORTLIST = 100
# The search gives up on a ranking after this many wrong pictures in a row.
_PATIENCE = 8
# Up to this many sketches, and this many short hashes, are each compared with the copy in full.
_FEW_SKETCHES, _FEW_HASHES = 12, 300
_SEARCH_SIDE = 400
_PREFERENCE = "authentic", "reframed", "inconclusive", "tampered"


class SignatureIndex:
    """Many signatures, searchable by content. Pass it to `verify` in place of a signature.

    Args:
        signatures: The signatures by name. A result's `source` is one of these names.
        model: The model file that made them. A shipped model need not be named.
        key: The signer's public key or shared secret, if there was one.

    Attributes:
        unusable: For each signature that is damaged or needs another key or model, the reason
            why it was left out.

    Raises:
        SpnError: The key or the model cannot be read.

    Examples:
        >>> index = spn.SignatureIndex({"coffee": spn.Signature.load("alpha.sig")})
        >>> spn.verify("edited/only_shrunk.jpg", index).source
        'coffee'
    """

    def __init__(
        self,
        signatures: Mapping[str, Signature],
        *,
        model: StrPath | HashModel | None = None,
        key: KeyLike | Key = None,
    ) -> None:
        self._model, self._key = None if model is None else load_model(model), as_key(key)
        self.unusable: dict[str, str] = {}
        self._sketches: list[tuple[str, Signature]] = []
        self._hashes: list[tuple[str, Signature]] = []
        self._icons = bytearray()
        for name, signature in signatures.items():
            try:
                code, is_sketch = self._open(signature)
            except SpnError as error:
                self.unusable[name] = str(error)
                continue
            (self._sketches if is_sketch else self._hashes).append((name, signature))
            self._icons += icon_of(code) * is_sketch

    @classmethod
    def load(
        cls, folder: StrPath, *, model: StrPath | HashModel | None = None, key: KeyLike | Key = None
    ) -> Self:
        """Index every `.sig` file below a folder, by its path.

        Args:
            folder: A folder such as `spn sign -o` fills.
            model: The model file that made the signatures, if there was one.
            key: The signer's public key or shared secret, if there was one.

        Returns:
            The index. Files that cannot be read are listed in its `unusable`.

        Raises:
            SpnError: The folder holds no signature, or the key or the model cannot be read.

        Examples:
            >>> len(spn.SignatureIndex.load("."))
            1
        """
        signatures, unreadable = read_signatures(list_files([folder], {SUFFIX}, "signatures"))
        index = cls(signatures, model=model, key=key)
        index.unusable |= unreadable
        return index

    def __len__(self) -> int:
        return len(self._sketches) + len(self._hashes)

    def check(self, copy: Appearance) -> Verification:
        """Verify a copy against the signature that fits it best."""
        if not self:
            cause = next((f"; {name}: {why}" for name, why in self.unusable.items()), "")
            raise InputError(f"there is no usable signature{cause}")
        found: list[Verification] = []
        for result in self._comparisons(copy):
            if result.verdict in _PREFERENCE[:2]:
                return result
            if result.framing or result.code == "content_changed":
                found.append(result)
        if len(found) >= _SHORTLIST:
            reason = "Too many signed pictures resemble the copy to compare it with them all."
            return self._without_source(copy, Judgement("inconclusive", "many_sources", reason))
        if found:
            best = min(found, key=_rank)
            note = " Its signature was chosen by content, so it may be a similar, unsigned picture."
            return replace(best, reason=best.reason + note * (best.verdict == "tampered"))
        if len(self._sketches) <= _FEW_SKETCHES and not (self._hashes or self.unusable):
            reason = "None of the signed pictures was found in the copy."
            return self._without_source(copy, Judgement("different", "another_picture", reason))
        reason = f"A search of {len(self):,} signatures found none that fits the copy."
        reason += f" Another {len(self.unusable):,} could not be used." * bool(self.unusable)
        return self._without_source(copy, Judgement("inconclusive", "source_not_found", reason))

    @cached_property
    def _index(self) -> SketchIndex:
        return SketchIndex(coding.icons(bytes(self._icons)))

    def _open(self, signature: Signature) -> tuple[bytes, bool]:
        # The Ed25519 proof is slow to check, so that waits until a signature is chosen.
        code = signature.decipher(self._key)
        model = signers_model(signature, code, self._model)
        return code[len(model.digest) :], isinstance(model.hasher, SketchHash)

    def _comparisons(self, copy: Appearance) -> Iterator[Verification]:
        compared = set()
        for number, hint in self._recognised(shrunk(to_grey(pictures(copy)[0]), _SEARCH_SIDE)):
            compared.add(number)
            yield self._compare(copy, *self._sketches[number], [hint])
        if len(self._sketches) <= _FEW_SKETCHES and not compared:
            yield from (self._compare(copy, *each, []) for each in self._sketches)
        if len(self._hashes) <= _FEW_HASHES:
            # A short hash that mismatches does not show that the copy ever was its picture.
            results = (self._compare(copy, *each, []) for each in self._hashes)
            yield from (result for result in results if result.verdict == "authentic")

    def _recognised(self, grey: np.ndarray) -> Iterator[tuple[int, Placement]]:
        """Yield the sketches that align with the copy, from the first ranking that has any."""
        for ranking in self._index.search(grey, _SHORTLIST) if self._sketches else ():
            misses, hits = 0, 0
            for number, guess in ranking:
                misses += 1
                with suppress(ValueError):  # A sketch that cannot be decoded fits nothing.
                    luma = (
                        Views.from_bytes(self._open(self._sketches[number][1])[0]).layers[0][0].luma
                    )
                    alignment = refine(luma, grey, guess, COARSE_TO_FINE)
                    if alignment.recognised:
                        misses, hits = 0, hits + 1
                        yield number, alignment.placement
                if misses >= _PATIENCE:
                    break
            if hits:
                return

    def _compare(
        self, copy: Appearance, name: str, signature: Signature, hints: list[Placement]
    ) -> Verification:
        try:
            result = against_signature(copy, signature, self._model, self._key, hints)
        except SpnError as error:
            raise type(error)(f"{name}: {error}") from error
        return replace(result, source=name)

    def _without_source(self, copy: Appearance, judgement: Judgement) -> Verification:
        """Build the result for a copy whose signature was not found. Its distance is 0."""
        model, photo = self._model or load_model("default"), copy.photo
        return Verification(
            *judgement, 0.0, model.hasher.threshold, (), model.name, photo.shape, photo.sha256
        )


def read_signatures(files: list[Path]) -> tuple[dict[str, Signature], dict[str, str]]:
    """Return the signatures by file name, and why each of the others could not be read."""
    signatures, unreadable = {}, {}
    for file in files:
        try:
            signatures[str(file)] = Signature.load(file)
        except SpnError as error:
            unreadable[str(file)] = str(error)
    return signatures, unreadable


def _rank(result: Verification) -> tuple[int, int]:
    """Order the signed pictures that resemble the copy. The least changed one is its source."""
    area = sum((box.right - box.left) * (box.bottom - box.top) for box in result.regions)
    return _PREFERENCE.index(result.verdict), area
