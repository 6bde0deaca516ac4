"""Each segment's values in original units, beside those of all segmented rows.

Arrays have one entry a segment and a last one for the whole. Blanks are left out, as in a group-by.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load on first use.

from segmentation.core import phrases, weighted
from segmentation.core.formats import SHARE, Format, amounts
from segmentation.core.weighted import Distribution, crosstab, effective_n, settled
from segmentation.features.encoders.ordered import OrderedVariable
from segmentation.features.variables import Variable

LARGE_NUMBER = 0.5  # standard deviations
LARGE_SHARE = 0.3  # Cohen's h
SHOWN_LEVELS = 8
_RANKED = 2_000
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, eq=False)
class Profile:
    """One line of the profile table: a number, or the share of one `level` of a category.

    `typical` is the median of a number, the mean of ordered answers, or the share.
    `effect` is the segment's difference from the
    whole (in standard deviations of rank for a number, Cohen's h for a share), and `marked` says
    where that is both large and unlikely to be chance. `count` is of the rows that have a value, and
    `holders` of all rows that have the level; everything else is weighted.
    """

    variable: Variable
    level: str | None
    count: np.ndarray
    mean: np.ndarray
    quantiles: np.ndarray | None
    effect: np.ndarray
    marked: np.ndarray
    holders: int = 0

    @property
    def is_share(self) -> bool:
        return self.quantiles is None

    @property
    def is_common(self) -> bool:
        """False for a level with so few rows that it might be one person's."""
        return self.level is None or (self.mean[-1] >= 0.02 and self.holders >= 15)

    @property
    def typical(self) -> np.ndarray:
        return self.mean if self.quantiles is None or self.variable.order else self.quantiles[:, 2]

    @property
    def title(self) -> str:
        order = self.variable.order
        if self.is_share and order and order.poles and not order.is_amount and len(order.labels) > 3:
            return f"{self.variable.title}: {order.poles[order.rises]} (top two)"
        if self.is_share:
            return f"{self.variable.alias or self.variable.name}: {self.level or 'yes'}"
        if order:
            # Unless it is said, a high mean would be taken for agreement.
            low, high = (f"{order.scores[at]:g}" for at in (0, -1))
            first = order.labels[0] if low in order.labels[0] else f"{low} = {order.labels[0]}"
            return f"{self.variable.title} (mean, {f'{low} to {high}' if order.rises else first})"
        return self.variable.title

    def format_of(self, values: np.ndarray) -> Format:
        """For these values of the line, which stand together."""
        pattern = SHARE.pattern if self.is_share else amounts(values, is_year=self.variable.is_year).pattern
        return Format(self.format, pattern)

    def format(self, value: float) -> str:
        if self.is_share:
            return phrases.percent(value)
        return phrases.score(value) if self.variable.order else self.variable.format(value)


def profile(
    variable: Variable, members: list[np.ndarray], *, comparisons: int, weights: np.ndarray | None = None
) -> list[Profile]:
    """The lines for one variable. `members` holds each segment's input rows; `weights` has one for each."""
    groups = _Groups(variable, members, weights)
    sure = -scipy.special.ndtri(0.005 / max(1, comparisons))
    if isinstance(variable, OrderedVariable):
        return [_number(variable, groups, sure), _top_two(variable, groups, sure)]
    if variable.is_measured:
        return [_number(variable, groups, sure)]
    holders, masses = groups.by_level(len(variable.levels))
    shares = masses / np.where(groups.count > 0, masses.sum(axis=1), np.nan)[:, None]
    # A named level of a single row might point to one person.
    levels = {at: level for at, level in variable.telling_levels.items() if not level or holders[at] > 1}
    whole = settled(np.nan_to_num(shares[-1]))
    shown = sorted(levels, key=lambda at: -whole[at])[:SHOWN_LEVELS]
    return [
        _share(variable, level, shares[:, at], int(holders[at]), groups, sure)
        for at, level in levels.items()
        if at in shown
    ]


class _Groups:
    """The values that are not blank, and their weights: of each segment, and last of the whole."""

    def __init__(self, variable: Variable, members: list[np.ndarray], weights: np.ndarray | None) -> None:
        groups = [variable.values[rows] for rows in members]
        values = [group[~np.isnan(group)] for group in groups]
        self.values = [*values, np.concatenate(values)]
        self.count = self.effective = np.array([group.size for group in self.values])
        self.weights: list[np.ndarray | None] = [None] * len(self.values)
        if weights is not None:
            own = [weights[rows][~np.isnan(group)] for rows, group in zip(members, groups, strict=True)]
            own.append(np.concatenate(own))
            self.weights, self.effective = list(own), np.array([effective_n(group) for group in own])

    def by_level(self, levels: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows with each level, and its weight in each group."""
        k, codes = len(self.values) - 1, self.values[-1].astype(np.intp)
        masses = crosstab(
            np.repeat(np.arange(k), self.count[:-1]), codes, (k, levels), weights=self.weights[-1]
        )
        return np.bincount(codes, minlength=levels), np.vstack([masses, masses.sum(axis=0)])

    def marks(self, effect: np.ndarray, large: float, sure: float) -> np.ndarray:
        return (np.abs(effect) >= large) & (np.abs(effect) * np.sqrt(self.effective[:-1]) >= sure)


def _number(variable: Variable, groups: _Groups, sure: float) -> Profile:
    found = list(map(Distribution.of, groups.values, groups.weights))
    mean = np.array([group.mean for group in found])
    quantiles = np.array([group.quantile(QUANTILES) for group in found])
    # Ranks, because one typo moves a mean and a column of mostly zeros has the same median everywhere.
    *ranks, whole = (_ranks(found[-1], group) for group in found)
    spread = whole.sd if whole.values.size > 1 else 0
    effect = settled(np.array([(r.mean - 0.5) / spread if r.values.size and spread else 0.0 for r in ranks]))
    return Profile(
        variable, None, groups.count, mean, quantiles, effect, groups.marks(effect, LARGE_NUMBER, sure)
    )


def _top_two(variable: OrderedVariable, groups: _Groups, sure: float) -> Profile:
    tops = [np.isin(values, variable.order.scores[variable.order.top]) for values in groups.values]
    share = np.array(
        [weighted.mean(top.astype(float), w) for top, w in zip(tops, groups.weights, strict=True)]
    )
    return _share(variable, variable.top_words, share, int(tops[-1].sum()), groups, sure)


def _ranks(whole: Distribution, group: Distribution) -> Distribution:
    """A group's mid-ranks in the whole, from 0 to 1; if it has many values, those of evenly spaced ones."""
    if group.values.size > _RANKED:
        group = Distribution.of(group.cuts((np.arange(_RANKED) + 0.5) / _RANKED))
    at = whole.values.searchsorted(group.values)
    return group.at(whole.reached[at] - whole.masses[at] / (2 * whole.mass))


def _share(
    variable: Variable, level: str | None, share: np.ndarray, holders: int, groups: _Groups, sure: float
) -> Profile:
    angles = 2 * np.arcsin(np.sqrt(share))
    effect = settled(np.nan_to_num(angles[:-1] - angles[-1]))
    marked = groups.marks(effect, LARGE_SHARE, sure)
    return Profile(variable, level, groups.count, share, None, effect, marked, holders)
