"""Second opinions on a sample: Ward's hierarchy, and DBSCAN, which follows any shape.

Neither method takes weights, so only their agreement with k-means is weighted.
"""

from dataclasses import dataclass

import numpy as np

from segmentation import engine
from segmentation.core.lazy import Lazy, once
from segmentation.core.weighted import crosstab
from segmentation.evaluation.agreement import ari
from segmentation.evaluation.density import NOISE, Density, dense_groups
from segmentation.evaluation.sampling import uniform
from segmentation.evaluation.shapes import has_shapes
from segmentation.evaluation.ties import spread_ties

SAMPLE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Opinion:
    """Another method's groups for the sampled `rows`, largest first, and their ARI with k-means."""

    rows: np.ndarray
    groups: np.ndarray
    ari: float


@dataclass(frozen=True, eq=False)
class Ward(Opinion):
    linkage: np.ndarray


@dataclass(frozen=True, eq=False)
class Dbscan(Opinion):
    """`has_shapes`: dense groups that no set of nearest centres can reproduce."""

    radius: float
    has_shapes: bool
    neighbours: int


class Opinions(Lazy):
    """Both methods look at the rows alone, so every partition of those rows shares their work."""

    def __init__(self, X: np.ndarray, seed: int, *, weights: np.ndarray | None = None) -> None:
        super().__init__()
        self._rows = uniform(len(X), SAMPLE_ROWS, engine.generator(seed, "opinions"))
        self._X, self._seed = X[self._rows], seed
        self._weights = None if weights is None else weights[self._rows]

    @once
    def linkage(self) -> np.ndarray:
        return engine.linkage(engine.square_distances(self._X), is_ward=True)

    @once
    def density(self) -> tuple[Density, bool]:
        """DBSCAN's groups, and whether they have shapes."""
        points = spread_ties(self._X, engine.generator(self._seed, "opinion ties"))
        found = dense_groups(points)
        return found, has_shapes(points, found, self._seed)

    def ward(self, labels: np.ndarray, k: int) -> Ward:
        merges = self.linkage()
        groups = _largest_first(engine.groups_at(merges, merges[-k, 2] if k <= len(merges) else 0))
        return Ward(self._rows, groups, self._agreement(labels, groups), merges)

    def dbscan(self, labels: np.ndarray) -> Dbscan:
        found, shapes = self.density()
        groups = _largest_first(found.groups)
        agreement = self._agreement(labels, groups)
        return Dbscan(self._rows, groups, agreement, found.radius, shapes, found.neighbours)

    def _agreement(self, labels: np.ndarray, groups: np.ndarray) -> float:
        shape = (int(labels.max()) + 1, int(groups.max()) + 2)
        return ari(crosstab(labels[self._rows], groups + 1, shape, weights=self._weights))


def _largest_first(groups: np.ndarray) -> np.ndarray:
    places = np.argsort(np.argsort(-np.bincount(groups[groups != NOISE], minlength=1), kind="stable"))
    return np.where(groups == NOISE, NOISE, places[groups])
