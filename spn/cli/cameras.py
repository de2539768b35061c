"""The commands that make and describe camera files."""

import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spn.cli.output import (
    AsJson,
    FileLoop,
    Force,
    Paths,
    Row,
    complain,
    printable,
    progress_bars,
)
from spn.cli.reporting import announce, reporting
from spn.errors import OutputError, SpnError

if TYPE_CHECKING:
    from spn.report.contents import Paperwork

commands = typer.Typer()

NewCamera = Annotated[Path, typer.Option("--output", "-o", help="The camera file to write.")]
Name = Annotated[str | None, typer.Option(help="Default: the stem of the camera file.")]


@commands.command()
@reporting
def enroll(
    context: typer.Context,
    paths: Paths,
    output: NewCamera,
    name: Name = None,
    extractor: Annotated[
        str | None, typer.Option(help="universal (the default), spn_cnn, wavelet, or a file.")
    ] = None,
    control: Annotated[
        list[Path] | None,
        typer.Option(help="Photos or a camera of another device of the model. Repeatable."),
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Add to the existing camera file.")] = False,
    as_json: AsJson = False,
    *,
    paperwork: "Paperwork",
) -> None:
    """Estimate a camera's fingerprint from its photos or clips. Bright, blank ones are best."""
    from spn.forensics.cameras.camera import Camera
    from spn.forensics.cameras.enrolment import Enrolment, extractor_for
    from spn.forensics.info import summary
    from spn.storage import check_writable, labelled, sole_writer

    controls, force = control or [], paperwork.force
    if paperwork.report and Path(paperwork.report).resolve() == output.resolve():
        raise OutputError("--report and -o each need a path of their own")
    check_writable(output, force=force or add, kind=labelled("camera"))
    context.with_resource(sole_writer(output))
    base = Camera.load(output) if add else None
    written = output.stat().st_mtime_ns if add else None
    batch = FileLoop(paths, as_json=as_json, also_read=[extractor, *controls], videos=True)
    batch.protect(output)
    chosen = extractor_for(extractor, base)
    with progress_bars() as show:
        progress = functools.partial(show, "Enrolling")
        enrolment = Enrolment(batch.files, chosen, base, tolerant=True, progress=progress)
        try:
            camera = enrolment.run(name or (None if add else output.stem), controls)
        except SpnError:
            for failed in filter(None, (each.error for each in enrolment.references)):
                complain(failed)
            raise
    references = iter(enrolment.references)
    del base, enrolment  # Windows will not replace a file that is still mapped.
    if add and output.stat().st_mtime_ns != written:
        raise OutputError(f"{output} was changed by another program meanwhile; add these again")
    camera.save(output, force=force or add)

    def outcome(file: Path) -> Row:
        if (each := next(references)).error:
            raise each.error
        if each.reason:
            fate = "used" if each.used else "left out"
            print(printable(f"{file}: {fate}. {each.reason}"), file=sys.stderr)
        return {key: getattr(each, key) for key in ("sha256", "used", "issue", "reason")}

    rows = list(batch.run(outcome, "Enrolling"))
    left_out = sum(not row["used"] for row in rows)
    lines = f"Enrolled {camera.name}: {output}", summary(camera, left_out)
    print(*map(printable, lines), sep="\n", file=sys.stderr if as_json else sys.stdout)
    if paperwork.report:
        from spn.batch.camera_reports import report_enrolment

        words = ["-o", str(output), "--name", camera.name]
        words += ["--add"] if add else ["--extractor", extractor or chosen.name]
        words += [word for path in controls for word in ("--control", str(path))]
        report_enrolment(paperwork, batch.inputs, rows + batch.failures, output, words)
        announce(paperwork.report)
    batch.finish()


@commands.command()
def info(
    paths: Annotated[list[Path], typer.Argument(help="Files, or folders.", readable=False)],
    as_json: AsJson = False,
) -> None:
    """Describe and check cameras, signatures, weights, photos and clips."""
    from spn.forensics.info import OWN_SUFFIXES, describe_file

    batch = FileLoop(paths, as_json=as_json, videos=True, suffixes=OWN_SUFFIXES)
    for row in batch.run(describe_file, "Reading"):
        if not as_json:
            print(_as_text(row))
    batch.finish()


@commands.command("import")
def import_(
    fingerprint: Annotated[Path, typer.Argument(help="A .npy or .mat file.", readable=False)],
    output: NewCamera,
    name: Name = None,
    variable: Annotated[str | None, typer.Option(help="Which array of a .mat file.")] = None,
    force: Force = False,
) -> None:
    """Make a camera from a fingerprint of prnu-python or the Binghamton MATLAB code."""
    from spn.forensics.cameras.exchange import import_fingerprint
    from spn.forensics.inputs import size_text
    from spn.storage import check_writable, labelled, sole_writer

    check_writable(output, force=force, kind=labelled("camera"))
    camera = import_fingerprint(fingerprint, name=name or output.stem, variable=variable)
    with sole_writer(output):
        camera.save(output, force=force)
    print(printable(f"Imported {camera.name}, {size_text(camera.shape)}: {output}"))


@commands.command()
def export(
    camera: Annotated[Path, typer.Argument(help="A camera file.", readable=False)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .npy or .mat file.")],
    force: Force = False,
) -> None:
    """Write a camera's wavelet fingerprint for prnu-python or the Binghamton MATLAB code."""
    from spn.forensics.cameras.camera import Camera
    from spn.forensics.cameras.exchange import export_fingerprint

    export_fingerprint(loaded := Camera.load(camera), output, force=force)
    print(printable(f"Exported the wavelet fingerprint of {loaded.name}: {output}"))


def _as_text(row: Row) -> str:
    """Format one line for each plain field, then one for each finding with an issue."""
    lines = [row["file"]]
    for key, value in list((row | row.get("metadata", {})).items())[1:]:
        if key == "modes" and value:
            lines.append(f"  {key:14}{', '.join(value)}")
        elif not isinstance(value, list | tuple | dict | None):
            lines.append(f"  {key:14}{f'{value:.3g}' if isinstance(value, float) else value}")
    for finding in row.get("findings", ()):
        if finding["issue"]:
            fate = "used" if finding["used"] else "left out"
            lines.append(f"  {fate:14}{finding['file']}: {finding['reason']}")
    return "\n".join(map(printable, lines))
