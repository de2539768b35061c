"""`spn localize`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from spn.cli.identify import SearchOption
from spn.cli.output import AsJson, Batch, Force, Paths, Row, boxes, show_table, tampering_status


def localize(
    paths: Paths,
    camera: Annotated[Path, typer.Option(help="The camera that took the photos.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Draw the map into this PNG, or a folder of them."),
    ] = None,
    search: SearchOption = "auto",
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show where each photo lacks its camera's sensor pattern."""
    from spn.forensics.camera import Camera
    from spn.forensics.identification import FALSE_ALARM_RATE, Probe
    from spn.forensics.localization import localize_probe
    from spn.storage import check_writable, write_atomically

    enrolled = Camera.load(camera)
    batch = Batch(paths, as_json=as_json, also_read=[camera])
    destination = batch.destinations(output, ".map.png")

    def analyse(file: Path) -> Row:
        if target := destination(file):
            check_writable(target, force=force)
        probe = Probe(file, [enrolled], search, FALSE_ALARM_RATE)
        result = localize_probe(probe, enrolled)
        if target:
            from spn.report.overlay import overlay

            write_atomically(target, overlay(probe.photo.pixels, result), force=force)
        return {
            "sha256": result.sha256,
            "verdict": result.verdict,
            "reason": result.reason,
            "checked": result.checked,
            "altered": float(result.mask.mean()),
            "regions": [asdict(region) for region in result.regions],
            "match": asdict(result.match),
            "output": target and str(target),
        }

    rows = list(batch.run(analyse, "Localizing"))
    if not as_json:
        summaries = (
            (r["file"], r["verdict"], f"{r['checked']:.0%}", boxes(r), r["reason"]) for r in rows
        )
        show_table(("Photo", "Verdict", "Checked", "Missing", "Why"), summaries)
    batch.finish(tampering_status(rows))
