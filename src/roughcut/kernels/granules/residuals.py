"""What each candidate column says about the residuals that a fit leaves."""

import numpy as np

from roughcut.kernels.arrays import Array, Floats, Ints
from roughcut.kernels.granules.tables import CATEGORIES, MOST_CODES, Rows
from roughcut.kernels.simd import load, store, widen
from roughcut.runtime.compiler import kernel

LAYERS = 4
AT_ONCE = 8
ALONE, LAYERED, TREND = range(3)
SHRINKAGE = 2.0  # added to a cell's hessian, so that one odd row makes no large statistic


@kernel
def residual_gains(rows: Rows, candidates: Ints, layers: Array, slopes: Array, found: Floats) -> None:
    """Fill `found`, of shape (candidates, 3, 2), with three gains and the degrees of freedom of each.

    `slopes` has the gradient and the hessian of each output, for the first rows of the table. A gain is
    Σ (Σ gradient)² / (Σ hessian + SHRINKAGE) over cells, once their common correction is taken out. The cells are the
    codes ALONE, or LAYERED within each of the `layers`. TREND is the gain of a straight line through the ranks.
    """
    n_rows, width = slopes.shape
    sums = np.empty((LAYERS + 1, MOST_CODES, width), np.float32)
    for place in range(len(candidates)):
        codes, size = rows.codes[candidates[place]], rows.sizes[candidates[place]]
        sums[:, :size] = 0
        for row in range(n_rows):
            at = (np.int64(layers[row]) * MOST_CODES + codes[row]) * width
            for part in range(0, width, 2):
                store(sums, at + part, load(sums, at + part, 2) + load(slopes, row * width + part, 2))
        for layer in range(LAYERS):
            for code in range(size):
                for part in range(width):
                    sums[LAYERS, code, part] += sums[layer, code, part]
        found[place] = 0
        for part in range(0, width, 2):
            for layer in range(LAYERS + 1):
                _add_gain(sums[layer, :size], part, found[place, ALONE if layer == LAYERS else LAYERED])
            if rows.kinds[candidates[place]] != CATEGORIES:
                _add_trend(sums[LAYERS, :size], part, found[place, TREND])


@kernel
def _add_gain(cells: Array, part: int, found: Floats) -> None:
    gradient = hessian = 0.0
    for code in range(len(cells)):
        gradient += cells[code, part]
        hessian += cells[code, part + 1]
    for code in range(len(cells)):
        own = cells[code, part + 1]
        found[0] += (cells[code, part] - own * gradient / (hessian + 1e-30)) ** 2 / (own + SHRINKAGE)
        found[1] += own * (1 - own / (hessian + 1e-30)) / (own + SHRINKAGE)


@kernel
def _add_trend(cells: Array, part: int, found: Floats) -> None:
    hessian = 1e-30
    for code in range(len(cells)):
        hessian += cells[code, part + 1]
    below = covariance = variance = 0.0
    for code in range(len(cells)):
        own = cells[code, part + 1]
        rank = (below + own / 2) / hessian - 0.5  # whose weighted mean is 0
        covariance += rank * cells[code, part]
        variance += rank * rank * own
        below += own
    found[0] += covariance**2 / (variance + 1e-9)
    found[1] += 1


@kernel
def add_by_cell(cells: Ints, amounts: Array, sums: Floats) -> None:
    """Add each row of the float32 `amounts`, whose width is a multiple of AT_ONCE, to the row of `sums` of its cell."""
    width = amounts.shape[1]
    for row in range(len(cells)):
        for part in range(0, width, AT_ONCE):
            at = np.int64(cells[row]) * width + part
            store(sums, at, load(sums, at, AT_ONCE) + widen(load(amounts, row * width + part, AT_ONCE), np.float64))
