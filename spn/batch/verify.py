"""`verify`, as a job."""

import functools
import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from spn.batch.job import Job, Outcome, Progress, Request
from spn.errors import InputError, SpnError
from spn.forensics.signing.integrity import verify_with_photo
from spn.forensics.signing.models import OWN_MODEL, HashModel, load_model
from spn.forensics.signing.signature import SUFFIX, TEXT_PREFIX, Signature, find_key
from spn.media.files import list_files
from spn.media.formats import PHOTO_SUFFIXES
from spn.report.changes import change_picture
from spn.report.contents import Exhibit, Source
from spn.report.pictures import page_copy
from spn.report.text import Row, boxes
from spn.storage import StrPath, file_digest


@dataclass(frozen=True)
class VerifyJob(Job):
    """Does each copy still show what was signed?

    Attributes:
        signature: A signature, its file, its line of text, or a folder from `spn sign`.
        model: The signer's model file, if any.
        key_file: Holds the secret key; without it, `SPN_KEY` does if it is set. A job never takes
            the key itself, so that it cannot travel to a worker or into a report.
    """

    signature: Signature | StrPath
    model: StrPath | None = None
    key_file: StrPath | None = None

    command = "verify"
    columns = ("verdict", "distance", "threshold", "regions", "reason")
    drawing_suffix = ".changes.png"

    @functools.cached_property
    def _key(self) -> bytes | None:
        return find_key(self.key_file)

    @functools.cached_property
    def _model(self) -> HashModel | None:
        return None if self.model is None else load_model(self.model)

    @functools.cached_property
    def _path(self) -> Path | None:
        text = str(self.signature)
        return None if text.lstrip().startswith(TEXT_PREFIX) else Path(text)

    @functools.cached_property
    def _only(self) -> Signature | None:
        """The one signature for all photos, unless a folder was given."""
        if self._path is None:
            return Signature.from_text(str(self.signature))
        return None if self._path.is_dir() else Signature.load(self._path)

    @functools.cached_property
    def _by_stem(self) -> dict[Path, list[Path]]:
        """In a folder, a photo's signature has its name, whichever format the copy was saved in."""
        found = defaultdict(list)
        if self._path and not self._only:
            for file in list_files([self._path], {SUFFIX}, "signatures"):
                name = file.relative_to(self._path).with_suffix("")
                stem = name.with_suffix("") if name.suffix.lower() in PHOTO_SUFFIXES else name
                found[stem].append(file)
        return dict(found)

    def load(self) -> list[Path]:
        used = self._key and self.key_file, self._model and self._model.path, self._path
        return [*(Path(path) for path in used if path), *self._folder_files()]

    def analyse(self, request: Request, progress: Progress | None) -> Outcome:
        signature = self._only or self._signature_for(request.name)
        result, photo = verify_with_photo(request.file, signature, model=self._model, key=self._key)
        row = asdict(result) | {"signature_sha256": _digest(signature)}
        drawing = (
            change_picture(photo.pixels, result) if request.draw or request.illustrate else b""
        )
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
        # No trace of the key is needed: under any other, a signature gives an error and no result.
        return {"secret key": "used, and not recorded" if self._key else "none"}

    @functools.cached_property
    def sources(self) -> list[Source]:
        signatures = {str(self._path or "given as text"): self._only} if self._only else {}
        for file in self._folder_files():
            with suppress(SpnError):  # Reported with the photo that needs it.
                signatures[str(file)] = Signature.load(file)
        shipped = {each.model for each in signatures.values() if each.model_number != OWN_MODEL}
        models = [self._model] if self._model else map(load_model, sorted(shipped))
        return [
            *(Source("Signature", name, _digest(each)) for name, each in signatures.items()),
            *(Source("Hash model", each.path.name, file_digest(each.path)) for each in models),
        ]

    def portable(self) -> Self:
        return replace(
            self,
            signature=self._only or Path(str(self.signature)).absolute(),
            model=_absolute(self.model),
            key_file=_absolute(self.key_file),
        )

    def _folder_files(self) -> list[Path]:
        return [file for files in self._by_stem.values() for file in files]

    def _signature_for(self, name: Path) -> Signature:
        alike = self._by_stem.get(name.with_suffix(""), [])
        found = [file for file in alike if file.stem == name.name] or alike
        if len(found) != 1:
            raise InputError(f"{self._path} holds {len(found) or 'no'} signatures for {name}")
        return Signature.load(found[0])


def _digest(signature: Signature) -> str:
    """Of the binary form, whichever was stored."""
    return hashlib.sha256(bytes(signature)).hexdigest()


def _absolute(path: StrPath | None) -> StrPath | None:
    """The name of a shipped model stays as it is."""
    return Path(path).absolute() if path and Path(path).exists() else path
