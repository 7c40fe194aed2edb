"""The peers of the quality benchmark, beyond the baselines of `compare`."""

import hashlib
from functools import partial

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances

from benchmarks.common import ROOT
from roughcut.experiments.baselines import BASELINES, best_first, forest_weights

MOST = 100  # no ranking is needed further than this


def logistic_weights(fold, columns):
    cells, owners = fold.encoded(columns)
    model = LogisticRegression(max_iter=500, class_weight="balanced").fit(cells[fold.train], fold.y)
    return np.bincount(owners, (model.coef_**2).sum(axis=0), len(columns))


def eliminate(weights, fold, size):
    """Recursive elimination: a fifth of the columns at a time down to 25, then one at a time."""
    left, dropped = fold.usable, []
    while len(left) > 1:
        ranked = best_first(left, weights(fold, left))
        keep = len(left) - 1 if len(left) <= 25 else max(25, len(left) * 4 // 5)
        left, dropped = ranked[:keep], ranked[keep:] + dropped
    return left + dropped


def relieff(fold, size, neighbors=10):
    """Kononenko's ReliefF, on every training row."""
    X, y, categorical = fold.filled[fold.train][:, fold.usable], fold.y, fold.categorical[fold.usable]
    X = np.where(categorical, X, X / np.maximum(np.ptp(X, axis=0), 1e-12))
    distances = np.zeros((len(y), len(y)))
    if (~categorical).any():
        distances += pairwise_distances(X[:, ~categorical], metric="manhattan")
    if categorical.any():
        distances += pairwise_distances(X[:, categorical], metric="hamming") * categorical.sum()
    prior, weights = np.bincount(y) / len(y), np.zeros(X.shape[1])
    for row, order in enumerate(np.argsort(distances, axis=1, kind="stable")):
        order = order[order != row]
        for label in np.unique(y[order]):
            apart = np.minimum(abs(X[order[y[order] == label][:neighbors]] - X[row]), 1).mean(axis=0)
            weights += -apart if label == y[row] else apart * prior[label] / (1 - prior[y[row]])
    return best_first(fold.usable, weights)


def remembered(name, rank, fold, size):
    """A peer's ranking does not depend on roughcut, so it is kept under benchmarks/results."""
    digest = hashlib.sha256(fold.table.X[fold.train].tobytes() + fold.y.tobytes()).hexdigest()[:16]
    if not (path := ROOT / f"benchmarks/results/{digest}-{name}.joblib").exists():
        path.parent.mkdir(exist_ok=True)
        joblib.dump(rank(fold, MOST)[:MOST], path)
    return joblib.load(path)


_RANKINGS = {name: BASELINES[name] for name in ("forest", "mrmr", "mutual-information")} | {
    "relieff": relieff,
    "rfe-logistic": partial(eliminate, logistic_weights),
    "rfe-forest": partial(eliminate, forest_weights),
}
PEERS = {name: partial(remembered, name, rank) for name, rank in _RANKINGS.items()}
