"""The default method beside one fit of a 100-tree random forest, both on all cores."""

from sklearn.ensemble import RandomForestClassifier

import roughcut as rc
from benchmarks.common import discrete_table, numeric_table, print_table, public, timed


def row(name, X, y):
    selection, ours = timed(lambda: rc.select(rc.DecisionTable(X, y)), 3)
    _, explaining = timed(lambda: selection.columns, 1)
    _, forest = timed(lambda: RandomForestClassifier(n_jobs=-1, random_state=0).fit(X, y), 1 if len(y) > 10_000 else 3)
    return name, len(selection.selected), *(f"{seconds:.2f} s" for seconds in (ours, explaining, forest))


def rows():
    madelon = public("madelon")
    yield row("5,000 × 30", *numeric_table(5000, 30))
    yield row("100,000 × 50", *discrete_table(100_000, 50))
    yield row("madelon", madelon.X, madelon.y)


if __name__ == "__main__":
    print_table(["table", "kept", "`auto`", "explaining", "forest"], rows())
