"""`spn identify`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from spn.cli.output import AsJson, Batch, Paths, Row, show_table

SearchOption = Annotated[
    Literal["auto", "none", "full"],
    typer.Option(help="none: the stored grid. auto: turns too, then crops. full: always both."),
]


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
