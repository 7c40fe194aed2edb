"""How much a selection depends on the rows at hand."""

from collections.abc import Sequence

import numpy as np

from roughcut.kernels.arrays import Ints
from roughcut.selection.result import Stability


def half_of_each_class(classes: Ints, rng: np.random.Generator) -> Ints:
    """A random half of the rows of each class, rounded up, in the table's order."""
    members = [np.flatnonzero(classes == label) for label in range(classes.max() + 1)]
    return np.sort(np.concatenate([rng.permutation(rows)[: (len(rows) + 1) // 2] for rows in members]))


def summarize(subsets: Sequence[Sequence[int]], names: Sequence[str], n_usable: int) -> Stability:
    """The frequency of each column that was ever chosen, the commonest first, and the index."""
    counts = np.bincount(np.array([column for subset in subsets for column in subset], int), minlength=len(names))
    ranked = [column for column in np.argsort(-counts, kind="stable") if counts[column]]
    frequencies = {names[column]: float(counts[column] / len(subsets)) for column in ranked}
    return Stability(len(subsets), stability_index(np.sort(counts)[-n_usable:], len(subsets)), frequencies)


def stability_index(counts: Ints, n_subsets: int) -> float | None:
    """Nogueira, Sechidis and Brown's index: 1 for equal subsets, about 0 for random ones.

    `counts` says how many of the subsets hold each column. One subset alone has no index.
    """
    if n_subsets < 2:
        return None
    shares = counts / n_subsets
    observed = (shares * (1 - shares)).mean() * n_subsets / (n_subsets - 1)
    return float(1 - observed / (shares.mean() * (1 - shares.mean()))) if observed else 1.0
