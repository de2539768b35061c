"""`spn demo`: the main commands, run on simulated cameras."""

import contextlib
import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from spn.cli.output import FAILED, Force
from spn.report.text import printable

NOTE = "Demonstration. The cameras are simulated, and each file's name tells the truth about it."
# The last command's report is the one that the demo ends with.
STEPS = {
    "Enroll two cameras from blank photos": (
        "enroll references/alpha -o cameras/alpha.spn",
        "enroll references/beta -o cameras/beta.spn",
        "info cameras/alpha.spn",
    ),
    "Group photos with no camera at hand": ("cluster unsorted --report cluster.html",),
    "Ask whether one camera took two photos": (
        "compare unsorted/alpha_0.jpg unsorted/alpha_1.jpg",
    ),
    "Catch a pattern that two phones share: the wrong phone gets a huge PCE, but no match": (
        "enroll references/phone -o phones/phone.spn",
        "identify phones/other_phone.jpg --camera phones/phone.spn",
    ),
    "Find what was pasted into a photo": (
        "localize edited/pasted.jpg --camera cameras/alpha.spn --report localize.html",
    ),
    "Sign a photo, and check three copies": (
        "sign questioned/alpha.jpg -o alpha.sig",
        "verify edited --signature alpha.sig --report verify.html",
    ),
    "Tell which camera took some photos and a clip": (
        "identify questioned --camera cameras --report report.html",
    ),
}


def demo(
    context: typer.Context,
    out: Annotated[
        Path | None, typer.Option(help="Keep the files here. Default: a new temporary folder.")
    ] = None,
    force: Force = False,
) -> None:
    """Run the main commands on simulated cameras, and write their reports."""
    from spn.cli.demo_case import write_case
    from spn.storage import check_writable

    # The commands run in a folder of their own, so that they touch none of the user's files.
    with tempfile.TemporaryDirectory() as scratch:
        if out:
            check_writable(out / "report.html", force=force)
        print("Simulating three cameras of one model (alpha, beta and a stranger), and two phones.")
        write_case(Path(scratch))
        with contextlib.chdir(scratch):
            for title, commands in STEPS.items():
                print(f"\n# {title}")
                for command in commands:
                    _run(context, shlex.split(command))
        folder = out or Path(tempfile.mkdtemp(prefix="spn-demo-"))
        _keep(Path(scratch), folder, force=force)
    print(f"\nOpen the report, and the three beside it: {printable(folder / 'report.html')}")


def _run(context: typer.Context, words: list[str]) -> None:
    print(f"$ spn {shlex.join(words)}", flush=True)
    note = ["--note", NOTE] * ("--report" in words)
    if context.find_root().command.main([*words, *note], "spn", standalone_mode=False) == FAILED:
        raise typer.Exit(FAILED)


def _keep(scratch: Path, folder: Path, *, force: bool) -> None:
    from spn.storage import check_writable, write_atomically

    targets = {folder / file.relative_to(scratch): file for file in scratch.rglob("*.*")}
    for target in targets:
        check_writable(target, force=force)
    for target, file in targets.items():
        write_atomically(target, file.read_bytes(), force=force)
