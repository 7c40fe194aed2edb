"""Reading and encoding a clean CSV, beside `polars.read_csv`."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import roughcut as rc
from benchmarks.common import in_own_process, print_table, timed

CELLS = {
    "decimals": lambda rng, n_rows, _: rng.normal(size=n_rows).round(5),
    "small whole numbers": lambda rng, n_rows, _: rng.integers(0, 4, n_rows),
    "decimals, and text in 10 columns": lambda rng, n_rows, column: (
        rng.normal(size=n_rows).round(5)
        if column % 5
        else pl.Series(["red", "green", "blue"])[rng.integers(0, 3, n_rows)]
    ),
}


def row(path, kind, n_rows):
    rng = np.random.default_rng(0)
    columns = {f"c{column}": CELLS[kind](rng, n_rows, column) for column in range(50)}
    pl.DataFrame(columns | {"class": rng.choice(["yes", "no"], n_rows)}).write_csv(path)
    theirs, ours = (timed(lambda read=read: len(str(read(path))), 3)[1] for read in (pl.read_csv, rc.read_table))
    peak = in_own_process(f"import roughcut as rc; rc.read_table({str(path)!r})")[1]
    return kind, f"{n_rows:,}", f"{theirs:.2f} s", f"{ours:.2f} s ({ours / theirs:.1f}×)", f"{peak:,.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = (row(Path(folder, "table.csv"), kind, n_rows) for kind in CELLS for n_rows in (100_000, 1_000_000))
        print_table(["50 columns of", "rows", "Polars", "`read_table`", "peak of the process"], rows)
