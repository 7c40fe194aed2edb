"""The default method beside other selectors that get the same number of columns.

The peers' rankings do not depend on roughcut, so they are kept under benchmarks/results.
"""

import sys
import warnings

import joblib
import numpy as np

import roughcut as rc
from benchmarks.common import ROOT, print_table, public
from benchmarks.folds import folds_of
from benchmarks.peers import PEERS

_UCI = """adult breast-cancer-wisconsin credit dermatology diabetes glass heart hepatitis ionosphere kr-vs-kp letter
lymphography mushroom satimage shuttle sonar soybean spambase splice tic-tac-toe vote waveform wdbc wine zoo""".split()  # noqa: SIM905
_WIDE = ["arcene", "colon", "leukemia", "lymphoma", "madelon", "Prostate-GE", "Yale"]
HALVES = {"development": _UCI[::2] + _WIDE[::2], "held-out": _UCI[1::2] + _WIDE[1::2]}
FOLDS, MOST_ROWS = 5, 1000


def folds(name, seed=0):
    return folds_of(public(name), FOLDS, seed, MOST_ROWS)


def rankings(name, seed=0):
    """For each fold, each peer's order of the columns."""
    path = ROOT / f"benchmarks/results/rankings-{name}-{seed}.joblib"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            joblib.dump([{peer: rank(fold) for peer, rank in PEERS.items()} for fold in folds(name, seed)], path)
    return joblib.load(path)


def measure(name):
    """Means over the folds: columns, columns kept, then the accuracy of all, of ours and of each peer."""
    rows = []
    for fold, ranked in zip(folds(name), rankings(name), strict=True):
        every = range(fold.X.shape[1])
        with warnings.catch_warnings(action="ignore"):
            ours = rc.select(fold.table()).indices or every
        subsets = [every, ours, *(ranked[peer][: len(ours)] for peer in PEERS)]
        rows.append([len(every), len(ours), *(100 * fold.balanced_accuracy(subset) for subset in subsets)])
    return np.mean(rows, axis=0)


def report(half):
    names = HALVES[half]
    results = np.array(joblib.Parallel(-1)(joblib.delayed(measure)(name) for name in names))
    means = results.mean(axis=0)
    rows = [[name, f"{r[0]:.0f}", *(f"{value:.1f}" for value in r[1:])] for name, r in zip(names, results, strict=True)]
    rows.append(["mean", "", *(f"{value:.1f}" for value in means[1:])])
    print_table([half, "columns", "kept", "all columns", "`auto`", *PEERS], rows)
    lead = results[:, 3] - results[:, 2]
    print(
        f"\nOver the best peer: {means[3] - means[4:].max():+.1f}. Over all columns: {lead.mean():+.1f}, "
        f"at worst {lead.min():+.1f} ({names[lead.argmin()]}). Kept: {np.mean(results[:, 1] / results[:, 0]):.0%}."
    )


if __name__ == "__main__":
    for half in sys.argv[1:] or HALVES:
        report(half)
