"""The test behind most objections: leave out the part that agrees best, and score the rest.

PRNU is present in every region, frame and reference, so a true match survives this. A match that
rests on a logo or a scene does not.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist

from spn.forensics.decision import Objection
from spn.forensics.policy import POLICY


def minority(count: int) -> int:
    """The number of parts to leave out, of `count` references or frames."""
    return max(round(count * POLICY.minority), 1)


def selection_loss(count: int, dropped: int) -> float:
    """How far the remaining parts' score falls merely because the best ones were dropped.

    Even if all parts carry the pattern equally, those that remain are the ones with unlucky noise.
    This is the expected loss when that noise is standard normal.
    """
    law, share = NormalDist(), dropped / count
    return law.pdf(law.inv_cdf(share)) / (1 - share) * math.sqrt(count - dropped)


def unconfirmed(code: str, found: float, predicted: float, reason: str) -> Iterator[Objection]:
    """Object if the remaining parts were `predicted` to confirm the pattern, and did not."""
    threshold = min(POLICY.confirming, POLICY.least_share * predicted)
    if predicted >= POLICY.telling and found < threshold:
        yield Objection(code, float(found), float(threshold), reason)
