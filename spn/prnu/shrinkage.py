"""The local Wiener filter of Mihcak et al. (1999), shared by wavelet bands and spectra."""

import numba
import numpy as np

REACH = 4  # Half the side of the largest window.


@numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def keep_noise(power: np.ndarray, variance: float, source: np.ndarray, target: np.ndarray) -> None:
    """Write `source * v / max(m, v)`: m is the least mean of `power` in 3, 5, 7 and 9 windows.

    `power` covers the rows and columns of `source` plus a border of `REACH`.
    """
    width = source.shape[1]
    v = np.float32(variance)
    sums = np.empty((4, power.shape[1]), np.float32)
    s3, s5, s7, s9 = sums[0], sums[1], sums[2], sums[3]
    gain = np.empty(width, np.float32)
    for y in range(len(source)):
        # One output per loop: with more, LLVM gives up on vectorising.
        centre, up, down = power[y + 4], power[y + 3], power[y + 5]
        for x in range(len(s3)):
            s3[x] = up[x] + centre[x] + down[x]
        for ring in range(1, 4):
            inner, outer, up, down = (
                sums[ring - 1],
                sums[ring],
                power[y + 3 - ring],
                power[y + 5 + ring],
            )
            for x in range(len(outer)):
                outer[x] = inner[x] + up[x] + down[x]
        for x in range(width):
            m3 = s3[x + 3] + s3[x + 4] + s3[x + 5]
            m5 = s5[x + 2] + s5[x + 3] + s5[x + 4] + s5[x + 5] + s5[x + 6]
            m7 = s7[x + 1] + s7[x + 2] + s7[x + 3] + s7[x + 4] + s7[x + 5] + s7[x + 6] + s7[x + 7]
            m9 = s9[x] + s9[x + 1] + s9[x + 2] + s9[x + 3] + s9[x + 4]
            m9 += s9[x + 5] + s9[x + 6] + s9[x + 7] + s9[x + 8]
            small = min(m3 * np.float32(1 / 9), m5 * np.float32(1 / 25))
            large = min(m7 * np.float32(1 / 49), m9 * np.float32(1 / 81))
            gain[x] = v / max(min(small, large), v)
        values, kept = source[y], target[y]
        for x in range(width):
            kept[x] = values[x] * gain[x]
