"""The steps of training a learned comparison: simulate, fit, set the threshold and save."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from hashing.learned import LearnedComparison
from spn.datasets.edits.originals import hold_out
from spn.forensics.signing.models import save_model

log = logging.getLogger(__name__)

Model = TypeVar("Model", bound=LearnedComparison)
Example = TypeVar("Example")
Photos = Sequence[np.ndarray]


@dataclass(frozen=True)
class Recipe(Generic[Model, Example]):
    """The parts of training that differ between the sketch and the compact hash.

    Attributes:
        simulate: Makes the examples of one new original.
        fit: Takes examples, a number of steps and a seed, and returns the weights.
        harmless_distances: Takes a model, photos, a number of copies and a seed, and returns the
            distances of unedited copies.
    """

    method: str
    model: type[Model]
    simulate: Callable[[Photos, np.random.Generator], Iterable[Example]]
    fit: Callable[[Sequence[Example], int, int], dict[str, np.ndarray]]
    harmless_distances: Callable[[Model, Photos, int, int], list[float]]

    def train(
        self,
        sources: dict[str, np.ndarray],
        run_dir: str,
        *,
        originals: int,
        steps: int,
        copies: int,
        false_alarm: float,
        seed: int,
    ) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        training, held_out = hold_out(sources)
        log.info("Simulating %d originals from %d photos", originals, len(training))
        examples = [each for _ in range(originals) for each in self.simulate(training, rng)]
        log.info("Training on %d examples", len(examples))
        weights = self.fit(examples, steps, seed)
        distances = self.harmless_distances(self.model(weights, np.inf), held_out, copies, seed)
        model = self.model(weights, float(np.quantile(distances, 1 - false_alarm)))
        provenance = {"photos": list(sources), "seed": seed, "originals": originals, "steps": steps}
        path = Path(run_dir) / f"{self.method}.safetensors"
        save_model(path, self.method, model.arrays(), provenance)
        return {"threshold": model.threshold}
