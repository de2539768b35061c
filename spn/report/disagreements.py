"""Finding files whose metadata names another camera model than their PRNU points to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from spn.media.metadata import Metadata
from spn.report.contents import CameraSheet, Report
from spn.report.text import Row


def disagreements(report: Report) -> dict[str, str]:
    """A sentence for each such file, by file. Files that name no model are never listed."""
    named = [
        (summary, stated.device)
        for summary in report.summaries
        if (stated := report.metadata.get(summary["file"])) and stated.model and stated.device
    ]
    groups: dict[object, Counter[str]] = defaultdict(Counter)
    for summary, device in named:
        if summary.get("group") is not None:
            groups[summary["group"]][device] += 1
    found = {}
    for summary, device in named:
        sentence = _against_group(device, groups[summary.get("group")])
        if sentence := sentence or _against_cameras(device, summary, report.cameras):
            found[summary["file"]] = sentence
    return found


def _against_group(device: str, counts: Counter[str]) -> str | None:
    """A sentence if another model is named at least as often in the file's group."""
    rivals = [
        other
        for other, count in counts.items()
        if count >= counts[device] and other.casefold() != device.casefold()
    ]
    if not rivals:
        return None
    return (
        f"Its metadata names {device}, but it is linked to files that name {' and '.join(rivals)}."
    )


def _against_cameras(device: str, summary: Row, cameras: Sequence[CameraSheet]) -> str | None:
    for camera in cameras:
        models = _models(camera.devices)
        is_of_model = device.casefold() in models
        if summary.get("camera") == camera.name and models and not is_of_model:
            return (
                f"Its metadata names {device}, but it carries the pattern of {camera.name}, "
                f"whose references name {' and '.join(models.values())}."
            )
        if summary.get("verdict") == "no_match" and is_of_model:
            return (
                f"Its metadata names {device}, the model of {camera.name}, but it lacks that "
                "camera's pattern. Another lens, or another device of the model, would explain it."
            )
    return None


def _models(stated: Iterable[Metadata]) -> dict[str, str]:
    """The models named, keyed in lower case, since firmware and editors differ in capitals."""
    return {each.device.casefold(): each.device for each in stated if each.model and each.device}
