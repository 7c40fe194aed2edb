"""Rules for one class, a rule at a time, until its goal is covered."""

import math
from collections.abc import Iterator

import numpy as np

from roughcut.induction.rule import Rule
from roughcut.induction.vocabulary import Vocabulary, count_rows
from roughcut.kernels.arrays import Floats, Ints
from roughcut.kernels.conditions.covering import count_in, grow, matched, met_by_first, shorten, tally
from roughcut.runtime.pool import Pool

#: What a condition must add to the log-likelihood, beyond the logarithm of the number that were tried. The best of
#: them all passes that by luck about once in twenty times.
_PRICE = 1.5


class Covering:
    """Minimal rules that match only `allowed` rows, and together cover `goal`.

    A rule grows by the steps of "lem2" or of "gain"; otherwise it starts as all that the first uncovered row meets.
    """

    def __init__(self, vocabulary: Vocabulary, label: int, goal: Ints, allowed: Ints, algorithm: str) -> None:
        self.vocabulary, self.label, self._goal, self._algorithm = vocabulary, label, goal, algorithm
        self.uncovered, self.forbidden = goal.copy(), vocabulary.everyone & ~allowed
        self._counts_of_goal = self._counted(goal)
        self._counts_of_forbidden = self._counted(self.forbidden) if algorithm == "gain" else np.zeros(0, np.int32)
        self.found: list[tuple[Ints, Rule]] = []

    def _counted(self, rows: Ints) -> Ints:
        counts = self.vocabulary.sets.new_counts()
        count_in(self.vocabulary.sets, rows, 1, counts)
        return counts

    def advance(self) -> None:
        """Find one more rule."""
        self.keep(self.shortened(self.grown(), self.forbidden))

    def grown(self) -> Ints:
        """Conditions that nothing forbidden meets, in the order chosen."""
        sets, chosen = self.vocabulary.sets, np.empty(len(self.vocabulary.sets.sizes), np.int64)
        if self._algorithm == "reduct":
            return np.sort(chosen[: met_by_first(sets, self.uncovered, chosen)])
        counts = self._counts_of_goal, self._counts_of_forbidden
        return chosen[: grow(sets, self.uncovered, self.forbidden, *counts, chosen)]

    def shortened(self, chosen: Ints, forbidden: Ints) -> Ints:
        """Without the conditions that are not needed to rule out `forbidden`."""
        return chosen[: shorten(self.vocabulary.sets, forbidden, chosen)].copy()

    def keep(self, chosen: Ints) -> None:
        """Take a rule."""
        rows = matched(self.vocabulary.sets, chosen)
        count_in(self.vocabulary.sets, self.uncovered & rows, -1, self._counts_of_goal)
        self.uncovered &= ~rows
        self.found.append((chosen, self.vocabulary.rule(chosen, self.label, rows)))

    def drop_redundant(self, pool: Pool) -> None:
        """Drop, the last first, each rule whose rows of the goal the others cover."""
        uses = np.zeros(64 * len(self._goal), np.int64)
        for chosen, _ in self.found:
            pool.check()
            tally(matched(self.vocabulary.sets, chosen) & self._goal, uses, 1)
        for place in reversed(range(len(self.found))):
            pool.check()
            rows = matched(self.vocabulary.sets, self.found[place][0]) & self._goal
            if tally(rows, uses, -1):
                del self.found[place]
            else:
                tally(rows, uses, 1)


class PrunedCovering(Covering):
    """Rules for all rows of a class, each cut back to the conditions that luck does not explain."""

    def __init__(self, vocabulary: Vocabulary, label: int) -> None:
        super().__init__(vocabulary, label, vocabulary.members[label], vocabulary.members[label], "gain")

    def advance(self) -> None:
        chosen, sets = self.grown(), self.vocabulary.sets
        counts = np.array(list(self._counts(chosen)))
        gains = _likelihood(counts[1:]) + _likelihood(counts[:-1] - counts[1:]) - _likelihood(counts[:-1])
        surplus = np.cumsum([0, *(gains - math.log(max(1, len(sets.sizes))) - _PRICE)])
        if not (length := int(surplus.argmax())):
            self.uncovered[:] = 0  # nothing but luck is left
            return
        self.keep(self.shortened(chosen[:length], self.vocabulary.everyone & ~matched(sets, chosen[:length])))
        if self.found[-1][1].lift <= 1:  # it only says where the class's last rows are
            self.found.pop()

    def _counts(self, chosen: Ints) -> Iterator[Ints]:
        """The uncovered and the forbidden rows that meet each start of `chosen`, from none."""
        rows = np.array([self.uncovered, self.forbidden])
        yield count_rows(rows)
        for place in range(len(chosen)):
            rows &= matched(self.vocabulary.sets, chosen[place : place + 1])
            yield count_rows(rows)


def _likelihood(counts: Ints) -> Floats:
    """The log-likelihood of each two counts, under their own shares."""
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray((counts * np.log(np.maximum(counts, 1) / totals)).sum(axis=1))
