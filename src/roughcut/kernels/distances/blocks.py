"""The steps of a scan in which a block of rows looks for its enemies, one tile at a time.

A tile is fetched once for the whole block, and a row passes over it only if the tile's box is within the row's limit.
The kernels that use these steps go: `take_rows`, set the limits, `nearest_first`, and `measure` for each tile.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from roughcut.kernels.arrays import CACHE_LINE, Array, Ints, aligned_zeros
from roughcut.kernels.distances.space import GROUP, TILE, farther, farther_lanes, grown
from roughcut.kernels.distances.tiles import Tiles, extremes
from roughcut.kernels.simd import (
    HAS_AVX512,
    bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
    where,
    without_lowest_bit,
)
from roughcut.runtime.compiler import inline, lean_kernel
from roughcut.runtime.pool import Pool

Result = TypeVar("Result")

# Tiles are sorted by the leading bits of a float32 distance: 4 buckets to each doubling, from 2⁻⁴⁸ on.
_BUCKETS, _DROPPED_BITS, _FIRST_BUCKET = 256, 21, 4 * (127 - 48)
_HALF = np.float32(0.5)  # which keeps a float32 one
# The lanes that are multiplied at once. Their sums must stay in registers, where only AVX-512 holds two tiles.
_STRIP = TILE if HAS_AVX512 else TILE // 2


class Block(NamedTuple):
    """The working memory for up to TILE rows of one class. A row's place in it is its slot."""

    cells: Array  # (subset, slots)
    halves: Array  # per slot, as in `Tiles`
    limits: Array  # per slot: only nearer enemies are wanted
    distances: Array  # (slots, TILE): to the last tile measured. Infinite to friends
    near: Ints  # per slot: the mask of that tile's enemies within the limit
    tile: Array  # (subset, TILE): a copy of its cells
    their_halves: Array  # its `halves`. Infinite for friends
    queue: Ints  # the tiles to measure
    floors: Array  # per tile: no row of the block is nearer to it
    centers: Array  # per tile: how far its center is from the block's
    keys: Array  # the same in float32
    buckets: Ints  # the same memory, as int32
    counts: Ints  # per bucket


def each_span(
    task: Callable[[Block, Ints], Result], tiles: Tiles, positions: Ints, pool: Pool, share: float = 1.0
) -> list[Result]:
    """Cut the rising `positions` into blocks, and call ``task(block, starts)`` on spans of them.

    Block i is ``positions[starts[i]:starts[i + 1]]``, whatever the threads. A row measures about `share` of the tiles.
    """
    starts = np.empty(len(positions) + 1, np.int64)
    n_blocks = _cut_into_blocks(positions, tiles.classes, starts)
    cost = share * len(tiles.classes) * (len(tiles.subset) + 4) * tiles.cells.itemsize / 4 + 2e4
    return pool.spans(lambda start, stop: task(_new_block(tiles), starts[start : stop + 1]), n_blocks, cost)


def _new_block(tiles: Tiles) -> Block:
    size, n_tiles = tiles.low.shape
    memory = aligned_zeros((2 * size + TILE + 3, TILE), tiles.cells.dtype)
    cells, tile, distances = memory[:size], memory[size : 2 * size], memory[2 * size : -3]
    halves, limits, theirs = memory[-3:]
    floors, centers = np.empty((2, n_tiles), memory.dtype)
    near, queue, counts = np.empty(TILE, np.int64), np.zeros(n_tiles + 1, np.int64), np.empty(_BUCKETS + 1, np.int64)
    keys = np.empty(n_tiles, np.float32)
    return Block(
        cells, halves, limits, distances, near, tile, theirs, queue, floors, centers, keys, keys.view(np.int32), counts
    )


@lean_kernel
def _cut_into_blocks(positions: Ints, classes: Ints, starts: Ints) -> int:
    """A block takes the rows of whole tiles, which are near each other, while they fit and are of one class."""
    count = start = 0
    while start < len(positions):
        starts[count], count = start, count + 1
        stop = start + 1
        while stop < min(start + TILE, len(positions)) and classes[positions[stop]] == classes[positions[start]]:
            stop += 1
        if stop == start + TILE and stop < len(positions):
            while positions[stop - 1] // TILE == positions[stop] // TILE:
                stop -= 1
        start = stop
    starts[count] = start
    return count


@inline
def take_rows(tiles: Tiles, block: Block, positions: Ints) -> None:
    """Copy the rows into the block. Spare slots repeat the last, and no enemy is within their limit."""
    for slot in range(TILE):
        position = positions[min(slot, len(positions) - 1)]
        block.halves[slot], block.limits[slot] = tiles.halves[position], -np.inf
        for index in range(len(tiles.subset)):
            block.cells[index, slot] = tiles.cells[tiles.subset[index], position]


@inline
def nearest_first(tiles: Tiles, block: Block, label: int, limit: float) -> int:
    """Queue the tiles that may hold an enemy of the class `label` within `limit`, the nearest first. Count them."""
    width, zeros = len(block.floors), splat(block.floors.dtype.type(0), GROUP)
    for offset in range(0, width, GROUP):
        store(block.floors, offset, zeros)
        store(block.centers, offset, zeros)
    for index in range(len(tiles.subset)):
        own_low, own_high = extremes(load(block.cells, index * TILE, TILE))
        for offset in range(0, width, GROUP):
            low, high = load(tiles.low, index * width + offset, GROUP), load(tiles.high, index * width + offset, GROUP)
            gap = minimum(maximum(maximum(low - own_high, own_low - high), 0.0), 1.0)
            store(block.floors, offset, grown(load(block.floors, offset, GROUP), gap, tiles.norm))
            centers = load(block.centers, offset, GROUP)
            store(block.centers, offset, farther(centers, (low + high) * 0.5, (own_low + own_high) / 2, 2))
    for bucket in range(_BUCKETS + 1):
        block.counts[bucket] = 0
    n_tiles = len(tiles.classes) // TILE
    for tile in range(n_tiles):
        block.keys[tile] = block.centers[tile]
    for tile in range(n_tiles):
        friendly = tiles.classes[tile * TILE] == label and tiles.classes[tile * TILE + TILE - 1] == label
        if friendly or block.floors[tile] >= limit:
            block.buckets[tile] = -1
        else:
            block.buckets[tile] = min(max((block.buckets[tile] >> _DROPPED_BITS) - _FIRST_BUCKET, 0), _BUCKETS - 1)
            block.counts[block.buckets[tile] + 1] += 1
    for bucket in range(_BUCKETS):
        block.counts[bucket + 1] += block.counts[bucket]
    for tile in range(n_tiles):
        if block.buckets[tile] >= 0:
            block.queue[block.counts[block.buckets[tile]]] = tile
            block.counts[block.buckets[tile]] += 1
    return block.counts[_BUCKETS]  # type: ignore[no-any-return]


@inline
def measure(tiles: Tiles, block: Block, label: int, place: int) -> int:
    """The mask of the slots with an enemy within their limit in a queued tile. Set their `distances` and `near`."""
    norm, tile, size = tiles.norm, block.queue[place], len(tiles.subset)
    first = tile * TILE
    limits = load(block.limits, 0, TILE)
    if not bits(block.floors[tile] < limits):
        return 0
    floors = splat(block.limits.dtype.type(0), TILE)
    for index in range(size):
        cells = load(block.cells, index * TILE, TILE)
        gap = maximum(maximum(tiles.low[index, tile] - cells, cells - tiles.high[index, tile]), 0.0)
        floors = grown(floors, minimum(gap, 1.0), norm)
    slots: int = bits(floors < limits)
    for index in range(size if slots else 0):
        column = tiles.subset[index] * tiles.cells.shape[1]
        store(block.tile, index * TILE, load(tiles.cells, column + first, TILE))
        for lane in range(0, TILE, CACHE_LINE // tiles.cells.itemsize):
            prefetch(tiles.cells, column + block.queue[place + 1] * TILE + lane)
    halves = load(tiles.halves, first, TILE)
    store(block.their_halves, 0, where(load(tiles.classes, first, TILE) == label, halves + np.inf, halves))
    found = 0
    while slots:  # two rows at a time, so that neither waits for its own last sum
        one = lowest_bit(slots)
        slots = without_lowest_bit(slots)
        two = lowest_bit(slots) if slots else one
        slots = without_lowest_bit(slots)
        if not _multiply(block, tiles.n_products, one, two):
            continue
        to_one = (load(block.distances, one * TILE, TILE) + block.halves[one]) * 2
        to_two = (load(block.distances, two * TILE, TILE) + block.halves[two]) * 2
        for index in range(tiles.n_products, size):
            cells, plain = load(block.tile, index * TILE, TILE), tiles.plain[tiles.subset[index]]
            to_one = farther_lanes(to_one, cells, block.cells[index, one], norm, plain)
            to_two = farther_lanes(to_two, cells, block.cells[index, two], norm, plain)
        store(block.distances, one * TILE, to_one)
        store(block.distances, two * TILE, to_two)
        block.near[one], block.near[two] = bits(to_one < block.limits[one]), bits(to_two < block.limits[two])
        found |= int(block.near[one] != 0) << one | int(block.near[two] != 0) << two
    return found


@inline
def _multiply(block: Block, n_products: int, one: int, two: int) -> bool:
    """Set the `distances` of two slots to |b|²/2 - ab. Return whether an enemy may be within the limit of either."""
    bar_one, bar_two = block.limits[one] * _HALF - block.halves[one], block.limits[two] * _HALF - block.halves[two]
    near = 0
    for lane in range(0, TILE, _STRIP):
        to_one = to_two = load(block.their_halves, lane, _STRIP)
        for index in range(n_products):
            cells = load(block.tile, index * TILE + lane, _STRIP)
            to_one -= cells * block.cells[np.uint64(index), np.uint64(one)]
            to_two -= cells * block.cells[np.uint64(index), np.uint64(two)]
        store(block.distances, one * TILE + lane, to_one)
        store(block.distances, two * TILE + lane, to_two)
        near |= bits(to_one < bar_one) | bits(to_two < bar_two)
    return near != 0
