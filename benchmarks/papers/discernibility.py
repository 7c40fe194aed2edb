"""The discernibility paper: algorithm 1 against algorithm 2, on consistent and inconsistent tables."""

import numpy as np

import roughcut as rc
from benchmarks.common import print_table, public

TABLES = "zoo", "lymphography", "vote", "mushroom", "kr-vs-kp", "dermatology", "soybean", "breast-cancer-wisconsin"


def contradicted(table):
    """The table with a tenth of its rows repeated under another class."""
    rows = np.random.default_rng(0).permutation(table.n_rows)[: table.n_rows // 10]
    y = np.concatenate([table.y, (table.y[rows] + 1) % len(table.classes)])
    return rc.DecisionTable(np.vstack([table.X, table.X[rows]]), y, categorical="all")


def cells(table):
    runs = [rc.select(table, method=method, set_aside=False) for method in ("discernibility-greedy", "discernibility")]
    dependency = rc.score(table, range(table.n_columns))
    assert all(rc.score(table, run.indices) == dependency for run in runs)
    return f"{dependency:.3f}", " → ".join(str(len(run.selected)) for run in runs)


def main():
    tables = {name: public(name, categorical="all") for name in TABLES}
    rows = ((name, *cells(table), *cells(contradicted(table))) for name, table in tables.items())
    print_table(["table", "dependency", "algorithm 1 → 2", "contradicted: dependency", "algorithm 1 → 2"], rows)
