"""From a map of distances to the boxes that a verdict names."""

import cv2
import numpy as np

from hashing.contract import ChangedBox

_MOST_REGIONS = 200


def suspect_cells(distances: np.ndarray, threshold: float) -> np.ndarray:
    """Return the cells that are more likely edited than not, or that pass the threshold.

    A distance is log(1 + odds of an edit), so even odds lie at log 2.
    """
    return distances > min(np.log(2), threshold)


def changed_regions(distances: np.ndarray, threshold: float) -> tuple[ChangedBox, ...]:
    """Box each connected patch of suspect cells that passes the threshold, worst first."""
    suspect = suspect_cells(distances, threshold)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(suspect.astype(np.uint8))
    worst = np.zeros(count)
    np.maximum.at(worst, labels[suspect], distances[suspect])
    rows, columns = distances.shape
    regions = []
    for label in np.argsort(-worst, kind="stable")[: min((worst > threshold).sum(), _MOST_REGIONS)]:
        left, top, width, height, _ = boxes[label].tolist()
        right, bottom = (left + width) / columns, (top + height) / rows
        regions.append(ChangedBox(left / columns, top / rows, right, bottom, float(worst[label])))
    return tuple(regions)
