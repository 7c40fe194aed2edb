"""Conjunctions of conditions that cover some rows and stay within others. Sets of rows are bits."""

import math
from typing import NamedTuple

import numpy as np

from roughcut.kernels.arrays import Ints
from roughcut.kernels.simd import (
    bits,
    count_bits,
    filled,
    lanes_of,
    load,
    lowest_bit,
    splat,
    store,
    widen,
    without_lowest_bit,
)
from roughcut.runtime.compiler import inline, kernel

LISTED = -1
_WORD = 64  # bits
WORDS_AT_ONCE = 8  # a set of rows is padded to a multiple of so many
_BATCH = 255  # the rows that a byte lane can count
_LEAST_GAIN = 1e-9  # a condition that keeps some of the goal stays a choice, even where it gains nothing


class Conditions(NamedTuple):
    """The rows that meet each condition, the condition with the fewest first.

    They are the bits ``blocks[slots[c]]``. Where a column has many categories, that would take categories × rows
    bits, so the slot is `LISTED`, and they are ``rows[starts[c]:][:sizes[c]]``. For each such column, `owners` has
    the condition that each row meets. `by_row` is `blocks` turned: the slots that each row meets, as bits.
    """

    sizes: Ints
    slots: Ints
    blocks: Ints
    starts: Ints
    rows: Ints
    owners: Ints
    by_row: Ints

    def new_counts(self) -> Ints:
        """Zeros for `count_in`: one for each bit of a row of `by_row`, and then one for each condition."""
        return np.zeros(_WORD * self.by_row.shape[1] + len(self.sizes), np.int32)


@inline
def _block(conditions: Conditions, condition: int) -> Ints:
    if conditions.slots[condition] != LISTED:
        return conditions.blocks[conditions.slots[condition]]  # type: ignore[no-any-return]
    block, start = filled(conditions.blocks.shape[1], 0), conditions.starts[condition]
    for row in conditions.rows[start : start + conditions.sizes[condition]]:
        block[row >> 6] |= 1 << (row & 63)
    return block  # type: ignore[no-any-return]


@kernel
def matched(conditions: Conditions, rule: Ints) -> Ints:
    """The rows that meet every condition of `rule`. With none, the bits beyond the last row are set too."""
    found = filled(conditions.blocks.shape[1], -1)
    for condition in rule:
        block = _block(conditions, condition)
        for word in range(len(found)):
            found[word] &= block[word]
    return found  # type: ignore[no-any-return]


@kernel
def met_by_first(conditions: Conditions, goal: Ints, chosen: Ints) -> int:
    """Put the conditions that the first row of `goal` meets into `chosen`, in any order. Return how many."""
    word = count = 0
    while not goal[word]:
        word += 1
    bit = goal[word] & -goal[word]
    row = 64 * word + count_bits(bit - 1)
    for condition in range(len(conditions.sizes)):
        if conditions.slots[condition] != LISTED and conditions.blocks[conditions.slots[condition], word] & bit:
            chosen[count] = condition
            count += 1
    for column in range(len(conditions.owners)):
        chosen[count] = conditions.owners[column, row]
        count += 1
    return count


@kernel
def count_in(conditions: Conditions, rows: Ints, change: int, counts: Ints) -> None:
    """Add `change` to the count of each condition, for each of `rows` that meets it."""
    _count_in(conditions.by_row, conditions.owners, rows, change, counts, np.empty(_BATCH, np.uint32))


@inline
def _count_in(by_row: Ints, owners: Ints, rows: Ints, change: int, counts: Ints, batch: Ints) -> None:
    size = 0
    for first in range(0, len(rows), WORDS_AT_ONCE):
        words = bits(load(rows, first, WORDS_AT_ONCE) == 0) ^ ((1 << WORDS_AT_ONCE) - 1)
        while words:
            word = first + lowest_bit(words)
            words, rest = without_lowest_bit(words), rows[np.uint64(word)]
            while rest:
                batch[np.uint64(size)], size = _WORD * word + lowest_bit(rest), size + 1
                rest = without_lowest_bit(rest)
            if size + _WORD > _BATCH:
                _count_batch(by_row, owners, batch, size, change, counts)
                size = 0
    if size:
        _count_batch(by_row, owners, batch, size, change, counts)


@inline
def _count_batch(by_row: Ints, owners: Ints, batch: Ints, size: int, change: int, counts: Ints) -> None:
    for group in range(by_row.shape[1]):
        found = splat(np.uint8(0), _WORD)
        for place in range(size):
            found += widen(lanes_of(by_row[batch[place], group]), np.uint8)
        store(counts, group * _WORD, load(counts, group * _WORD, _WORD) + widen(found, np.int32) * change)
    for column in range(len(owners)):
        for place in range(size):
            counts[_WORD * by_row.shape[1] + owners[column, batch[place]]] += change


@kernel
def grow(
    conditions: Conditions, goal: Ints, forbidden: Ints, goal_counts: Ints, forbidden_counts: Ints, chosen: Ints
) -> int:
    """Add conditions to `chosen` until nothing forbidden matches, and return how many.

    Each keeps the most of the goal; or, given `forbidden_counts`, has FOIL's best gain. Of equals, it is the one with
    the fewest rows. The counts are those of `count_in`, and follow the rows that are left.
    """
    good, bad, keeps, leaks = goal.copy(), forbidden.copy(), goal_counts.copy(), forbidden_counts.copy()
    by_gain, lost, spots = len(leaks) > 0, np.empty(len(goal), np.int64), conditions.slots.copy()
    for condition in range(len(spots)):
        if spots[condition] == LISTED:
            spots[condition] = _WORD * conditions.by_row.shape[1] + condition
    sizes, spent = conditions.sizes, filled(len(spots), False)
    left, leaking, count = _narrow(good, goal, lost), _narrow(bad, forbidden, lost), 0
    by_row, owners, batch = conditions.by_row, conditions.owners, np.empty(_BATCH, np.uint32)
    while leaking:
        worth = math.log((left + leaking) / left) if by_gain else 1.0  # the most merit that one kept row can add
        best, most = -1, _LEAST_GAIN
        for condition in range(len(spots) - 1, -1, -1):
            if sizes[condition] * worth < most:
                break
            kept = keeps[spots[condition]]
            merit = kept * worth
            if merit >= most and not spent[condition]:
                if by_gain:
                    merit = max(merit - kept * math.log(1 + leaks[spots[condition]] / kept), _LEAST_GAIN)
                if merit >= most:
                    best, most = condition, merit
        if best < 0:
            break
        spent[best], block = True, _block(conditions, best)
        # A condition that rules out nothing forbidden would only lose rows of the goal.
        still_leaking = _narrow(bad, block, lost)
        if still_leaking < leaking:
            if by_gain:
                _recount(by_row, owners, bad, lost, 2 * still_leaking < leaking, leaks, batch)
            kept = _narrow(good, block, lost)
            if kept < left:
                _recount(by_row, owners, good, lost, 2 * kept < left, keeps, batch)
            left, leaking = kept, still_leaking
            chosen[count] = best
            count += 1
    return count


@inline
def _narrow(rows: Ints, block: Ints, lost: Ints) -> int:
    """Keep only the rows in `block`, and put the others into `lost`. Return how many stay."""
    count = 0
    for word in range(len(rows)):
        both = rows[word] & block[word]
        lost[word], rows[word] = rows[word] ^ both, both
        count += count_bits(both)
    return count


@inline
def _recount(by_row: Ints, owners: Ints, rows: Ints, lost: Ints, few_stay: bool, counts: Ints, batch: Ints) -> None:
    """Count the rows anew if few stay, or else take the lost ones off."""
    for spot in range(len(counts) if few_stay else 0):
        counts[spot] = 0
    _count_in(by_row, owners, rows if few_stay else lost, 1 if few_stay else -1, counts, batch)


@kernel
def shorten(conditions: Conditions, forbidden: Ints, chosen: Ints) -> int:
    """Drop, in order, each condition without which nothing forbidden matches. Return how many are left."""
    later = np.empty((len(chosen) + 1, len(forbidden)), np.int64)  # forbidden rows that meet chosen[place:]
    earlier = filled(len(forbidden), -1)
    for word in range(len(forbidden)):
        later[len(chosen), word] = forbidden[word]
    for place in range(len(chosen) - 1, 0, -1):
        block = _block(conditions, chosen[place])
        for word in range(len(forbidden)):
            later[place, word] = later[place + 1, word] & block[word]
    count = 0
    for place in range(len(chosen)):
        leak = 0
        for word in range(len(forbidden)):
            leak |= earlier[word] & later[place + 1, word]
        if leak:
            block = _block(conditions, chosen[place])
            for word in range(len(forbidden)):
                earlier[word] &= block[word]
            chosen[count] = chosen[place]
            count += 1
    return count


@kernel
def tally(rows: Ints, uses: Ints, change: int) -> int:
    """Add `change` to the `uses` of `rows`, and return the lowest of them."""
    lowest = 1 << 62
    for word in range(len(rows)):
        rest = rows[word]
        while rest:
            row = 64 * word + count_bits((rest & -rest) - 1)
            uses[row] += change
            lowest = min(lowest, uses[row])
            rest &= rest - 1
    return lowest
