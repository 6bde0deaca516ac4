"""Lloyd's algorithm: passes that assign the points and update the totals for those that moved."""

from typing import NamedTuple

import numpy as np

from segmentation.engine.compiling import as_int, inlined, kernel
from segmentation.engine.lanes import prefetch
from segmentation.engine.nearest import Nearest, empty_nearest, find_nearest
from segmentation.engine.points import AHEAD, Points, fetch_row, quick_square
from segmentation.engine.totals import (
    COUNT,
    Totals,
    add_coded_row,
    add_levels,
    add_row,
    count_afresh,
    empty_totals,
    place_centres,
)

_FEW_MOVES = 16  # So few are quicker to count one by one than level by level.
_PATIENCE = 30  # A run is given up when this many passes like its last would not reach the target.


class Division(NamedTuple):
    """Points in clusters, changed in place. ``centres`` are the means; ``aims`` and ``last`` are scratch."""

    found: Nearest
    totals: Totals
    centres: np.ndarray
    aims: np.ndarray
    last: np.ndarray


def empty_division(points: Points, centres: np.ndarray) -> Division:
    """A partition for `descend` to begin afresh from a copy of ``centres``."""
    k, d = centres.shape
    return Division(
        empty_nearest(points, k),
        empty_totals(k, d, points.levels),
        centres.copy(),
        centres.copy(),
        centres.copy(),
    )


@kernel
def move(points: Points, totals: Totals, labels: np.ndarray, moves: np.ndarray, count: int) -> None:
    """Bring the totals up to date with the first ``count`` moves, which the labels already show."""
    if len(points.levels.spans) and count > _FEW_MOVES:
        for m in range(count):
            i = moves[m, 0]
            add_coded_row(points.X, points.levels, points.rows[i], -points.weights[i], totals, moves[m, 1])
            add_coded_row(points.X, points.levels, points.rows[i], points.weights[i], totals, labels[i])
        add_levels(points.levels, totals)
        return
    for m in range(count):
        if m + 2 * AHEAD < count:
            later = moves[m + 2 * AHEAD, 0]
            prefetch(points.rows, later)
            prefetch(points.weights, later)
            prefetch(labels, later)
        if m + AHEAD < count:
            fetch_row(points.X, points.rows[moves[m + AHEAD, 0]])
        i = moves[m, 0]
        add_row(points.X, points.rows[i], -points.weights[i], totals, moves[m, 1])
        add_row(points.X, points.rows[i], points.weights[i], totals, labels[i])


@inlined
def _reseed(points: Points, part: Division, empty: int) -> bool:
    """Label the point that is worst served with an empty cluster, and list that move."""
    labels, worst, chosen = part.found.labels, 0.0, -1
    for i in range(len(points.rows)):
        if part.totals.tallies[labels[i], COUNT] > 1:
            cost = points.weights[i] * quick_square(points.X, points.rows[i], part.centres, as_int(labels[i]))
            if cost > worst:
                worst, chosen = cost, i
    if chosen < 0:
        return False
    part.found.moves[0, 0], part.found.moves[0, 1] = chosen, labels[chosen]
    labels[chosen] = empty
    for j in range(points.X.shape[1]):
        part.totals.anchors[empty, j], part.totals.sums[empty, j] = points.X[points.rows[chosen], j], 0.0
    for column in range(part.totals.tallies.shape[1]):
        part.totals.tallies[empty, column] = 0.0
    return True


@kernel
def descend(
    points: Points,
    part: Division,
    afresh: bool,
    passes: int,
    tolerance: float,
    momentum: bool,
    target: float,
) -> tuple[float, int, int, bool]:
    """Make up to ``passes`` passes. Returns the inertia, the passes made, the last one's moves, and "done".

    It is done when a plain pass gains at most ``tolerance`` of the inertia, or when it gains so slowly that
    it will not get below ``target``. With ``momentum``, points are assigned to where the centres are heading,
    for as long as that gains; this crosses in tens of passes the plateaus that take Lloyd hundreds.
    """
    found, totals, centres = part.found, part.totals, part.centres
    inertia = np.inf if afresh else place_centres(totals, centres)
    streak, moved = 0, 0
    for made in range(1, passes + 1):
        push = streak / (streak + 2.0) if momentum else 0.0
        for c in range(len(centres)):
            for j in range(centres.shape[1]):
                part.aims[c, j] = centres[c, j] + push * (centres[c, j] - part.last[c, j])
                part.last[c, j] = centres[c, j]
        moved = find_nearest(points, part.aims, found, not afresh)
        if afresh:
            count_afresh(points.X, points.levels, points.rows, points.weights, found.labels, centres, totals)
        else:
            move(points, totals, found.labels, found.moves, moved)
        before, inertia = inertia, place_centres(totals, centres)
        for c in range(len(centres)):
            if totals.tallies[c, COUNT] == 0:
                reseeded = int(_reseed(points, part, c))
                move(points, totals, found.labels, found.moves, reseeded)
                inertia = place_centres(totals, centres)
        gain = before - inertia
        if afresh:
            afresh, moved = False, len(points.rows)
        elif gain > tolerance * inertia and inertia - _PATIENCE * gain < target:
            streak += 1
        elif push == 0:
            return inertia, made, moved, True
        else:
            streak = 0
    return inertia, passes, moved, False
