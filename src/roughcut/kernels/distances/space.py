"""Rows as points: the layout and the distances that the two nearest-enemy engines share.

Cells are coded so that one formula, min(|a - b|, 1), is the difference of any two: numeric cells
lie in [0, 1], categories are whole numbers, and a missing cell is `GAP`. NaN differs from nothing.
Under the 2-norm all distances here are squared.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from roughcut.kernels.arrays import Flags, Floats, Ints, aligned_zeros, class_order, round_up
from roughcut.kernels.simd import load, maximum, minimum, splat
from roughcut.runtime.compiler import inline
from roughcut.runtime.pool import Pool

GAP = -2.0
TILE = 64  # rows compared at once: one bit each in a mask
GROUP = 16  # candidate columns compared at once
INFINITY_NORM = 0


class Space(NamedTuple):
    """A table with its rows sorted by class, in both layouts, padded for whole vectors."""

    by_column: Floats  # (columns, rows padded to TILE)
    by_row: Floats  # (rows, columns padded to GROUP)
    plain: Flags  # per column: every cell is in [0, 1], so |a - b| needs no clipping
    classes: Ints  # per sorted row
    bounds: Ints  # class k holds the sorted rows bounds[k]:bounds[k + 1]
    order: Ints  # the table's row for each sorted row


def build_space(cells: Callable[[int], Floats], n_columns: int, classes: Ints, pool: Pool) -> Space:
    """Lay out the columns that `cells` codes."""
    order, bounds = class_order(classes)
    n_rows = len(order)
    by_column = aligned_zeros((n_columns, round_up(n_rows, TILE)), np.float64)
    by_row = aligned_zeros((n_rows, round_up(n_columns, GROUP)), np.float64)

    def fill_column(column: int) -> bool:
        values = by_column[column, :n_rows] = cells(column)[order]
        return bool(values.min() >= 0 and values.max() <= 1)

    def fill_rows(start: int, stop: int) -> None:
        by_row[start:stop, :n_columns] = by_column[:, start:stop].T

    plain = np.array(pool.map(fill_column, range(n_columns), 10 * n_rows), dtype=np.bool_)
    pool.spans(fill_rows, n_rows, 10 * n_columns)
    return Space(by_column, by_row, plain, classes[order].astype(np.int64), bounds, order)


@inline
def grown(distance: Any, step: Any, norm: int) -> Any:
    """`distance` once a column is added on which the rows are `step` apart. Lanes or scalars."""
    if norm == INFINITY_NORM:
        return maximum(step, distance)
    return distance + (step * step if norm == 2 else step)


@inline
def farther(distance: Any, a: Any, b: Any, norm: int) -> Any:
    """`distance` once a column with the cells `a` and `b` is added. Lanes or scalars."""
    return grown(distance, minimum(maximum(abs(a - b), 0.0), 1.0), norm)


@inline
def farther_lanes(distances: Any, a: Any, b: Any, norm: int, plain: bool) -> Any:
    """`farther`, which takes fewer operations on a column that is `plain`."""
    if norm == 2 and plain:
        step = a - b
        return distances + step * step
    return farther(distances, a, b, norm)


@inline
def tile_distances(
    by_column: Floats, plain: Flags, subset: Ints, first: int, by_row: Floats, row: int, norm: int
) -> Any:
    """The distances on `subset` from `row` to the TILE rows from `first` on."""
    distances = splat(0.0, TILE)
    for index in range(len(subset)):
        column = subset[index]
        cells = load(by_column, column * by_column.shape[1] + first, TILE)
        distances = farther_lanes(distances, cells, by_row[row, column], norm, plain[column])
    return distances


@inline
def lanes_from(first: int, row: int) -> int:
    """The mask of the lanes that hold `row` and later rows, in the tile that starts at `first`."""
    skipped = row - first
    return 0 if skipped >= TILE else -1 << max(skipped, 0)


@inline
def enemy_lanes(first: int, friends_start: int, friends_stop: int, n_rows: int) -> int:
    """The mask of the lanes that hold rows outside friends_start:friends_stop."""
    enemies = ~lanes_from(first, friends_start) | lanes_from(first, friends_stop)
    return enemies & ~lanes_from(first, n_rows)
