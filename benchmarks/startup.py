"""Small tables, where starting up is all: a whole process, a first compilation, and one warm fit."""

import os
import subprocess
import sys
import tempfile

from sklearn.datasets import load_wine
from sklearn.feature_selection import SelectKBest, mutual_info_classif

import roughcut as rc
from benchmarks.common import DATA, GREEDY, print_table, timed


def process(*arguments, **environment):
    return lambda: subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, check=True
    )


def row(method, importing, fitting):
    with tempfile.TemporaryDirectory() as cache:
        command = process("-m", "roughcut", "select", DATA / "uci/wine.csv", "--method", method, NUMBA_CACHE_DIR=cache)
        cold, warm = timed(command, 1)[1], timed(command, 3)[1]
    fit = timed(lambda: rc.RoughSelector(method=method).fit(*WINE), 20)[1]
    return (
        f"`{method}`",
        *(f"{s:.2f} s ({s / importing:.1f}×)" for s in (warm, cold)),
        f"{1000 * fit:.1f} ms ({fit / fitting:.2f}×)",
    )


if __name__ == "__main__":
    WINE = load_wine(return_X_y=True)
    importing = timed(process("-c", "import sklearn.feature_selection"), 5)[1]
    fitting = timed(lambda: SelectKBest(mutual_info_classif).fit(*WINE), 20)[1]
    print(f"The import takes {importing:.2f} s, and SelectKBest {1000 * fitting:.1f} ms.")
    print_table(
        ["method", "process, cache warm", "cache empty", "warm fit"], (row(m, importing, fitting) for m in GREEDY)
    )
