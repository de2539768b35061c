"""`spn keygen`, `spn sign` and `spn verify`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

import spn.batch
from spn.cli.analysis import Columns, analysis
from spn.cli.output import AsJson, FileLoop, Force, Paths
from spn.report.text import Row, printable

KeyFile = Annotated[
    Path | None,
    typer.Option(help="A file from `spn keygen`, or one with a shared secret. Default: $SPN_KEY."),
]
COLUMNS: Columns = {
    "Verdict": lambda row: row["verdict"],
    "Distance": lambda row: f"{row['distance']:.3f}",
    "Threshold": lambda row: f"{row['threshold']:.3f}",
    "Changed": lambda row: row["regions"] or "-",
    "Found": lambda row: row["source"] or "-",
}


def keygen(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="NAME", help="Write NAME.key and NAME.pub.")
    ],
) -> None:
    """Make a key pair. The private key signs, and the public key verifies."""
    from spn.forensics.signing import keys

    private, public = keys.keygen(output)
    print(printable(f"Private key, to keep secret: {private}"))
    print(printable(f"Public key, to hand out: {public}"))
    print(f"Fingerprint: {keys.fingerprint(keys.as_key(public).public)}")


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
        str, typer.Option(help="default, compact (160 bytes), mv_shps (the paper's), or a file.")
    ] = "default",
    key_file: KeyFile = None,
    time: Annotated[
        datetime | None,
        typer.Option(
            parser=datetime.fromisoformat,
            metavar="ISO-8601",
            help="With a private key, the time to state, with its zone. Default: now.",
        ),
    ] = None,
    text: Annotated[bool, typer.Option("--text", help="Store one line of text.")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make a short signature of each photo, against which copies can be checked."""
    from spn.forensics.signing.integrity import sign_with_digest
    from spn.forensics.signing.keys import find_key
    from spn.forensics.signing.models import load_model
    from spn.forensics.signing.signature import SUFFIX

    key, loaded = find_key(key_file), load_model(model)
    key.check_for_signing(time)
    batch = FileLoop(paths, as_json=as_json, also_read=[key_file, loaded.path])
    destination = batch.destinations(output, SUFFIX)

    def sign_one(file: Path) -> Row:
        signature, sha256 = sign_with_digest(file, loaded, key, time)
        if target := destination(file):
            signature.save(target, text=text, force=force)
        return {
            "sha256": sha256,
            "signature": str(signature),
            "model": signature.model,
            "keyed": signature.keyed,
            "signer": signature.signer,
            "signed_at": signature.signed_at,
            "code": "signed",
            "output": target and str(target),
        }

    rows = [
        (row["file"], row["output"] or row["signature"]) for row in batch.run(sign_one, "Signing")
    ]
    if not as_json:
        # These are plain lines, because a table would fold a long signature.
        for file, signed in rows:
            print(printable(f"{file}  {signed}"))
    batch.finish()


@analysis(COLUMNS, signals_tampering=True)
def verify(
    paths: Paths,
    signature: Annotated[
        str,
        typer.Option(help="A signature file or spn:... line, a folder of them, or the original."),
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
