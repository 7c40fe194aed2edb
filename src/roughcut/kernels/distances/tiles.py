"""Rows in compact tiles, so that a scan can skip the tiles that are too far. `blocks` has the scan's steps."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughcut.kernels.arrays import Array, Flags, Ints, aligned_zeros, round_up
from roughcut.kernels.distances.space import GAP, GROUP, TILE, farther
from roughcut.kernels.simd import lane_max, lane_min, load, maximum, minimum, store
from roughcut.runtime.compiler import inline, lean_kernel
from roughcut.runtime.pool import Pool

_SAMPLED_PAIRS = 24  # of a range of rows, that show which column spreads it most
_ENDLESS = 1e30  # beyond any cell, and finite so that a box has a center
_DEEPEST = 64  # ranges that wait to be split. The smaller half goes first, so they are at most log2(rows)


class Tiles(NamedTuple):
    """Some columns, with the rows sorted by class. A row's place in this order is its position."""

    cells: Array  # (columns, positions padded to TILE), float32 or float64
    plain: Flags  # per column of `cells`
    subset: Ints  # the columns of `cells` that make the distance
    n_products: int  # on so many of them, the first, |a - b|² is worked out as |a|² + |b|² - 2ab
    halves: Array  # per position: half of |a|² on those. Infinite in the padding
    low: Array  # (subset, tiles padded to GROUP): the corners of each tile's bounding box
    high: Array
    classes: Ints  # int32, per position
    norm: int


def make_tiles(cells: Array, plain: Flags, subset: Ints, classes: Ints, norm: int) -> Tiles:
    """Tiles of `cells`, whose padding it fills. In float32 they take the quicker products where they can."""
    n_rows, n_tiles = len(classes), cells.shape[1] // TILE
    cells[:, n_rows:] = cells[:, n_rows - 1 : n_rows]
    as_product = plain[subset] & (norm == 2 and cells.dtype == np.float32)
    subset = np.concatenate((subset[as_product], subset[~as_product]))
    halves = aligned_zeros(cells.shape[1:], cells.dtype)
    low, high = np.zeros((2, len(subset), round_up(n_tiles, GROUP)), cells.dtype)
    n_products = int(as_product.sum())
    _outline(cells, subset, n_products, halves, low, high)
    halves[n_rows:] = np.inf
    padded = np.full(len(halves), classes[-1], np.int32)
    padded[:n_rows] = classes
    return Tiles(cells, plain, subset, n_products, halves, low, high, padded, norm)


@lean_kernel
def _outline(cells: Array, subset: Ints, n_products: int, halves: Array, low: Array, high: Array) -> None:
    """Fill `halves`, `low` and `high`. NaN is near everything, so its box has no ends."""
    for index in range(len(subset)):
        for tile in range(cells.shape[1] // TILE):
            lanes = load(cells, subset[index] * cells.shape[1] + tile * TILE, TILE)
            low[index, tile], high[index, tile] = extremes(lanes)
            if index < n_products:
                store(halves, tile * TILE, load(halves, tile * TILE, TILE) + lanes * lanes * 0.5)


@inline
def extremes(lanes: Any) -> tuple[float, float]:
    """The ends of a box that holds the cells."""
    return lane_min(maximum(lanes, -_ENDLESS)), lane_max(minimum(lanes, _ENDLESS))


def lay_out(by_row: Array, rows: Ints, columns: Ints, pool: Pool) -> Array:
    """``by_row[rows][:, columns].T``, padded for `make_tiles`."""
    cells = aligned_zeros((len(columns), round_up(len(rows), TILE)), by_row.dtype)
    pool.spans(partial(_lay_out, by_row, rows, columns, cells), len(rows), 20 + 2 * len(columns))
    return cells


@lean_kernel
def _lay_out(by_row: Array, rows: Ints, columns: Ints, cells: Array, start: int, stop: int) -> None:
    for first in range(start, stop, TILE):
        for index in range(len(columns)):
            for position in range(np.uint64(first), np.uint64(min(first + TILE, stop))):
                cells[index, position] = by_row[np.uint32(rows[position]), np.uint64(columns[index])]


def tile_order(by_row: Array, subset: Ints, bounds: Ints, pool: Pool) -> Ints:
    """The rows, class by class, in the order of a k-d tree on `subset`. It only affects the speed of a scan."""
    order, keys = np.arange(bounds[-1], dtype=np.int32), np.empty(bounds[-1], np.float32)

    def arrange(start: int, stop: int) -> None:
        _arrange(by_row, subset, bounds[start : stop + 1], order, keys, np.empty((_DEEPEST, 2), np.int64))

    if len(subset):
        pool.spans(arrange, len(bounds) - 1, 40 * len(order) / (len(bounds) - 1))
    return order


@lean_kernel
def _arrange(by_row: Array, subset: Ints, bounds: Ints, order: Ints, keys: Array, waiting: Ints) -> None:
    """Halve each class on the column that spreads it most, and each half again, until a part lies in one tile."""
    for label in range(len(bounds) - 1):
        waiting[0, 0], waiting[0, 1], n_waiting = bounds[label], bounds[label + 1], 1
        while n_waiting:
            n_waiting -= 1
            start, stop = waiting[n_waiting, 0], waiting[n_waiting, 1]
            if start // TILE >= (stop - 1) // TILE:
                continue
            column = _most_spread(by_row, subset, order, start, stop)
            for place in range(start, stop):
                keys[place] = maximum(by_row[np.uint32(order[place]), column], GAP - 1)  # NaN comes first
            cut = _halve(keys, order, start, stop)
            small = n_waiting + (cut - start < stop - cut)
            large = n_waiting + (cut - start >= stop - cut)
            waiting[small, 0], waiting[small, 1], waiting[large, 0], waiting[large, 1] = start, cut, cut, stop
            n_waiting += 2


@inline
def _most_spread(by_row: Array, subset: Ints, order: Ints, start: int, stop: int) -> int:
    best, most, half = subset[0], 0.0, (stop - start) // 2
    for column in subset:
        spread = 0.0
        for place in range(start, start + half, half // _SAMPLED_PAIRS + 1):
            spread = farther(spread, by_row[order[place], column], by_row[order[place + half], column], 2)
        if spread > most:
            best, most = column, spread
    return best  # type: ignore[no-any-return]


@inline
def _halve(keys: Array, order: Ints, start: int, stop: int) -> int:
    """Quickselect at the edge of a tile. Return where the higher keys start. Equal keys stay together if they can."""
    middle = (start // TILE + (stop - 1) // TILE + 1) // 2 * TILE
    left, right, below = start, stop, start
    while left <= middle:
        a, b, c = keys[left], keys[(left + right) // 2], keys[right - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        below = _to_front(keys, order, left, right, pivot)
        if middle < below:
            right = below
        elif below > left:
            left = below
        else:  # the pivot is the lowest key, and its equals come next
            left = _to_front(keys, order, left, right, np.nextafter(pivot, np.float32(np.inf)))
    if below == start:
        return middle if left == stop else left
    return below if left == stop or middle - below <= left - middle else left


@inline
def _to_front(keys: Array, order: Ints, start: int, stop: int, pivot: float) -> int:
    """Move the keys below `pivot` to the front, and return where they end. It always swaps, which spares a branch."""
    end = np.uint64(start)
    for place in range(np.uint64(start), np.uint64(stop)):
        key, row = keys[place], order[place]
        keys[place], order[place] = keys[end], order[end]
        keys[end], order[end] = key, row
        end += np.uint64(key < pivot)
    return np.int64(end)  # type: ignore[return-value]
