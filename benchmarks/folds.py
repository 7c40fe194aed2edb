"""Cross-validation in which everything is fitted on the training rows."""

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import roughcut as rc

CLASSIFIERS = {"knn": KNeighborsClassifier, "svm": SVC, "cart": lambda: DecisionTreeClassifier(random_state=0)}


class Fold:
    def __init__(self, X, y, categorical, train, test):
        self.X, self.y, self.categorical, self.train, self.test = X, y, categorical, train, test
        medians = np.ma.median(np.ma.masked_invalid(X[train]), axis=0).filled(0)
        filled = np.where(np.isnan(X), np.where(categorical, -1, medians), X)
        spread = filled[train].std(axis=0)
        standard = (filled - filled[train].mean(axis=0)) / np.where(spread > 0, spread, 1)
        self.filled = np.where(categorical, filled, standard)

    def table(self):
        return rc.DecisionTable(self.X[self.train], self.y[self.train], categorical=np.flatnonzero(self.categorical))

    def encoded(self, columns):
        """Standardized numbers and one-hot categories, and the place in `columns` that each came from."""
        parts = [self.filled[:, [column]] for column in columns]
        parts = [
            part == np.unique(part[self.train]) if self.categorical[column] else part
            for column, part in zip(columns, parts, strict=True)
        ]
        return np.hstack(parts, dtype=float), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])

    def predictions(self, columns, classifier):
        cells = self.encoded(sorted(columns))[0] if len(columns) else np.zeros((len(self.y), 1))
        return CLASSIFIERS[classifier]().fit(cells[self.train], self.y[self.train]).predict(cells[self.test])

    def balanced_accuracy(self, columns):
        """The mean over the classifiers."""
        truth = self.y[self.test]
        hits = np.mean([self.predictions(columns, name) == truth for name in CLASSIFIERS], axis=0)
        return np.mean([hits[truth == label].mean() for label in np.unique(truth)])


def folds_of(table, n_folds, seed=0, most_rows=None):
    """Stratified folds of at most `most_rows` random rows, without the classes too small to split."""
    rows = np.sort(np.random.default_rng(seed).permutation(table.n_rows)[:most_rows])
    rows = rows[np.bincount(table.y[rows])[table.y[rows]] >= n_folds]
    X, y = table.X[rows], np.unique(table.y[rows], return_inverse=True)[1]
    categorical = np.array(table.kinds) == "categorical"
    splits = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(X, y)
    return [Fold(X, y, categorical, train, test) for train, test in splits]
