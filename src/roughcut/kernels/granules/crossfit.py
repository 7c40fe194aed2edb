"""Sums of granule tables, fitted on all folds but one and judged on that one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from roughcut.kernels.arrays import Array, Ints
from roughcut.kernels.granules.choosing import FREE, Plan, fit_tables
from roughcut.kernels.granules.tables import BLOCKS, MANY_CLASSES, NUMBER, TESTS, TWO_CLASSES, Rows, held_out_losses
from roughcut.runtime.pool import Pool

#: Tables and their rate. A weak signal is used up in a stretch or two, and a strong one earns the long, bold ones.
STRETCHES = (8, 0.25), (6, 0.3), (8, 0.3), (10, 0.35), (14, 0.45), (18, 0.5)
SMALLEST_RISE = 0.003  # of the loss saved so far. A stretch that saves less is the last
SAMPLE = 2000  # rows that choose a table's tests. All training rows make its corrections
TRIAL = 4, 0.4  # tables and their rate
_OPENING = 2, 1.0  # tables and their rate. One corrects only a part, since a step in log odds is limited


class Opener(NamedTuple):
    """Tests that a fit starts with: a greedy choice would not find columns that only matter together."""

    columns: tuple[int, ...]
    masks: tuple[int, ...]


class Fit(NamedTuple):
    """The state of every row in each fold's fit, each row's loss in the fit that held it out, and their sum."""

    states: Array  # (folds, outputs, rows)
    losses: Array
    loss: float
    plans: tuple[Plan, ...]  # as the first fold filled them in


class CrossFit:
    """Fits subsets of `rows`, whose fold k lies between ``edges[k]`` and ``edges[k + 1]``."""

    def __init__(self, rows: Rows, edges: Ints, pool: Pool) -> None:
        self.rows, self._pool = rows, pool
        self._folds = [(int(start), int(stop)) for start, stop in pairwise(edges)]
        self.guess = guess = _guess(rows)
        states = np.broadcast_to(guess[:, None], (len(self._folds), len(guess), len(rows.y)))
        #: The fit of no columns: one guess for all rows.
        self.blank = self._advance(Fit(states, np.zeros(0), 0.0, ()), np.zeros(0, np.int64), None)

    def fit(self, subset: Sequence[int], openers: Sequence[Opener] = ()) -> Fit:
        """The best fit of `subset` at the end of a stretch. It depends on the set of columns alone."""
        columns, done = np.array(sorted(subset), np.int64), 0
        best = last = self.blank
        if not len(columns):
            return best
        for opener in openers:
            if {*opener.columns} <= {*subset}:
                plan = self._free_plan(*_OPENING, 0)
                plan.columns[:, : len(opener.columns)] = columns.searchsorted(opener.columns)
                plan.masks[:, : len(opener.columns)] = np.array(opener.masks, np.uint64)
                last = self._advance(last, columns, plan)
        for n_tables, rate in STRETCHES:
            last = self._advance(last, columns, self._free_plan(n_tables, rate, done))
            rise = best.loss - last.loss if done else np.inf
            if rise > 0:
                best = last
            if rise <= SMALLEST_RISE * abs(self.blank.loss - last.loss):
                break
            done += n_tables
        return best

    def trial(self, fit: Fit, subset: Sequence[int], column: int | None) -> float:
        """The loss after a few more tables, each of which tests `column` first if one is given."""
        columns, plan = sorted(subset), self._free_plan(*TRIAL, 0)
        if column is not None:
            plan.columns[:, 0] = len(columns)
            columns.append(column)
        return self._advance(fit, np.array(columns, np.int64), plan).loss if columns else fit.loss

    def predictions(self, fit: Fit) -> Array:
        """Each row's held-out number, or probabilities, of shape (outputs, rows)."""
        held = np.hstack([state[:, start:stop] for state, (start, stop) in zip(fit.states, self._folds, strict=True)])
        return held / (1 + held) if self.rows.link == TWO_CLASSES else held

    def _advance(self, before: Fit, subset: Ints, plan: Plan | None) -> Fit:
        rows = self.rows
        states, losses = np.empty(before.states.shape, np.float32), np.empty(len(rows.y), np.float32)
        plans = [
            plan._replace(columns=plan.columns.copy(), masks=plan.masks.copy(), values=plan.values.copy())
            for _ in self._folds
            if plan
        ]

        def run(fold: int) -> float:
            states[fold] = before.states[fold]
            if plans:
                fit_tables(rows, subset, plans[fold], SAMPLE, *self._folds[fold], states[fold])
            return held_out_losses(rows, states[fold], *self._folds[fold], losses)

        cost = self.cost(len(subset)) * (len(plan.rates) if plan else 1)
        loss = sum(self._pool.map(run, range(len(self._folds)), cost * len(self.guess)))
        return Fit(states, losses, loss, (*before.plans, *plans[:1]))

    def _free_plan(self, n_tables: int, rate: float, first: int) -> Plan:
        shape, values = (n_tables, TESTS), np.empty((n_tables, len(self.guess) * BLOCKS), np.float32)
        return Plan(np.full(shape, FREE, np.int64), np.zeros(shape, np.uint64), np.full(n_tables, rate), first, values)

    def cost(self, size: int) -> float:
        """About the nanoseconds that a table of one output takes in one fold."""
        n_rows = len(self.rows.y)
        return 4 * n_rows + size * (2000 + 5 * min(n_rows, SAMPLE))


def _guess(rows: Rows) -> Array:
    """The state that fits all rows best without any column."""
    if rows.link == NUMBER:
        return np.array([np.average(rows.y, weights=rows.weights.astype(np.float64))], np.float32)
    sizes = np.bincount(rows.y.astype(np.int64), rows.weights)
    return np.asarray(sizes / sizes.sum() if rows.link == MANY_CLASSES else sizes[1:] / sizes[0], np.float32)
