"""Pawlak's scores on all rows of a large table, a batch of subsets in each pass.

Each partition counts the rows of each block and class, and a group-by on the blocks' 64-bit hashes adds the counts up.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from roughcut.cluster.groups import Coding, losses, row_keys
from roughcut.cluster.parts import Part, Passes
from roughcut.errors import counted
from roughcut.kernels.arrays import Array, Floats, Ints
from roughcut.runtime.pool import Pool
from roughcut.seam import Model, Scorer, Subset, View
from roughcut.table.profile import ColumnProfile

_RECORD = [("key", np.uint64), ("subset", np.uint16), ("label", np.uint16), ("count", np.uint32)]
_MOST_RECORDS = 20_000_000  # of a pass with several subsets: 320 MB, over all workers
_MOST_SUBSETS = np.iinfo(np.uint16).max
_COUNTED_CELLS = 4  # for each row. While there are no more possible blocks, they are counted without a sort


@dataclass
class AllRows(Model):
    """Stands in for `Pawlak`. It binds to a sample with the columns of `profiles`, but scores the whole table."""

    passes: Passes
    coding: Coding
    profiles: Mapping[str, ColumnProfile]
    measure: str

    @property
    def monotone(self) -> bool:
        return True

    def bind(self, table: View, pool: Pool, seed: int) -> Scorer:
        return _AllRowsScorer(table, pool, self)

    def scores(self, subsets: Sequence[Sequence[str]]) -> Floats:
        """Of subsets that are given by name."""
        sizes = self.coding.census.counts.sum(axis=0)
        total = losses(np.zeros(len(sizes)), sizes, self.measure)
        return (total - self.losses(subsets, self.measure)) / total

    def losses(self, subsets: Sequence[Sequence[str]], measure: str) -> Floats:
        """What each subset leaves of the loss under `measure`."""
        passes, found = self.passes, [np.zeros(0)]
        for batch in self._batches(subsets):
            passes.pool.report(f"scoring {counted(len(batch), 'subset')} on all rows")
            names = list(dict.fromkeys(name for subset in batch for name in subset))
            records = passes.futures(names, partial(_records, self.coding, batch))
            sums = passes.buckets(records, partial(_losses, measure, len(batch)))
            found.append(np.sum(passes.cluster.gather(sums, passes.pool), axis=0))
            passes.cluster.release()
        return np.concatenate(found)

    def _batches(self, subsets: Sequence[Sequence[str]]) -> Iterator[list[list[str]]]:
        batch: list[list[str]] = []
        held = 0.0
        for subset in subsets:
            records = self._most_records(subset)
            if batch and (held + records > _MOST_RECORDS or len(batch) == _MOST_SUBSETS):
                yield batch
                batch, held = [], 0.0
            batch.append(list(subset))
            held += records
        if batch:
            yield batch

    def _most_records(self, subset: Sequence[str]) -> float:
        cuts, counts = self.coding.cuts, self.coding.census.counts
        sizes = (len(cuts[name]) + 1 if name in cuts else self.profiles[name].distinct for name in subset)
        gaps = (self.profiles[name].present < self.profiles[name].n_rows for name in subset)
        blocks = math.prod(float(size + gap) for size, gap in zip(sizes, gaps, strict=True))
        return float(np.minimum(counts, blocks).sum())


class _AllRowsScorer(Scorer):
    remedy = "Look for rows that contradict each other."

    def __init__(self, table: View, pool: Pool, model: AllRows) -> None:
        super().__init__(table, pool)
        if model.measure not in ("entropy", "gini"):  # the others are counts
            self.tie = 0.0
        self._model, self.rows_used = model, model.coding.census.n_rows
        self.binned = [place for place, name in enumerate(table.names) if name in model.coding.cuts]
        self._perfect: list[set[int]] = []

    def evaluate(self, subset: list[int]) -> float:
        """Without a pass where that is possible: all columns would take the longest."""
        if not subset:
            return 0.0
        if any(known <= set(subset) for known in self._perfect):
            return 1.0
        return self._scored([subset])[0]

    def evaluate_many(self, subsets: Sequence[Subset]) -> Sequence[float]:
        return [self.evaluate(list(subsets[0]))] if len(subsets) == 1 else self._scored(subsets)

    def unresolved(self, subset: Subset, candidates: Subset) -> Ints:
        subsets = [self._named([*subset, column]) for column in candidates]
        return self._model.losses(subsets, "pairs").astype(np.int64)

    def _scored(self, subsets: Sequence[Subset]) -> list[float]:
        scores: list[float] = self._model.scores(list(map(self._named, subsets))).tolist()
        self._perfect += [set(subset) for subset, score in zip(subsets, scores, strict=True) if score == 1]
        return scores

    def _named(self, subset: Subset) -> list[str]:
        return [self.table.names[column] for column in subset]


def _records(coding: Coding, subsets: list[list[str]], part: Part) -> Array:
    """The rows of each block and class of each subset. The columns that all subsets have are joined once."""
    shared = [name for name in subsets[0] if all(name in subset for subset in subsets)]
    keys = row_keys((coding.codes(part.column(name)) for name in shared), part.n_rows, 1)
    keys, blocks = np.unique(keys, return_inverse=True)
    n_classes = len(coding.census.classes)
    pairs, places = _numbered(blocks * n_classes + coding.census.class_numbers(part.target), len(keys) * n_classes)
    start, records = _Cells(keys[pairs // n_classes], pairs % n_classes, places), []
    for number, subset in enumerate(subsets):
        cells, columns = start, [name for name in subset if name not in shared]
        for name in columns[:-1]:
            cells = cells.split(*coding.numbered(part.column(name)))
        codes, own = coding.numbered(part.column(columns[-1])) if columns else (np.zeros(1, np.uint64), 0)
        records.append(cells.records(codes, own, number))
    return np.concatenate(records)


class _Cells(NamedTuple):
    """The rows of one block and class make a cell. A column is given as by `Coding.numbered`."""

    keys: Array  # the hash of each cell's block
    labels: Ints  # its class
    places: Ints  # the cell of each row

    def split(self, codes: Array, own: Ints) -> "_Cells":
        """By a column."""
        pairs, places = _numbered(self._paired(codes, own), len(self.keys) * len(codes))
        return _Cells(*self._parts(pairs, codes), places)

    def records(self, codes: Array, own: Ints | int, number: int) -> Array:
        """Of the subset `number`, which has one more column. Its cells are only counted, which is sooner done."""
        paired = self._paired(codes, own)
        if len(self.keys) * len(codes) > _COUNTED_CELLS * len(paired):
            pairs, counts = np.unique(paired, return_counts=True)
        else:
            counts = np.bincount(paired)
            pairs = np.flatnonzero(counts)
            counts = counts[pairs]
        records = np.empty(len(pairs), _RECORD)
        records["key"], records["label"] = self._parts(pairs, codes)
        records["subset"], records["count"] = number, counts
        return records

    def _paired(self, codes: Array, own: Ints | int) -> Ints:
        paired = self.places * len(codes)
        paired += own
        return paired

    def _parts(self, pairs: Ints, codes: Array) -> tuple[Array, Ints]:
        cells, values = np.divmod(pairs, len(codes))
        return row_keys((self.keys[cells], codes[values]), len(pairs), 1), self.labels[cells]


def _numbered(cells: Ints, size: int) -> tuple[Ints, Ints]:
    """``np.unique(cells, return_inverse=True)``, for cells below `size`."""
    if size > _COUNTED_CELLS * len(cells):
        distinct, places = np.unique(cells, return_inverse=True)
        return distinct, places
    occurs = np.zeros(size, np.bool_)
    occurs[cells] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[cells]


def _losses(measure: str, n_subsets: int, *pieces: Array) -> Floats:
    frame = pl.DataFrame(np.concatenate(pieces)).group_by("subset", "key", "label")
    merged = frame.agg(pl.col("count").cast(pl.Int64).sum()).sort("subset", "key", "label")
    found = np.zeros(n_subsets)
    for (number,), own in merged.partition_by("subset", as_dict=True).items():
        found[number] = losses(own["key"].to_numpy(), own["count"].to_numpy(), measure)
    return found
