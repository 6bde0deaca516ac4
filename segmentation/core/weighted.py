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
        if weights is not None and not are_even(weights):
            known = np.isfinite(values) & (weights > 0)
            values, weights = values[known], weights[known]
            if not are_even(weights):
                order = np.argsort(weights)
                distinct, places = np.unique(values[order], return_inverse=True)
                return cls(distinct, np.bincount(places, weights[order]))
        weight = 1.0 if weights is None else float(weights[:1].sum())
        values = np.sort(values if weight else values[:0])
        values = values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)]
        is_new = values[1:] != values[:-1]
        if is_new.all():
            return cls(values, np.broadcast_to(weight, values.shape))
        starts = np.flatnonzero(np.append(True, is_new))
        return cls(values[starts], np.diff(starts, append=values.size) * weight)

    @cached_property
    def mass(self) -> float:
        return float(self.masses.sum())

    @cached_property
    def reached(self) -> np.ndarray:
        """The share of the weight at or below each value."""
        reached = self.masses.cumsum()
        return np.divide(reached, self.mass, out=reached)

    def average(self, amounts: np.ndarray) -> float:
        """Of one amount for each value."""
        return float(np.einsum("i,i", amounts, self.masses) / (self.mass or np.nan))

    @cached_property
    def mean(self) -> float:
        return self.average(self.values)

    @cached_property
    def sd(self) -> float:
        gaps = self.values - self.mean
        return float(np.sqrt(self.average(np.square(gaps, out=gaps))))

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
