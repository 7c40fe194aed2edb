"""Time and peak memory as tables grow, and on the largest jobs. Each runs in a process of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import roughcut as rc
from benchmarks.common import ROOT, discrete_table, numeric_table, peak_megabytes, print_table, public, timed

METHODS = {name: {"method": name} for name in ("auto", "discernibility", "farnemf", "fs-gka")}
METHODS["farnemf, 2-norm"] = {"method": "farnemf", "model": rc.Neighborhood(norm=2)}
METHODS["fuzzy search"] = {"model": rc.FuzzyRough(), "search": rc.Greedy(tolerance=0.001, prune=False)}
LONGER, WIDER = [(10**p, 30) for p in (4, 5, 6)], [(1000, 3 * 10**p) for p in (1, 2, 3)]
#: For each method: the sizes that grow in rows, and those that grow in columns.
CURVES = {
    "auto": (LONGER, WIDER),
    "discernibility": ([(10**p, 50) for p in (4, 5, 6, 7)], [(10_000, 5 * 10**p) for p in (1, 2, 3)]),
    "farnemf": ([(10**4, 30), (10**5, 30)], WIDER),
    "farnemf, 2-norm": (LONGER, WIDER),
    "fuzzy search": (LONGER, WIDER),
}
PUBLIC = [(method, name) for name in ("adult", "shuttle", "arcene") for method in ("farnemf", "fs-gka")]
WARM_UP_ROWS = 25_000  # which reach every kernel of a long table


def measure_here(method, source):
    """Print the seconds, the peak megabytes, those of the input, the columns kept, and their score."""
    if source.endswith(".npz"):
        with np.load(source) as arrays:
            X, y = arrays["X"], arrays["y"]
        make, cells = lambda rows=None: rc.DecisionTable(X[:rows], y[:rows]), X.nbytes
    else:
        table = public(source)
        make, cells = lambda _=None: table, 8 * table.n_rows * table.n_columns
    rc.select(make(WARM_UP_ROWS), **METHODS[method])
    Path("/proc/self/clear_refs").write_text("5")  # reading the table is no part of the peak
    found, seconds = timed(lambda: rc.select(make(), **METHODS[method]), 1)
    print(seconds, peak_megabytes(), cells / 2**20, len(found.selected), found.score)


def random_table(method, size):
    return discrete_table(*size, np.uint8) if method == "discernibility" else numeric_table(*size)


def measure(method, size):
    """`size` is that of a random table, or the name of a public one."""
    for n_rows in (1000, WARM_UP_ROWS):  # caches the kernels of short tables and of long ones
        rc.select(rc.DecisionTable(*random_table(method, (n_rows, 16))), **METHODS[method])
    with tempfile.TemporaryDirectory() as folder:
        source = size if isinstance(size, str) else str(Path(folder, "table.npz"))
        if source != size:
            np.savez(source, **dict(zip("Xy", random_table(method, size), strict=True)))
        program = f"from benchmarks.growth import measure_here; measure_here({method!r}, {source!r})"
        return list(map(float, subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).split()))


def row(method, size, figures):
    seconds, peak, table, kept, score = figures
    name = size if isinstance(size, str) else f"{size[0]:,} × {size[1]:,}"
    return f"`{method}`", name, f"{kept:.0f}", f"{score:.4f}", f"{seconds:.2f} s", f"{peak:,.0f} MB", f"{table:,.0f} MB"


def draw(found):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5.5), layout="constrained")
    for place, label in enumerate(("seconds", "peak MB of the process")):
        for way, name in enumerate(("rows", "columns")):
            axes = figure.add_subplot(2, 2, 2 * place + way + 1, xlabel=name, ylabel=label)
            for method, curves in CURVES.items():
                figures = [found[method, size][place] for size in curves[way]]
                axes.loglog([size[way] for size in curves[way]], figures, "o-", label=method)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(CURVES))
    figure.savefig(ROOT / "docs/images/growth.png", dpi=100)


JOBS = [*((method, size) for method, curves in CURVES.items() for curve in curves for size in curve), *PUBLIC]

if __name__ == "__main__":
    measured = {job: measure(*job) for job in JOBS}
    headings = ["method", "table", "kept", "score", "time", "peak", "input"]
    print_table(headings, (row(*job, figures) for job, figures in measured.items()))
    draw(measured)
