"""The papers' way to measure accuracy: select on all rows, then cross-validate. It flatters every method."""

import functools

import numpy as np

from benchmarks.common import public
from benchmarks.folds import folds_of

table_named = functools.cache(public)
_folds = functools.cache(lambda name: folds_of(table_named(name), 10))


@functools.cache
def _accuracy(name, columns, classifier):
    return 100 * np.mean([(f.predictions(columns, classifier) == f.y[f.test]).mean() for f in _folds(name)])


def summary(name, subsets, *classifiers):
    """The mean size of the subsets, then their mean accuracy under each classifier."""
    accuracies = (
        np.mean([_accuracy(name, tuple(sorted(s)), classifier) for s in subsets]) for classifier in classifiers
    )
    return " / ".join(f"{value:.1f}" for value in (np.mean([len(subset) for subset in subsets]), *accuracies))
