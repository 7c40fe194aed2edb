"""Approximations and the multigranulation model, with sets of rows and exact fractions."""

from fractions import Fraction

from tests.reference import rough


def members(plain, label):
    return {row for row in plain.rows if plain.y[row] == label}


def block_of(plain, subset):
    return {row: set(block) for block in rough.blocks(plain, subset) for row in block}


def approximations(neighbors, wanted):
    """From each row's block or neighborhood."""
    return {r for r, near in neighbors.items() if near <= wanted}, {r for r, near in neighbors.items() if near & wanted}


def granular_approximations(plain, subset, granules, beta, wanted):
    views = [block_of(plain, part) for granule in granules if (part := [c for c in granule if c in subset])]
    if not views:
        return set(), set(plain.rows)
    inside = {row: Fraction(sum(view[row] <= wanted for view in views), len(views)) for row in plain.rows}
    meeting = {row: Fraction(sum(bool(view[row] & wanted) for view in views), len(views)) for row in plain.rows}
    if beta == "optimistic":
        return {row for row in plain.rows if inside[row] > 0}, {row for row in plain.rows if meeting[row] == 1}
    return {row for row in plain.rows if inside[row] >= beta}, {row for row in plain.rows if meeting[row] > 1 - beta}


def dependency(plain, subset, granules, beta):
    lowers = [granular_approximations(plain, subset, granules, beta, members(plain, y))[0] for y in set(plain.y)]
    return len(set().union(*lowers)) / len(plain.y)
