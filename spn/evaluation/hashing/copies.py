"""Testing each hash on cropped, turned and framed copies, both unchanged and forged."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from spn.datasets.edits.documents import PAGE_SHAPE, document
from spn.datasets.edits.pairs import Pair
from spn.datasets.edits.reframings import REFRAMINGS, reposted
from spn.evaluation.tables import show_table
from spn.forensics.signing.integrity import sign, verify

CROP_RESISTANT = "crop_resistant"
_FIGURES = {"page_one_figure": 1, "page_amount": 6}


class Judge(NamedTuple):
    """One method: how it hashes an original, and whether it accepts a copy given that hash."""

    hash: Callable[[np.ndarray], Any]
    accepts: Callable[[Any, np.ndarray], bool]


class _CopySet(NamedTuple):
    """An original, and for each kind of reframing an unchanged copy and a forged one."""

    original: np.ndarray
    copies: dict[str, tuple[np.ndarray, np.ndarray]]


def signing_judge(model: str) -> Judge:
    return Judge(
        lambda pixels: sign(pixels, model=model),
        lambda code, pixels: verify(pixels, code, model=model).verdict in ("authentic", "reframed"),
    )


def crop_resistant_judge() -> Judge:
    """imagehash's segment hashes, at their default settings."""
    import imagehash

    def hashed(pixels: np.ndarray) -> Any:
        return imagehash.crop_resistant_hash(Image.fromarray(pixels))

    return Judge(hashed, lambda code, pixels: bool(code.matches(hashed(pixels))))


def measure_copies(
    judges: Mapping[str, Judge],
    pairs: Sequence[Pair],
    pages: int,
    rng: np.random.Generator,
    folder: Path,
    page_shape: tuple[int, int] = PAGE_SHAPE,
) -> dict[str, dict[str, float]]:
    """Return each method's shares of unchanged copies accepted and of forged ones refused."""
    right: dict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for original, copies in _copy_sets(pairs, pages, rng, page_shape):
        for name, judge in judges.items():
            code = judge.hash(original)
            for kind, (same, forged) in copies.items():
                right[name, kind].append(
                    (judge.accepts(code, same), not judge.accepts(code, forged))
                )
    results: dict[str, dict[str, float]] = defaultdict(dict)
    rows: dict[str, list[str]] = {}
    for (name, kind), outcomes in right.items():
        accepted, refused = np.mean(outcomes, axis=0).tolist()
        results[name] |= {f"{kind}_accepted": accepted, f"{kind}_refused": refused}
        rows.setdefault(kind, [kind]).append(f"{accepted:.1%} / {refused:.1%}")
    title = f"Unchanged copies accepted / forged ones refused, {len(pairs)} pairs, {pages} pages"
    show_table(title, ["kind", *judges], list(rows.values()), folder / "copies.csv")
    return results


def _copy_sets(
    pairs: Sequence[Pair], pages: int, rng: np.random.Generator, page_shape: tuple[int, int]
) -> Iterator[_CopySet]:
    for pair in pairs:
        photos, copies = pair.read(), {}
        for kind, reframe in REFRAMINGS.items():
            seed = rng.integers(2**32)  # The original and its forgery are reframed alike.
            same, forged = (reframe(x, np.random.default_rng(seed)).pixels for x in photos)
            copies[kind] = reposted(same, rng), reposted(forged, rng)
        yield _CopySet(photos[0], copies)
    for kind, figures in _FIGURES.items():
        for _ in range(pages):
            page, forgery = document(rng, page_shape, figures=figures)
            yield _CopySet(page, {kind: (reposted(page, rng), reposted(forgery.pixels, rng))})
