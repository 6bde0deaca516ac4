"""Sums and shares of weighted rows. Rows that count alike have weights of 1."""

import numpy as np


def normalised(weights: np.ndarray) -> np.ndarray:
    """With a mean of 1, so that the unit of the weights changes nothing."""
    return weights / weights.mean()


def shares(amounts: np.ndarray) -> np.ndarray:
    """Each amount's share of their sum; NaN if that is 0."""
    return amounts / (amounts.sum() or np.nan)


def total(values: np.ndarray, weights: np.ndarray) -> float:
    """Blanks add nothing."""
    return float(np.nansum(values * weights))


def crosstab(
    a: np.ndarray, b: np.ndarray, shape: tuple[int, int], *, weights: np.ndarray | None = None
) -> np.ndarray:
    """Rows counted by their group in `a` and their group in `b`."""
    cells = a.astype(np.intp) * shape[1] + b
    return np.bincount(cells, weights, minlength=shape[0] * shape[1]).reshape(shape)
