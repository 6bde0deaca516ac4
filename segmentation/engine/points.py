"""Rows laid out for speed: float32 tiles beside the float64 table, which always has the last word."""

import math
from typing import Any, NamedTuple

import numpy as np

from segmentation.engine.compiling import inlined, kernel
from segmentation.engine.lanes import (
    STRIP,
    TILE,
    across,
    gather,
    if_less,
    load,
    load_first,
    multiply,
    multiply_add,
    prefetch,
    root,
    row_starts,
    spread,
    store,
    store_rounded,
    subtract,
)
from segmentation.engine.levels import Levels, uncoded

ROUNDING = 2.0**-23  # Twice the largest relative error of one float32 operation.
AHEAD = 16  # How many rows early to ask for a row, so that waiting for memory overlaps with work.


class Points(NamedTuple):
    """Some ``rows`` of the table ``X``, each with a positive weight.

    ``tiles[t, j]`` is loose column ``j`` of `TILE` rows, as ``(x - origin) * scale``. ``lengths`` are the
    rows' own in those columns, and infinite where products of them could overflow.
    """

    X: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    origin: np.ndarray
    scale: float
    tiles: np.ndarray
    lengths: np.ndarray
    levels: Levels


def all_points(X: np.ndarray, weights: np.ndarray | None = None, levels: Levels | None = None) -> Points:
    """Every row of a `frozen` table."""
    # A poor origin or scale costs only speed, so a few rows will do. A median ignores outliers.
    few = np.sort(X[:: len(X) // 32 + 1], axis=0)
    reach = float((few[-1] - few[0]).max())
    weights = np.ones(len(X)) if weights is None else weights
    origin, scale = few[len(few) // 2], 1 / reach if reach > 0 else 1.0
    return _lay_out(X, np.arange(len(X)), weights, origin, scale, levels or uncoded(X))


def some_points(points: Points, chosen: np.ndarray, weights: np.ndarray) -> Points:
    """The points at the positions ``chosen``, with new weights."""
    rows = points.rows.take(chosen)
    return _lay_out(points.X, rows, weights, points.origin, points.scale, points.levels)


def _lay_out(
    X: np.ndarray, rows: np.ndarray, weights: np.ndarray, origin: np.ndarray, scale: float, levels: Levels
) -> Points:
    count = -(-len(rows) // TILE)
    tiles = empty_tiles(count, len(levels.loose))
    points = Points(X, rows, weights, origin, scale, tiles, np.empty(count * TILE, np.float32), levels)
    _fill(points)
    return points


def empty_tiles(count: int, columns: int) -> np.ndarray:
    return aligned((count, columns, TILE), np.float32)


def aligned(shape: tuple[int, ...], kind: type) -> np.ndarray:
    """An empty array that begins on a cache line, since a load or store across two lines costs double."""
    room: np.ndarray = np.empty(math.prod(shape) + 16, kind)
    return np.ndarray(shape, kind, room, -room.ctypes.data % 64)


@inlined
def fetch_row(X: np.ndarray, row: int) -> None:
    """Ask for a row that will be read soon. The processor follows a very long row by itself."""
    d, j = X.shape[1], 0
    while j < min(d, 64):
        prefetch(X, row * d + j)
        j += 8
    prefetch(X, row * d + d - 1)


@inlined
def fill_tile(
    X: np.ndarray,
    rows: np.ndarray,
    first: int,
    columns: np.ndarray,
    origin: np.ndarray,
    scale: float,
    tile: np.ndarray,
) -> None:
    """Lay out some ``columns`` of the rows from ``rows[first]`` on. The last row fills up the last tile."""
    d, last = X.shape[1], len(rows) - 1
    for strip in range(TILE // STRIP):
        i = first + strip * STRIP
        # Later rows are asked for: their ends at once, and the rest a line at a time, amid the arithmetic.
        for later in range(i + AHEAD, min(i + AHEAD + STRIP, len(rows)) if len(columns) == d else 0):
            prefetch(X, rows[later] * d + d - 1)
            prefetch(X, rows[later] * d + max(d - 1 - STRIP, 0))
        starts = row_starts(rows, i, last, d)
        for place in range(len(columns)):
            j = columns[place]
            prefetch(X, rows[np.uint64(min(i + AHEAD + place % STRIP, last))] * d + j - j % STRIP)
            values = multiply(subtract(gather(X, j, starts), spread(origin[j])), spread(scale))
            store_rounded(tile, place * TILE + strip * STRIP, values)


@kernel
def _fill(points: Points) -> None:
    for t in range(len(points.tiles)):
        tile = points.tiles[t]
        fill_tile(points.X, points.rows, t * TILE, points.levels.loose, points.origin, points.scale, tile)
        length = spread(np.float32(1e-22))  # Covers distances so small that their squares underflow.
        for j in range(len(tile)):
            column = load(tile, j * TILE)
            length = multiply_add(column, column, length)
        length = if_less(length, spread(np.float32(1e36)), root(length), spread(np.float32(np.inf)))
        store(points.lengths, t * TILE, length)


@inlined
def add_square(total: Any, a: Any, b: Any) -> Any:
    step = subtract(a, b)
    return multiply_add(step, step, total)


@inlined
def squares_to_four(tile: np.ndarray, others: np.ndarray, first: int) -> tuple:
    """Squared distances from a tile's rows to four of ``others``, good to their last digits."""
    a = b = c = d = spread(np.float32(0))
    for j in range(len(tile)):
        column = load(tile, j * TILE)
        a = add_square(a, column, spread(others[first, j]))
        b = add_square(b, column, spread(others[first + 1, j]))
        c = add_square(c, column, spread(others[first + 2, j]))
        d = add_square(d, column, spread(others[first + 3, j]))
    return a, b, c, d


@inlined
def quick_square(X: np.ndarray, row: int, centres: np.ndarray, c: int) -> float:
    """A squared distance in float64, added in the order that is quickest."""
    d, total, j = X.shape[1], spread(0.0), 0
    while j < d:
        total = add_square(total, load_first(X, row * d + j, d - j), load_first(centres, c * d + j, d - j))
        j += STRIP
    return across(total)


@inlined
def closest(X: np.ndarray, row: int, centres: np.ndarray) -> tuple[int, float]:
    """The centre with the least `quick_square` to a row, and that square."""
    chosen, least = 0, np.inf
    for c in range(len(centres)):
        square = quick_square(X, row, centres, c)
        if square < least:
            chosen, least = c, square
    return chosen, least


@inlined
def exact_square(X: np.ndarray, row: int, centres: np.ndarray, c: int) -> float:
    """The squared distance that defines "nearest": float64, added from left to right."""
    total = 0.0
    for j in range(X.shape[1]):
        step = X[row, j] - centres[c, j]
        total += step * step
    return total
