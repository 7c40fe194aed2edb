"""Blocks of equal rows, and how impure they are: the engine of the Pawlak model.

A pure block stays pure however it is split, and adds nothing to any measure's loss. A partition
therefore lists only its impure blocks, and shrinks as columns are added.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from roughcut.kernels.arrays import Array, Flags, Floats, Ints, class_order, tallies
from roughcut.kernels.blocks.sorting import counted_class_order, in_spans, joined, most_keys, sorted_blocks
from roughcut.kernels.simd import filled
from roughcut.runtime.compiler import kernel
from roughcut.runtime.pool import Pool

POSITIVE_REGION, GENERALIZED_DECISION, PAIRS, ENTROPY, GINI = range(5)
_LONG = 20_000  # a shorter table does not repay the compiling of the kernels that only long ones need
_KEY_VALUES = 1 << 16  # several columns split at once while their joint values fit in the cache
_MOST_COUNTED = 64  # columns, that have more joint values than a word unless some are constant
_SAMPLED_ROWS = 10_000  # that show how the rows are shared among some keys
_SPLIT_COST = 2  # nanoseconds a row. Understated, so that threads start only where they clearly pay
_COUNT, _FIRST_CLASS, _LAST_CLASS, _PLACE = range(4)  # what `_split_blocks` tallies for each key
_STEP = _FIRST_CLASS  # the same cell, once the classes are compared: 1 for an impure part, and 0 for a pure one


class Partition(NamedTuple):
    """The impure blocks of a subset. Within a block the rows are sorted by class."""

    rows: Ints  # int32
    classes: Ints  # int32, of each entry of `rows`
    starts: Ints  # block b is rows[starts[b]:starts[b + 1]]

    def blocks_in(self, start: int, stop: int) -> Ints:
        """`starts` for the blocks that begin in rows[start:stop]."""
        first, last = self.starts.searchsorted((start, stop))
        return self.starts[first : last + 1]

    def runs(self) -> Ints:
        """As `starts`, for the rows of one class within a block."""
        opens = np.diff(self.classes, prepend=-1) != 0
        opens[self.starts[:-1]] = True
        return np.append(np.flatnonzero(opens), len(opens))


class Partitions:
    """Splits the rows of a table whose columns are `codes`, with `sizes` values each."""

    def __init__(self, codes: Sequence[Array], sizes: Sequence[int], classes: Ints, pool: Pool) -> None:
        self.codes = codes
        self.sizes = sizes
        self._pool = pool
        self._whole: Partition | None = None
        self._classes, self._n_classes, self.n_rows = classes, int(classes.max()) + 1, len(classes)

    @property
    def whole(self) -> Partition:
        """The one block of no columns, unless it is pure. A long table that is only sorted never needs it."""
        if self._whole is None:
            order, bounds = (class_order if self.n_rows < _LONG else counted_class_order)(self._classes)
            labels = np.repeat(np.arange(self._n_classes, dtype=np.int32), np.diff(bounds))
            size = len(order) if labels[0] != labels[-1] else 0
            self._whole = Partition(order[:size].astype(np.int32, copy=False), labels[:size], np.unique([0, size]))
        return self._whole

    def blocks(self, columns: Sequence[int]) -> Partition:
        """The impure blocks of `columns`."""
        if self.n_rows >= _LONG and self._n_keys(columns) > _KEY_VALUES:
            return self.split(*self._sort_by(columns))
        return self.split(self.whole, columns)

    def total_losses(self, measure: int) -> Floats:
        """The `losses` of `whole`."""
        labels = np.repeat(np.arange(self._n_classes, dtype=np.int32), tallies(self._classes, self._n_classes))
        return _class_losses(labels, np.array([0, self.n_rows]), measure, self._n_classes)

    def split(self, partition: Partition, columns: Sequence[int]) -> Partition:
        """Split `partition` by `columns`."""
        pending = list(columns)[::-1]
        while pending and len(partition.rows):
            group = [pending.pop()]
            n_keys = self.sizes[group[0]]
            limit = min(_KEY_VALUES, 8 * len(partition.rows))
            while pending and n_keys * self.sizes[pending[-1]] <= limit:
                n_keys *= self.sizes[pending[-1]]
                group.append(pending.pop())
            partition = self._split_by(partition, group, n_keys)
        return partition

    def growing_parts(self, columns: Sequence[int]) -> Iterator["Partitions"]:
        """Tables of about half of the rows in all, that double in size. No block of `columns` lies in two."""
        keys = joined([self.codes[column] for column in columns], [self.sizes[column] for column in columns])
        sample = np.sort(keys[:: self.n_rows // _SAMPLED_ROWS + 1])

        def between(low: int, high: int, start: int, stop: int) -> Ints:
            return start + np.flatnonzero((low <= keys[start:stop]) & (keys[start:stop] < high))

        for low, high in pairwise(sample[[len(sample) * share // 32 for share in (0, 1, 3, 7, 15)]]):
            if low < high:
                rows = np.concatenate(self._pool.spans(partial(between, low, high), self.n_rows, _SPLIT_COST))
                codes = _OnRows(self.codes, rows)
                yield Partitions(codes, self.sizes, self._classes[rows], self._pool)

    def with_classes(self, classes: Ints) -> "Partitions":
        """The same columns, with other classes."""
        return Partitions(self.codes, self.sizes, classes, self._pool)

    def pure_rows(self, columns: Sequence[int]) -> Flags:
        """Which rows are in a block of one class."""
        pure = np.ones(self.n_rows, np.bool_)
        pure[self.blocks(columns).rows] = False
        return pure

    def precise_rows(self, partition: Partition, share: Fraction) -> Flags:
        """Which rows have their own class on at least `share` of their block."""
        runs, blocks = np.diff(partition.runs()), np.diff(partition.starts)
        own, sizes = np.repeat(runs, runs), np.repeat(blocks, blocks)
        precise = np.ones(self.n_rows, np.bool_)
        precise[partition.rows] = own * share.denominator >= sizes * share.numerator
        return precise

    def losses(self, partition: Partition, measure: int) -> Floats:
        """The loss of each class under `measure`: 0 if its rows are all in pure blocks."""
        return _class_losses(partition.classes, partition.starts, measure, self._n_classes)

    def _n_keys(self, columns: Sequence[int]) -> int:
        """The joint values of `columns`, or of enough of them to exceed any key."""
        return math.prod(self.sizes[column] for column in columns[:_MOST_COUNTED])

    def _sort_by(self, columns: Sequence[int]) -> tuple[Partition, Sequence[int]]:
        """Split all rows by as many of `columns` as one sort can take. Return the others too."""
        room, count = most_keys(self.n_rows, self._n_classes), 0
        while count < min(len(columns), _MOST_COUNTED) and self._n_keys(columns[: count + 1]) <= room:
            count += 1
        if not count:
            return self.whole, columns
        codes = self._pool.map(self.codes.__getitem__, columns[:count], self.n_rows)
        sizes = [self.sizes[column] for column in columns[:count]]
        return Partition(*sorted_blocks(codes, sizes, self._classes, self._n_classes, self._pool)), columns[count:]

    def _split_by(self, partition: Partition, columns: list[int], n_keys: int) -> Partition:
        codes, sizes = [self.codes[column] for column in columns], [self.sizes[column] for column in columns]
        # Joining whole columns is a streaming pass, and beats gathering unless few rows are left.
        by_row = joined(codes, sizes) if 8 * len(partition.rows) >= max(self.n_rows, _LONG) else None

        def split_span(start: int, stop: int, new_rows: Ints, new_classes: Ints) -> tuple[int, Ints]:
            starts = partition.blocks_in(start, stop)
            rows, classes = partition.rows[starts[0] : starts[-1]], partition.classes[starts[0] : starts[-1]]
            if by_row is None:
                places = rows.astype(np.intp)
                keys = joined([each.take(places) for each in codes], sizes).astype(np.uint32, copy=False)
            else:
                keys = _gather(by_row, rows)
            first = int(starts[0])
            return first, _split_blocks(
                rows, classes, starts - first, keys, n_keys, new_rows[first:], new_classes[first:]
            )

        cost = _SPLIT_COST if n_keys <= _KEY_VALUES else 1  # each task has to clear a tally of all keys
        return Partition(*in_spans(split_span, len(partition.rows), cost, self._pool))


class _OnRows(Sequence[Array]):
    """Columns on some rows. Each is gathered when it is first used."""

    def __init__(self, codes: Sequence[Array], rows: Ints) -> None:
        self._codes, self._rows, self._gathered = codes, rows, dict[int, Array]()

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, column: Any) -> Any:
        if column not in self._gathered:
            self._gathered[column] = self._codes[column].take(self._rows)
        return self._gathered[column]


@kernel
def _gather(codes: Array, rows: Ints) -> Array:
    """``codes[rows]`` as uint32, in one pass where NumPy takes three."""
    keys = np.empty(len(rows), np.uint32)
    for entry in range(len(rows)):
        keys[entry] = codes[np.uint32(rows[entry])]
    return keys


@kernel
def _split_blocks(
    rows: Ints, classes: Ints, starts: Ints, keys: Array, n_keys: int, new_rows: Ints, new_classes: Ints
) -> Ints:
    """Split each block by `keys`, with a stable counting sort, and leave out the pure parts. Return the new starts.

    Rows are sorted by class, so a part is pure when its first and last rows have the same one.
    Only the keys that a block holds are visited: small blocks cost little, however many keys exist.
    The loops have no branches, which would be unpredictable: they always write, and advance by 0 or 1.
    """
    size = starts[-1] - starts[0]
    new_starts = np.empty(size // 2 + 2, np.int64)
    seen = np.empty(min(n_keys, size) + 1, np.uint32)
    tally = np.empty((n_keys, 4), np.int32)
    for key in range(n_keys if size else 0):
        tally[key, _COUNT] = 0
    n_kept = n_blocks = 0
    for block in range(len(starts) - 1):
        begin, end = np.uint64(starts[block]), np.uint64(starts[block + 1])
        n_seen = 0
        for entry in range(begin, end):
            key = keys[entry]
            count = tally[key, _COUNT]
            seen[n_seen] = key
            n_seen += count == 0
            tally[key, _FIRST_CLASS] = tally[key, _FIRST_CLASS] if count else classes[entry]
            tally[key, _LAST_CLASS] = classes[entry]
            tally[key, _COUNT] = count + 1
        for index in range(n_seen):
            key = seen[index]
            impure = tally[key, _FIRST_CLASS] != tally[key, _LAST_CLASS]
            new_starts[n_blocks] = n_kept
            tally[key, _PLACE] = n_kept if impure else starts[block + 1] - 1  # a cell that is then spare
            tally[key, _STEP] = impure
            n_kept += tally[key, _COUNT] * impure
            n_blocks += impure
            tally[key, _COUNT] = 0
        for entry in range(begin, end):
            key = keys[entry]
            place = np.uint32(tally[key, _PLACE])
            new_rows[place] = rows[entry]
            new_classes[place] = classes[entry]
            tally[key, _PLACE] += tally[key, _STEP]
    new_starts[n_blocks] = n_kept
    return new_starts[: n_blocks + 1]


@kernel
def _class_losses(classes: Ints, starts: Ints, measure: int, n_classes: int) -> Floats:
    """Sum, by class, what each row in an impure block loses. Counts are exact up to 2⁵³."""
    losses: Floats = filled(n_classes, 0.0)
    for block in range(len(starts) - 1):
        begin, end = starts[block], starts[block + 1]
        size = end - begin
        others = 0
        if measure == GENERALIZED_DECISION:
            for entry in range(begin + 1, end):
                others += classes[entry] != classes[entry - 1]
        run = begin
        for entry in range(begin + 1, end + 1):
            if entry < end and classes[entry] == classes[run]:
                continue
            count = entry - run
            if measure == POSITIVE_REGION:
                loss = 1.0
            elif measure == GENERALIZED_DECISION:
                loss = float(others)
            elif measure == PAIRS:
                loss = (size - count) / 2
            elif measure == ENTROPY:
                loss = math.log(size / count)
            else:
                loss = 1 - count / size
            losses[classes[run]] += count * loss
            run = entry
    return losses
