"""The baselines: the papers' loops as one would write them, compiled with Numba, on one thread."""

import numba
import numpy as np


def scale(X):
    span = np.ptp(X, axis=0)
    return np.ascontiguousarray((X - X.min(axis=0)) / np.where(span, span, 1), dtype=np.float64)


@numba.njit(cache=True)
def _newly_positive(X, y, unchecked, columns, radius):
    positive = np.ones(len(unchecked), np.bool_)
    for index, row in enumerate(unchecked):
        for other in range(len(y)):
            if y[other] != y[row]:
                near = True
                for column in columns:
                    if abs(X[row, column] - X[other, column]) > radius:
                        near = False
                        break
                if near:
                    positive[index] = False
                    break
    return positive


def farnemf(X, y, radius=0.15):
    """Leaves a pair at its first far column, and a row at its first near enemy."""
    X, chosen, unchecked = scale(X), [], np.arange(len(y))
    while len(unchecked) and (rest := [c for c in range(X.shape[1]) if c not in chosen]):
        found = [_newly_positive(X, y, unchecked, np.array([*chosen, c]), radius + 1e-9) for c in rest]
        best = int(np.argmax([positive.sum() for positive in found]))
        if not found[best].any():
            break
        chosen.append(rest[best])
        unchecked = unchecked[~found[best]]
    return chosen


@numba.njit(cache=True)
def fuzzy_dependency(X, y, columns, sigma):
    total = 0.0
    for row in range(len(y)):
        nearest = np.inf
        for other in range(len(y)):
            if y[other] != y[row]:
                squared = 0.0
                for column in columns:
                    squared += (X[row, column] - X[other, column]) ** 2
                nearest = min(nearest, squared)
        total += np.sqrt(1 - np.exp(-nearest / sigma**2))
    return total / len(y)


def fs_gka(X, y, sigma=0.15, epsilon=0.001):
    """Scores every candidate over all enemy pairs."""
    X, chosen, score = scale(X), [], 0.0
    while rest := [c for c in range(X.shape[1]) if c not in chosen]:
        scores = [fuzzy_dependency(X, y, np.array([*chosen, c]), sigma) for c in rest]
        if max(scores) - score <= epsilon:
            break
        chosen.append(rest[int(np.argmax(scores))])
        score = max(scores)
    return chosen


def fuzzy_measure(X, y, sigma=0.15):
    """For `Measure`: the fuzzy dependency, from a loop over all enemy pairs."""
    X, y = scale(X), np.array(y)
    return lambda table, columns: fuzzy_dependency(X, y, np.array(columns, np.int64), sigma)
