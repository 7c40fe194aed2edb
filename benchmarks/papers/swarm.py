"""Liu and Chen: size and tree accuracy over σ, and how the swarm converges."""

from matplotlib.figure import Figure

import roughcut as rc
from benchmarks.common import ROOT, print_table
from benchmarks.papers.protocol import summary, table_named

PUBLISHED = {"wine": "4.6, 10.6", "ionosphere": "6.2, 24.2", "sonar": "7.4, 40.8", "credit": "not in the text"}
SIGMAS = 0.1, 0.15, 0.5, 1


def runs(name, sigma):
    options = {"method": "pso-gkfra", "model": rc.FuzzyRough(sigma=sigma), "set_aside": False}
    return [rc.select(table_named(name), random_state=seed, **options) for seed in range(5)]


def row(name):
    table = table_named(name)
    groups = [[run.indices for run in runs(name, sigma)] for sigma in SIGMAS]
    groups += [[rc.select(table, method=method, set_aside=False).indices] for method in ("fs-gka", "quickreduct")]
    return name, PUBLISHED[name], *(summary(name, group, "cart") for group in [*groups, [range(table.n_columns)]])


def main():
    headings = ["table", "the paper's sizes at σ = 0.1, 1", *(f"σ = {sigma}" for sigma in SIGMAS)]
    print_table([*headings, "`fs-gka`", "`quickreduct`", "all columns"], map(row, PUBLISHED))
    figure = Figure(figsize=(8, 3), layout="constrained")
    for axes, sigma in zip(figure.subplots(1, 2), (0.1, 1), strict=True):
        histories = [run.history for run in runs("ionosphere", sigma)]
        for history in histories:
            axes.step(range(1, 51), [entry.fitness for entry in history], where="post")
        axes.set(title=f"ionosphere, σ = {sigma}", xlabel="iteration", ylabel="best fitness")
        print(f"\nσ = {sigma}: the best is found in iterations", [h.index(h[-1]) + 1 for h in histories])
        ends = [history[-1].fitness for history in histories]
        print(f"The final fitness spans {max(ends) - min(ends):.3f}")
    (ROOT / "docs/images").mkdir(exist_ok=True)
    figure.savefig(ROOT / "docs/images/convergence.png", dpi=100)
