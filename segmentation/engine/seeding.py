"""Where a restart begins: k-means++, or random rows."""

import math
from typing import Any, NamedTuple

import numpy as np

from segmentation.engine.compiling import inlined, kernel
from segmentation.engine.lanes import (
    STRIP,
    TILE,
    across,
    if_less,
    load,
    load_first,
    load_widened,
    lowest_bit,
    multiply,
    multiply_add,
    not_above,
    spread,
    store,
)
from segmentation.engine.points import ROUNDING, Points, aligned, quick_square, squares_to_four
from segmentation.engine.targets import Targets, aim, empty_targets, look_up_levels, with_levels

_SHARP = 4e3 * ROUNDING  # A distance that is this share of a row's length is sharp enough to draw by.


class _Tried(NamedTuple):
    """The ``rows`` drawn for one centre, copied and as ``targets``, and every point's ``squares`` to each."""

    rows: np.ndarray
    targets: Targets
    squares: np.ndarray
    scratch: np.ndarray


def seed_centres(
    points: Points, k: int, rng: np.random.Generator, *, uniform: bool = False, tries: int | None = None
) -> np.ndarray:
    """Pick ``k`` rows, each with odds of its weight times its squared distance to those already picked.

    Of ``tries`` draws for each, the one that lowers inertia most is kept. With ``uniform`` the odds are the
    weights alone, among the rows that differ from those already picked.
    """
    tries = tries or (1 if uniform else 2 + int(math.log(k)))
    d, fours = points.X.shape[1], -(-tries // 4) * 4
    centres, scratch = np.empty((k, d)), aligned((2 + fours, len(points.lengths)), np.float64)
    tried = _Tried(
        np.empty((fours, d)), empty_targets(points, fours), scratch[2:], np.empty(TILE, np.float32)
    )
    _seed(points, rng.random((k, tries)), uniform, tried, scratch[0], scratch[1], centres)
    return centres


@inlined
def pick(running: np.ndarray, count: int, draw: float) -> int:
    """The position that a draw from [0, 1) lands on, given running totals of ``count`` odds."""
    mark, low, high = draw * running[count - 1], 0, count - 1
    while low < high:
        middle = (low + high) >> 1
        if running[middle] > mark:
            high = middle
        else:
            low = middle + 1
    return low


@inlined
def _widen(points: Points, tried: _Tried, attempt: int, first: int, squares: Any) -> None:
    """Keep a tile's squares in float64, measuring again those that float32 blurs or cannot hold."""
    unit, exact = spread(1 / points.scale), tried.squares[attempt]
    store(tried.scratch, 0, squares)
    for lane in range(0, TILE, STRIP):
        store(exact, first + lane, multiply(multiply(load_widened(tried.scratch, lane), unit), unit))
    least = multiply(load(points.lengths, first), spread(np.float32(_SHARP)))
    doubtful = not_above(squares, multiply(least, least)) | not_above(spread(np.float32(1e37)), squares)
    while doubtful:
        i = first + lowest_bit(doubtful)
        row = points.rows[min(i, len(points.rows) - 1)]
        exact[i] = quick_square(points.X, row, tried.rows, attempt)
        doubtful &= doubtful - 1


@inlined
def _lower(weights: np.ndarray, squares: np.ndarray, after: np.ndarray) -> float:
    """Cap the squares to a tried row at those to the centres so far. Returns their inertia."""
    inertia = spread(0.0)
    for i in range(0, len(weights), STRIP):
        new, old = load(after, i), load(squares, i)
        new = if_less(new, old, new, old)
        store(after, i, new)
        inertia = multiply_add(new, load_first(weights, i, len(weights) - i), inertia)
    return across(inertia)


@kernel
def _seed(
    points: Points,
    draws: np.ndarray,
    uniform: bool,
    tried: _Tried,
    running: np.ndarray,
    squares: np.ndarray,
    centres: np.ndarray,
) -> None:
    n, d = len(points.rows), points.X.shape[1]
    for i in range(len(squares)):
        squares[i] = np.inf if i < n else 0.0
    for c in range(len(centres)):
        total, tries = 0.0, draws.shape[1] if c else 1
        for i in range(n):
            total += points.weights[i] * (1.0 if c == 0 or (uniform and squares[i] > 0) else squares[i])
            running[i] = total
        for attempt in range(len(tried.rows)):
            i = pick(running, n, draws[c, min(attempt, tries - 1)])
            for j in range(d):
                tried.rows[attempt, j] = points.X[points.rows[i], j]
        aim(points, tried.rows, tried.targets)
        for t in range(len(points.tiles)):
            if points.levels.codes.shape[1]:
                look_up_levels(points, tried.targets, t * TILE)
            for four in range(0, tries, 4):
                to = squares_to_four(points.tiles[t], tried.targets.coarse, four)
                for attempt in range(four, min(four + 4, tries)):
                    _widen(
                        points,
                        tried,
                        attempt,
                        t * TILE,
                        with_levels(tried.targets, attempt, to[attempt - four]),
                    )
        least, best = np.inf, 0
        for attempt in range(tries):
            inertia = _lower(points.weights, squares, tried.squares[attempt])
            if inertia < least:
                least, best = inertia, attempt
        for i in range(n):
            squares[i] = tried.squares[best, i]
        for j in range(d):
            centres[c, j] = tried.rows[best, j]
