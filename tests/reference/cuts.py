"""Cuts, from their definitions, over plain lists without gaps."""

import math
from collections import Counter
from itertools import combinations, pairwise


def entropy(classes):
    return -sum(n / len(classes) * math.log2(n / len(classes)) for n in Counter(classes).values())


def middles(values):
    return [(low + high) / 2 for low, high in pairwise(sorted(set(values)))]


def mdl(values, classes):
    def parts(cut):
        return [[(v, c) for v, c in zip(values, classes, strict=True) if (v > cut) == above] for above in (False, True)]

    def weighted(cut):
        return round(sum(len(part) / len(values) * entropy([c for _, c in part]) for part in parts(cut)), 11)

    if not middles(values):
        return []
    cut = min(middles(values), key=weighted)
    sides = [[c for _, c in part] for part in parts(cut)]
    delta = math.log2(3 ** len(set(classes)) - 2) - len(set(classes)) * entropy(classes)
    delta += sum(len(set(side)) * entropy(side) for side in sides)
    if entropy(classes) - weighted(cut) <= (math.log2(len(values) - 1) + delta) / len(values) + 1e-9:
        return []
    left, right = (mdl(*zip(*part, strict=True)) for part in parts(cut))
    return [*left, cut, *right]


def discernibility_counts(columns, classes):
    """How many cuts each column gets. A tie goes to the first column, and the lowest cut."""
    pairs = [(i, j) for i, j in combinations(range(len(classes)), 2) if classes[i] != classes[j]]
    counts = [0] * len(columns)
    options = [(number, cut) for number, cells in enumerate(columns) for cut in middles(cells)]

    def left(option):
        cells, cut = columns[option[0]], option[1]
        return [(i, j) for i, j in pairs if (cells[i] > cut) == (cells[j] > cut)]

    while options and len(left(best := min(options, key=lambda option: len(left(option))))) < len(pairs):
        pairs = left(best)
        counts[best[0]] += 1
    return counts
