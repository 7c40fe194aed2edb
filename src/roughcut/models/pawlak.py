"""Pawlak's rough sets: rows that are equal on a subset form a block."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughcut.kernels import partitions
from roughcut.kernels.arrays import Array, Flags, Floats, Ints
from roughcut.kernels.lanes import Lanes
from roughcut.kernels.partitions import PAIRS, POSITIVE_REGION, Partition, Partitions
from roughcut.kernels.pool import Pool
from roughcut.scoring import REAL_TIE, Model, Scorer, Subset, crisp_approximations
from roughcut.settings import check_choice
from roughcut.table.decision_table import DecisionTable
from roughcut.table.discrete import discrete_codes
from roughcut.table.pairs import BlockPairs

_MEASURES = {
    "positive-region": POSITIVE_REGION,
    "generalized-decision": partitions.GENERALIZED_DECISION,
    "pairs": PAIRS,
    "entropy": partitions.ENTROPY,
    "gini": partitions.GINI,
}


@dataclass(kw_only=True)
class Pawlak(Model):
    """Score a subset by how well its blocks of equal rows separate the classes.

    Every measure is 0 for no columns, and 1 when each block has one class.

    Parameters
    ----------
    measure : str
        "positive-region": the share of rows whose block has one class (Pawlak's dependency).
        "generalized-decision": the share of (row, other class) pairs that the row's block rules out.
        "pairs": the share of enemy pairs that lie in different blocks.
        "entropy", "gini": the share of the classes' impurity that the blocks remove.
    discretizer : transformer, optional
        Bins the numeric columns, but for those of at most 32 whole numbers: any object whose
        ``fit_transform(X, y)`` gives a bin number for each cell. By default, 10 bins of equal
        frequency.
    """

    measure: str = "positive-region"
    discretizer: Any = None

    def _bind(self, table: DecisionTable, pool: Pool, seed: int) -> "PawlakScorer":
        measure = _MEASURES[check_choice("measure", self.measure, _MEASURES)]
        codes = discrete_codes(table, self.discretizer, pool)
        engine = Partitions([c.values for c in codes], [c.size for c in codes], table.y, pool)
        return PawlakScorer(engine, table.y, measure, pool)


class PawlakScorer(Scorer):
    """A score is the share of the empty subset's loss that a subset removes."""

    remedy = (
        "Rows that are equal on every column have different classes. Look for contradicting rows, or "
        "try finer bins, measure='entropy' or the method 'auto'."
    )

    def __init__(self, engine: Partitions, classes: Ints, measure: int, pool: Pool) -> None:
        super().__init__(len(engine.codes))
        self.tie = REAL_TIE if measure in (partitions.ENTROPY, partitions.GINI) else 0.0
        self._engine = engine
        self._classes = classes
        self._measure = measure
        self._pool = pool
        self._cost = 20 * engine.n_rows
        self._class_totals = engine.losses(engine.whole, measure)
        self._total = float(self._class_totals.sum())
        self._base: tuple[frozenset[int], Partition] = frozenset(), engine.whole

    def _score(self, subsets: Sequence[Subset]) -> list[float]:
        def score(subset: Subset) -> float:
            return (self._total - self._loss(self._partition(subset), self._measure)) / self._total

        return self._pool.map(score, subsets, self._cost)

    def _extend(self, subset: Subset, candidates: Subset) -> Floats:
        return (self._total - self._losses(subset, candidates, self._measure)) / self._total

    def unresolved(self, subset: Subset, candidates: Subset) -> Ints:
        return self._losses(subset, candidates, PAIRS).astype(np.int64)

    def class_scores(self, subset: Subset) -> Floats:
        return 1 - self._engine.losses(self._partition(subset), self._measure) / self._class_totals

    def approximations(self, subset: Subset, members: Flags) -> tuple[Array, Array]:
        return crisp_approximations(self._engine.with_classes(members.astype(np.int32)).pure_rows(subset), members)

    def pairs(self) -> BlockPairs:
        return BlockPairs(self._engine, self._classes, self._measure)

    @cached_property
    def _lanes(self) -> Lanes:
        return Lanes(self._engine.codes, self._engine.sizes, self._engine.n_rows, self._pool)

    def _partition(self, subset: Subset) -> Partition:
        """The impure blocks of `subset`, from those of the last subset extended if it holds that."""
        known, partition = self._base
        if not known.issubset(subset):
            known, partition = frozenset(), self._engine.whole
        return self._engine.split(partition, [column for column in subset if column not in known])

    def _loss(self, partition: Partition, measure: int) -> float:
        return float(self._engine.losses(partition, measure).sum())

    def _losses(self, subset: Subset, candidates: Subset, measure: int) -> Floats:
        partition = self._partition(subset)
        self._base = frozenset(subset), partition
        losses: dict[int, float] = {}
        if measure in (POSITIVE_REGION, PAIRS) and self._lanes.slots:
            losses.update(zip(self._lanes.slots, self._lanes.losses(partition, measure).tolist(), strict=False))
        rest = [column for column in candidates if column not in losses]
        split = self._pool.map(
            lambda column: self._loss(self._engine.split(partition, [column]), measure),
            rest,
            20 * len(partition.rows),
        )
        losses.update(zip(rest, split, strict=True))
        return np.array([losses[column] for column in candidates], dtype=np.float64)
