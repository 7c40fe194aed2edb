"""A matrix, turned so that each column lies in one run of memory."""

import numpy as np

from roughcut.kernels.arrays import Array
from roughcut.kernels.blocks.transposing import transpose_into
from roughcut.runtime.pool import Pool

_MANY_CELLS = 1_000_000  # from which a kernel is worth loading
_BLOCK_BYTES = 400_000  # that stay in the cache while they turn
_FEWEST_ROWS = 64  # of a block, so that it fills a cache line of each column


def transposed(values: Array, pool: Pool) -> Array:
    """A column-major copy, in bytes where the cells are whole numbers that fit one."""
    step = max(_FEWEST_ROWS, _BLOCK_BYTES // max(1, values.shape[1] * values.itemsize))
    blocks = [slice(start, start + step) for start in range(0, len(values), step)]
    cost = step * values.shape[1] * values.itemsize

    def fits_bytes(rows: slice) -> bool:
        return not int(np.bitwise_or.reduce(values[rows], axis=None)) >> 8

    dtype = values.dtype.newbyteorder("=") if values.dtype.kind in "iuf" else values.dtype
    if values.dtype.kind in "iu" and values.size and (dtype == np.uint8 or all(pool.map(fits_bytes, blocks, cost))):
        dtype = np.dtype(np.uint8)
    columns = np.empty(values.shape[::-1], dtype)

    def turn(rows: slice) -> None:
        if dtype == np.uint8 and values.size >= _MANY_CELLS and values.shape[1] > 1:
            transpose_into(values[rows].astype(np.uint8, order="C"), columns, rows.start)
        else:
            columns[:, rows] = values[rows].T

    pool.map(turn, blocks, cost)
    return columns
