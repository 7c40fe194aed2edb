"""Other selectors, as rankings of a table's columns. Each sees the training rows alone."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances

MOST = 100  # no ranking is needed further than this


def forest_weights(fold, columns):
    cells, owners = fold.encoded(columns)
    forest = RandomForestClassifier(random_state=0, class_weight="balanced").fit(cells[fold.train], fold.y[fold.train])
    return np.bincount(owners, forest.feature_importances_, len(columns))


def logistic_weights(fold, columns):
    cells, owners = fold.encoded(columns)
    model = LogisticRegression(max_iter=500, class_weight="balanced").fit(cells[fold.train], fold.y[fold.train])
    return np.bincount(owners, (model.coef_**2).sum(axis=0), len(columns))


def best_first(weights):
    return np.argsort(-weights, kind="stable").tolist()


def eliminate(fold, weights):
    """Recursive elimination: a fifth of the columns at a time down to 25, then one at a time."""
    left, dropped = list(range(len(fold.categorical))), []
    while len(left) > 1:
        ranked = [left[index] for index in best_first(weights(fold, left))]
        keep = len(left) - 1 if len(left) <= 25 else max(25, len(left) * 4 // 5)
        left, dropped = ranked[:keep], ranked[keep:] + dropped
    return left + dropped


def relevance(fold):
    return mutual_info_classif(
        fold.filled[fold.train], fold.y[fold.train], discrete_features=fold.categorical, random_state=0
    )


def mrmr(fold):
    """Peng, Long and Ding's difference form, with mutual information on five bins of equal frequency."""
    codes = []
    for cells, categorical in zip(fold.filled[fold.train].T, fold.categorical, strict=True):
        if not categorical and len(np.unique(cells)) > 5:
            cells = np.quantile(cells, [0.2, 0.4, 0.6, 0.8]).searchsorted(cells)
        codes.append(np.unique(cells, return_inverse=True)[1])
    codes = np.array(codes)

    def entropies(keys):
        width = keys.max() + 1
        counts = np.bincount((keys + width * np.arange(len(keys))[:, None]).ravel(), minlength=width * len(keys))
        shares = counts.reshape(len(keys), width) / keys.shape[1]
        return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)

    alone = entropies(codes)

    def information(other):
        return alone + entropies(other[None]) - entropies(codes * (other.max() + 1) + other)

    relevant, redundant, chosen = information(fold.y[fold.train]), 0, []
    while len(chosen) < min(MOST, len(codes)):
        merit = relevant - redundant / max(1, len(chosen))
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
        redundant += information(codes[chosen[-1]])
    return chosen


def relieff(fold, neighbors=10):
    """Kononenko's ReliefF, on every training row."""
    X, y, categorical = fold.filled[fold.train], fold.y[fold.train], fold.categorical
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
    return best_first(weights)


PEERS = {
    "forest importance": lambda fold: best_first(forest_weights(fold, range(len(fold.categorical)))),
    "mRMR": mrmr,
    "mutual information": lambda fold: best_first(relevance(fold)),
    "ReliefF": relieff,
    "RFE, logistic": lambda fold: eliminate(fold, logistic_weights),
    "RFE, forest": lambda fold: eliminate(fold, forest_weights),
}
