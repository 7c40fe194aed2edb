"""Reducts by trying every subset."""

from itertools import combinations


def every_subset(columns):
    return [subset for size in range(len(columns) + 1) for subset in combinations(columns, size)]


def sufficient(columns, score, tolerance=0.0):
    target = score(list(columns)) - tolerance - 1e-9
    return {subset for subset in every_subset(columns) if score(list(subset)) >= target}


def minimal(subsets):
    return {subset for subset in subsets if not any(set(other) < set(subset) for other in subsets)}
