"""Each segment's values in original units, beside those of all segmented rows.

Arrays have one entry a segment and a last one for the whole. Blanks are left out, as in a group-by.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from segmentation.core import phrases
from segmentation.core.formats import SHARE, Format, amounts
from segmentation.core.weighted import crosstab
from segmentation.features.variables import Variable

LARGE_NUMBER = 0.5  # standard deviations
LARGE_SHARE = 0.3  # Cohen's h
SHOWN_LEVELS = 8
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, eq=False)
class Profile:
    """One line of the profile table: a number, or the share of one `level` of a category.

    `typical` is the median of a number, or the share. `effect` is the segment's difference from the
    whole (in standard deviations of rank for a number, Cohen's h for a share), and `marked` says
    where that is both large and unlikely to be chance.
    """

    variable: Variable
    level: str | None
    count: np.ndarray
    mean: np.ndarray
    quantiles: np.ndarray | None
    effect: np.ndarray
    marked: np.ndarray

    @property
    def is_share(self) -> bool:
        return self.quantiles is None

    @property
    def is_common(self) -> bool:
        """False for a level with so few rows that it might be one person's."""
        return self.level is None or (self.mean[-1] >= 0.02 and self.mean[-1] * self.count[-1] >= 15)

    @property
    def typical(self) -> np.ndarray:
        return self.mean if self.quantiles is None else self.quantiles[:, 2]

    @property
    def title(self) -> str:
        if self.is_share:
            return f"{self.variable.alias or self.variable.name}: {self.level or 'yes'}"
        return self.variable.title

    def format_of(self, values: np.ndarray) -> Format:
        """For these values of the line, which stand together."""
        pattern = SHARE.pattern if self.is_share else amounts(values, is_year=self.variable.is_year).pattern
        return Format(self.format, pattern)

    def format(self, value: float) -> str:
        return phrases.percent(value) if self.is_share else self.variable.format(value)


def profile(variable: Variable, members: list[np.ndarray], *, comparisons: int) -> list[Profile]:
    """The lines for one variable. `members` holds each segment's input rows."""
    groups = [(values := variable.values[rows])[~np.isnan(values)] for rows in members]
    sure = -ndtri(0.005 / max(1, comparisons))
    if variable.is_measured:
        return [_number(variable, groups, sure)]
    cluster = np.repeat(np.arange(len(groups)), [group.size for group in groups])
    table = crosstab(cluster, np.concatenate(groups).astype(np.intp), (len(groups), len(variable.levels)))
    table = np.vstack([table, table.sum(axis=0)])
    # A named level of a single row might point to one person.
    shown = [(at, level) for at, level in variable.telling_levels.items() if not level or table[-1, at] > 1]
    count = table.sum(axis=1)
    return [_share(variable, level, table[:, at], count, sure) for at, level in shown[:SHOWN_LEVELS]]


def _number(variable: Variable, groups: list[np.ndarray], sure: float) -> Profile:
    groups = [np.sort(group) for group in groups]
    whole = np.sort(np.concatenate(groups))
    count = np.array([group.size for group in (*groups, whole)])
    mean = np.array([group.mean() if group.size else np.nan for group in (*groups, whole)])
    quantiles = np.array([_quantiles(group) for group in (*groups, whole)])
    # Ranks, because one typo moves a mean and a column of mostly zeros has the same median everywhere.
    ranks = [_ranks(whole, group) for group in (*groups, whole)]
    spread = ranks[-1].std() if whole.size else 0
    effect = np.array([(r.mean() - 0.5) / spread if r.size and spread else 0.0 for r in ranks[:-1]])
    marked = (np.abs(effect) >= LARGE_NUMBER) & (np.abs(effect) * np.sqrt(count[:-1]) >= sure)
    return Profile(variable, None, count, mean, quantiles, effect, marked)


def _quantiles(ordered: np.ndarray) -> np.ndarray:
    if not ordered.size:
        return np.full(len(QUANTILES), np.nan)
    at = np.array(QUANTILES) * (ordered.size - 1)
    below, above = ordered[np.floor(at).astype(int)], ordered[np.ceil(at).astype(int)]
    return below + (above - below) * (at % 1)


def _ranks(whole: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Mid-ranks, from 0 to 1, of up to about 2,000 evenly spaced values."""
    step = max(1, ordered.size // 2000)
    values = ordered[step // 2 :: step]
    below, up_to = np.searchsorted(whole, values), np.searchsorted(whole, values, "right")
    return (below + up_to) / (2 * max(1, whole.size))


def _share(
    variable: Variable, level: str | None, hits: np.ndarray, count: np.ndarray, sure: float
) -> Profile:
    share = np.where(count > 0, hits / np.maximum(count, 1), np.nan)
    effect = np.nan_to_num(2 * (np.arcsin(np.sqrt(share[:-1])) - np.arcsin(np.sqrt(share[-1]))))
    marked = (np.abs(effect) >= LARGE_SHARE) & (np.abs(effect) * np.sqrt(count[:-1]) >= sure)
    return Profile(variable, level, count, share, None, effect, marked)
