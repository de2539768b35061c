"""Fitting a small filter to the frequencies in which one camera's pattern repeats best.

A network must guess from one photo what is noise. Where a camera's denoiser has left the pattern
only in coarse grain, it trusts the fine detail too much. Several photos show that.
"""

import cv2
import numpy as np

from spn.prnu.maps.blocks import block_products

SIDE, BLUR = 9, 1.3
INVERSE_SIDE = 41  # The kernel that undoes an emphasis has died away within this many pixels.
# The fitted filter gets at most this share, and the plain fingerprint the rest. References are
# plainer than most probes, so their best filter goes too far. The limit also keeps every frequency
# in play when the references agree because of their scene.
MOST_TRUST = 0.7
HALF_TRUST_SCORE = 3.0  # The block score between the halves at which the fit counts half.


def _candidates() -> np.ndarray:
    """Return four kernels: no blur, and a blur along rows, along columns, and along both."""
    taps = np.eye(SIDE)[SIDE // 2], cv2.getGaussianKernel(SIDE, BLUR).ravel()
    return np.array([np.outer(down, across) for down in taps for across in taps], np.float32)


def fit_emphasis(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Fit the kernel, of sum 1, that raises the score between two independent fingerprints.

    Regressing 1 on the blocks' inner products b maximises sum(b) / sqrt(sum(b^2)).
    """
    from scipy.optimize import nnls  # Slow to load, and only enrolment needs it.

    kernels = _candidates()
    products = np.array(
        [block_products(cv2.filter2D(first, -1, kernel), second).ravel() for kernel in kernels],
        float,
    )
    if (total := products[0].sum()) <= 0:
        return kernels[0]
    power = products[0] @ products[0]
    # On this scale the plain fingerprint alone would get a weight of 1.
    weights = nnls(products.T * (total / power), np.ones(products.shape[1]))[0]
    weights *= (trust := MOST_TRUST / (1 + HALF_TRUST_SCORE**2 * power / total**2))
    weights[0] += 1 - trust
    return np.tensordot(weights / weights.sum(), kernels, 1).astype(np.float32)


def without_emphasis(plane: np.ndarray, emphasis: np.ndarray) -> np.ndarray:
    """Undo the filter of `fit_emphasis`, which is possible because it removes no frequency."""
    centred = np.fft.ifftshift(np.pad(emphasis, (INVERSE_SIDE - len(emphasis)) // 2))
    inverse = np.fft.fftshift(np.fft.ifft2(1 / np.fft.fft2(centred)).real)
    return cv2.filter2D(plane, -1, inverse.astype(np.float32))
