"""Deciding about a reference photo that does not plainly show the pattern of the others."""

import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.offers import Offer
from spn.forensics.cameras.screening import Doubt
from spn.media.orientation import ORIENTATIONS, orient
from spn.prnu.correlation import block_score
from spn.prnu.fingerprint import Extractor

# False-alarm probabilities: of a trace of the pattern, and of one that justifies a turn.
TRACE_RATE, TURN_RATE = 1e-3, 1e-6
# A stray should have scored at least the first, and falls short of that by the second.
TELLING, SHORTFALL = 4.0, 2.5
KIN_SHARE = 0.2  # Of the least expected score. Another body of the model may reach that much.
_TURNS = {2: "mirrored", 3: "upside down", 4: "mirrored", 6: "on its side", 8: "on its side"}


def judge(
    offer: Offer, residual: np.ndarray, fingerprint: np.ndarray, extractor: Extractor, doubt: Doubt
) -> None:
    """Keep the offer, turn it or leave it out. It is a stray only on positive evidence."""
    scores = {
        turn: block_score(turned, fingerprint)
        for turn in ORIENTATIONS
        if (turned := orient(residual, turn)).shape == fingerprint.shape
    }
    best = max(scores, key=scores.__getitem__)
    false_alarm = extractor.calibration.false_alarm
    if best != 1 and false_alarm(scores[best], residual.size, len(scores)) <= TURN_RATE:
        offer.turn = best
        how = _TURNS.get(best, "mirrored and on its side")
        offer.keep("turned", f"It was {how}, and has been turned back.")
    elif (score := scores.get(1)) is None:
        return
    elif false_alarm(score, residual.size) <= TRACE_RATE and score >= KIN_SHARE * doubt.least:
        offer.used = True
    elif doubt.least < max(TELLING, score + SHORTFALL):
        offer.keep("unconfirmed", "It shows too little to confirm that it is from the same camera.")
    elif doubt.is_rival:
        raise InputError(
            f"the photos split evenly between cameras, {offer.label} among them; "
            "sort them with spn cluster"
        )
    else:
        offer.leave_out(
            "stray",
            "It should show the others' pattern and does not: "
            "it is from another camera, or was zoomed or warped.",
        )
