"""Statistics of weighted rows. Rows that count alike have weights of 1, or None.

Every estimate here depends on the weighted distribution alone. So a whole-number weight gives what repeating
the row would, and the unit of the weights changes nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

# Shares that differ by less are equal but for rounding, which a change of unit must not turn into a choice.
ROUNDING = 1e-10


def normalised(weights: np.ndarray) -> np.ndarray:
    """With a mean of 1, so that the unit of the weights changes nothing."""
    return weights / weights.mean()


def settled(shares: np.ndarray) -> np.ndarray:
    """Rounded, so that a tie is broken by the same rule whatever the unit of the weights."""
    return np.round(shares, 11)


def are_even(weights: np.ndarray) -> bool:
    return not weights.size or bool(weights.min() == weights.max())


def effective_n(weights: np.ndarray) -> float:
    """Kish's n: so many rows that counted alike would estimate a mean as precisely."""
    return float(weights.sum() ** 2 / ((weights * weights).sum() or 1))


def shares(amounts: np.ndarray) -> np.ndarray:
    """Each amount's share of their sum; NaN if that is 0."""
    return amounts / (amounts.sum() or np.nan)


def total(values: np.ndarray, weights: np.ndarray) -> float:
    """Blanks add nothing."""
    return float(np.nansum(values * weights))


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Of the values that are not blank; NaN if there is none."""
    known = ~np.isnan(values)
    if weights is None:
        return float(np.nansum(values) / (known.sum() or np.nan))
    return total(values, weights) / float(weights[known].sum() or np.nan)


def quantile(values: np.ndarray, share: ArrayLike, weights: np.ndarray | None = None) -> np.ndarray:
    return Distribution.of(values, weights).quantile(share)


def crosstab(
    a: np.ndarray, b: np.ndarray, shape: tuple[int, int], *, weights: np.ndarray | None = None
) -> np.ndarray:
    """Rows counted by their group in `a` and their group in `b`."""
    cells = a.astype(np.intp) * shape[1] + b
    return np.bincount(cells, weights, minlength=shape[0] * shape[1]).reshape(shape)


@dataclass(frozen=True, eq=False)
class Distribution:
    """Ascending values, and the weight on each. Its figures are the same to the last bit in any row order.

    Examples
    --------
    >>> found = Distribution.of(np.array([4, 1, np.nan, 2]), np.array([3, 1, 9, 2]))
    >>> found.mean * 6, found.median
    (17.0, 3.0)
    """

    values: np.ndarray
    masses: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None = None) -> "Distribution":
        """Each distinct value once, without blanks and rows of no weight."""
        known = np.isfinite(values) if weights is None else np.isfinite(values) & (weights > 0)
        values, weights = values[known], np.ones(1) if weights is None else weights[known]
        if not values.size:
            return cls(values, np.empty(0))
        if are_even(weights):
            values, counts = np.unique(values, return_counts=True)
            return cls(values, counts * float(weights[0]))
        order = np.argsort(weights)
        distinct, places = np.unique(values[order], return_inverse=True)
        return cls(distinct, np.bincount(places, weights[order]))

    @cached_property
    def mass(self) -> float:
        return float(self.masses.sum())

    @cached_property
    def reached(self) -> np.ndarray:
        """The share of the weight at or below each value."""
        return self.masses.cumsum() / self.mass

    def average(self, amounts: np.ndarray) -> float:
        """Of one amount for each value."""
        return float((amounts * self.masses).sum() / (self.mass or np.nan))

    @cached_property
    def mean(self) -> float:
        return self.average(self.values)

    @cached_property
    def sd(self) -> float:
        return float(np.sqrt(self.average((self.values - self.mean) ** 2)))

    @property
    def median(self) -> float:
        return float(self.quantile(0.5))

    def quantile(self, share: ArrayLike) -> np.ndarray:
        """The value at which that share of the weight is reached; midway to the next, if exactly."""
        share = np.asarray(share)
        if not self.values.size:
            return np.full(share.shape, np.nan)
        low, high = (
            self.values.take(self.reached.searchsorted(share + margin), mode="clip")
            for margin in (-ROUNDING, ROUNDING)
        )
        return low / 2 + high / 2

    def cuts(self, share: ArrayLike) -> np.ndarray:
        """Quantiles that are values of its own: the first at which each share is passed."""
        return self.values.take(self.reached.searchsorted(np.add(share, ROUNDING)), mode="clip")

    def at(self, values: np.ndarray) -> "Distribution":
        """The same weights, on what an order-keeping function made of the values."""
        return Distribution(values, self.masses)
