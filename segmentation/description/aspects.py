"""What a name can speak of, and where each segment stands on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segmentation.core import weighted
from segmentation.core.weighted import Distribution
from segmentation.description import questions
from segmentation.description.themes import find_themes, standardised
from segmentation.evaluation.evidence import Evidence
from segmentation.features.variables import Variable

# In standard deviations: how far a segment must be from the rest, and from another segment.
STANDS_OUT = 0.5
APART = 0.4
# The share of a segment that must be on the side that its name says.
TRUE_OF = 0.7
# A segment is mid-range if most of it is this near the mean.
_MIDDLE = 0.85
# An item with this correlation to its theme is worded in reverse, as "dishonest" is among virtues.
_REVERSED = -0.25


@dataclass(frozen=True, eq=False)
class _Rows:
    """A sample, whose `weights` sum to 1. `within` has each cluster's, which do too."""

    index: np.ndarray
    weights: np.ndarray
    within: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True, eq=False)
class Aspect:
    """A feature, one `level` of a category, or a theme of several `parts`. `scores` are standardised."""

    rows: _Rows
    variable: Variable
    noun: str
    scores: np.ndarray
    level: str | None = None
    parts: tuple["Aspect", ...] = ()
    strays: tuple["Aspect", ...] = ()

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(aspect.variable.name for aspect in self.parts or (self,))

    @cached_property
    def values(self) -> np.ndarray:
        """In original units; for a theme, the mean of its parts."""
        if not self.parts:
            return self.variable.values[self.rows.index]
        values = np.array([part.values for part in self.parts])
        known = (~np.isnan(values)).sum(axis=0)
        return np.nansum(values, axis=0) / np.where(known, known, np.nan)

    @cached_property
    def z(self) -> np.ndarray:
        """Each cluster's mean score, rounded so that noise breaks no tie."""
        return (self.rows.within @ self.scores).round(9)

    @cached_property
    def prominence(self) -> float:
        """The share of its variance that lies between the clusters."""
        return float(self.rows.shares @ self.z**2)

    @cached_property
    def strength(self) -> np.ndarray:
        # A large segment is much of the whole, so it cannot be far from the mean.
        return np.abs(self.z) / np.sqrt(1 - self.rows.shares.clip(max=0.9))

    @cached_property
    def sides(self) -> np.ndarray:
        """1 or -1 for each cluster that is truly high or low, otherwise 0."""
        side = np.sign(self.z)
        true_of = (self.rows.within * (side[:, None] * self.scores > 0)).sum(axis=1)
        is_far = (self.strength >= STANDS_OUT) & (np.abs(self.z) >= APART)
        is_true = is_far & (weighted.settled(true_of) >= TRUE_OF)
        if self.parts:
            leaning = np.array([part.z * side for part in self.parts])
            furthest_against = np.min([part.z * side for part in (*self.parts, *self.strays)], axis=0)
            is_true &= ((leaning >= 0.15).mean(axis=0) >= 0.75) & (furthest_against > -STANDS_OUT)
        return (side * is_true).astype(int)

    def is_middle(self, cluster: int) -> bool:
        z = self.z[cluster]
        if self.sides[cluster] or not self.variable.is_measured or abs(z) >= STANDS_OUT:
            return False
        if any(abs(part.z[cluster]) > 0.8 for part in self.parts):
            return False
        # Where most have the least possible, as with one order, that is no middle.
        if not self.parts and self.median(cluster) in self.whole.values[[0, -1]]:
            return False
        # It must lie between others, and nearer the middle than any that is called high or low.
        is_between = self.z.min() + APART < z < self.z.max() - APART
        is_inside = (np.abs(self.z[self.sides == np.sign(z)]) > abs(z)).all() or not z
        return bool(is_between and is_inside and self.share(cluster, np.abs(self.scores) < _MIDDLE) >= 0.6)

    def is_outdone(self, cluster: int) -> bool:
        """Whether another cluster is clearly further out on the same side."""
        return bool((self.z * self.sides[cluster]).max() > abs(self.z[cluster]) + APART)

    def is_furthest(self, cluster: int) -> bool:
        return bool((self.z * self.sides[cluster]).argmax() == cluster)

    def is_extreme(self, cluster: int) -> bool:
        """Whether it is the furthest out, and clearly beyond another that has the same side."""
        side = self.sides[cluster]
        milder = np.flatnonzero((self.sides == side) & (self.z * side < abs(self.z[cluster]) - APART))
        if self.is_outdone(cluster) or not milder.size:
            return False
        # "Very high spend" may not be the lower one on some of what it adds up.
        if any((part.z[milder] * side > part.z[cluster] * side + APART).any() for part in self.parts):
            return False
        # A long tail can part two means while the medians, which readers are shown, are the same.
        own, *others = (weighted.quantile(self.scores, 0.5, self.rows.within[c]) for c in (cluster, *milder))
        return any((own - other) * side >= APART / 2 for other in others)

    def share(self, cluster: int, holds: np.ndarray) -> float:
        """Of the cluster's rows that have a value."""
        weights = self.rows.within[cluster] * ~np.isnan(self.values)
        return round(float(weights @ holds / (weights.sum() or 1)), 9)

    @cached_property
    def whole(self) -> Distribution:
        return Distribution.of(self.values, self.rows.weights)

    @property
    def is_counted(self) -> bool:
        """Whether its values are whole numbers, or those of each of its parts."""
        return not any((aspect.whole.values % 1).any() for aspect in self.parts or (self,))

    def median(self, cluster: int) -> float:
        return Distribution.of(self.values, self.rows.within[cluster]).median

    def is_above_average(self, cluster: int) -> bool:
        """In original units, which the scores may not be."""
        filled = np.where(np.isnan(self.values), self.whole.median, self.values)
        return bool((self.rows.within[cluster] - self.rows.weights) @ filled > 0)

    def correlation(self, other: "Aspect") -> float:
        return round(float(self.rows.weights @ (self.scores * other.scores)), 9)


def find_aspects(evidence: Evidence, variables: dict[str, Variable]) -> list[Aspect]:
    """The themes, and then every coordinate."""
    sample, encoders = evidence.shown(), evidence.rows.preparation.encoders
    weights = weighted.shares(sample.weights)
    own = (evidence.labels[sample.rows] == np.arange(evidence.k)[:, None]) * weights
    shares = own.sum(axis=1)
    rows = _Rows(evidence.rows.index[sample.rows], weights, own / shares.clip(1e-300)[:, None], shares)
    nouns = questions.nouns(variables[encoder.column] for encoder in encoders)
    scores = iter(standardised(evidence.X[sample.rows], weights).T.copy())
    singles = [
        Aspect(rows, variables[encoder.column], nouns[encoder.column], next(scores), level)
        for encoder in encoders
        for level in encoder.coordinate_levels
    ]
    themes = []
    for theme in find_themes(evidence.rows, variables):
        parts = tuple(aspect for aspect in singles if aspect.variable.name in theme.columns)
        mean = standardised(np.mean([part.scores for part in parts], axis=0), weights)
        strays = tuple(
            aspect
            for aspect in singles
            if aspect.variable.name in theme.strays and weights @ (aspect.scores * mean) > _REVERSED
        )
        themes.append(Aspect(rows, parts[0].variable, theme.noun, mean, parts=parts, strays=strays))
    return themes + singles
