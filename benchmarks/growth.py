"""Time and peak memory as tables grow, and on the largest jobs. Each runs in a process of its own."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import roughcut as rc
from benchmarks.common import ROOT, discrete_table, numeric_table, peak_megabytes, print_table, public, timed

METHODS = {name: {"method": name} for name in ("auto", "quickreduct", "discernibility", "farnemf", "fs-gka")}
METHODS["farnemf, 2-norm"] = {"method": "farnemf", "model": rc.Neighborhood(norm=2)}
#: For each method: the sizes that grow in rows, and those that grow in columns.
CURVES = {
    "discernibility": ([(10**p, 50) for p in (5, 6, 7)], [(10_000, 5 * 10**p) for p in (1, 2, 3)]),
    "farnemf": ([(10**p, 30) for p in (3, 4, 5)], [(1000, 3 * 10**p) for p in (1, 2, 3)]),
    "fs-gka": ([(10**p, 30) for p in (3, 4, 5)], [(1000, 3 * 10**p) for p in (1, 2, 3)]),
    "auto": ([(10**p, 50) for p in (4, 5, 6)], [(1000, 3 * 10**p) for p in (1, 2, 3)]),
}
LARGEST = [("farnemf, 2-norm", (100_000, 30))]
LARGEST += [(method, name) for name in ("adult", "shuttle") for method in ("farnemf", "farnemf, 2-norm", "fs-gka")]
LARGEST += [(method, "arcene") for method in METHODS]


def measure_here(method, size):
    """Print the seconds, the peak megabytes of the process with its input, and the megabytes of the input."""
    if isinstance(size, str):
        table = public(size)
        make, cells = lambda: table, 8 * table.n_rows * table.n_columns
    else:
        X, y = discrete_table(*size, np.uint8) if method == "discernibility" else numeric_table(*size)
        make, cells = lambda: rc.DecisionTable(X, y), X.nbytes
    rc.select(public("wine"), **METHODS[method])
    Path("/proc/self/clear_refs").write_text("5")  # making the table is no part of the peak
    print(timed(lambda: rc.select(make(), **METHODS[method]), 1)[1], peak_megabytes(), cells / 2**20)


def measure(method, size):
    program = f"from benchmarks.growth import measure_here; measure_here({method!r}, {size!r})"
    return list(map(float, subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).split()))


def main():
    from matplotlib.figure import Figure

    found = {}

    def row(method, size):
        seconds, peak, table = found[method, size] = measure(method, size)
        name = size if isinstance(size, str) else f"{size[0]:,} × {size[1]:,}"
        return f"`{method}`", name, f"{seconds:.2f} s", f"{peak:,.0f} MB", f"{4 * table + 400:,.0f} MB"

    jobs = dict.fromkeys(
        [*((method, size) for method, curves in CURVES.items() for curve in curves for size in curve), *LARGEST]
    )
    print_table(["method", "table", "time", "peak", "4 × input + 400 MB"], (row(*job) for job in jobs))
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    for figure_place, label in enumerate(("seconds", "peak MB of the process")):
        for way, name in enumerate(("rows", "columns")):
            axes = figure.add_subplot(2, 2, 2 * figure_place + way + 1, xlabel=name, ylabel=label)
            for method, curves in CURVES.items():
                sizes = curves[way]
                axes.loglog(
                    [size[way] for size in sizes],
                    [found[method, size][figure_place] for size in sizes],
                    "o-",
                    label=method,
                )
    figure.axes[0].legend()
    figure.savefig(ROOT / "docs/images/growth.png", dpi=100)


if __name__ == "__main__":
    main()
