"""`spn enroll` and `spn identify`."""

import contextlib
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from spn.cli.output import AsJson, Batch, Force, Paths, Row, printable, show_table
from spn.errors import SpnError

SearchOption = Annotated[
    Literal["auto", "none", "full"],
    typer.Option(help="none: the stored grid. auto: turns too, then crops. full: always both."),
]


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


def identify(
    paths: Paths,
    camera: Annotated[
        list[Path], typer.Option(help="A camera file or a folder of them; repeatable.")
    ],
    search: SearchOption = "auto",
    false_alarm_rate: Annotated[
        float | None,
        typer.Option(help="Accepted chance of a false match per photo. Default: 1e-8."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Tell which enrolled camera took each photo."""
    from spn.forensics import identification
    from spn.forensics.camera import SUFFIX, Camera
    from spn.media.files import list_files

    files = dict.fromkeys(file.resolve() for file in list_files(camera, {SUFFIX}, "camera files"))
    cameras = [Camera.load(file) for file in files]
    rate = identification.FALSE_ALARM_RATE if false_alarm_rate is None else false_alarm_rate
    identification.check_question(cameras, search, rate)

    def analyse(file: Path) -> Row:
        return asdict(identification.identify(file, cameras, search, false_alarm_rate=rate))

    batch = Batch(paths, as_json=as_json)
    rows = [_summary(row) for row in batch.run(analyse, "Identifying")]
    if not as_json:
        show_table(("Photo", "Verdict", "Camera", "PCE", "False alarm", "Why"), rows)
    batch.finish()


def _usual_shape(files: list[Path]) -> tuple[int, int] | None:
    """So that one odd photo at the front of a folder does not get all the others refused."""
    from spn.media.images import read_shape

    shapes: Counter[tuple[int, int]] = Counter()
    for file in files:
        with contextlib.suppress(SpnError):  # Reported when its turn comes.
            shapes[read_shape(file)] += 1
    return shapes.most_common(1)[0][0] if shapes else None


def _summary(row: Row) -> tuple[str, ...]:
    best = row["candidates"][0]
    false_alarm = f"{best['false_alarm']:.1g}" if best["false_alarm"] > 1e-30 else "<1e-30"
    return (
        row["file"],
        row["verdict"],
        row["camera"] or "-",
        f"{best['pce']:.1f}",
        false_alarm,
        row["reason"],
    )
