"""Long and wide tables, on one thread and on two. Each job runs in a process of its own.

Given the `src` folder of another checkout, it runs that too, and fails unless both select the same.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np

import roughcut as rc
from benchmarks.common import ROOT, discrete_table, numeric_table, print_table, public, timed

FUZZY = {"model": rc.FuzzyRough(), "search": rc.Greedy(tolerance=0.001, prune=False)}
TWO_NORM = {"method": "farnemf", "model": rc.Neighborhood(norm=2)}
#: The arguments of `select`, and a public table or the size of a random one.
JOBS = {
    "`fs-gka`, 5,000 × 30": ({"method": "fs-gka"}, (5000, 30)),
    "fuzzy search, 20,000 × 30": (FUZZY, (20_000, 30)),
    "fuzzy search, 100,000 × 30": (FUZZY, (100_000, 30)),
    "`farnemf`, 2-norm, 60,000 × 30": (TWO_NORM, (60_000, 30)),
    "`farnemf`, 2-norm, 150,000 × 30": (TWO_NORM, (150_000, 30)),
    "`discernibility`, 10,000,000 × 50": ({"method": "discernibility"}, (10**7, 50)),
    "`gl-afs`, colon": ({"method": "gl-afs"}, "colon"),
    "`gl-afs`, Yale": ({"method": "gl-afs"}, "Yale"),
}
WARM_UP_ROWS = 25_000  # which reach every kernel of a long table


def run_here(job):
    """Print the seconds and the columns. The environment sets the threads."""
    options, size = JOBS[job]
    if isinstance(size, str):
        table = public(size)
        X, y, small = table.X, table.y, public("wine")
    else:
        X, y = discrete_table(*size, np.uint8) if "discern" in job else numeric_table(*size)
        small = rc.DecisionTable(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])
    rc.select(small, **options, max_features=None if "discern" in job else 6)
    found, seconds = timed(lambda: rc.select(rc.DecisionTable(X, y), **options), 1)
    if seconds < 10:
        seconds = min(seconds, timed(lambda: rc.select(rc.DecisionTable(X, y), **options), 2)[1])
    print(json.dumps([seconds, found.indices]))


def run(job, threads, source=ROOT / "src"):
    program = f"from benchmarks.long import run_here; run_here({job!r})"
    settings = os.environ | {"NUMBA_NUM_THREADS": str(threads), "PYTHONPATH": str(Path(source).resolve())}
    return json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=settings))


@numba.njit(nogil=True, fastmath=True)
def _plain_loop(repeats):
    cells, total = np.arange(1024.0), 0.0
    for repeat in range(repeats):
        for cell in cells:
            total += (cell - repeat) ** 2
    return total


def plain_gain():
    """What a second thread gives a loop that needs no memory."""
    with ThreadPoolExecutor(2) as threads:
        one, two = (timed(lambda each=each: list(each(_plain_loop, [10**6] * 2)), 3)[1] for each in (map, threads.map))
    return one / two


def row(job, other):
    (one, chosen), (two, again), plain = run(job, 1), run(job, 2), plain_gain()
    assert chosen == again
    cells = [job, len(chosen), f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}× ({plain:.2f}×)"]
    if other:
        theirs, expected = run(job, 2, other)
        assert chosen == expected, (chosen, expected)
        cells.append(f"{theirs:.2f} s ({theirs / two:.1f}×)")
    return cells


if __name__ == "__main__":
    other = sys.argv[1] if sys.argv[1:] else None
    headings = ["job", "columns", "one thread", "two threads", "gain (of a plain loop)"]
    print_table([*headings, "the other, on two"] if other else headings, (row(job, other) for job in JOBS))
