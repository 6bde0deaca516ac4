"""Which k: the number of natural groups or, where there is none, a stable k near the elbow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from segmentation.evaluation.resampling import STABLE
from segmentation.evaluation.verdict import Answer, Verdict


@dataclass(frozen=True)
class Candidate:
    """One k of the sweep. One segment has no silhouette and no stability."""

    k: int
    inertia: float
    drop: float | None
    silhouette: float | None
    calinski_harabasz: float | None
    stability: float | None
    smallest: int
    silhouette_error: float | None = None
    stability_error: float | None = None
    verdict: Answer | None = None

    @property
    def is_on_threshold(self) -> bool:
        """Whether other refits could as well put it on the other side of `STABLE`."""
        return self.stability is not None and abs(self.stability - STABLE) < 2 * (self.stability_error or 0)


@dataclass(frozen=True)
class Elbow:
    """The sharpest bend, and the range of k that bend nearly as much."""

    k: int
    low: int
    high: int


@dataclass(frozen=True)
class Suggestion:
    """`halves`: k = 2 gives natural groups, but was passed over because they hold smaller ones.

    `in_doubt` is the k, this one or a runner-up, that decides the choice by being on the threshold.
    """

    k: int
    reason: Literal["natural", "stable", "least unstable"]
    runners_up: tuple[int, ...]
    halves: bool = False
    in_doubt: int | None = None


def elbow(inertias: Sequence[float]) -> Elbow | None:
    """Where the curve for k = 1, 2, ... lies farthest below the line between its ends."""
    if len(inertias) < 3:
        return None
    sag = np.linspace(inertias[0], inertias[-1], len(inertias)) - np.asarray(inertias)
    if sag.max() <= 0:
        return None
    near = np.flatnonzero(sag >= 0.85 * sag.max()) + 1
    return Elbow(int(sag.argmax()) + 1, int(near.min()), int(near.max()))


def suggest(sweep: Sequence[Candidate], verdicts: Sequence[Verdict]) -> Suggestion:
    """The largest k with no plain cut; or else the stable k nearest to where the elbow begins."""
    natural = [verdict.k for verdict in reversed(verdicts) if verdict.is_natural]
    stabilities = {row.k: row.stability for row in sweep if row.stability is not None}
    bend = elbow([row.inertia for row in sweep])
    # Halving a cloud is nearly always stable, and seldom enough to act on.
    aim = max(3, bend.low if bend else 0)
    near = sorted(stabilities, key=lambda k: (abs(k - aim), -k))
    stable = [k for k in near if stabilities[k] >= STABLE]
    halves = natural == [2] and max(len(v.groups) for v in verdicts) > 2 and stable[:1] not in ([], [2])
    if natural and not halves:
        k, *others = dict.fromkeys(natural + stable)
        return Suggestion(k, "natural", tuple(others[:2]))
    if not stable:
        return Suggestion(max(stabilities, key=lambda k: stabilities[k]), "least unstable", ())
    unsure = {row.k for row in sweep if row.is_on_threshold}
    in_doubt = next((k for k in near[: near.index(stable[0]) + 1] if k in unsure), None)
    k, *others = dict.fromkeys([stable[0], in_doubt or stable[0], *stable])
    others = [other for other in others if other not in natural]
    return Suggestion(k, "stable", tuple(others[:2]), halves, in_doubt)
