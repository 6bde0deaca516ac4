"""Whether segments differ in a column, for rows drawn one by one with sampling weights.

Every function takes sums by segment, so its cost does not grow with the rows, and no result depends on the
unit of the weights.
"""

from typing import NamedTuple

import numpy as np
import scipy  # Its parts load on first use.

FALSE_DISCOVERIES = 0.05
# A mean of fewer rows has no usable variance.
FEWEST_ROWS = 5
# The part of a sparse table's chance of a false alarm that goes to its thin cells.
_THIN_PART = 0.1


class FTest(NamedTuple):
    f: float = np.nan
    df: float = np.nan
    df_error: float = np.nan
    p: float = np.nan

    @classmethod
    def of(cls, f: float, df: float, df_error: float) -> "FTest":
        return cls(float(f), float(df), float(df_error), float(scipy.special.fdtrc(df, df_error, f)))


class Counts(NamedTuple):
    """For each level (down) and segment (across): the rows, their weights, and their squared weights."""

    rows: np.ndarray
    weights: np.ndarray
    squares: np.ndarray

    def part(self, levels: np.ndarray, segments: np.ndarray) -> "Counts":
        return Counts(*(sums[np.ix_(levels, segments)] for sums in self))


class Means(NamedTuple):
    """For each segment: the rows, the sums of weights and of their squares, the mean, and its variance.

    `spread` is the variance of the values in all rows, and `kurtosis` tells how long their tails are.
    """

    rows: np.ndarray
    weights: np.ndarray
    squares: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    spread: float
    kurtosis: float

    @classmethod
    def of(cls, values: np.ndarray, clusters: np.ndarray, weights: np.ndarray, k: int) -> "Means":
        def sums(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(clusters, amounts, k)

        squared = weights * weights
        masses, squares = sums(weights), sums(squared)
        means = _ratio(sums(weights * values), masses)
        variances = _ratio(sums(squared * np.square(values - means[clusters])), masses**2)
        distances = np.square(values - np.nansum(means * masses) / masses.sum())
        spread = float(weights @ distances / masses.sum())
        kurtosis = float(weights @ np.square(distances / (spread or 1)) / masses.sum())
        return cls(np.bincount(clusters, minlength=k), masses, squares, means, variances, spread, kurtosis)

    @property
    def overall(self) -> float:
        return float(np.nansum(self.means * self.weights) / self.weights.sum())


def rao_scott(counts: Counts) -> FTest:
    """Pearson's statistic with Rao and Scott's second-order correction. No margin may be empty."""
    n, (levels, segments) = counts.rows.sum(), counts.rows.shape
    shares = counts.weights / counts.weights.sum()
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    pearson = n * (np.square(shares - expected) / expected).sum()
    effects, kish = _ratio(counts.squares, counts.weights), counts.squares.sum() / counts.weights.sum()
    # A few rows understate their cell's design effect, which doubles the false alarms. So a table that fails
    # Cochran's rule takes the design effects from its margins, as they would be if no segment differed.
    if not counts.rows.all() or np.mean(np.round(expected * counts.weights.sum() / kish, 9) < 5) > 0.2:
        sides = (counts.squares.sum(axis=axis) / counts.weights.sum(axis=axis) for axis in (1, 0))
        effects, shares = np.outer(*sides) / kish, expected
    effects = effects.ravel() * n / counts.weights.sum() * n / (n - 1)
    # The correction needs two traces of the cells' design effects, projected off the margins. An orthonormal
    # basis of the margins gives both without a matrix of cells by cells.
    margins = np.hstack([np.repeat(np.eye(levels), segments, 0), np.tile(np.eye(segments), (levels, 1))])
    basis = np.linalg.qr(np.sqrt(shares).reshape(-1, 1) * margins[:, 1:])[0]
    leverage = np.square(basis).sum(axis=1)
    trace = effects @ (1 - leverage)
    trace_of_square = effects**2 @ (1 - 2 * leverage) + np.square(basis.T * effects @ basis).sum()
    df = trace**2 / trace_of_square
    return FTest.of(pearson / trace, df, df * (n - 1))


def compare_shares(counts: Counts) -> tuple[FTest, np.ndarray]:
    """The test of the whole table, and a p for each segment's share of each level against the rest's.

    The F distribution does not hold for cells that expect next to no rows. Their levels or segments stay out
    of the F, and are heard through the tests of their own cells.
    """
    cells = share_against_rest(counts)
    levels, segments = _dense_part(counts)
    is_thin = ~np.isnan(cells)
    if min(levels.size, segments.size) < 2:
        return FTest(p=_simes(cells[is_thin])), cells
    test = rao_scott(counts.part(levels, segments))
    is_thin[np.ix_(levels, segments)] = False
    if is_thin.any():
        test = test._replace(p=min(1, test.p / (1 - _THIN_PART), _simes(cells[is_thin]) / _THIN_PART))
    return test, cells


def _dense_part(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    """The levels and segments that are left when the thinnest go, until every cell expects a row."""
    levels, segments = np.flatnonzero(counts.rows.sum(axis=1)), np.flatnonzero(counts.rows.sum(axis=0))
    while min(levels.size, segments.size) >= 2:
        part = counts.part(levels, segments)
        down, across = part.rows.sum(axis=1), part.rows.sum(axis=0)
        effective = part.weights.sum() ** 2 / part.squares.sum()
        # Rounded, so that the last bit of a weight cannot tip it.
        if round(down.min() * across.min() / down.sum() ** 2 * effective, 9) >= 1:
            break
        if down.min() <= across.min():
            levels = np.delete(levels, down.argmin())
        else:
            segments = np.delete(segments, across.argmin())
    return levels, segments


def share_against_rest(counts: Counts) -> np.ndarray:
    """Likelihood-ratio tests on effective counts, with a continuity correction for thin cells."""
    masses, squares = counts.weights.sum(axis=0), counts.squares.sum(axis=0)
    level, level_squares = counts.weights.sum(axis=1)[:, None], counts.squares.sum(axis=1)[:, None]
    share, heavy = level / masses.sum(), level_squares / squares.sum()
    # A level whose rows weigh more than others varies more than Kish's n allows for.
    effect = _ratio(heavy * (1 - share) ** 2 + (1 - heavy) * share**2, share * (1 - share))
    rest = masses.sum() - masses
    inside = _ratio(masses**2, squares) / effect
    outside = _ratio(rest**2, squares.sum() - squares) / effect
    hits = _ratio(counts.weights, masses) * inside
    pooled = ((hits + _ratio(level - counts.weights, rest) * outside) / (inside + outside)).clip(0, 1)
    excess = hits - pooled * inside
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    expected = np.array([size * part for size in (inside, outside) for part in (pooled, 1 - pooled)])
    observed = expected + np.array([excess, -excess, -excess, excess])
    p = scipy.special.chdtrc(
        1, np.maximum(2 * scipy.special.rel_entr(observed.clip(0), expected).sum(axis=0), 0)
    )
    rows = counts.rows.sum(axis=0)
    varies = (counts.rows.sum(axis=1) % rows.sum() > 0)[:, None]
    return np.where(varies & (rows % rows.sum() > 0), p, np.nan)


def compare_means(found: Means) -> tuple[FTest, np.ndarray]:
    """The Wald F of equal means, and a p for each segment's mean against the rest's.

    The degrees of freedom are Welch's, on Kish's n. Segments of under `FEWEST_ROWS` rows take no part.
    """
    cells, sizes = np.full(found.rows.size, np.nan), _ratio(found.weights**2, found.squares)
    tested = np.flatnonzero((found.rows >= FEWEST_ROWS) & (sizes > 1.5))
    if tested.size < 2 or not found.spread:
        return FTest(), cells
    sizes, means, masses = sizes[tested], found.means[tested], found.weights[tested]
    own = found.variances[tested] * sizes / (sizes - 1)
    # A small segment that happens to miss a long tail has a low mean and a low variance at once, and would
    # look sure. So it borrows from the variance of all rows, and the more so the longer the tails are.
    borrowed = 2 + found.kurtosis / 4
    variances = np.maximum(own, (own * sizes + found.spread / sizes * borrowed) / (sizes + borrowed))
    freedom = sizes - 1 + borrowed
    precision, df = 1 / variances, tested.size - 1
    wald = precision @ np.square(means - precision @ means / precision.sum())
    doubt = (np.square(1 - precision / precision.sum()) / freedom).sum() / (tested.size**2 - 1)
    others = (1 - np.eye(tested.size)) * masses
    contrasts = np.eye(tested.size) - others / others.sum(axis=1, keepdims=True)
    parts = contrasts**2 * variances
    t = np.abs(contrasts @ means) / np.sqrt(parts.sum(axis=1))
    parts /= parts.sum(axis=1, keepdims=True)
    cells[tested] = 2 * scipy.special.stdtr(1 / (parts**2 / freedom).sum(axis=1), -t)
    return FTest.of(wald / df / (1 + 2 * (df - 1) * doubt), df, 1 / (3 * doubt)), cells


def cramers_v(counts: Counts) -> float:
    """From 0, where every segment has the same shares, to 1."""
    part = counts.part(np.flatnonzero(counts.rows.sum(axis=1)), np.flatnonzero(counts.rows.sum(axis=0)))
    shares, (levels, segments) = part.weights / part.weights.sum(), part.rows.shape
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    phi_squared = (np.square(shares - expected) / expected).sum()
    return float(np.sqrt(phi_squared / max(1, min(levels, segments) - 1)))


def eta(found: Means) -> float:
    """The correlation ratio, from 0 to 1. For a yes/no column it equals Cramér's V."""
    between = np.nansum(found.weights * np.square(found.means - found.overall)) / found.weights.sum()
    return float(np.sqrt(between / found.spread)) if found.spread else 0.0


def discoveries(p: np.ndarray, rate: float = FALSE_DISCOVERIES) -> np.ndarray:
    """Which tests Benjamini and Hochberg's rule accepts. NaN is no test."""
    ordered = np.sort(p[~np.isnan(p)])
    passing = ordered[ordered * ordered.size <= rate * np.arange(1, ordered.size + 1)]
    return p <= passing.max(initial=-1)


def _simes(p: np.ndarray) -> float:
    """One p for "none of these differs"."""
    return float((np.sort(p) * p.size / np.arange(1, p.size + 1)).min()) if p.size else np.nan


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
