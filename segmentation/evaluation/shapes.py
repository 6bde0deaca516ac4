"""Are DBSCAN's groups rings, curves or stripes, which nearest centres cannot follow?"""

import numpy as np

from segmentation import engine
from segmentation.core.weighted import crosstab
from segmentation.evaluation.density import COVERED, NOISE, SMALLEST, Density

CLEARLY_APART = 1.4
MIXED = 0.08
# A band is LONG times as long as wide. An even stripe has kurtosis 1.8 along it, and a Gaussian 3.
LONG = 4
FLAT = 2.1
SLANTED = 0.93
_ABREAST = 0.1


def has_shapes(X: np.ndarray, density: Density, seed: int) -> bool:
    """Whether k-means cuts across dense groups because of their shape, and not just their size."""
    sizes = np.bincount(density.groups[density.groups != NOISE])
    large = np.flatnonzero(sizes >= max(SMALLEST * len(X), 2 * density.neighbours))
    if large.size < 2 or sizes[large].sum() < COVERED * len(X):
        return False
    inside = np.isin(density.groups, large)
    X, groups, sizes = X[inside], np.searchsorted(large, density.groups[inside]), sizes[large]
    if not any(_is_abreast(X, groups == group) for group in range(large.size)):
        return False
    # Round groups can fool k-means too, but their own means, or a few spare centres, set that right.
    means = np.array([X[groups == group].mean(axis=0) for group in range(large.size)])
    is_tangled = density.lasting >= CLEARLY_APART and np.mean(engine.assign(X, means)[0] != groups) >= MIXED
    if is_tangled and _mixed(X, groups, 2 * large.size, seed) >= MIXED:
        return True
    in_bands = sum(size for group, size in enumerate(sizes) if _is_band(X[groups == group]))
    return bool(in_bands >= COVERED * len(X) and _mixed(X, groups, large.size, seed) >= MIXED)


def _mixed(X: np.ndarray, groups: np.ndarray, k: int, seed: int) -> float:
    """The share of rows that k-means puts in a cluster mostly of another group."""
    labels = engine.fit(X, engine.distinct_rows(X, k), seed=seed).labels
    return float(1 - crosstab(labels, groups, (k, k)).max(axis=1).sum() / len(X))


def _is_abreast(X: np.ndarray, member: np.ndarray) -> bool:
    """Whether other rows lie beside a group. The pieces of one line, parted by chance, lie end to end."""
    along = X @ np.linalg.svd(X[member] - X[member].mean(axis=0), full_matrices=False)[2][0]
    beside = (along[~member] > along[member].min()) & (along[~member] < along[member].max())
    return bool(beside.mean() >= _ABREAST)


def _is_band(X: np.ndarray) -> bool:
    """Long, and slanted or evenly filled: scaling the columns makes a round group long, but not those."""
    X = X - X.mean(axis=0)
    places, spreads, _ = np.linalg.svd(X, full_matrices=False)
    if spreads.size < 2 or spreads[0] <= LONG * spreads[1]:
        return False
    standard = X / np.maximum(np.linalg.norm(X, axis=0), 1e-12)
    on_diagonal = np.linalg.norm(standard, 2) ** 2 / X.shape[1]
    return bool(on_diagonal >= SLANTED or len(X) * (places[:, 0] ** 4).sum() <= FLAT)
