"""The silhouette of a partition: exact while that is quick, beyond that a reweighted estimate."""

from dataclasses import dataclass

import numpy as np

from segmentation import engine
from segmentation.evaluation.sampling import Sample

EXACT_ROWS = 10_000
SAMPLE_ROWS = 3_000
# Past this many columns a table is measured exactly only if it has fewer rows, to take no longer.
_WIDE = 40


@dataclass(frozen=True, eq=False)
class Silhouette:
    """`values` belong to the rows of `sample`; `mean` and `by_cluster` speak for all rows."""

    mean: float
    by_cluster: np.ndarray
    values: np.ndarray
    sample: Sample

    @property
    def error(self) -> float:
        """How far another table of this size from the same population would move `mean`."""
        variance = np.average((self.values - self.mean) ** 2, weights=self.sample.weights)
        return float(np.sqrt(variance / self.values.size))


def sample_size(X: np.ndarray) -> int:
    is_quick = len(X) ** 2 * max(X.shape[1], _WIDE) <= EXACT_ROWS**2 * _WIDE
    return len(X) if is_quick else SAMPLE_ROWS


def measure(X: np.ndarray, labels: np.ndarray, k: int, sample: Sample) -> Silhouette:
    """A row's value is 0 where there is no other cluster to compare with."""
    own = labels[sample.rows]
    values = engine.silhouette_samples(X[sample.rows], own) if own.min() < own.max() else np.zeros(own.size)
    by_cluster = np.bincount(own, values, k) / np.maximum(np.bincount(own, minlength=k), 1)
    return Silhouette(float(np.average(values, weights=sample.weights)), by_cluster, values, sample)
