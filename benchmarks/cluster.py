"""Tables of 50 million rows on two workers of 1 GB, and `compare` on one worker and on two."""

import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from distributed import Client, LocalCluster

import roughcut as rc
from benchmarks.common import peak_megabytes, print_table, public, timed
from roughcut.cluster.parts import Passes


def write_table(folder, n_files):
    """Files of a million rows. Five columns of four values decide the class, but for ten rows that c29 turns."""
    for number in range(n_files):
        X = np.random.default_rng(number).integers(0, 4, (30, 1_000_000), dtype=np.int8)
        X[29] = 0
        X[29, 1234] = number % (n_files // 10) == 0
        y = (X[:5].sum(axis=0, dtype=np.int8) > 7) ^ (X[29] == 1)
        pl.DataFrame({f"c{place}": cells for place, cells in enumerate(X)} | {"y": y}).write_parquet(
            folder / f"{number}.parquet"
        )


def write_rare_table(folder, n_files):
    """Numbers, weights and groups. `z` matters only in the one row of 5,000 whose `kind` is rare."""
    for number in range(n_files):
        rng, n_rows = np.random.default_rng(number), 1_000_000
        a, b, c, z, error, *noise = rng.standard_normal((29, n_rows), np.float32)
        kind = np.where(rng.random(n_rows) < 1 / 5000, 5, rng.integers(0, 5, n_rows))
        amount = np.where(kind == 5, 2 * z, 2 * a + b * (c > 0)) + error
        columns = {"a": a, "b": b, "c": c, "z": z} | {f"noise{place}": cells for place, cells in enumerate(noise)}
        columns["kind"] = pl.Series([*"pqrst", "rare"])[kind]
        columns |= {"weight": rng.integers(1, 4, n_rows), "group": rng.integers(0, 100_000, n_rows)}
        pl.DataFrame(columns | {"amount": amount, "large": amount > 1}).write_parquet(folder / f"{number}.parquet")


def workers(count):
    return LocalCluster(
        n_workers=count, threads_per_worker=1, memory_limit="1GB", host="127.0.0.1", dashboard_address=None
    )


def large(job, table, **options):
    with workers(2) as cluster, Client(cluster) as client:
        with mock.patch.object(Passes, "futures", autospec=True, side_effect=Passes.futures) as passes:
            found, seconds = timed(lambda: rc.select(table, client=client, **options), 1)
        memory = f"{max(client.run(peak_megabytes).values()):.0f} MB", f"{peak_megabytes():.0f} MB"
    return job, f"{found.rows:,}", ", ".join(found.selected), passes.call_count, f"{seconds:.0f} s", *memory


def in_child(write, *arguments):
    """Writing is no part of the client's memory."""
    with get_context("spawn").Pool(1) as pool:
        pool.apply(write, arguments)


def jobs(folder, n_files):
    in_child(write_table, folder, n_files)
    yield large("`smallest`", rc.DaskTable(folder), method="smallest")
    yield large("`quickreduct`", rc.DaskTable(folder), method="quickreduct", keep=["c0", "c1"])
    yield large("`Greedy(tolerance=0.001)`", rc.DaskTable(folder), model=rc.Pawlak(), search=rc.Greedy(tolerance=0.001))
    in_child(write_rare_table, folder, n_files)
    yield large("`auto`, classes", rc.DaskTable(folder, "large", ignore=["amount", "weight", "group"]))
    table = rc.DaskTable(folder, "amount", weights="weight", groups="group", ignore=["large"])
    yield large("`auto`, numbers with weights and groups", table)


def compare_on(count):
    tables = {name: public(name) for name in ("credit", "ionosphere", "sonar", "wdbc")}
    with workers(count) as cluster, Client(cluster) as client:
        rc.compare(public("wine"), ["membership", "fs-gka"], repeats=1, client=client)  # imports, and loads the kernels
        return timed(lambda: rc.compare(tables, ["membership", "fs-gka"], client=client), 1)[1]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        headings = ["method", "rows", "columns", "passes", "time", "peak of a worker", "of the client"]
        print_table(headings, jobs(Path(name), int(sys.argv[1]) if sys.argv[1:] else 50))
    one, two = compare_on(1), compare_on(2)
    print(f"\n`compare`: {one:.1f} s on one worker, {two:.1f} s on two ({two / one:.2f})")
