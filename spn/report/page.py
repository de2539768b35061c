"""One self-contained HTML page from a `Report`."""

import base64
import importlib
import shlex
from collections import Counter, defaultdict
from datetime import UTC, datetime

import jinja2
from markupsafe import Markup

from spn.report.contents import REPORT, Report
from spn.report.disagreements import disagreements
from spn.report.error_rates import measurements
from spn.report.selection import by_interest, described, standing
from spn.report.software import software
from spn.report.text import Row, boxes, in_words, odds, percent, printable
from spn.storage import write_atomically

FORMAT_VERSION = 1


def write_report(report: Report) -> None:
    path, force = report.paperwork.report, report.paperwork.force
    assert path
    write_atomically(path, render(report).encode(), force=force, kind=REPORT)


def render(report: Report) -> str:
    """Render the page. Every value in it is escaped, and it has no scripts and loads nothing."""
    summaries = by_interest(report.summaries)
    by_standing: dict[str, list[Row]] = defaultdict(list)
    for summary in summaries:
        by_standing[standing(summary)].append(summary)
    # Matplotlib is slow to load, and only a comparison with a camera has charts.
    has_charts = any(exhibit.match for exhibit in report.exhibits.values())
    cameras = described(report.cameras, summaries)
    references = [each for camera in cameras for each in camera.devices if each.device]
    return (
        _environment()
        .get_template(f"{report.kind}.html")
        .render(
            report=report,
            summaries=summaries,
            by_standing=by_standing,
            pictured=[
                s
                for s in {s["file"]: s for s in summaries}.values()
                if s["file"] in report.exhibits
            ],
            cameras=cameras,
            disagreements=disagreements(report),
            measurements=measurements(report.kind, references or report.metadata.values()),
            charts=importlib.import_module("spn.report.charts") if has_charts else None,
            command=shlex.join(report.command),
            software=software(),
            written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            format_version=FORMAT_VERSION,
        )
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spn.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "boxes": boxes,
        "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
        "embedded": _embedded,
        "figure": lambda value, digits=1: f"{value:z,.{digits}f}",
        "odds": odds,
        "in_words": in_words,
        "percent": percent,
        "css_text": lambda text: "".join(f"\\{ord(c):06x}" for c in printable(text)),
        "standing": standing,
        "tally": lambda values: Counter(values).most_common(),
    }
    return environment


def _embedded(picture: bytes) -> Markup:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return Markup(f"data:image/{kind};base64,{base64.b64encode(picture).decode()}")
