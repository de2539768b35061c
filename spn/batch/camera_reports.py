"""The reports of `enroll` and `compare`, which give one answer for all their files together."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spn.batch.inputs import Inputs
from spn.batch.provenance import command_line, metadata_by_file, with_digest
from spn.batch.sources import camera_sources, network_sources
from spn.errors import SpnError
from spn.forensics.cameras.camera import SUFFIX, Camera
from spn.forensics.identifying.comparison import Comparison
from spn.forensics.policy import POLICY
from spn.media.images import read_photo
from spn.report.cameras import sheet_of
from spn.report.contents import Exhibit, Paperwork, Report
from spn.report.page import write_report
from spn.report.pictures import GALLERY_SIDE, thumbnail
from spn.report.text import Row
from spn.storage import file_digest

MOST_PER_SIDE = 6  # The number of thumbnails shown for each side. They fill one row.


def report_enrolment(
    paperwork: Paperwork, inputs: Inputs, rows: Sequence[Row], output: Path, arguments: list[str]
) -> None:
    """Describe the camera as it was saved to `output`. `rows` are those of `--json`."""
    camera = Camera.load(output)
    summaries = [
        with_digest(row)
        if "error" in row
        else row | {"verdict": "used" if row["used"] else "left_out", "reason": row["reason"] or ""}
        for row in rows
    ]
    report = Report(
        "enroll",
        summaries,
        {},
        command_line("enroll", inputs.paths, arguments, paperwork.options()),
        {"extractor": camera.extractor.name, "decision policy": f"version {POLICY.version}"},
        camera_sources({output: camera}),
        [],
        paperwork,
        passed_over=inputs.passed_over,
        cameras=[sheet_of(camera)],
        metadata=metadata_by_file(row["file"] for row in rows if "error" not in row),
    )
    write_report(report)


def report_comparison(
    paperwork: Paperwork, sides: Sequence[Inputs], result: Comparison, arguments: list[str]
) -> None:
    """Write the report of `compare`. `sides` are the inputs A and B, each from one path."""
    summaries: list[Row] = []
    exhibits, stored = {}, {}
    for letter, side in zip("AB", sides, strict=True):
        for number, file in enumerate(side.files):
            row = {"file": str(file), "sha256": file_digest(file), "reason": "", "side": letter}
            # A match puts both sides in one group, so the report checks that their files name one
            # model.
            group = 0 if result.verdict == "match" else None
            summaries.append(row | {"verdict": f"side_{letter}", "group": group})
            if file.suffix.lower() == SUFFIX and file in side.paths:
                stored[file] = Camera.load(file)
                summaries[-1]["reason"] = f"The camera {stored[file].name}."
            elif number < MOST_PER_SIDE and not paperwork.hide_photos:
                with suppress(SpnError):  # A clip has no thumbnail.
                    pixels = read_photo(file, upright=True, at_least=GALLERY_SIDE).pixels
                    exhibits[str(file)] = Exhibit(row, thumbnail(pixels, GALLERY_SIDE))
    if result.verdict == "match":
        summaries = [summary | {"camera": result.camera.name} for summary in summaries]
    paths = [path for side in sides for path in side.paths]
    report = Report(
        "compare",
        summaries,
        exhibits,
        command_line("compare", paths, arguments, paperwork.options()),
        {
            "extractor": result.camera.extractor.name,
            "false-alarm rate": f"{POLICY.match_rate}",
            "decision policy": f"version {result.policy}",
        },
        camera_sources(stored) or network_sources([result.camera.extractor]),
        [],
        paperwork,
        passed_over=[entry for side in sides for entry in side.passed_over],
        cameras=[sheet_of(camera) for camera in stored.values() or [result.camera]],
        metadata=metadata_by_file(summary["file"] for summary in summaries),
        comparison=result,
    )
    write_report(report)
