"""The greedy methods beside their baselines. Compilation is left out, and table encoding is in."""

import subprocess
import tempfile
import venv
from pathlib import Path

import numpy as np

import roughcut as rc
from benchmarks import plain_loops
from benchmarks.common import (
    DATA,
    ROOT,
    discrete_table,
    in_own_process,
    numeric_table,
    print_table,
    public,
    timed,
)


def scikit_rough(X, y):
    """Its time and the size of its reduct. It needs an older scikit-learn, so it gets an environment."""
    home = ROOT / ".venv-scikit-rough"
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "-q", "scikit-rough", "scikit-learn<1.7"], check=True)
        (home / "ready").touch()
    with tempfile.TemporaryDirectory() as folder:
        np.savez(saved := Path(folder, "table.npz"), X=X, y=y)
        output = subprocess.check_output([home / "bin/python", ROOT / "benchmarks/peer_scikit_rough.py", saved])
    seconds, size = output.split()
    return float(seconds), int(size)


def ours(method, X, y, n_jobs):
    return timed(lambda: rc.select(rc.DecisionTable(X, y), method=method, n_jobs=n_jobs).indices, 7)


def row(job, method, X, y, baseline):
    (chosen, one), (_, two) = ours(method, X, y, 1), ours(method, X, y, 2)
    if baseline is scikit_rough:
        theirs, size = scikit_rough(X, y)
        columns = f"{len(chosen)} (theirs {size})"
    else:
        baseline(X[:200], y[:200])
        expected, theirs = timed(lambda: baseline(X, y), 1)
        assert chosen == expected, (chosen, expected)
        columns = f"{len(chosen)}, the same"
    times = (f"{seconds:.3f} s ({theirs / seconds:.0f}×)" for seconds in (one, two))
    return f"`{method}`, {job}", columns, f"{theirs:.2f} s", *times


def rows():
    letter = public("letter")
    yield row("5,000 × 30", "farnemf", *numeric_table(5000, 30), plain_loops.farnemf)
    yield row("letter", "farnemf", letter.X, np.array(letter.y), plain_loops.farnemf)
    yield row("5,000 × 30", "fs-gka", *numeric_table(5000, 30), plain_loops.fs_gka)
    yield row("100,000 × 50", "discernibility", *discrete_table(100_000, 50), scikit_rough)


if __name__ == "__main__":
    print_table(["job", "columns", "baseline", "one thread", "two threads"], rows())
    shuttle = str(DATA / "uci/shuttle.csv")
    seconds, peak = in_own_process(f"import roughcut as rc; rc.select(rc.read_table({shuttle!r}), method='farnemf')")
    print(f"\n`farnemf` on shuttle, as a whole process: {seconds:.1f} s, peak {peak:.0f} MB")
