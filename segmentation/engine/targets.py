"""Squared distances in float32 from a tile of points to a few centres, the targets."""

from typing import Any, NamedTuple

import numpy as np

from segmentation.engine.compiling import inlined
from segmentation.engine.lanes import (
    STRIP,
    TILE,
    add,
    load,
    look_up,
    multiply,
    multiply_add,
    prefetch,
    row_starts,
    spread,
    store_rounded,
    store_turned,
)
from segmentation.engine.points import Points, add_square, aligned

_COLUMNS_AHEAD = 96


class Targets(NamedTuple):
    """``coarse`` has the centres as tiles would. ``fine`` has one a column, above a spare row.

    ``halves`` has minus half the squared length of each coarse one.
    ``to_levels[strip, level]`` has a level's squares to a strip of centres, and ``coded[c]`` the sum of those
    to one centre for each point of a tile. Any padding is centres infinitely far away.
    """

    coarse: np.ndarray
    halves: np.ndarray
    fine: np.ndarray
    to_levels: np.ndarray
    coded: np.ndarray


def empty_targets(points: Points, k: int) -> Targets:
    strips = -(-k // STRIP)
    return Targets(
        np.zeros((k + k % 2, len(points.levels.loose)), np.float32),  # They are measured in pairs.
        np.full(k + k % 2, -np.inf, np.float32),
        np.full((points.X.shape[1] + 1, strips * STRIP), np.inf),
        aligned((strips, len(points.levels.spans), STRIP), np.float32),
        aligned((strips * STRIP, TILE), np.float32),
    )


@inlined
def aim(points: Points, centres: np.ndarray, targets: Targets) -> float:
    """Make ``centres`` the targets. Returns the length of the longest coarse one."""
    levels, width, scale = points.levels, targets.fine.shape[1], spread(points.scale)
    longest = 0.0
    for c in range(len(centres)):
        square = 0.0
        for j in range(centres.shape[1]):
            targets.fine[j, c] = centres[c, j]
        for place in range(len(levels.loose)):
            j = levels.loose[place]
            targets.coarse[c, place] = value = (centres[c, j] - points.origin[j]) * points.scale
            square += value * value
        targets.halves[c], longest = -square / 2, square if square > longest else longest
    for strip in range(len(targets.to_levels)):
        for level in range(len(levels.spans)):
            first, squares = levels.spans[level, 0], spread(0.0)
            for j in range(levels.spans[level, 1]):
                column = load(targets.fine, (first + j) * width + strip * STRIP)
                squares = add_square(squares, column, spread(levels.values[level, j]))
            store_rounded(targets.to_levels[strip], level * STRIP, multiply(multiply(squares, scale), scale))
    return longest**0.5


@inlined
def _column(tile: np.ndarray, j: int) -> Any:
    """Later tiles are asked for meanwhile, or memory would rest while a tile serves its other targets."""
    prefetch(tile, (j + _COLUMNS_AHEAD) * TILE)
    return load(tile, j * TILE)


@inlined
def products_with_two(tile: np.ndarray, targets: Targets, first: int) -> tuple:
    """For two targets, each one's product with a tile's rows, less half its own square.

    Twice that, taken from a row's squared length, is their squared distance, in half the arithmetic.
    """
    a, b, coarse = spread(targets.halves[first]), spread(targets.halves[first + 1]), targets.coarse
    for j in range(len(tile)):
        column = _column(tile, j)
        a = multiply_add(column, spread(coarse[first, j]), a)
        b = multiply_add(column, spread(coarse[first + 1, j]), b)
    return a, b


@inlined
def products_with_four(tile: np.ndarray, targets: Targets, first: int) -> tuple:
    """The same for four, which are enough independent sums to keep the processor's multipliers busy."""
    a, b, coarse = spread(targets.halves[first]), spread(targets.halves[first + 1]), targets.coarse
    c, d = spread(targets.halves[first + 2]), spread(targets.halves[first + 3])
    for j in range(len(tile)):
        column = _column(tile, j)
        a = multiply_add(column, spread(coarse[first, j]), a)
        b = multiply_add(column, spread(coarse[first + 1, j]), b)
        c = multiply_add(column, spread(coarse[first + 2, j]), c)
        d = multiply_add(column, spread(coarse[first + 3, j]), d)
    return a, b, c, d


@inlined
def look_up_levels(points: Points, targets: Targets, first: int) -> None:
    """Fill in ``coded`` for the tile of points that begins at ``first``."""
    codes = points.levels.codes
    for lane in range(0, TILE, STRIP):
        starts = row_starts(points.rows, first + lane, len(points.rows) - 1, codes.shape[1])
        for strip in range(len(targets.to_levels)):
            table = targets.to_levels[strip]
            squares = look_up(table, codes, 0, starts)
            for category in range(1, codes.shape[1]):
                squares = add(squares, look_up(table, codes, category, starts))
            store_turned(targets.coded, strip * STRIP * TILE + lane, squares)


@inlined
def with_levels(targets: Targets, c: int, squares: Any) -> Any:
    """A tile's ``squares`` to target ``c`` in the loose columns, and those of its categories."""
    return add(squares, load(targets.coded, c * TILE)) if targets.to_levels.shape[1] else squares
