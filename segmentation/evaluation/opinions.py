"""Second opinions on a sample: Ward's hierarchy, and DBSCAN, which follows any shape.

Neither method takes weights, so only their agreement with k-means is weighted.
"""

from dataclasses import dataclass

import numpy as np

from segmentation import engine
from segmentation.core.weighted import crosstab
from segmentation.evaluation.agreement import ari
from segmentation.evaluation.density import NOISE, dense_groups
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


def ward(X: np.ndarray, labels: np.ndarray, k: int, seed: int, *, weights: np.ndarray | None = None) -> Ward:
    from scipy.cluster import hierarchy

    rows = _sample(len(X), seed)
    linkage = hierarchy.linkage(X[rows], "ward")
    groups = _largest_first(hierarchy.fcluster(linkage, k, "maxclust"))
    return Ward(rows, groups, _agreement(labels, rows, groups, weights), linkage)


def dbscan(
    X: np.ndarray, labels: np.ndarray, k: int, seed: int, *, weights: np.ndarray | None = None
) -> Dbscan:
    rows = _sample(len(X), seed)
    points = spread_ties(X[rows], engine.generator(seed, "opinion ties"))
    found = dense_groups(points)
    groups = _largest_first(found.groups)
    shapes = has_shapes(points, found, seed)
    agreement = _agreement(labels, rows, groups, weights)
    return Dbscan(rows, groups, agreement, found.radius, shapes, found.neighbours)


def _sample(n: int, seed: int) -> np.ndarray:
    return uniform(n, SAMPLE_ROWS, engine.generator(seed, "opinions"))


def _largest_first(groups: np.ndarray) -> np.ndarray:
    places = np.argsort(np.argsort(-np.bincount(groups[groups != NOISE], minlength=1), kind="stable"))
    return np.where(groups == NOISE, NOISE, places[groups])


def _agreement(labels: np.ndarray, rows: np.ndarray, groups: np.ndarray, weights: np.ndarray | None) -> float:
    shape = (int(labels.max()) + 1, int(groups.max()) + 2)
    return ari(crosstab(labels[rows], groups + 1, shape, weights=None if weights is None else weights[rows]))
