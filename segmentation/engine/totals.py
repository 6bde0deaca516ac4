"""Running totals of each cluster, from which its mean and the inertia follow without a pass over rows."""

from typing import Any, NamedTuple

import numpy as np

from segmentation.engine.compiling import frozen, inlined, kernel
from segmentation.engine.lanes import (
    STRIP,
    across,
    add,
    load,
    load_first,
    multiply,
    multiply_add,
    spread,
    store,
    subtract,
)
from segmentation.engine.levels import Levels, uncoded
from segmentation.engine.points import AHEAD, aligned, fetch_row

# The columns of `Totals.tallies`. PEAK is the most that SQUARES has been since the last fresh count.
COUNT, MASS, SQUARES, PEAK = range(4)


class Totals(NamedTuple):
    """Weighted ``sums`` and squares of each cluster's rows, measured from its anchor.

    An anchor is where the centre stood at the last fresh count. Measuring from there keeps every digit
    on data far from zero and on tight groups far apart. Columns are padded so that a strip fits after any.
    ``pending`` is the weight of each level that a cluster has gained since the last `add_levels`.
    """

    anchors: np.ndarray
    sums: np.ndarray
    tallies: np.ndarray
    pending: np.ndarray


def empty_totals(k: int, d: int, levels: Levels) -> Totals:
    width = (-(-d // STRIP) + 1) * STRIP
    totals = aligned((2, k, width), np.float64)
    totals.fill(0)
    return Totals(totals[0], totals[1], np.zeros((k, 4)), np.zeros((k, len(levels.spans))))


@inlined
def _add_strip(totals: Totals, at: int, step: Any, weights: Any, squares: Any) -> Any:
    weighted = multiply(step, weights)
    store(totals.sums, at, add(load(totals.sums, at), weighted))
    return multiply_add(step, weighted, squares)


@inlined
def add_row(X: np.ndarray, row: int, weight: float, totals: Totals, c: int) -> None:
    """Count a row in cluster ``c``, or take it out if ``weight`` is negative."""
    d, width = X.shape[1], totals.sums.shape[1]
    squares, weights = spread(0.0), spread(weight)
    j = 0
    while j + STRIP < d:
        step = subtract(load(X, row * d + j), load(totals.anchors, c * width + j))
        squares = _add_strip(totals, c * width + j, step, weights, squares)
        j += STRIP
    step = subtract(load_first(X, row * d + j, d - j), load(totals.anchors, c * width + j))
    squares = _add_strip(totals, c * width + j, step, weights, squares)
    _tally(totals, c, weight, across(squares))


@inlined
def _tally(totals: Totals, c: int, weight: float, squares: float) -> None:
    at = np.uint64(c)  # Unsigned, so that numba does not check for an index from the end.
    totals.tallies[at, COUNT] += 1.0 if weight >= 0 else -1.0
    totals.tallies[at, MASS] += weight
    totals.tallies[at, SQUARES] += squares


@inlined
def add_coded_row(X: np.ndarray, levels: Levels, row: int, weight: float, totals: Totals, c: int) -> None:
    """As `add_row`, but its categories wait for `add_levels`."""
    at, squares = np.uint64(c), 0.0
    for code in levels.codes[np.uint64(row)]:
        totals.pending[at, code] += weight
    for column in levels.loose:
        j = np.uint64(column)
        step = X[np.uint64(row), j] - totals.anchors[at, j]
        totals.sums[at, j] += step * weight
        squares += step * step * weight
    _tally(totals, c, weight, squares)


@inlined
def add_levels(levels: Levels, totals: Totals) -> None:
    """Count each level once for all the rows that brought it or took it away."""
    width = totals.sums.shape[1]
    for c in range(len(totals.pending)):
        squares = spread(0.0)
        for level in range(len(levels.spans)):
            weight, first, count = totals.pending[c, level], levels.spans[level, 0], levels.spans[level, 1]
            if weight != 0:
                totals.pending[c, level] = 0.0
                for j in range(0, count, STRIP):
                    at = c * width + first + j
                    step = subtract(load(levels.values[level], j), load_first(totals.anchors, at, count - j))
                    squares = _add_strip(totals, at, step, spread(weight), squares)
        totals.tallies[c, SQUARES] += across(squares)


@kernel
def count_afresh(
    X: np.ndarray,
    levels: Levels,
    rows: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    anchors: np.ndarray,
    totals: Totals,
) -> None:
    """Start the totals again from the labels."""
    for c in range(len(anchors)):
        for j in range(X.shape[1]):
            totals.anchors[c, j], totals.sums[c, j] = anchors[c, j], 0.0
        for column in range(totals.tallies.shape[1]):
            totals.tallies[c, column] = 0.0
    if len(levels.spans):
        for i in range(len(rows)):
            add_coded_row(X, levels, rows[i], weights[i], totals, labels[i])
        add_levels(levels, totals)
        return
    for i in range(len(rows)):
        if i + AHEAD < len(rows):
            fetch_row(X, rows[i + AHEAD])
        add_row(X, rows[i], weights[i], totals, labels[i])


@inlined
def place_centre(totals: Totals, centres: np.ndarray, c: int) -> float:
    """Put centre ``c`` at the mean of its rows, if it has any. Returns their inertia."""
    tally = totals.tallies[c]
    if tally[COUNT] == 0 or tally[MASS] <= 0:
        return 0.0
    inertia = tally[SQUARES]
    if inertia > tally[PEAK]:
        tally[PEAK] = inertia
    for j in range(centres.shape[1]):
        centres[c, j] = totals.anchors[c, j] + totals.sums[c, j] / tally[MASS]
        shift = centres[c, j] - totals.anchors[c, j]  # As rounded, which matters far from zero.
        inertia -= shift * (2 * totals.sums[c, j] - shift * tally[MASS])
    return 0.0 if inertia < 0 else inertia


@kernel
def place_centres(totals: Totals, centres: np.ndarray) -> float:
    """Put every centre at the mean of its rows. Returns the inertia."""
    inertia = 0.0
    for c in range(len(centres)):
        inertia += place_centre(totals, centres, c)
    return inertia


@kernel
def have_lost_digits(totals: Totals, inertia: float) -> bool:
    """Whether they were once far larger, as when an outlier has left a cluster, and need a fresh count."""
    peak = 0.0
    for c in range(len(totals.tallies)):
        peak += totals.tallies[c, PEAK]
    return peak > 1e4 * inertia


def cluster_sums(
    X: np.ndarray, labels: np.ndarray, k: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of each cluster's rows and its size, both weighted and float64.

    Added over the parts of a table and divided, they give the centres of the next Lloyd pass.

    Examples
    --------
    >>> sums, counts = cluster_sums(np.array([[1.0], [2.0], [7.0]]), np.array([0, 0, 2]), 3)
    >>> sums.tolist(), counts.tolist()
    ([[3.0], [0.0], [7.0]], [2.0, 0.0, 1.0])
    """
    X, labels = frozen(X), np.array(labels, np.int32)
    n, d = X.shape
    weights = np.ones(n) if weights is None else np.array(weights, np.float64)
    if labels.shape != (n,) or weights.shape != (n,) or (n and not 0 <= labels.min() <= labels.max() < k):
        raise ValueError(f"Each of the {n} rows needs one weight and one label from 0 to {k - 1}.")
    levels = uncoded(X)
    totals = empty_totals(k, d, levels)
    count_afresh(X, levels, np.arange(n), weights, labels, np.zeros((k, d)), totals)
    return totals.sums[:, :d].copy(), totals.tallies[:, MASS].copy()
