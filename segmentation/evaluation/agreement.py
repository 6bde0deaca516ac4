"""How far two groupings of the same rows agree. Everything is read off their cross-table."""

import numpy as np


def ari(table: np.ndarray) -> float:
    """The adjusted Rand index: 1 for the same grouping, about 0 for unrelated ones."""

    def pairs(counts: np.ndarray) -> float:
        return float((counts * (counts - 1.0)).sum() / 2)

    rows, columns, total = pairs(table.sum(1)), pairs(table.sum(0)), pairs(table.sum(keepdims=True))
    expected = rows * columns / total if total else 0.0
    room = (rows + columns) / 2 - expected
    return (pairs(table) - expected) / room if room > 1e-12 * total else 1.0


def best_jaccard(table: np.ndarray) -> np.ndarray:
    """For each group of the first grouping, its overlap with the most similar group of the second."""
    union = table.sum(-1, keepdims=True) + table.sum(-2, keepdims=True) - table
    return (table / np.maximum(union, 1e-12)).max(axis=-1)


def matching(table: np.ndarray) -> np.ndarray:
    """For each group of the second grouping, its partner in the first, so that most rows stay.

    If the second has more groups, those left over get numbers past the first's.
    """
    table = np.pad(table, ((0, table.shape[1] - len(table)), (0, 0)))
    partners = table.argmax(axis=0)
    if np.unique(partners).size == partners.size:
        return partners
    # These load in a quarter of the time of scipy.optimize. To them a zero is a missing edge.
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    return min_weight_full_bipartite_matching(
        csr_matrix(np.rint(table.T * (1e9 / table.sum())) + 1), maximize=True
    )[1]
