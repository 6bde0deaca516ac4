"""Each row's silhouette, where the rows that it is measured against count by their weights."""

import numpy as np

_BLOCK_CELLS = 1 << 21


def silhouette_values(X: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row's own weight is left out of its cluster's, so that even weights give the usual values."""
    # Alike rows, of which a survey has many, are measured once.
    points, at = np.unique(X - X.mean(axis=0), axis=0, return_inverse=True)
    used, own = np.unique(labels, return_inverse=True)
    members = np.zeros((len(points), used.size))
    np.add.at(members, (at, own), weights)
    squares, sums = (points * points).sum(axis=1, keepdims=True), np.empty_like(members)
    ones = np.ones_like(squares)
    left, right = np.hstack([-2 * points, squares, ones]), np.hstack([points, ones, squares]).T
    step = max(1, _BLOCK_CELLS // len(points))
    for start in range(0, len(points), step):
        block = left[start : start + step] @ right
        np.fill_diagonal(block[:, start:], 0)
        sums[start : start + step] = np.sqrt(np.abs(block, out=block), out=block) @ members
    sums, masses, is_own = sums[at], members.sum(axis=0), own[:, None] == np.arange(used.size)
    is_alone = np.bincount(own)[own] == 1
    within = sums[is_own] / np.where(is_alone, 1, masses[own] - weights)
    beside = np.where(is_own, np.inf, sums / masses).min(axis=1)
    larger = np.maximum(within, beside)
    return np.where(is_alone, 0, (beside - within) / np.where(larger > 0, larger, 1))
