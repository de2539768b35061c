"""The commands that make and describe camera files."""

import contextlib
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from spn.cli.output import AsJson, Batch, Force, Paths, Row, printable
from spn.errors import SpnError

commands = typer.Typer()


@commands.command()
def enroll(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The camera file to write.")],
    name: Annotated[str | None, typer.Option(help="Default: the stem of the camera file.")] = None,
    extractor: Annotated[
        str | None, typer.Option(help="universal (the default), wavelet, or a weights file.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate a camera's fingerprint from its photos. Bright, blank ones are best."""
    from spn.forensics.enrolment import Enrolment, size_text
    from spn.forensics.extractors import load_extractor
    from spn.media.images import read_photo
    from spn.storage import check_writable

    check_writable(output, force=force)
    loaded = load_extractor(extractor)
    batch = Batch(paths, as_json=as_json, also_read=[extractor])
    batch.protect(output)
    enrolment = Enrolment(loaded, _usual_shape(batch.files))

    def add(file: Path) -> Row:
        photo = read_photo(file)
        if not (used := enrolment.add(photo)):
            print(f"{printable(file)} repeats an earlier photo and is left out", file=sys.stderr)
        return {"sha256": photo.sha256, "used": used}

    count = sum(row["used"] for row in batch.run(add, "Enrolling"))
    camera = enrolment.finish(name or output.stem)
    camera.save(output, force=force)
    summary = (
        f"Enrolled {camera.name} from {count} photo{'s' * (count > 1)} "
        f"of {size_text(camera.shape)} with the {loaded.name} extractor: {output}"
    )
    print(printable(summary), file=sys.stderr if as_json else sys.stdout)
    batch.finish()


def _usual_shape(files: list[Path]) -> tuple[int, int] | None:
    """So that one odd photo at the front of a folder does not get all the others refused."""
    from spn.media.images import read_shape

    shapes: Counter[tuple[int, int]] = Counter()
    for file in files:
        with contextlib.suppress(SpnError):  # Reported when its turn comes.
            shapes[read_shape(file)] += 1
    return shapes.most_common(1)[0][0] if shapes else None
