"""`spn sign` and `spn verify`."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spn.cli.output import (
    AsJson,
    Batch,
    Force,
    Paths,
    Row,
    boxes,
    printable,
    relative_name,
    show_table,
    tampering_status,
)
from spn.errors import InputError

if TYPE_CHECKING:
    from spn.forensics.integrity_signature import Signature

KEY_VARIABLE = "SPN_KEY"
SUFFIX = ".sig"

KeyFile = Annotated[
    Path | None,
    typer.Option(help=f"A file that holds the secret key. Default: ${KEY_VARIABLE}, if it is set."),
]


def sign(
    paths: Paths,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The signature file, or a folder for several. Default: only print them.",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(help="default, mv_shps (the paper's method), or a model file.")
    ] = "default",
    key_file: KeyFile = None,
    text: Annotated[bool, typer.Option("--text", help="Store one line of text.")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make a short signature of each photo, against which copies can be checked."""
    from spn.forensics.integrity import sign_with_digest
    from spn.forensics.integrity_models import load_model

    key = _key(key_file)
    load_model(model)  # A bad model is one error, not one for each photo.
    batch = Batch(paths, as_json=as_json, also_read=[key_file, model])
    destination = batch.destinations(output, SUFFIX)

    def analyse(file: Path) -> Row:
        signature, sha256 = sign_with_digest(file, model=model, key=key)
        if target := destination(file):
            signature.save(target, text=text, force=force)
        return {
            "sha256": sha256,
            "signature": str(signature),
            "model": signature.model,
            "keyed": signature.keyed,
            "output": target and str(target),
        }

    rows = [
        (row["file"], row["output"] or row["signature"]) for row in batch.run(analyse, "Signing")
    ]
    if not as_json:
        # Not a table, which would fold a long signature.
        for file, signed in rows:
            print(printable(f"{file}  {signed}"))
    batch.finish()


def verify(
    paths: Paths,
    signature: Annotated[
        str, typer.Option(help="A signature file, a folder from `spn sign`, or the spn:... line.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Draw the changed regions into this PNG, or a folder of them."
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="The signer's model file, if any.")] = None,
    key_file: KeyFile = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Check whether, and where, each copy differs from the photo that was signed."""
    from spn.forensics import integrity
    from spn.report.changes import change_picture
    from spn.storage import write_atomically

    key = _key(key_file)
    signature_of = _signatures(signature, paths)
    batch = Batch(paths, as_json=as_json, also_read=[key_file, model, signature])
    destination = batch.destinations(output, ".changes.png")

    def analyse(file: Path) -> Row:
        result = integrity.verify(file, signature_of(file), model=model, key=key)
        if target := destination(file):
            write_atomically(target, change_picture(file, result), force=force)
        return asdict(result)

    rows = list(batch.run(analyse, "Verifying"))
    if not as_json:
        columns = ("Photo", "Verdict", "Distance", "Threshold", "Changed", "Why")
        show_table(columns, map(_summary, rows))
    batch.finish(tampering_status(rows))


def _key(key_file: Path | None) -> bytes | None:
    from spn.forensics.integrity_signature import read_key

    if key_file:
        return read_key(key_file)
    if KEY_VARIABLE not in os.environ:
        return None
    if key := os.fsencode(os.environ[KEY_VARIABLE]).strip():
        return key
    raise InputError(f"{KEY_VARIABLE} is set but empty; unset it to work without a key")


def _signatures(given: str, paths: list[Path]) -> Callable[[Path], "Signature"]:
    """In a folder, a photo's signature has its name, whichever format the copy was saved in."""
    from spn.forensics.integrity_signature import TEXT_PREFIX, Signature
    from spn.media.files import PHOTO_SUFFIXES, list_files

    is_line = given.lstrip().startswith(TEXT_PREFIX)
    if is_line or not Path(given).is_dir():
        only = Signature.from_text(given) if is_line else Signature.load(given)
        return lambda _: only
    by_stem = defaultdict(list)
    for path in list_files([given], {SUFFIX}, "signatures"):
        name = path.relative_to(given).with_suffix("")
        by_stem[name.with_suffix("") if name.suffix.lower() in PHOTO_SUFFIXES else name].append(
            path
        )

    def signature_of(file: Path) -> Signature:
        name = relative_name(file, paths)
        alike = by_stem[name.with_suffix("")]
        found = [path for path in alike if path.stem == file.name] or alike
        if len(found) != 1:
            raise InputError(f"{given} holds {len(found) or 'no'} signatures for {name}")
        return Signature.load(found[0])

    return signature_of


def _summary(row: Row) -> tuple[str, ...]:
    return (
        row["file"],
        row["verdict"],
        f"{row['distance']:.3f}",
        f"{row['threshold']:.3f}",
        boxes(row),
        row["reason"],
    )
