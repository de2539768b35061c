"""`spn sign` and `spn verify`."""

from pathlib import Path
from typing import Annotated

import typer

import spn.batch
from spn.cli.analysis import Columns, analysis
from spn.cli.output import AsJson, Batch, Force, Paths
from spn.report.text import Row, printable

KeyFile = Annotated[
    Path | None,
    typer.Option(help="A file that holds the secret key. Default: $SPN_KEY, if it is set."),
]
COLUMNS: Columns = {
    "Verdict": lambda row: row["verdict"],
    "Distance": lambda row: f"{row['distance']:.3f}",
    "Threshold": lambda row: f"{row['threshold']:.3f}",
    "Changed": lambda row: row["regions"] or "-",
}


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
    from spn.forensics.signing.integrity import sign_with_digest
    from spn.forensics.signing.models import load_model
    from spn.forensics.signing.signature import SUFFIX, find_key

    key, loaded = find_key(key_file), load_model(model)
    batch = Batch(paths, as_json=as_json, also_read=[key_file, loaded.path])
    destination = batch.destinations(output, SUFFIX)

    def sign_one(file: Path) -> Row:
        signature, sha256 = sign_with_digest(file, model=loaded, key=key)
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
        (row["file"], row["output"] or row["signature"]) for row in batch.run(sign_one, "Signing")
    ]
    if not as_json:
        # Not a table, which would fold a long signature.
        for file, signed in rows:
            print(printable(f"{file}  {signed}"))
    batch.finish()


@analysis(COLUMNS, signals_tampering=True)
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
) -> "spn.batch.BatchRun":
    """Check whether, and where, each copy differs from the photo that was signed."""
    return spn.batch.BatchRun(spn.batch.VerifyJob(signature, model, key_file), paths, output=output)
