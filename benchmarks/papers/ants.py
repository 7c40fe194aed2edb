"""The multigranulation paper: size, KNN and SVM accuracy for three sizes of granule."""

import roughcut as rc
from benchmarks.common import print_table
from benchmarks.papers.protocol import summary, table_named

TABLES = "wine", "zoo", "lymphography", "heart", "ionosphere", "dermatology"
SIZES = 3, 4, 5


def row(name, reasons):
    table, cells = table_named(name), []
    for size in SIZES:
        options = {"method": "gl-afs", "model": rc.Multigranulation(granule_size=size), "set_aside": False}
        runs = [rc.select(table, random_state=seed, **options) for seed in range(20)]
        reasons += [run.stop_reason for run in runs]
        cells.append(summary(name, [run.indices for run in runs], "knn", "svm"))
    return name, *cells, summary(name, [range(table.n_columns)], "knn", "svm")


def main():
    reasons = []
    print_table(["table", *(f"granules of {size}" for size in SIZES), "all columns"], (row(n, reasons) for n in TABLES))
    print("\nHow the runs ended:", {reason: reasons.count(reason) for reason in sorted(set(reasons))})
