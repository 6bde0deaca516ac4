"""Do rows thin out at the border between two clusters, or is it a plain cut through one group?

The rows that lie straight across a border are placed on the line between the two centres. In a single
cloud no stretch of that line is thinner than both of its ends, so a thinner one is evidence of two groups.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load on first use.

from segmentation.core import progress
from segmentation.evaluation.ties import spread_ties

MOST_NEIGHBOURS = 8
# Two clusters meet only at a corner if less of either than this lies across their border.
_CORNER = 0.3
# A small table is spread several times over, so that chance in the spreading decides nothing.
_SPREAD_ROWS = 4_000
_MOST_SPREADS = 16

# Stretches are in sixteenths of the line: how far the ends reach either side of the two centres, and where
# the valley starts and stops. Groups differ in spread, so it need not lie midway.
_PARTS, _REACH = 16, 4
_FIRST, _SECOND, _START, _STOP = np.array(
    [
        (first, second, start, stop)
        for first, second in ((1, 1), (2, 2), (4, 4), (1, 4), (4, 1))
        for start in range(max(2, first), _PARTS, 2)
        for stop in range(start + 4, _PARTS - max(2, second) + 1, 2)
    ]
).T


@dataclass(frozen=True)
class Border:
    """`valley` is the density between clusters `a` and `b` over that at the thinner centre.

    `sureness` is how far it lies below 1, in standard errors.
    """

    a: int
    b: int
    valley: float
    sureness: float


class Spread:
    """Rows without the gaps between the steps of a scale or the levels of a category.

    `categories` are the coordinates of each category.
    """

    def __init__(self, X: np.ndarray, rng: np.random.Generator, *, categories: Sequence[slice] = ()) -> None:
        self.X, self.copies = X, int(np.clip(_SPREAD_ROWS // len(X), 1, _MOST_SPREADS))
        self.levels = [(span, _distinct(X[:, span])) for span in categories]
        is_number = np.ones(X.shape[1], bool)
        for span in categories:
            is_number[span] = False
        self.points = np.tile(X, (self.copies, 1))
        if is_number.any():
            spreads = [spread_ties(X[:, is_number], rng) for _ in range(self.copies)]
            self.points[:, is_number] = np.vstack(spreads)
        self.lengths = (self.points**2).sum(axis=1)
        self.blur = rng.uniform(-0.5, 0.5, (len(categories), len(self.points)))


def measure_borders(
    spread: Spread, labels: np.ndarray, weights: np.ndarray, *, cells: np.ndarray | None = None
) -> list[Border]:
    """The border of each cluster with each neighbour.

    The middle of a merged cluster may lie outside it, so borders are measured between the `cells` that
    clusters consist of. Two clusters are as clearly parted as their least clearly parted cells.
    """
    _, first, cells = np.unique(labels if cells is None else cells, return_index=True, return_inverse=True)
    clusters, rows = labels[first], _Clustered(spread, cells, weights)
    found: dict[tuple[int, ...], list[tuple[float, float]]] = {}
    for a, b, is_nearest in _neighbours(rows.gaps, clusters):
        progress.checkpoint()
        places, across = rows.across(a, b)
        if is_nearest or min(rows.share(across, a), rows.share(across, b)) >= _CORNER:
            measured = deepest_valley(places, rows.weights[across], copies=rows.copies)
            found.setdefault(tuple(sorted(clusters[[a, b]].tolist())), []).append(measured)
    return [
        Border(a, b, max(valley for valley, _ in each), min(sureness for _, sureness in each))
        for (a, b), each in sorted(found.items())
    ]


def _neighbours(gaps: np.ndarray, clusters: np.ndarray) -> Iterator[tuple[int, int, bool]]:
    """Near cells of two clusters with no third between them, and whether either is the other's nearest."""
    is_own = clusters[:, None] == clusters
    near = np.argsort(np.where(is_own, np.inf, gaps), kind="stable")[:, :MOST_NEIGHBOURS]
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(near.tolist()) for b in row if not is_own[a, b]}
    for a, b in sorted(pairs):
        if (gaps[a] + gaps[b] >= gaps[a, b] * (1 - 1e-9)).all():
            yield a, b, bool(near[a, 0] == b or near[b, 0] == a)


def _distinct(rows: np.ndarray) -> np.ndarray:
    """A category's rows, told apart by one sum first, since sorting whole rows is slow."""
    sums = np.einsum("ij,j", rows, np.pi ** np.linspace(0, 1, rows.shape[1]))
    return np.unique(rows[np.unique(sums, return_index=True)[1]], axis=0)


class _Clustered:
    """Spread rows, with their squared distances to each cluster's centre."""

    def __init__(self, spread: Spread, labels: np.ndarray, weights: np.ndarray) -> None:
        self.sizes, self.copies, self._spread = np.bincount(labels), spread.copies, spread
        members = (labels == c for c in range(self.sizes.size))
        self.centres = np.array([np.average(spread.X[own], axis=0, weights=weights[own]) for own in members])
        self.gaps = np.array([((self.centres - centre) ** 2).sum(axis=1) for centre in self.centres])
        self.labels, self.weights = np.tile(labels, self.copies), np.tile(weights, self.copies)
        self._squares = (
            (self.centres**2).sum(axis=1)[:, None] - 2 * self.centres @ spread.points.T + spread.lengths
        )

    def share(self, rows: np.ndarray, cluster: int) -> float:
        return float(np.count_nonzero(self.labels[rows] == cluster) / self.copies / self.sizes[cluster])

    def across(self, a: int, b: int) -> tuple[np.ndarray, np.ndarray]:
        """The places, from 0 at `a` to 1 at `b`, of the rows straight across their border; and those rows.

        Rows of other clusters count too: two cells alone narrow towards their border, as a valley would.
        """
        squares, gap = self._squares, max(self.gaps[a, b], 1e-300)
        places = (squares[a] - squares[b] + gap) / (2 * gap)
        # How much farther each third centre is than these two, once a row is slid along the line to midway.
        others = np.delete(np.arange(len(squares)), [a, b])
        slid = np.outer(self.gaps[a, others] + gap - self.gaps[b, others], places - 0.5)
        rows = np.flatnonzero((squares[others] + slid >= squares[a] - 1e-9 * gap).all(axis=0))
        places, labels = places[rows], self.labels[rows]
        places[labels == a] = self._left_out(places[labels == a], squares[a, rows[labels == a]], a, gap)
        places[labels == b] = 1 - self._left_out(
            1 - places[labels == b], squares[b, rows[labels == b]], b, gap
        )
        # Blurred by its whole range on this line, a category that is unrelated to the rest leaves no gap.
        line = (self.centres[b] - self.centres[a]) / gap
        ranges = np.array([np.ptp(levels @ line[span]) for span, levels in self._spread.levels])
        return places + ranges @ self._spread.blur[:, rows], rows

    def _left_out(self, places: np.ndarray, squares: np.ndarray, cluster: int, gap: float) -> np.ndarray:
        """Places as if each row had not drawn its centre towards itself, which parts a wide table's rows."""
        pull = 1 / max(self.sizes[cluster] - 1, 1)
        length = gap * (1 + 2 * pull * places) + pull**2 * squares
        return (1 + pull) * (places * gap + pull * squares) / np.maximum(length, 1e-300)


def deepest_valley(places: np.ndarray, weights: np.ndarray, *, copies: int = 1) -> tuple[float, float]:
    """The `valley` and `sureness` of the stretch between 0 and 1 that is most surely thinner than both."""
    parts = np.floor(places * _PARTS + _REACH + 1).clip(0, _PARTS + 2 * _REACH + 1).astype(np.intp)
    below = np.cumsum([np.bincount(parts, weights**p, _PARTS + 2 * _REACH + 2) for p in (1, 2)], axis=1)

    def between(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return (below[:, stop + _REACH] - below[:, start + _REACH]) / copies

    middle = between(_START, _STOP)
    ends = (between(-_FIRST, _FIRST), _FIRST), (between(_PARTS - _SECOND, _PARTS + _SECOND), _SECOND)
    valleys, sureness = zip(
        *(_thinner(middle, _STOP - _START, end, 2 * half) for end, half in ends), strict=True
    )
    best = np.minimum(*sureness).argmax()
    return float(np.maximum(*valleys)[best]), float(np.minimum(*sureness)[best])


def _thinner(
    middle: np.ndarray, width: np.ndarray, end: np.ndarray, end_width: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The ratio of two densities, and the signed root of the likelihood ratio against their being equal.

    Each stretch comes as its sum of weights and of squared weights.
    """
    total, squared = middle + end + 1e-12
    inside, outside = middle[0] * total / squared, end[0] * total / squared
    expected = (inside + outside + 1e-12) / (width + end_width)
    xlogy = scipy.special.xlogy
    deviance = xlogy(inside, inside / (expected * width)) + xlogy(outside, outside / (expected * end_width))
    ratio = (inside + 0.25) / width / ((outside + 0.25) / end_width)
    return ratio, np.sign(expected * width - inside) * np.sqrt(2 * deviance.clip(0))
