"""Two ways out of an optimum of Lloyd's algorithm: moving one row, and moving one centre."""

from typing import NamedTuple

import numpy as np

from segmentation.engine.compiling import as_bool, as_int, inlined, kernel
from segmentation.engine.lloyd import Division, descend, move
from segmentation.engine.points import Points, closest, quick_square
from segmentation.engine.seeding import pick
from segmentation.engine.totals import COUNT, MASS, have_lost_digits, place_centre

_TRIAL_PASSES = 60
_SHORT = 0.75  # The share of the way to a row that a centre leaves untravelled.
_TURNS = 20  # Rounds of single moves in one trial.
_EXACT_COST = 15  # How much dearer a row is to measure in float64 than in a tile.
_GAIN = 1e-4  # The share of inertia that a swap must gain to renew a chain's patience.
# The patience that other trials use up. Where most come back to the best, few optima are left to find.
_BACK, _ELSEWHERE = 4.0, 0.6
LEFT, FULL = range(2)


class Search(NamedTuple):
    """A chain of swaps: the ``best`` centres so far and, a trial, two ``draws``, its end and its inertia.

    The first trials swap nothing, and begin at the ``starts``.
    ``row_odds`` and ``centre_odds`` are running totals of the odds of joining and of leaving the centres.
    ``patience`` has what is `LEFT` of it, and its `FULL` amount.
    """

    starts: np.ndarray
    best: np.ndarray
    draws: np.ndarray
    ends: np.ndarray
    inertias: np.ndarray
    row_odds: np.ndarray
    centre_odds: np.ndarray
    patience: np.ndarray


@kernel
def try_swaps(
    points: Points, part: Division, search: Search, slack: float, tolerance: float, passes: float
) -> tuple[int, float]:
    """Again and again, move one of the best centres towards a costly row, settle, and keep any gain.

    A trial that will not come within ``slack`` of the best is dropped early; with no ``tolerance``, the
    others get single moves too. Stops after about the work of ``passes`` passes, or when patience runs out.
    Returns the trials made and the work spent.
    """
    centres, n, k = part.centres, len(points.rows), len(part.centres)
    least, spent = np.inf, 0.0
    for trial in range(len(search.draws)):
        if (trial > len(search.starts) and spent > passes) or search.patience[LEFT] <= 0:
            return trial, spent
        is_swap = trial >= len(search.starts)
        _copy(search.best if is_swap else search.starts[trial], centres)
        if is_swap:
            # Odd trials favour a centre that would hardly be missed; even ones take any.
            draw = search.draws[trial, 0]
            leaving = pick(search.centre_odds, k, draw) if trial % 2 else int(draw * k)
            row = points.rows[pick(search.row_odds, n, search.draws[trial, 1])]
            # Among many columns a row is far from all others, and a centre on it would win no second row.
            # So half of the trials stop short, on the way to it from its own centre, and split that cluster.
            own, back = closest(points.X, row, centres)[0], _SHORT if trial % 4 < 2 else 0.0
            for j in range(centres.shape[1]):
                centres[leaving, j] = points.X[row, j] + back * (centres[own, j] - points.X[row, j])
        target, inertia, afresh = least * (1 + slack), np.inf, as_bool(True)
        for turn in range(_TURNS + 1):
            inertia, made, _, _ = descend(
                points, part, afresh, as_int(_TRIAL_PASSES), tolerance, as_bool(True), target
            )
            spent += made + 1
            afresh = have_lost_digits(part.totals, inertia)
            if afresh:
                continue
            if inertia > target or tolerance > 0 or turn == _TURNS or (turn and spent > passes):
                break
            moved, weighed = _move_rows(points, part)
            spent += _EXACT_COST * weighed / n
            if not moved:
                break
        search.inertias[trial] = inertia
        if is_swap and inertia < least * (1 - _GAIN):
            search.patience[LEFT] = search.patience[FULL]
        elif is_swap:
            search.patience[LEFT] -= _BACK if inertia < least * (1 + _GAIN) else _ELSEWHERE
        _copy(centres, search.ends[trial])
        if trial == 0 or inertia < least * (1 - 1e-12):
            least = inertia
            _copy(centres, search.best)
            _set_odds(points, part, search)
    return len(search.draws), spent


@inlined
def _move_rows(points: Points, part: Division) -> tuple[int, int]:
    """Hartigan's moves: move each row whose going lowers inertia once both centres have shifted.

    The margins of the last pass rule out most rows. Returns how many moved, and how many were weighed.
    """
    found, tallies, centres = part.found, part.totals.tallies, part.centres
    lightest, moved, weighed = np.inf, 0, 0
    for c in range(len(centres)):
        if tallies[c, MASS] < lightest:
            lightest = tallies[c, MASS]
    for i in range(len(points.rows)):
        own, weight, near = found.labels[i], points.weights[i], np.float64(found.near[i])
        mass, next_near = tallies[own, MASS], near + found.margin[i]
        if next_near * lightest * (mass - weight) > near * mass * (lightest + weight):
            continue
        if tallies[own, COUNT] < 2 or mass <= weight:
            continue
        weighed += 1
        least, chosen = np.inf, as_int(own)
        for c in range(len(centres)):
            # Staying gets a head start, so that rounding cannot send a row to and fro.
            after = (mass - weight) * (1 + 1e-12) if c == own else tallies[c, MASS] + weight
            cost = quick_square(points.X, points.rows[i], centres, c) * tallies[c, MASS] / after
            if cost < least:
                least, chosen = cost, c
        if chosen != own:
            found.labels[i], found.moves[0, 0], found.moves[0, 1] = chosen, i, own
            move(points, part.totals, found.labels, found.moves, as_int(1))
            place_centre(part.totals, centres, as_int(own))
            place_centre(part.totals, centres, chosen)
            moved += 1
    return moved, weighed


@inlined
def _set_odds(points: Points, part: Division, search: Search) -> None:
    """A row's odds grow with its cost. A centre's fall with what its rows would pay to go elsewhere."""
    found, losses, total = part.found, search.centre_odds, 0.0
    for c in range(len(losses)):
        losses[c] = 1e-100
    for i in range(len(points.rows)):
        label, weight = as_int(found.labels[i]), points.weights[i]
        total += weight * quick_square(points.X, points.rows[i], part.centres, label)
        search.row_odds[i] = total
        losses[label] += weight * found.margin[i]
    total = 0.0
    for c in range(len(losses)):
        total += 1 / (losses[c] * losses[c])
        losses[c] = total


@inlined
def _copy(source: np.ndarray, copy: np.ndarray) -> None:
    for c in range(source.shape[0]):
        for j in range(source.shape[1]):
            copy[c, j] = source[c, j]
