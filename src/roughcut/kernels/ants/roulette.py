"""Draw a column from a wheel on which most have the same odds."""

import math

from roughcut.kernels.arrays import Flags, Floats, Ints
from roughcut.runtime.compiler import lean_kernel


@lean_kernel
def spin(unused: Flags, n_unused: int, favored: Ints, logs: Floats, draw: float) -> int:
    """The unused column that lies at the share `draw` of the way round, in the order of the columns.

    The log of a column's odds is 0, but for the rising `favored` columns, which have `logs` of at least 0.
    """
    top, n_plain = 0.0, n_unused
    for place in range(len(favored)):
        if unused[favored[place]]:
            top, n_plain = max(top, logs[place]), n_plain - 1
    plain = math.exp(-top)  # odds are relative to the highest, so that none overflows
    total = n_plain * plain
    for place in range(len(favored)):
        if unused[favored[place]]:
            total += math.exp(logs[place] - top)
    left, place, last = draw * total, 0, -1
    for column in range(len(unused)):
        odds = plain
        if place < len(favored) and favored[place] == column:
            odds, place = math.exp(logs[place] - top), place + 1
        left -= odds if unused[column] else 0.0
        last = column if unused[column] else last
        if left < 0:
            break
    return last
