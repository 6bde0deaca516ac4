"""Weighted samples that stand in for a large table without losing its small, far groups."""

import numpy as np

from segmentation.engine.nearest import empty_nearest, find_nearest
from segmentation.engine.points import Points, some_points
from segmentation.engine.seeding import seed_centres


def sample_sizes(n: int, k: int) -> list[int]:
    """The growing samples on which a run warms up. A small table has none."""
    size, sizes = max(1024, 64 * k), []
    while 4 * size <= n:
        sizes.append(size)
        size *= 6
    return sizes


def tolerance_for(sample: Points) -> float:
    """The gain, as a share of inertia, below which a pass would only fit the sample's chance features."""
    return 0.02 / len(sample.rows)


class Sampler:
    """Draws rows by lottery, with more tickets for those that matter, and weights them to undo that.

    A group that deserves a centre either holds much of a rough clustering's inertia or is one of its
    clusters. Both earn tickets, so a sample has the group however few its rows.
    """

    def __init__(self, points: Points, k: int, rng: np.random.Generator) -> None:
        n, weights = len(points.rows), points.weights
        self.points, self.sizes = points, sample_sizes(n, k)
        chosen = rng.integers(n, size=self.sizes[0])
        found = empty_nearest(points, k)
        find_nearest(points, seed_centres(some_points(points, chosen, weights[chosen]), k, rng), found, False)
        labels = found.labels[:n]
        masses = np.bincount(labels, weights, k)
        # Beyond one ticket each, 0.6 n go by cost, 0.3 n by weight and 0.2 n evenly to the clusters.
        odds = np.square(found.near[:n].clip(1e-30, 1e30), dtype=np.float64)
        odds *= 0.6 * n / np.einsum("i,i", odds, weights)
        odds += (0.3 * n / masses.sum() + 0.2 * n / k / np.where(masses > 0, masses, 1)).take(labels)
        odds *= weights
        self._held = odds.astype(np.int32) + 1
        self._tickets = np.repeat(np.arange(n, dtype=np.int32), self._held)

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        """One ticket from each of ``size`` equal stretches, so that sorted rows are covered evenly."""
        stretch = len(self._tickets) / size
        chosen = self._tickets.take(
            ((np.arange(size) + rng.random(size)) * stretch).astype(np.intp), mode="clip"
        )
        return some_points(
            self.points, chosen, self.points.weights.take(chosen) * stretch / self._held.take(chosen)
        )
