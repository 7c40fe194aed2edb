"""Rows put in order on a long table: by class, and by many columns at once.

NumPy sorts words with vector instructions. So one sort of words that spell (cells, class, row) is sooner than splitting
by a few columns at a time.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from roughcut.kernels.arrays import Array, Ints
from roughcut.runtime.compiler import kernel, lean_kernel
from roughcut.runtime.pool import Pool

Blocks = tuple[Ints, Ints, Ints]  # the fields of a `Partition`

_WORD_BITS = 63  # of an int64 that is not negative
_CACHED_ROWS = 131_072  # whose words are spelt at once


def joined(codes: Sequence[Array], sizes: Sequence[int]) -> Array:
    """One code for each combination of those of some columns. By halves, so that most of the work is on bytes."""
    if len(codes) == 1:
        return codes[0]
    half = len(codes) // 2
    keys = joined(codes[:half], sizes[:half]).astype(np.min_scalar_type(math.prod(sizes)))
    keys *= math.prod(sizes[half:])
    keys += joined(codes[half:], sizes[half:])
    return keys


def counted_class_order(classes: Ints) -> tuple[Ints, Ints]:
    """`class_order`, in int32."""
    bounds = np.zeros(int(classes.max()) + 2, np.int64)
    order = np.empty(len(classes), np.int32)
    _count_and_place(np.require(classes, np.int32, "W"), bounds, order)
    return order, bounds


@lean_kernel
def _count_and_place(classes: Ints, bounds: Ints, order: Ints) -> None:
    for label in classes:
        bounds[label] += 1
    for label in range(1, len(bounds)):
        bounds[label] += bounds[label - 1]
    for row in range(len(classes) - 1, -1, -1):
        bounds[classes[row]] -= 1
        order[bounds[classes[row]]] = row


def most_keys(n_rows: int, n_classes: int) -> int:
    """The joint values that `sorted_blocks` has room for."""
    return 1 << (_WORD_BITS - _bits_for(n_rows) - _bits_for(n_classes))


def _bits_for(count: int) -> int:
    return (count - 1).bit_length()


def sorted_blocks(codes: Sequence[Array], sizes: Sequence[int], classes: Ints, n_classes: int, pool: Pool) -> Blocks:
    """The impure blocks of some columns."""
    n_rows = len(classes)
    row_bits, class_bits = _bits_for(n_rows), _bits_for(n_classes)
    words = np.empty(n_rows, np.int64)

    def spell(first: int) -> None:
        rows = slice(first, first + _CACHED_ROWS)
        keys = joined([column[rows] for column in codes], sizes).astype(np.int64)
        _spell(keys, classes[rows].astype(np.int32), class_bits, row_bits, first, words)

    pool.map(spell, range(0, n_rows, _CACHED_ROWS), 10 * _CACHED_ROWS)
    _sort(words, pool)

    def read(start: int, stop: int, rows: Ints, labels: Ints) -> tuple[int, Ints]:
        start, stop = (_start_of_block(words, place, row_bits + class_bits) for place in (start, stop))
        return start, _impure_runs(words[start:stop], row_bits, class_bits, rows[start:], labels[start:])

    return in_spans(read, n_rows, 3, pool)


@lean_kernel
def _spell(keys: Ints, classes: Ints, class_bits: int, row_bits: int, first: int, words: Ints) -> None:
    part = words[first : first + len(keys)]
    for place in range(len(keys)):
        part[place] = (keys[place] << class_bits | classes[place]) << row_bits | first + place


def _sort(words: Ints, pool: Pool) -> None:
    """Halve the words at their median until each thread has a part, and sort those."""

    def halves(part: Ints) -> tuple[Ints, Ints]:
        part.partition(len(part) // 2)
        return part[: len(part) // 2], part[len(part) // 2 :]

    parts = [words]
    while len(parts) < pool.threads and len(parts[0]) > _CACHED_ROWS:
        parts = [half for both in pool.map(halves, parts, 10 * len(parts[0])) for half in both]
    pool.map(np.ndarray.sort, parts, 20 * len(parts[0]))


def _start_of_block(words: Ints, place: int, low_bits: int) -> int:
    return place if place == len(words) else int(words.searchsorted(words[place] >> low_bits << low_bits))


@kernel
def _impure_runs(words: Ints, row_bits: int, class_bits: int, rows: Ints, classes: Ints) -> Ints:
    """A block is a run of sorted words, and it is impure if the first and the last differ in their class."""
    starts = np.empty(len(words) // 2 + 1, np.int64)
    begin = n_kept = n_blocks = 0
    for end in range(1, len(words) + 1):
        if end < len(words) and not (words[end] ^ words[begin]) >> (row_bits + class_bits):
            continue
        if (words[end - 1] ^ words[begin]) >> row_bits:
            starts[n_blocks], n_blocks = n_kept, n_blocks + 1
            for word in words[begin:end]:
                rows[n_kept], classes[n_kept] = word & ((1 << row_bits) - 1), word >> row_bits & ((1 << class_bits) - 1)
                n_kept += 1
        begin = end
    starts[n_blocks] = n_kept
    return starts[: n_blocks + 1]


def in_spans(task: Callable[[int, int, Ints, Ints], tuple[int, Ints]], size: int, cost: float, pool: Pool) -> Blocks:
    """The blocks that ``task(start, stop, rows, classes)`` writes, on spans of `size` entries.

    It returns the entry at which it began to write, and its blocks' starts from there. It keeps no more entries than
    it has read, so the tasks share two arrays, and only the gaps between them are closed afterwards.
    """
    rows, classes = np.empty((2, size), np.int32)
    pieces = pool.spans(lambda start, stop: task(start, stop, rows, classes), size, cost)
    edges: list[Ints] = [np.zeros(1, np.int64)]
    end = 0
    for first, starts in pieces:
        if first > end:
            rows[end : end + starts[-1]] = rows[first : first + starts[-1]]
            classes[end : end + starts[-1]] = classes[first : first + starts[-1]]
        edges.append(starts[1:] + end)
        end += int(starts[-1])
    return rows[:end], classes[:end], np.concatenate(edges)
