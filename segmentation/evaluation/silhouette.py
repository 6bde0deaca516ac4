"""The silhouette of a partition: exact while that is quick, beyond that a reweighted estimate."""

from dataclasses import dataclass

import numpy as np

from segmentation import engine
from segmentation.core import weighted
from segmentation.evaluation.sampling import Sample
from segmentation.evaluation.weighted_silhouette import silhouette_values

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
        return float(np.sqrt(variance / weighted.effective_n(self.sample.weights)))


def sample_size(X: np.ndarray) -> int:
    is_quick = len(X) ** 2 * max(X.shape[1], _WIDE) <= EXACT_ROWS**2 * _WIDE
    return len(X) if is_quick else SAMPLE_ROWS


def measure(X: np.ndarray, labels: np.ndarray, k: int, sample: Sample) -> Silhouette:
    """A row's value is 0 where there is no other cluster to compare with."""
    own, weights = labels[sample.rows], sample.weights
    if own.min() == own.max():
        values = np.zeros(own.size)
    elif all(weighted.are_even(weights[own == cluster]) for cluster in np.unique(own)):
        values = engine.silhouette_samples(X[sample.rows], own)
    else:
        values = silhouette_values(X[sample.rows], own, weights)
    by_cluster = np.bincount(own, values * weights, k) / np.bincount(own, weights, k).clip(1e-300)
    return Silhouette(float(np.average(values, weights=sample.weights)), by_cluster, values, sample)
