"""Short names that are true of most members and differ from segment to segment."""

from typing import NamedTuple

import numpy as np

from segmentation.core import phrases, weighted
from segmentation.evaluation.evidence import Evidence
from segmentation.features.encoders.base import Encoder
from segmentation.features.variables import Variable
from segmentation.features.vocabulary import natural_words, none_of, stronger

STANDS_OUT = 0.5
TRUE_OF = 0.7
NEAR_COPY = 0.7
NONE_OF = 0.9


class _Axis(NamedTuple):
    """One coordinate, with the level that it stands for if it belongs to a category."""

    encoder: Encoder
    variable: Variable
    level: str | None


def name_segments(evidence: Evidence, variables: dict[str, Variable]) -> list[str]:
    if evidence.k == 1:
        return ["Everyone"]
    namer = _Namer(evidence, variables)
    parts = [namer.traits(cluster) for cluster in range(evidence.k)]
    for _ in range(3):
        for clash in _clashes(parts):
            namer.tell_apart(clash, parts)
    names = [phrases.capitalised(", ".join(found.values())) or "Typical" for found in parts]
    return [f"{n} ({names[:i].count(n) + 1})" if names.count(n) > 1 else n for i, n in enumerate(names)]


def _clashes(parts: list[dict[int, str]]) -> list[list[int]]:
    alike: dict[frozenset[str], list[int]] = {}
    for cluster, found in enumerate(parts):
        alike.setdefault(frozenset(found.values()), []).append(cluster)
    return [clusters for clusters in alike.values() if len(clusters) > 1]


class _Namer:
    def __init__(self, evidence: Evidence, variables: dict[str, Variable]) -> None:
        encoders = evidence.rows.preparation.encoders
        self.axes = [_Axis(e, variables[e.column], level) for e in encoders for level in e.coordinate_levels]
        self.natural = natural_words([variables[encoder.column] for encoder in encoders])
        sample = evidence.shown()
        self.X, self.labels = evidence.X[sample.rows], evidence.labels[sample.rows]
        self.mean = evidence.mean()
        self.weights = weighted.shares(sample.weights)
        spread = np.sqrt(self.weights @ (self.X - self.mean) ** 2)
        self.spread = np.where(spread > 1e-12, spread, np.inf)
        self.z = (evidence.centres - self.mean) / self.spread
        # Features that set all segments apart come first in every name: "Cheap, older", "Premium, newer".
        self.prominence = evidence.between()

    def traits(self, cluster: int) -> dict[int, str]:
        """At most two words, by coordinate."""
        z, members = self.z[cluster], self.X[self.labels == cluster]
        true_of = ((members - self.mean) * z > 0).mean(axis=0) if len(members) else np.zeros(z.size)
        chosen: list[int] = []
        for j in np.argsort(-np.abs(z), kind="stable").tolist():
            if abs(z[j]) < STANDS_OUT or len(chosen) == 2:
                break
            is_absent_level = self.axes[j].level is not None and z[j] < 0
            if true_of[j] >= TRUE_OF and not is_absent_level and not any(self._alike(j, i) for i in chosen):
                chosen.append(j)
        chosen.sort(key=lambda j: -self.prominence[j])
        return {j: self._word(j, bool(z[j] > 0), members[:, j]) for j in chosen}

    def tell_apart(self, clash: list[int], parts: list[dict[int, str]]) -> None:
        """Add the feature on which namesakes differ most, to those at its two ends."""
        z = self.z[clash]
        j = int(np.ptp(z, axis=0).argmax())
        ends = {clash[int(z[:, j].argmin())]: False, clash[int(z[:, j].argmax())]: True}
        for cluster, is_high in ends.items():
            axis, found = self.axes[j], parts[cluster]
            if j in found:
                if is_high == (self.z[cluster, j] > 0) and axis.variable.is_quantity:
                    found[j] = stronger(found[j])
            elif axis.level is not None:
                found[j] = f"{'more' if is_high else 'less'} often {axis.variable.spoken} {axis.level}"
            elif abs(self.z[cluster, j]) >= STANDS_OUT and is_high == (self.z[cluster, j] > 0):
                found[j] = self._word(j, is_high, self.X[self.labels == cluster, j])
            else:
                found[j] = axis.variable.side_words(is_high, compared=True)

    def _alike(self, a: int, b: int) -> bool:
        first, second = ((self.X[:, j] - self.mean[j]) / self.spread[j] for j in (a, b))
        is_same = self.axes[a].encoder is self.axes[b].encoder
        return is_same or abs(self.weights @ (first * second)) >= NEAR_COPY

    def _word(self, j: int, is_high: bool, members: np.ndarray) -> str:
        encoder, variable, level = self.axes[j]
        if level is not None:
            return f"{variable.spoken} {level}"
        natural = self.natural.get(variable.name)
        if not is_high and encoder.zero_share(members) >= NONE_OF:
            return natural[0].replace("occasional", "no purchases") if natural else none_of(variable.spoken)
        return natural[is_high] if natural else variable.side_words(is_high)
