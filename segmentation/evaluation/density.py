"""DBSCAN at the radius where its groups are clearest.

Single linkage on distances raised to each row's reach gives DBSCAN's groups at every radius at once, so
the radius can be chosen by looking at them all, and the first result does not wait for scikit-learn.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from segmentation import engine

NOISE = -1
# Groups are clear when each holds SMALLEST of the rows, together they hold COVERED as core rows, and
# they stay apart while the radius grows by the factor LASTING.
SMALLEST = 0.04
COVERED = 0.75
LASTING = 1.2
_CORE_OTHERWISE = 0.95


@dataclass(frozen=True, eq=False)
class Density:
    """`groups` are in no order. `lasting` is the factor of radius over which they stay apart, or 1."""

    groups: np.ndarray
    radius: float
    neighbours: int
    lasting: float


def dense_groups(X: np.ndarray) -> Density:
    n = len(X)
    neighbours = min(n, max(5, n // 100))
    raised = engine.square_distances(X)
    least = np.concatenate(
        [np.partition(part, neighbours - 1)[:, neighbours - 1].copy() for part in np.array_split(raised, 20)]
    )
    np.maximum(raised, least, out=raised)
    np.maximum(raised, least[:, None], out=raised)
    reach, merges = np.sqrt(least), engine.linkage(raised, is_ward=False)
    radius = max(float(np.quantile(reach, _CORE_OTHERWISE)), 1e-9)
    low, high = _longest_stretch(merges, max(SMALLEST * n, 2 * neighbours))
    if high >= LASTING * low:
        radius = float(np.clip(radius, np.sqrt(low * high), 0.999 * high))
    core = reach <= radius
    groups = np.full(n, NOISE)
    groups[core] = np.unique(engine.groups_at(merges, radius)[core], return_inverse=True)[1]
    nearest, squares = engine.assign(X[~core], X[core])
    groups[~core] = np.where(np.sqrt(squares) <= radius, groups[core][nearest], NOISE)
    return Density(groups, radius, neighbours, high / low)


def _longest_stretch(merges: np.ndarray, large: float) -> tuple[float, float]:
    """The widest range of radius with the same two or more large groups holding most of the rows."""
    n, heights = len(merges) + 1, np.maximum(merges[:, 2], 1e-9)
    sizes = np.concatenate([np.ones(n), merges[:, 3]])
    joined = merges[:, :2].astype(int)

    def after_each_merge(values: np.ndarray) -> np.ndarray:
        return np.cumsum(values[n:] - values[joined].sum(axis=1))

    count, covered = after_each_merge(1 * (sizes >= large)), after_each_merge(sizes * (sizes >= large))
    count[(covered < COVERED * n) | (count < 2)] = 0
    # The last merge leaves one group, so every stretch of several has an end.
    changes = np.flatnonzero(np.diff(count, prepend=0))
    stretches = [(heights[a], heights[b]) for a, b in pairwise(changes) if count[a]]
    low, high = max(stretches, key=lambda stretch: stretch[1] / stretch[0], default=(1, 1))
    return float(low), float(high)
