"""Fit granule tables one after another, each on what the earlier ones left. Float32, summed in float64.

A table has three yes/no tests, the same for every row, and so eight blocks. A test is a column and a set of its codes,
held as the bits of a mask. Each block corrects the prediction by Σ gradient / (Σ hessian + RIDGE), times a rate.

A row's state is its prediction in the form that a correction changes without an exponential: the number itself, the
odds of the second of two classes, or the probability of each class.
"""

from typing import Any, NamedTuple

import numpy as np

from roughcut.kernels.arrays import Array, Ints
from roughcut.kernels.simd import filled, lane_sum, load, splat, store, where
from roughcut.runtime.compiler import inline, kernel

NUMBER, TWO_CLASSES, MANY_CLASSES = range(3)
RANKS, RANKS_AND_GAP, CATEGORIES = range(3)  # a gap has the last code
LANES = 16
MOST_CODES = 64  # the bits of a mask
TESTS, BLOCKS = 3, 8
RIDGE = 5.0  # keeps the correction of a small block small
LARGEST_STEP = 1.5  # of log odds, in one table
SUREST = 1e-6  # the least probability that a loss counts with
_TILE = 2048  # rows that are summed in float32


class Rows(NamedTuple):
    """A coded table. Its length is a multiple of LANES, as are the ends of each fold."""

    codes: Array  # (columns, rows) uint8
    sizes: Ints
    kinds: Ints
    link: int  # NUMBER, TWO_CLASSES or MANY_CLASSES
    y: Array  # float32: the number, or the class
    weights: Array  # float32; 0 for padding


@inline
def slopes_at(link: int, state: Array, rows: Rows, output: int, row: int) -> tuple[Any, Any]:
    """The weighted gradient and hessian of LANES rows, under squared loss or log loss."""
    now, y = load(state, output * state.shape[1] + row, LANES), load(rows.y, row, LANES)
    weights = load(rows.weights, row, LANES)
    if link == NUMBER:
        return (y - now) * weights, weights
    chance = now / (now + np.float32(1)) if link == TWO_CLASSES else now
    label = np.float32(1 if link == TWO_CLASSES else output)
    return where(y == label, weights, np.float32(0)) - chance * weights, (chance - chance * chance) * weights


@kernel
def apply_table(
    rows: Rows, columns: Ints, masks: Array, rate: float, start: int, stop: int, values: Array, state: Array
) -> None:
    """Work out a table's corrections, its `values`, from the rows outside ``start:stop``, and apply them to all."""
    n_outputs, n_rows = state.shape
    blocks = _blocks(rows.codes, columns, masks)
    sums = filled(n_outputs * BLOCKS * 2, 0.0)
    for low, high in ((np.int64(0), start), (stop, n_rows)):
        for tile in range(low, high, _TILE):
            for output in range(n_outputs):
                _sum_tile(rows, state, blocks, output, tile, min(high, tile + _TILE), sums)
    for cell in range(len(values)):
        step = rate * sums[2 * cell] / (sums[2 * cell + 1] + RIDGE)
        values[cell] = step if rows.link == NUMBER else np.exp(max(-LARGEST_STEP, min(LARGEST_STEP, step)))
    _correct(rows.link, blocks, values, state)


@kernel
def apply_again(codes: Array, link: int, columns: Ints, masks: Array, values: Array, state: Array) -> None:
    """Apply fitted tables to other rows."""
    for table in range(len(values)):
        _correct(link, _blocks(codes, columns[table], masks[table]), values[table], state)


@inline
def _blocks(codes: Array, columns: Ints, masks: Array) -> Array:
    blocks, one = np.empty(codes.shape[1], np.uint8), np.uint64(1)
    a, b, c = codes[columns[0]], codes[columns[1]], codes[columns[2]]
    first, second, third = masks[0], masks[1], masks[2]
    for row in range(len(blocks)):
        low = (first >> np.uint64(a[row]) & one) | (second >> np.uint64(b[row]) & one) << one
        blocks[row] = low | (third >> np.uint64(c[row]) & one) << np.uint64(2)
    return blocks


@inline
def _sum_tile(rows: Rows, state: Array, blocks: Array, output: int, start: int, stop: int, sums: Array) -> None:
    """Four blocks at a time, so that their sums stay in registers."""
    for base in (0, 4):
        g0 = g1 = g2 = g3 = h0 = h1 = h2 = h3 = splat(np.float32(0), LANES)
        for row in range(start, stop, LANES):
            g, h = slopes_at(rows.link, state, rows, output, row)
            block = load(blocks, row, LANES) - np.uint8(base)
            g0, h0 = where(block == 0, g0 + g, g0), where(block == 0, h0 + h, h0)
            g1, h1 = where(block == 1, g1 + g, g1), where(block == 1, h1 + h, h1)
            g2, h2 = where(block == 2, g2 + g, g2), where(block == 2, h2 + h, h2)
            g3, h3 = where(block == 3, g3 + g, g3), where(block == 3, h3 + h, h3)
        at = 2 * (output * BLOCKS + base)
        for total in (g0, h0, g1, h1, g2, h2, g3, h3):
            sums[at] += lane_sum(total)
            at += 1


@inline
def _correct(link: int, blocks: Array, values: Array, state: Array) -> None:
    n_outputs, n_rows = state.shape
    for row in range(0, n_rows, LANES):
        block, total = load(blocks, row, LANES), splat(np.float32(0), LANES)
        for output in range(n_outputs):
            value = splat(values[output * BLOCKS], LANES)
            for other in range(1, BLOCKS):
                value = where(block == np.uint8(other), splat(values[output * BLOCKS + other], LANES), value)
            now = load(state, output * n_rows + row, LANES)
            now = now + value if link == NUMBER else now * value
            store(state, output * n_rows + row, now)
            total += now
        if link == MANY_CLASSES:
            for output in range(n_outputs):
                store(state, output * n_rows + row, load(state, output * n_rows + row, LANES) / total)


@kernel
def held_out_losses(rows: Rows, state: Array, start: int, stop: int, losses: Array) -> float:
    """Set the `losses` of the rows ``start:stop``, and return their weighted sum."""
    total = 0.0
    for row in range(start, stop):
        y, now = rows.y[row], state[0, row]
        if rows.link == NUMBER:
            loss = (y - now) * (y - now)
        elif rows.link == TWO_CLASSES:
            loss = np.log(min(np.float32(1 / SUREST), np.float32(1) + (np.float32(1) / now if y else now)))
        else:
            loss = -np.log(max(np.float32(SUREST), state[np.int64(y), row]))
        losses[row] = loss
        total += loss * rows.weights[row]
    return total
