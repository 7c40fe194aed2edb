"""Choose the three tests of each granule table, one after another, by the gain that each adds to the blocks so far.

The gain of some blocks is Σ (Σ gradient)² / (Σ hessian + RIDGE). On a long table it is estimated from a sample, in
which a row's chance grows with its gradient, and its slopes are divided by that chance.
"""

from typing import NamedTuple

import numpy as np

from roughcut.kernels.arrays import Array, Floats, Ints
from roughcut.kernels.granules.tables import (
    CATEGORIES,
    LANES,
    MOST_CODES,
    RANKS_AND_GAP,
    RIDGE,
    TESTS,
    Rows,
    apply_table,
    slopes_at,
)
from roughcut.kernels.simd import filled, lane_sum, load, splat, store
from roughcut.runtime.compiler import inline, kernel

FREE = -1
#: What each category past the second adds to the best gain of a column of noise, in units of the noise. Sorting its
#: categories by their residuals gives 2 / π, and a little more makes up for the best of several columns.
LUCK_PER_CATEGORY = 0.8
_WINDOW = 16  # times the sample: the rows that one table draws from. The next table takes the next ones
_HESSIAN_SHARE = 0.1  # in a row's chance, so that rows without error are still drawn at times
_GOLDEN = 0.618034  # spreads the starts of successive samples evenly


class Plan(NamedTuple):
    """The tables to fit. A test whose column is FREE, or whose mask is 0, has that chosen and filled in."""

    columns: Ints  # (tables, TESTS): places in the subset
    masks: Array  # (tables, TESTS) uint64
    rates: Floats
    first: int  # how many tables came before
    values: Array  # (tables, outputs × BLOCKS) float32: the corrections, which are filled in


@kernel
def fit_tables(rows: Rows, subset: Ints, plan: Plan, sample_size: int, start: int, stop: int, state: Array) -> None:
    """Go on from `state` with the tables of `plan`, learning from the rows outside ``start:stop``."""
    n_outputs, n_training = len(state), state.shape[1] - (stop - start)
    window = min(n_training, _WINDOW * sample_size)
    room, stride = min(window, sample_size + 2), 2
    for column in subset:
        stride = max(stride, rows.sizes[column])
    width = 2 if n_outputs == 1 else (2 * n_outputs + 7) // 8 * 8
    drawn, slopes = np.empty(window + 1, np.int64), filled(room * width, np.float32(0)).reshape((room, width))
    cells, scratch = np.empty((room, len(subset)), np.uint8), np.empty((2 * n_outputs + 1, window), np.float32)
    blocks, picked = np.empty(room, np.int64), np.empty(room + 1, np.int64)
    sums = np.empty((1 << TESTS - 1, len(subset), stride, width), np.float32)
    chosen = np.empty(TESTS, np.int64)
    for table in range(len(plan.rates)):
        count, noise = _draw(rows, state, start, stop, plan.first + table, sample_size, scratch, drawn, slopes)
        if table == 0 or n_training > sample_size:
            for place in range(len(subset)):
                codes = rows.codes[subset[place]]
                for index in range(count):
                    cells[index, place] = codes[np.uint64(drawn[index])]
        for index in range(count):
            blocks[index], picked[index] = 0, index
        n_picked = count
        for test in range(TESTS):
            _count(cells, slopes, blocks, picked[:n_picked], test, sums)
            place, mask = plan.columns[table, test], plan.masks[table, test]
            if not mask:
                place, mask = _best_test(rows, subset, place, sums[: 1 << test], n_outputs, window / n_training, noise)
            plan.columns[table, test], plan.masks[table, test], chosen[test] = place, mask, subset[place]
            if test < TESTS - 1:
                n_picked = _split(cells[:count], place, mask, 1 << test, blocks, picked)
        apply_table(rows, chosen, plan.masks[table], plan.rates[table], start, stop, plan.values[table], state)


@kernel
def _draw(
    rows: Rows, state: Array, start: int, stop: int, turn: int, size: int, scratch: Array, drawn: Ints, slopes: Array
) -> tuple[int, float]:
    """Fill `drawn` and `slopes` with a systematic sample. Return its size, and the gain that one cut has by luck."""
    n_outputs, n_training, window = len(state), state.shape[1] - (stop - start), scratch.shape[1]
    first, total = turn * window % n_training, 0.0
    for place in range(0, window, LANES):
        row = (first + place) % n_training
        row += (stop - start) * (row >= start)
        chance = splat(np.float32(0), LANES)
        for output in range(n_outputs):
            gradient, hessian = slopes_at(rows.link, state, rows, output, row)
            store(scratch, 2 * output * window + place, gradient)
            store(scratch, (2 * output + 1) * window + place, hessian)
            chance += abs(gradient) + hessian * np.float32(_HESSIAN_SHARE)
        store(scratch, 2 * n_outputs * window + place, chance)
        total += lane_sum(chance)
    chances, count = scratch[2 * n_outputs], 0
    step = total / size if n_training > size else 0.0  # with 0, every row is drawn
    due = step * (turn * _GOLDEN % 1.0)
    for place in range(window):
        due += min(chances[place], step)
        drawn[count] = place
        taken = due >= step
        count += taken
        due -= step * taken
    count = min(count, len(slopes))
    squares = hessians = 0.0
    for index in range(count):
        place = drawn[index]
        factor = np.float32(max(1.0, step / (chances[place] + 1e-30)))
        for output in range(n_outputs):
            gradient, hessian = scratch[2 * output, place] * factor, scratch[2 * output + 1, place] * factor
            slopes[index, 2 * output], slopes[index, 2 * output + 1] = gradient, hessian
            squares += gradient * gradient
            hessians += hessian
        row = first + place - n_training * (first + place >= n_training)
        drawn[index] = row + (stop - start) * (row >= start)
    return count, squares / (hessians + 1e-30)


@kernel
def _count(cells: Array, slopes: Array, blocks: Ints, picked: Ints, test: int, sums: Array) -> None:
    """Sum the slopes by block, column and code. Only the `picked` rows, of the new blocks, are visited.

    What they take from the blocks that they came from is then subtracted there.
    """
    _, n_columns, stride, width = sums.shape
    flat, per_column = sums.reshape(-1), stride * width
    per_block = n_columns * per_column
    old, new = flat[: (1 << test) // 2 * per_block], flat[(1 << test) // 2 * per_block : (1 << test) * per_block]
    for cell in range(len(new)):
        new[cell] = 0
    for index in picked:
        codes, base = cells[index], blocks[index] * per_block
        if width == 2:
            pair = load(slopes, 2 * index, 2)
            for place in range(n_columns):
                at = base + place * per_column + 2 * np.int64(codes[np.uint64(place)])
                store(flat, at, load(flat, at, 2) + pair)
        else:
            for part in range(0, width, 8):
                eight = load(slopes, width * index + part, 8)
                for place in range(n_columns):
                    at = base + place * per_column + width * np.int64(codes[np.uint64(place)]) + part
                    store(flat, at, load(flat, at, 8) + eight)
    for cell in range(len(old)):
        old[cell] -= new[cell]


@inline
def _split(cells: Array, place: int, mask: np.uint64, bit: int, blocks: Ints, picked: Ints) -> int:
    """Move the smaller side of a test into new blocks, and list it in `picked`. Return its size."""
    passing = 0
    for index in range(len(cells)):
        passing += bool(mask >> np.uint64(cells[index, place]) & np.uint64(1))
    smaller, count = ~mask if 2 * passing > len(cells) else mask, 0
    for index in range(len(cells)):
        moves = bool(smaller >> np.uint64(cells[index, place]) & np.uint64(1))
        blocks[index] += moves * bit
        picked[count] = index
        count += moves
    return count


@kernel
def _best_test(
    rows: Rows, subset: Ints, only: int, sums: Array, n_outputs: int, share: float, noise: float
) -> tuple[int, np.uint64]:
    """The place and the mask of the best test, of the column `only` unless that is FREE. The first of a tie wins.

    Ranks are cut in their order, with a gap on either side. Categories are cut in the order of their residuals.
    """
    ridge = np.float32(RIDGE * share)
    order, work = np.empty(MOST_CODES, np.int64), filled(3 * MOST_CODES, np.float32(0))
    best, best_place, best_mask = -np.inf, max(only, 0), np.uint64(1)
    for place in range(len(subset)):
        if only != FREE and place != only:
            continue
        size, kind, luck = rows.sizes[subset[place]], rows.kinds[subset[place]], 0.0
        for shift in range(2 if kind == RANKS_AND_GAP else 1):
            for code in range(size):
                order[code] = code - shift if code >= shift else size - 1
            if kind == CATEGORIES and size > 2:
                _sort_categories(sums, place, size, n_outputs, ridge, order, work)
                luck = LUCK_PER_CATEGORY * noise * (size - 2)
            _gains(sums, place, size, n_outputs, ridge, order, work)
            mask = np.uint64(0)
            for cut in range(size - 1):
                mask |= np.uint64(1) << np.uint64(order[cut])
                if work[cut] - luck > best:
                    best, best_place, best_mask = work[cut] - luck, place, mask
    return best_place, best_mask


@inline
def _totals(sums: Array, place: int, code: int, output: int, ridge: np.float32) -> tuple[np.float32, np.float32]:
    gradient, hessian = np.float32(0), ridge
    for block in range(len(sums)):
        gradient += sums[block, place, code, 2 * output]
        hessian += sums[block, place, code, 2 * output + 1]
    return gradient, hessian


@inline
def _sort_categories(
    sums: Array, place: int, size: int, n_outputs: int, ridge: np.float32, order: Ints, keys: Array
) -> None:
    """By the correction that each would get alone, in the output that the column tells most about."""
    telling, most = 0, -1.0
    for output in range(n_outputs if n_outputs > 1 else 0):
        gain = 0.0
        for code in range(size):
            gradient, hessian = _totals(sums, place, code, output, ridge)
            gain += float(gradient * gradient / hessian)
        if gain > most:
            telling, most = output, gain
    for code in range(size):
        gradient, hessian = _totals(sums, place, code, telling, ridge)
        key, at = gradient / hessian, code
        while at and keys[at - 1] > key:
            keys[at], order[at] = keys[at - 1], order[at - 1]
            at -= 1
        keys[at], order[at] = key, code


@inline
def _gains(sums: Array, place: int, size: int, n_outputs: int, ridge: np.float32, order: Ints, work: Array) -> None:
    """Set the start of `work` to the gain of each cut. The rest of it holds the running sums of one block."""
    for cut in range(0, MOST_CODES, LANES):
        store(work, cut, splat(np.float32(0), LANES))
    for block in range(len(sums)):
        own = sums[block, place]
        for output in range(n_outputs):
            gradient = hessian = np.float32(0)
            for cut in range(size):
                code = np.uint64(order[np.uint64(cut)])
                gradient += own[code, np.uint64(2 * output)]
                hessian += own[code, np.uint64(2 * output + 1)]
                work[np.uint64(MOST_CODES + cut)], work[np.uint64(2 * MOST_CODES + cut)] = gradient, hessian
            for cut in range(0, size, LANES):
                left, weight = load(work, MOST_CODES + cut, LANES), load(work, 2 * MOST_CODES + cut, LANES)
                right = left - gradient
                gain = left * left / (weight + ridge) + right * right / (splat(hessian + ridge, LANES) - weight)
                store(work, cut, load(work, cut, LANES) + gain)
