"""Hu, Zhao and Yu: FARNeM0, FARNeM1 and FARNeMF as plain programs, compiled with Numba, and ours beside them."""

import numba
import numpy as np

import roughcut as rc
from benchmarks.common import print_table, public, timed
from benchmarks.plain_loops import scale

RADIUS = 0.15 + 1e-9
JOBS = [(name, None) for name in ("diabetes", "glass", "ionosphere", "wine", "zoo")]
JOBS += [(name, rows) for name in ("abalone", "mushroom", "letter") for rows in (1000, 2000, 4000)]


@numba.njit(cache=True)
def positive_rows(X, y, rows, columns):
    """Which of `rows` have no enemy near, and the comparisons of two rows that it took."""
    positive, comparisons = np.ones(len(rows), np.bool_), 0
    for index, row in enumerate(rows):
        for other in range(len(y)):
            if y[other] != y[row]:
                comparisons += 1
                near = True
                for column in columns:
                    if abs(X[row, column] - X[other, column]) > RADIUS:
                        near = False
                        break
                if near:
                    positive[index] = False
                    break
    return positive, comparisons


@numba.njit(cache=True)
def refine(relation, cells, y):
    """The relation matrix once a column is added, and the rows that have no enemy in it."""
    refined, positive = np.empty_like(relation), np.ones(len(y), np.bool_)
    for row in range(len(y)):
        for other in range(len(y)):
            refined[row, other] = relation[row, other] and abs(cells[row] - cells[other]) <= RADIUS
            if refined[row, other] and y[row] != y[other]:
                positive[row] = False
    return refined, positive


def farnem(X, y, variant):
    """Variant "0" keeps an n × n relation, "1" rechecks every row, and "F" only the rows not yet positive."""
    chosen, rows, reached, comparisons = [], np.arange(len(y)), 0, 0
    relation = np.ones((len(y), len(y)), np.bool_) if variant == "0" else None
    while reached < len(y) and (rest := [column for column in range(X.shape[1]) if column not in chosen]):
        if variant == "0":
            trials = [(refine(relation, X[:, column].copy(), y)[1], len(y) ** 2) for column in rest]
        else:
            trials = [positive_rows(X, y, rows, np.array([*chosen, column])) for column in rest]
        comparisons += sum(count for _, count in trials)
        sizes = [len(y) - len(rows) + positive.sum() for positive, _ in trials]
        best = int(np.argmax(sizes))
        if sizes[best] == reached:
            break
        chosen.append(rest[best])
        reached = sizes[best]
        if variant == "0":
            relation = refine(relation, X[:, chosen[-1]].copy(), y)[0]
        elif variant == "F":
            rows = rows[~trials[best][0]]
    return chosen, comparisons


def row(name, n_rows):
    table = public(name)
    categorical, cells, y = np.array(table.kinds) == "categorical", table.X[:n_rows], np.array(table.y[:n_rows])
    X = np.ascontiguousarray(np.where(categorical, np.nan_to_num(cells, nan=-1), scale(cells)))

    def ours():
        part = rc.DecisionTable(cells, y, categorical=np.flatnonzero(categorical))
        return rc.select(part, method="farnemf", set_aside=False, n_jobs=1).indices

    (chosen, seconds), figures = timed(ours, 3), []
    for variant in "01F":
        farnem(X[:50], y[:50], variant)
        (theirs, comparisons), spent = timed(lambda variant=variant: farnem(X, y, variant), 1)
        assert theirs == chosen, (name, variant, theirs, chosen)
        figures.append(f"{comparisons / 1e6:,.1f} M / {1000 * spent:,.0f} ms")
    return name, f"{len(y):,}", len(chosen), *figures, f"{1000 * seconds:,.0f} ms"


def main():
    print_table(["table", "rows", "columns", "FARNeM0", "FARNeM1", "FARNeMF", "ours"], (row(*job) for job in JOBS))
