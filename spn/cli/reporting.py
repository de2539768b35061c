"""The options of a report, which every command that writes one shares."""

import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spn.cli.output import Force
from spn.report.case import Case
from spn.report.text import printable

if TYPE_CHECKING:
    from spn.report.contents import Paperwork


def report_options(
    *,
    report: Annotated[
        Path | None, typer.Option(help="Write a self-contained HTML report to this file.")
    ] = None,
    case: Annotated[str, typer.Option(help="For the report: the case's number or name.")] = "",
    exhibit: Annotated[str, typer.Option(help="For the report: the evidence's label.")] = "",
    examiner: Annotated[str, typer.Option(help="For the report: who signs it.")] = "",
    device: Annotated[str, typer.Option(help="For the report: the device examined.")] = "",
    case_file: Annotated[
        Path | None, typer.Option(help="A TOML file of those four. The options override it.")
    ] = None,
    note: Annotated[str, typer.Option(help="Further text for the top of the report.")] = "",
    hide_photos: Annotated[
        bool, typer.Option("--hide-photos", help="Keep the photos' content out of the report.")
    ] = False,
    force: Force = False,
) -> "Paperwork":
    from spn.report.contents import Paperwork

    typed = {"case": case, "exhibit": exhibit, "examiner": examiner, "device": device}
    base = Case.load(case_file) if case_file else Case()
    whole = replace(base, **{name: value for name, value in typed.items() if value})
    return Paperwork(report, whole, note, hide_photos, force)


REPORT_OPTIONS = inspect.signature(report_options).parameters


def reporting(work: Callable[..., None]) -> Callable[..., None]:
    """Turn a function that takes `paperwork` into a command with the options of a report."""

    def command(**options: Any) -> None:
        paperwork = report_options(**{name: options.pop(name) for name in REPORT_OPTIONS})
        paperwork.check()
        work(**options, paperwork=paperwork)

    own = inspect.signature(work).parameters.values()
    kept = (each for each in own if each.name != "paperwork")
    return declare(command, work, [*kept, *REPORT_OPTIONS.values()])


def announce(report: object) -> None:
    print(printable(f"Report: {report}"), file=sys.stderr)


def declare(
    command: Callable[..., None], like: Callable[..., object], options: Iterable[inspect.Parameter]
) -> Callable[..., None]:
    """Give a wrapper the name and help text of `like`, and the options that Typer is to see."""
    parameters = list(options)
    command.__name__, command.__doc__ = like.__name__, like.__doc__
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command
