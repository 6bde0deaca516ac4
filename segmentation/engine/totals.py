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
from segmentation.engine.points import AHEAD, aligned, fetch_row

# The columns of `Totals.tallies`. PEAK is the most that SQUARES has been since the last fresh count.
COUNT, MASS, SQUARES, PEAK = range(4)


class Totals(NamedTuple):
    """Weighted ``sums`` and squares of each cluster's rows, measured from its anchor.

    An anchor is where the centre stood at the last fresh count. Measuring from there keeps every digit
    on data far from zero and on tight groups far apart. Columns are padded to whole strips.
    """

    anchors: np.ndarray
    sums: np.ndarray
    tallies: np.ndarray


def empty_totals(k: int, d: int) -> Totals:
    width = -(-d // STRIP) * STRIP
    totals = aligned((2, k, width), np.float64)
    totals.fill(0)
    return Totals(totals[0], totals[1], np.zeros((k, 4)))


@inlined
def _add_strip(totals: Totals, at: int, values: Any, weights: Any, squares: Any) -> Any:
    step = subtract(values, load(totals.anchors, at))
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
        squares = _add_strip(totals, c * width + j, load(X, row * d + j), weights, squares)
        j += STRIP
    squares = _add_strip(totals, c * width + j, load_first(X, row * d + j, d - j), weights, squares)
    at = np.uint64(c)  # Unsigned, so that numba does not check for an index from the end.
    totals.tallies[at, COUNT] += 1.0 if weight >= 0 else -1.0
    totals.tallies[at, MASS] += weight
    totals.tallies[at, SQUARES] += across(squares)


@kernel
def count_afresh(
    X: np.ndarray,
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
    totals = empty_totals(k, d)
    count_afresh(X, np.arange(n), weights, labels, np.zeros((k, d)), totals)
    return totals.sums[:, :d].copy(), totals.tallies[:, MASS].copy()
