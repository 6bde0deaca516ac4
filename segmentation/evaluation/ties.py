"""Repeated values, spread out: the gaps between the steps of a rating or a count are no valleys."""

import numpy as np

# A value is a pile if this many times as many rows have it as have either value beside it, and a few more.
_PILE_TIMES, _PILE_MORE = 2, 10


def spread_ties(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each repeated value drawn evenly from the stretch that it stands for. One that occurs once stays."""
    return np.column_stack([_spread(column, rng) for column in X.T])


def _spread(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    values, at, counts = np.unique(column, return_inverse=True, return_counts=True)
    if not 1 < values.size < column.size:
        return column
    below, above = _half_steps(values)
    beside = np.pad(counts, 1)
    is_pile = counts >= _PILE_TIMES * np.maximum(beside[:-2], beside[2:]) + _PILE_MORE
    # Piles in mid-range are round answers among exact ones, and so the steps of a coarser scale.
    if np.count_nonzero(is_pile[1:-1]) > 1:
        below[is_pile], above[is_pile] = _half_steps(values[is_pile])
    # A pile at an end is a floor or a ceiling, and stands for the values beyond it.
    if is_pile[0]:
        below[0] += _span(values[1:], counts[1:], counts[0])
    if is_pile[-1]:
        above[-1] += _span(values[-2::-1], counts[-2::-1], counts[-1])
    return column + np.where(counts[at] > 1, rng.uniform(-below[at], above[at]), 0)


def _half_steps(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each value's step reaches below and above it."""
    gaps = np.pad(np.diff(values), 1, mode="edge")
    # A gap over twice as wide as the one on the other side is a real one, as in 1, 2, 3, 50, 51.
    return np.minimum(gaps[:-1], 2 * gaps[1:]) / 2, np.minimum(gaps[1:], 2 * gaps[:-1]) / 2


def _span(values: np.ndarray, counts: np.ndarray, rows: int) -> float:
    """The stretch that the first `rows` rows take up."""
    return float(np.ptp(values[: np.searchsorted(np.cumsum(counts), rows) + 1]))
