"""`verify` as a batch job."""

import functools
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from spn.batch.job import Job, Outcome, Progress, Request
from spn.forensics.signing.checking import against_signature
from spn.forensics.signing.integrity import check, read_copy, read_reference
from spn.forensics.signing.keys import Key, find_key, fingerprint
from spn.forensics.signing.lookup import SignatureIndex, read_signatures
from spn.forensics.signing.models import OWN_MODEL, HashModel, load_model
from spn.forensics.signing.results import Verification
from spn.forensics.signing.signature import SUFFIX, TEXT_PREFIX, Signature
from spn.media.appearance import Appearance
from spn.media.files import list_files
from spn.media.formats import PHOTO_SUFFIXES
from spn.report.changes import change_picture
from spn.report.contents import Exhibit, Source
from spn.report.pictures import page_copy
from spn.report.text import Row, boxes
from spn.storage import StrPath, file_digest


@dataclass(frozen=True)
class VerifyJob(Job):
    """The job of `spn verify`: does each copy still show what was signed?

    Attributes:
        signature: A signature, its file, its line of text, a folder from `spn sign`, or the
            original photo.
        model: The signer's model file, if there was one.
        key_file: The file of the public or shared key. Without it, the variable `SPN_KEY` is read
            if it is set. A job never takes the key itself, so that the key cannot travel to a
            worker or into a report.

    Examples:
        >>> (row,) = BatchRun(VerifyJob("alpha.sig"), "edited/only_shrunk.jpg").run()
        >>> row["verdict"]
        'authentic'
    """

    signature: Signature | StrPath
    model: StrPath | None = None
    key_file: StrPath | None = None

    command = "verify"
    columns = ("verdict", "distance", "threshold", "regions", "code", "source", "reason")
    drawing_suffix = ".changes.png"

    @functools.cached_property
    def _key(self) -> Key:
        return find_key(self.key_file)

    @functools.cached_property
    def _model(self) -> HashModel | None:
        return None if self.model is None else load_model(self.model)

    @functools.cached_property
    def _path(self) -> Path | None:
        text = str(self.signature)
        return None if text.lstrip().startswith(TEXT_PREFIX) else Path(text)

    @functools.cached_property
    def _only(self) -> Signature | Appearance | None:
        """The one signature or original for all photos, unless a folder was given."""
        if self._path and self._path.is_dir():
            return None
        only = read_reference(self._path or str(self.signature), self._model, self._key)
        assert not isinstance(only, SignatureIndex)
        return only

    @functools.cached_property
    def _signatures(self) -> tuple[dict[str, Signature], dict[str, str]]:
        return read_signatures(self._folder_files())

    @functools.cached_property
    def _index(self) -> SignatureIndex:
        signatures, unreadable = self._signatures
        index = SignatureIndex(signatures, model=self._model, key=self._key)
        index.unusable |= unreadable
        return index

    @functools.cached_property
    def _by_stem(self) -> dict[Path, list[Path]]:
        """The folder's signatures by photo name, less its suffix: a copy's format may differ."""
        found = defaultdict(list)
        if self._path and not self._only:
            for file in list_files([self._path], {SUFFIX}, "signatures"):
                name = file.relative_to(self._path).with_suffix("")
                stem = name.with_suffix("") if name.suffix.lower() in PHOTO_SUFFIXES else name
                found[stem].append(file)
        return dict(found)

    def load(self) -> list[Path]:
        used = self._key.given and self.key_file, self._model and self._model.path, self._path
        return [*(Path(path) for path in used if path), *self._folder_files()]

    def analyse(self, request: Request, progress: Progress | None) -> Outcome:
        copy = read_copy(request.file, self._only)
        if self._only:
            result = check(copy, self._only, self._model, self._key)
        else:
            result = self._from_folder(copy, request.name)
        row = asdict(result)
        drawing = change_picture(copy, result) if request.draw or request.illustrate else b""
        exhibit = Exhibit(row, page_copy(drawing)) if request.illustrate else None
        return Outcome(row, drawing if request.draw else b"", exhibit)

    def summary(self, row: Row) -> Row:
        return super().summary(row) | {"regions": boxes(row["regions"])}

    def arguments(self) -> list[str]:
        options = {
            "--signature": self.signature,
            "--model": self.model,
            "--key-file": self.key_file,
        }
        return [word for name, value in options.items() if value for word in (name, str(value))]

    def settings(self) -> dict[str, str]:
        # The secret key need not be recorded: with a wrong one, a signature gives only an error.
        if self._key.public:
            return {"public key": fingerprint(self._key.public)}
        return {"secret key": "used, and not recorded" if self._key.secret else "none"}

    @functools.cached_property
    def sources(self) -> list[Source]:
        if isinstance(self._only, Appearance):
            found = [Source("Original", str(self._path), self._only.photo.sha256)]
            shipped = {"default"}
        else:
            only = self._only and {str(self._path or "given as text"): self._only}
            signatures = only or self._signatures[0]
            found = [Source("Signature", name, each.sha256) for name, each in signatures.items()]
            shipped = {each.model for each in signatures.values() if each.model_number != OWN_MODEL}
        models = [self._model] if self._model else map(load_model, sorted(shipped))
        return found + [Source("Hash model", x.path.name, file_digest(x.path)) for x in models]

    def portable(self) -> Self:
        only = self._only if isinstance(self._only, Signature) else None
        return replace(
            self,
            signature=only or Path(str(self.signature)).absolute(),
            model=_absolute(self.model),
            key_file=_absolute(self.key_file),
        )

    def _folder_files(self) -> list[Path]:
        return [file for files in self._by_stem.values() for file in files]

    def _from_folder(self, copy: Appearance, name: Path) -> Verification:
        """Use the signature with the copy's name, or search by content if that does not fit."""
        alike = self._by_stem.get(name.with_suffix(""), [])
        named = [file for file in alike if file.stem == name.name] or alike
        if len(named) != 1:
            return self._index.check(copy)
        result = against_signature(copy, Signature.load(named[0]), self._model, self._key)
        if result.verdict == "different" and (found := self._index.check(copy)).source:
            note = f" The signature of its name, {named[0].name}, belongs to another picture."
            return replace(found, reason=found.reason + note)
        return replace(result, source=str(named[0]))


def _absolute(path: StrPath | None) -> StrPath | None:
    """Make a path absolute. The name of a shipped model is no path, and stays as it is."""
    return Path(path).absolute() if path and Path(path).exists() else path
