"""Weighted samples that stand in for a large table without losing its small, far groups."""

import numpy as np

from segmentation.engine.compiling import frozen, inlined, kernel
from segmentation.engine.nearest import Nearest, empty_nearest, find_nearest
from segmentation.engine.points import Points, all_points, some_points
from segmentation.engine.seeding import seed_centres

# The samples that a run draws for itself. A smaller shared one would tip every run towards the same one
# of two nearly equal optima.
_OWN = 3


def sample_sizes(n: int, k: int) -> list[int]:
    """The growing samples on which a run warms up. A small table has none."""
    size, sizes = max(1024, 64 * k), []
    while 4 * size <= n:
        sizes.append(size)
        size *= 6
    # A last sample, on which runs can meet, where the others leave a long step to all rows.
    if 1 < len(sizes) <= _OWN and n >= max(72 * sizes[0], 6 * sizes[-1]):
        sizes.append(n // 4)
    return sizes


def tolerance_for(sample: Points) -> float:
    """The gain, as a share of inertia, below which a pass would only fit the sample's chance features."""
    return 0.02 / len(sample.rows)


class Sampler:
    """Draws rows by lottery, with more tickets for those that matter, and weights them to undo that.

    A group that deserves a centre either holds much of a rough clustering's inertia or is one of its
    clusters. Both earn tickets, so a sample has the group however few its rows.

    Each run draws samples of the ``small_sizes`` for itself. The ``large`` ones are drawn once for all.
    """

    def __init__(self, points: Points, k: int, rng: np.random.Generator) -> None:
        n, weights = len(points.rows), points.weights
        sizes = sample_sizes(n, k)
        own = min(max(len(sizes) - 1, 2), _OWN)
        self.points, self.small_sizes = points, sizes[:own]
        chosen = rng.integers(n, size=sizes[0])
        found = empty_nearest(points, k)
        find_nearest(points, seed_centres(some_points(points, chosen, weights[chosen]), k, rng), found, False)
        self._held = np.empty(n, np.int32)
        self._tickets = np.empty(4 * n, np.int32)
        self._tickets = self._tickets[: _deal(weights, found, np.zeros(k), self._held, self._tickets)]
        self.large = []
        for size in sizes[own:]:
            chosen, weights = self._choose(size, rng)
            # A copy of the rows, since scattered ones are slow to read and these are read often.
            rows = points.rows.take(chosen)
            self.large.append(
                all_points(frozen(points.X.take(rows, axis=0)), weights, points.levels.of_rows(rows))
            )

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return some_points(self.points, *self._choose(size, rng))

    def _choose(self, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """One ticket from each of ``size`` equal stretches, so that sorted rows are covered evenly."""
        stretch = len(self._tickets) / size
        chosen = self._tickets.take(
            ((np.arange(size) + rng.random(size)) * stretch).astype(np.intp), mode="clip"
        )
        return chosen, self.points.weights.take(chosen) * stretch / self._held.take(chosen)


@kernel
def _deal(
    weights: np.ndarray, found: Nearest, shares: np.ndarray, held: np.ndarray, tickets: np.ndarray
) -> int:
    """Beyond one ticket each, 0.6 n go by cost, 0.3 n by weight and 0.2 n evenly to the rough clusters.

    Lists each ticket's holder, and returns how many there are.
    """
    n, cost, mass = len(weights), 0.0, 0.0
    for i in range(n):
        shares[found.labels[i]] += weights[i]
        cost, mass = cost + weights[i] * _bounded(found.near[i]), mass + weights[i]
    for c in range(len(shares)):
        shares[c] = 0.3 * n / mass + 0.2 * n / len(shares) / shares[c]
    count, per_cost = 0, 0.6 * n / cost
    for i in range(n):
        odds = weights[i] * (per_cost * _bounded(found.near[i]) + shares[found.labels[i]])
        held[i] = 1 + int(odds) if 0 < odds < len(tickets) - count - 2 * (n - i) else 1
        # Most rows hold one or two, and a loop of that varying length would often be guessed wrong.
        tickets[count] = tickets[count + 1] = i
        for more in range(2, held[i]):
            tickets[count + more] = i
        count += held[i]
    return count


@inlined
def _bounded(square: float) -> float:
    return min(max(np.float64(square), 1e-60), 1e60)
