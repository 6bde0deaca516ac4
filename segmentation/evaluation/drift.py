"""Do new rows still look like those that the model was fitted on?"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import scipy  # Its parts load on first use.
from numpy.typing import ArrayLike
from pydantic import Field, FiniteFloat, model_validator

from segmentation import engine
from segmentation.core import weighted
from segmentation.core.documents import Record
from segmentation.core.weighted import Distribution
from segmentation.evaluation.sampling import uniform
from segmentation.features.partition import Partition
from segmentation.features.preparation import Prepared

# The customary limit of the population stability index for "a moderate change".
SHIFTED = 0.1
# One segment is news by itself if its odds change by this factor and its share by this much.
SHIFTED_ODDS, SHIFTED_SHARE = 1.5, 0.01
FALSE_ALARMS = 0.01
# A large change that chance would give less often than this is no proof of a shift, but rules out "steady".
SUSPICIOUS = 0.05
# With this many rows against a much larger table, half an SD is seen 19 times in 20.
ENOUGH_ROWS = 80
SAMPLE_ROWS = 50_000


class Bins(Record):
    """Rows counted between `edges`, or by position where there are none. A feature's last bin is blanks."""

    edges: tuple[float, ...] = ()
    counts: tuple[int | FiniteFloat, ...]

    @model_validator(mode="after")
    def _one_count_a_bin(self) -> Self:
        if min(self.counts, default=-1) < 0 or (self.edges and len(self.counts) != len(self.edges) + 2):
            raise ValueError("counts do not fit the bins")
        if list(self.edges) != sorted(self.edges) or max(self.counts) > 2**53:
            raise ValueError("the bins are out of order or range")
        return self


class Baseline(Record):
    """What the fitted rows looked like: by segment, by feature and by distance to their centre.

    Weighted rows are also counted `by_weight`, scaled to add up to Kish's n. A later table is compared with
    that if it has weights too, and otherwise row for row.
    """

    segments: Bins
    features: dict[str, Bins]
    distance: Bins
    by_weight: "Baseline | None" = Field(default=None, exclude_if=lambda found: found is None)

    @model_validator(mode="after")
    def _both_count_the_same(self) -> Self:
        def shape(found: Baseline) -> object:
            features = {name: 1 if b.edges else len(b.counts) - 1 for name, b in found.features.items()}
            return len(found.segments.counts), features, bool(found.distance.edges)

        if self.by_weight and shape(self.by_weight) != shape(self):
            raise ValueError("the weighted counts do not match the others")
        return self


@dataclass(frozen=True, eq=False)
class Shift:
    """One comparison: its population stability index, what that says, and the shares of the bins."""

    index: float
    reading: Literal["shifted", "steady", "too few to tell"]
    before: np.ndarray
    now: np.ndarray
    fitted_rows: int  # under weights, these two are effective numbers
    rows: int

    @property
    def has_shifted(self) -> bool:
        return self.reading == "shifted"


@dataclass(frozen=True)
class Drift:
    segments: Shift
    features: dict[str, Shift]
    distance: Shift

    @property
    def needs_refit(self) -> bool:
        return any(shift.has_shifted for shift in (self.segments, self.distance, *self.features.values()))

    @property
    def is_steady(self) -> bool:
        return all(s.reading == "steady" for s in (self.segments, self.distance, *self.features.values()))


def describe(
    prepared: Prepared,
    partition: Partition,
    labels: np.ndarray,
    like: Baseline | None = None,
    *,
    weights: np.ndarray | None = None,
) -> Baseline:
    """Count rows in tenths of their own, or in the bins of an earlier baseline.

    `weights` has one for each input row; by default they are those of `prepared`.
    """
    found = _count(prepared, partition, labels, like, None)
    if weights is None and not weighted.are_even(prepared.weights):
        weights = prepared.spread(prepared.weights, 1)
    if weights is None or (like and not like.by_weight) or not (own := weights[prepared.index]).any():
        return found
    effective = weights * (weighted.effective_n(own) / own.sum())
    return found.but(by_weight=_count(prepared, partition, labels, like and like.by_weight, effective))


def _count(
    prepared: Prepared,
    partition: Partition,
    labels: np.ndarray,
    like: Baseline | None,
    weights: np.ndarray | None,
) -> Baseline:
    taken = uniform(len(labels), SAMPLE_ROWS, engine.generator(0, "drift rows"))
    X, own, index = prepared.X[taken], labels[taken], prepared.index[taken]
    sizes = np.bincount(labels, None if weights is None else weights[prepared.index], partition.k)
    weights = np.ones(prepared.n_rows) if weights is None else weights
    left_out, masses, features = prepared.rows("left out"), weights[index], {}
    for name, span in prepared.preparation.spans.items():
        is_blank = np.zeros(prepared.n_rows, bool)
        is_blank[prepared.blank[name]] = True
        known = ~is_blank[index]
        # Rows left out count too: with two features, they are the only rows that have a blank.
        unseen = weights[left_out][is_blank[left_out]].sum() * (
            taken.size / len(labels) if len(labels) else 1
        )
        block, blanks = X[known, span], masses[~known].sum() + unseen
        if block.shape[1] > 1:
            features[name] = _by_level(block, masses[known], blanks)
        else:
            values = Distribution.of(block[:, 0], masses[known])
            features[name] = _binned(values, like.features[name].edges if like else _steps(values), blanks)
    distances = np.linalg.norm(X - partition.centres[partition.locate(X)[0]], axis=1)
    if not like:
        # A fitted row pulled its centre towards itself, as no new row will; squared, as it also helped
        # to choose the cluster.
        distances *= (sizes[own] / np.maximum(sizes[own] - masses, masses)) ** 2
    spread = Distribution.of(distances, masses)
    return Baseline(
        segments=Bins(counts=_stored(sizes)),
        features=features,
        distance=_binned(spread, like.distance.edges if like else _tenths(spread), 0),
    )


def _stored(counts: ArrayLike) -> tuple[float, ...]:
    return tuple(int(n) if n % 1 == 0 else n for n in np.asarray(counts, float).round(6).tolist())


def _by_level(block: np.ndarray, masses: np.ndarray, blanks: float) -> Bins:
    """A level that the model never saw has no coordinate, and is counted with the blanks."""
    seen = block.any(axis=1)
    counts = np.bincount(block[seen].argmax(axis=1), masses[seen], block.shape[1])
    return Bins(counts=_stored([*counts, blanks + masses[~seen].sum()]))


def _tenths(found: Distribution) -> tuple[float, ...]:
    return tuple(np.unique(found.cuts(np.arange(1, 10) / 10)).tolist()) if found.values.size else (0,)


def _steps(found: Distribution) -> tuple[float, ...]:
    """Tenths, with a bin of its own for a common value, so that a move off it either way shows."""
    common = found.values[found.masses > max(1, found.mass / 10) + weighted.ROUNDING]
    return tuple(np.union1d(_tenths(found), common - 1e-9 * np.maximum(np.abs(common), 1)).tolist())


def _binned(found: Distribution, edges: tuple[float, ...], blanks: float) -> Bins:
    counts = np.bincount(np.searchsorted(edges, found.values), found.masses, len(edges) + 1)
    return Bins(edges=edges, counts=_stored([*counts, blanks]))


def compare(before: Baseline, now: Baseline) -> Drift:
    if before.by_weight and now.by_weight:
        before, now = before.by_weight, now.by_weight
    tests = len(before.features) + 2
    return Drift(
        _shift(before.segments, now.segments, tests, by_bin=True),
        {name: _shift(bins, now.features[name], tests) for name, bins in before.features.items()},
        # Rows that fit the centres better than before are no reason to refit.
        _shift(before.distance, now.distance, tests, only_up=True),
    )


def _shift(before: Bins, now: Bins, tests: int, *, by_bin: bool = False, only_up: bool = False) -> Shift:
    """Shifted if the change is large and not chance; steady only if a large one would have shown."""
    table = np.array([before.counts, now.counts], float)
    totals = table.sum(axis=1, keepdims=True)
    shares, used = table / np.maximum(totals, 1), table[:, table.any(axis=0)]
    old, new = (used + 0.5) / (totals + 0.5 * used.shape[1])
    index = float(((new - old) * np.log(new / old)).sum())
    # For each test that sees a large change, how often chance would give it.
    chances = [1.0]
    if index >= SHIFTED and not (only_up and (shares[1] - shares[0]) @ np.arange(table.shape[1]) <= 0):
        chances = [_any_difference(used)]
        if before.edges:
            chances += [_trend(table[:, :-1]), _one_bin(table, -1)]
    chance = min(chances) * len(chances)
    if by_bin and old.size > 1:
        odds = np.abs(np.log(new / (1 - new) * (1 - old) / old))
        moved = np.flatnonzero((odds >= np.log(SHIFTED_ODDS)) & (np.abs(new - old) >= SHIFTED_SHARE))
        chance = min([chance, *(_one_bin(used, at) * old.size for at in moved.tolist())])
    is_enough = totals.prod() >= ENOUGH_ROWS * max(totals.sum(), 1)
    found = Shift(index, "shifted", shares[0], shares[1], round(totals[0, 0]), round(totals[1, 0]))
    if chance * tests <= FALSE_ALARMS:
        return found
    return replace(found, reading="steady" if is_enough and chance > SUSPICIOUS else "too few to tell")


def _one_bin(table: np.ndarray, at: int) -> float:
    """The p-value of one bin against all others."""
    return _any_difference(np.column_stack([table.sum(axis=1) - table[:, at], table[:, at]]))


def _any_difference(table: np.ndarray) -> float:
    """The p-value of a G-test, damped so that a stray row or two in a rare bin count for little."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    deviance = 2 * scipy.special.kl_div(table + 0.5, expected + 0.5).clip(0).sum()
    return float(scipy.special.chdtrc(max(1, table.shape[1] - 1), deviance))


def _trend(table: np.ndarray) -> float:
    """The p-value of a rank test on ordered bins, which sees a move up or down in far fewer rows."""
    both, n = table.sum(axis=0), table.sum()
    ranks = both.cumsum() - both / 2 - n / 2
    variance = table.sum(axis=1).prod() * (both @ ranks**2) / max(n * (n - 1), 1)
    return (
        float(scipy.special.chdtrc(1, (table[1] @ ranks) ** 2 / (variance + 0.5 * (ranks**2).max())))
        if variance
        else 1.0
    )
