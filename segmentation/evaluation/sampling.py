"""Samples that keep every segment in view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

FLOOR = 50


@dataclass(frozen=True, eq=False)
class Sample:
    """Row numbers, ascending, and the weight of the rows that each stands for."""

    rows: np.ndarray
    weights: np.ndarray
    is_whole: bool


def uniform(n: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `size` of `n` row numbers, ascending."""
    return np.sort(rng.choice(n, min(n, size), replace=False))


def stratified(labels: np.ndarray, weights: np.ndarray, size: int, rng: np.random.Generator) -> Sample:
    """About `size` rows, in proportion to the clusters but at least `FLOOR` of each; or all rows.

    The same stream gives nearly the same rows whatever the labels, so that sampling error cancels
    when one k is compared with another.
    """
    if labels.size <= size:
        return Sample(np.arange(labels.size), weights, is_whole=True)
    rows, sizes = uniform(labels.size, size, rng), np.bincount(labels)
    quotas = np.minimum(sizes, FLOOR)
    short = np.flatnonzero(np.bincount(labels[rows], minlength=sizes.size) < quotas)
    filled = [rng.choice(np.flatnonzero(labels == int(c)), quotas[c], replace=False) for c in short]
    rows = np.sort(np.concatenate([rows[~np.isin(labels[rows], short)], *filled]))
    own = labels[rows]
    return Sample(rows, sizes[own] / np.bincount(own)[own] * weights[rows], is_whole=False)


def standard_error(values: Sequence[float] | np.ndarray) -> float:
    return float(np.std(values, ddof=1) / np.sqrt(len(values)))
