"""Distances in float32, and how far they can be from those in float64.

With the `margin` of its row and the `share` of its subset, a rough distance d stands for one that is
at least d (1 - share) - margin, and at most (d + margin) (1 + share).
"""

import numpy as np

from roughcut.kernels.arrays import Array, Flags, Floats

PRODUCT_MARGIN = 3
_SAMPLED_ROWS = 100  # that give a column's median
_FLOAT32_ERROR = 2.0**-24  # of one operation, relative to its result


def round_into(target: Array, cells: Floats, plain: Flags) -> Floats:
    """Put some columns into the float32 `target`. Return what each adds to the margin of any distance.

    A plain column is moved to its median, around which products lose the least. A step between two cells errs by
    twice as much as a cell, and as it is at most 1, its square errs by twice as much again.
    """
    sample = np.sort(cells[:, :: cells.shape[1] // _SAMPLED_ROWS + 1])
    errors = cells - np.where(plain, sample[:, sample.shape[1] // 2], 0)[:, None]
    target[:] = errors
    errors -= target
    return np.asarray(4 * np.fmax.reduce(np.abs(errors, out=errors), axis=1, initial=0))


def share(size: int) -> float:
    """For `size` columns. Their sum of products errs by under 3 × size + 12 roundings of |a|² + |b|².

    That is at most 3|a|² + 2|a - b|². The second part is this share of the distance. The first goes into the
    margin of the row a, as `PRODUCT_MARGIN` × this share × its `Tiles.halves`.
    """
    return 2 * (3 * size + 12) * _FLOAT32_ERROR
