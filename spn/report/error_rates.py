"""The shipped measurements of how often each command's verdicts are wrong."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from spn.media.metadata import Metadata

SHIPPED = Path(__file__).parents[1] / "models" / "error_rates.json"
KINDS = {"phones": "phones", "cameras": "cameras other than phones"}

_IDENTIFYING = {
    "false_match": "Another device's photo was wrongly matched",
    "false_exclusion": "The device's own photo was wrongly called no match",
    "match": "The device's own photo was matched",
    "messenger_match": "Its own photo was matched, shrunk and compressed as by a messenger",
}
# The rates of `evaluate.py task=casework` that bear on each command, errors first.
OUTCOMES = {
    "enroll": _IDENTIFYING,
    "identify": _IDENTIFYING,
    "compare": {
        "messenger_sets_false_match": "Another device's messenger copies were wrongly matched",
        "messenger_sets_match": "The device's own messenger copies were matched",
    },
    "localize": {
        "untouched_tampered": "Signs of alteration were wrongly found in an untouched photo",
        "forged_authentic": "No alteration was found in a forgery",
        "forged_tampered": "Signs of alteration were found in a forgery",
        "untouched_authentic": "No alteration was found in an untouched photo",
    },
}
# Samsung and Sony make both phones and cameras, so their model names decide.
_DEVICES = {
    "phones": r"apple|google|huawei|honor|xiaomi|redmi|oneplus|oppo|vivo|realme|motorola|nokia|hmd"
    r"|lge?\b|htc|asus|zte|tecno|infinix|fairphone|nothing|samsung (sm-|gt-|galaxy)"
    r"|sony (xq-|xperia)",
    "cameras": r"canon|nikon|fuji|olympus|om digital|panasonic|pentax|ricoh|leica|kodak|casio|agfa"
    r"|sigma|hasselblad|phase one|samsung (nx|nv|wb)|sony (dsc|dslr|ilc|nex|slt|zv)",
}


class Rate(NamedTuple):
    """How often an outcome was seen. `low` and `high` bound the exact 95% interval."""

    outcome: str
    seen: int
    trials: int
    low: float
    high: float


class Measurement(NamedTuple):
    """The rates for one kind of camera. `rates` is empty if that kind was not measured."""

    kind: str
    source: str
    rates: list[Rate]


def measurements(command: str, devices: Iterable[Metadata]) -> list[Measurement]:
    """The rates for each kind of camera among `devices`, or for all if a kind is unknown."""
    shipped, found = json.loads(SHIPPED.read_text("utf-8")), []
    kinds = {_kind_of(each.device) for each in devices if each.device}
    for kind in (kind for kind in KINDS if kind in kinds or None in kinds or not kinds):
        entry = shipped.get(kind, {"source": "", "rates": {}})
        rates = [
            Rate(outcome, rate["count"], rate["trials"], rate["low"], rate["high"])
            for name, outcome in OUTCOMES.get(command, {}).items()
            if (rate := entry["rates"].get(name))
        ]
        found.append(Measurement(KINDS[kind], entry["source"], rates))
    return found


def _kind_of(device: str) -> str | None:
    return next((kind for kind, names in _DEVICES.items() if re.match(names, device.lower())), None)
