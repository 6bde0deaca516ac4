"""Short names that are true of most members and differ from segment to segment."""

import re
from collections.abc import Collection
from functools import cache

import numpy as np

from segmentation.core import phrases
from segmentation.description.axes import APART, Axis, find_axes
from segmentation.description.traits import Trait, Wording
from segmentation.evaluation.evidence import Evidence
from segmentation.features.variables import Variable

# Traits this correlated are one idea; less is enough between the items of a battery, or in one unit.
NEAR_COPY = 0.6
AKIN = 0.45
# A second trait that would make a name longer than this is added only to tell it from another.
LONG = 60
# What a manager asks about first counts for more, and so does a theme of several columns.
_FAVOUR = {"spend": 1.4, "price": 1.4}
_THEME, _CONCEPT, _HEDGED, _LACKING = 1.3, 1.1, 0.7, 0.9
_SHARED_FRAMES = ("high {}", "low {}", "many {}", "few {}", "very high {}", "very low {}", "mid-range {}")
_SHARED_FRAMES += ("high on {}", "low on {}", "often {}", "rarely {}")

Name = dict[Axis, Trait]


def name_segments(evidence: Evidence, variables: dict[str, Variable]) -> list[str]:
    if evidence.k == 1:
        return ["Everyone"]
    namer = _Namer(find_axes(evidence, variables))
    names = [namer.name(cluster) for cluster in range(evidence.k)]
    for clash in _clashes(names):
        namer.rename(clash, names)
    for clash in _clashes(names):
        namer.tell_apart(clash, names)
    _soften(names)
    while clashes := _clashes(names):
        for clash in clashes:
            namer.rank(clash, names)
    return [_spelled(name) for name in names]


def _soften(names: list[Name]) -> None:
    """ "Very high" is said only beside another segment that is "high"."""
    plain = {(axis, trait.frame) for name in names for axis, trait in name.items()}
    for name in names:
        for axis, trait in name.items():
            if trait.milder and (axis, trait.milder) not in plain:
                name[axis] = Trait(trait.milder, trait.noun)


def _clashes(names: list[Name]) -> list[list[int]]:
    alike: dict[frozenset[str], list[int]] = {}
    for cluster, name in enumerate(names):
        alike.setdefault(frozenset(trait.text.lower() for trait in name.values()), []).append(cluster)
    return [clusters for clusters in alike.values() if len(clusters) > 1]


def _spelled(name: Name) -> str:
    """What sets all segments apart comes first in every name: "Cheap, older", "Premium, newer"."""
    traits = [name[axis] for axis in sorted(name, key=lambda axis: (not axis.parts, -axis.prominence))]
    first, *others = traits
    if len(others) == 1 and first.frame == others[0].frame:
        # "High spend on wine and income" would be read otherwise.
        is_clear = " " not in others[0].noun.removesuffix(" items") and not re.search(
            " (on|of|and) ", first.noun
        )
        if first.frame in _SHARED_FRAMES and is_clear:
            lead = first.text.removesuffix(" items") if others[0].noun.endswith(" items") else first.text
            return phrases.capitalised(f"{lead} and {others[0].noun}")
        if first.frame.endswith(" with {}"):
            return phrases.capitalised(f"{first.text} and {others[0].noun}")
        if first.frame.endswith(": {}"):
            return phrases.capitalised(f"{first.text}; {others[0].noun}")
    texts = [trait.text for trait in traits]
    joint = "; " if any(":" in text or "," in text for text in texts) else ", "
    text = joint.join(texts)
    # A header that is kept as written keeps its first letter too.
    return text if first.frame.startswith("{}") and "_" in first.noun else phrases.capitalised(text)


class _Namer:
    def __init__(self, axes: list[Axis]) -> None:
        self.axes, self.wording = axes, Wording(axes)
        self.trait = cache(self.wording.trait)
        self.themes = {part: axis for axis in axes for part in axis.parts}
        by_concept = {name: axis for axis, name in self.wording.concepts.items()}
        self.money = by_concept.get("spend") or by_concept.get("price")
        # Recency, frequency and monetary value are read together, and spend is what they are read for.
        self.always = by_concept.get("spend") if {"recency", "frequency"} <= by_concept.keys() else None

    def name(self, cluster: int, *, without: Collection[Axis] = ()) -> Name:
        """The strongest trait, and the one that adds most to it."""
        said = {axis: trait for axis in self.axes if (trait := self.trait(axis, cluster))}
        said = {
            axis: said[axis] for axis in said if axis not in without and not self._is_covered(axis, cluster)
        }
        name: Name = {}
        if spend := self.always:
            name[spend] = said.pop(spend, None) or self.wording.mixed(spend, cluster)
        if not said:
            leader = max(self.axes, key=lambda a: (a.prominence / 2 + abs(a.z[cluster])) * self._favour(a))
            return name or {leader: self.wording.mixed(leader, cluster)}
        first = max(said, key=lambda axis: self._worth(axis, cluster))
        name[first] = said.pop(first)
        rivals = [c for c, side in enumerate(first.sides) if c != cluster and side == first.sides[cluster]]
        gains = {
            axis: self._gain(axis, cluster, rivals)
            for axis in said
            if not self._is_same_idea(first, axis, cluster)
        }
        fitting = [axis for axis in gains if len(name[first].text + said[axis].text) <= LONG]
        if fitting and gains[second := max(fitting, key=gains.__getitem__)] > 0:
            name[second] = said[second]
        elif not first.sides[cluster] and self.money and self.money.columns.isdisjoint(first.columns):
            # "Mid-range year" alone says little of a segment that holds most of the value.
            name.setdefault(self.money, self.wording.mixed(self.money, cluster))
        return name

    def rename(self, clash: list[int], names: list[Name]) -> None:
        """A name too long to add to stays with the segment that it fits best, if the others have another."""
        shared = names[clash[0]]
        if len(_spelled(shared)) <= 2 * LONG / 3 or not all(axis.variable.battery for axis in shared):
            return
        for cluster in sorted(clash, key=lambda c: -sum(abs(axis.z[c]) for axis in shared))[1:]:
            other = self.name(cluster, without=shared)
            if all(axis.sides[cluster] for axis in other) and other not in names:
                names[cluster] = other

    def tell_apart(self, clash: list[int], names: list[Name]) -> None:
        """Add the trait on which namesakes differ most, to those at its two ends."""
        taken = {axis for cluster in clash for axis in names[cluster]}
        free = [axis for axis in self.axes if taken.isdisjoint((axis, *axis.parts))]
        axis = max(free, key=lambda axis: np.ptp(axis.z[clash]) * self._favour(axis), default=None)
        if axis is None or np.ptp(z := axis.z[clash]) < APART:
            return
        ends = {clash[int(z.argmin())]: False, clash[int(z.argmax())]: True}
        own = {cluster: self.trait(axis, cluster) for cluster in clash}
        for cluster in clash:
            is_covered = self._is_covered(axis, cluster)
            if (trait := own[cluster]) and list(own.values()).count(trait) == 1 and not is_covered:
                names[cluster][axis] = trait
            elif cluster in ends:
                names[cluster][axis] = self.wording.compared(axis, ends[cluster])

    def rank(self, clash: list[int], names: list[Name]) -> None:
        """Give namesakes their places, on the axis where they differ most."""
        named = names[clash[0]]
        axis = max(self.axes, key=lambda axis: np.ptp(axis.z[clash]) * (1.5 if axis in named else 1))
        for cluster in clash:
            kept = [(a, trait) for a, trait in names[cluster].items() if a not in (axis, *axis.parts)]
            names[cluster] = dict(kept[:2]) | {axis: self.wording.ranked(axis, cluster)}

    def _is_covered(self, axis: Axis, cluster: int) -> bool:
        """Whether its theme says the same, or it is mid-range where its theme is anything."""
        if (theme := self.themes.get(axis)) is None or self.trait(theme, cluster) is None:
            return False
        return axis.sides[cluster] in (0, theme.sides[cluster])

    def _favour(self, axis: Axis) -> float:
        concept = self.wording.concepts.get(axis)
        return (_THEME if axis.parts else 1) * (_FAVOUR.get(concept, _CONCEPT) if concept else 1)

    def _worth(self, axis: Axis, cluster: int) -> float:
        trait = self.trait(axis, cluster)
        assert trait
        if not axis.sides[cluster]:
            # Being in the middle says something only of what sets the others apart.
            return 0.45 * axis.prominence * self._favour(axis) ** 2
        worth = float(axis.strength[cluster]) * self._favour(axis) * (_HEDGED if trait.is_hedged else 1)
        is_lacking = not axis.variable.is_measured and axis.sides[cluster] < 0
        # A long trait has to stand alone, so it had better be this segment's own.
        is_borrowed = len(trait.text) > LONG / 2 and axis.variable.battery and not axis.is_furthest(cluster)
        worth *= (_LACKING if is_lacking else 1) * (_HEDGED if is_borrowed else 1)
        return worth * min(1, 1.15 - len(trait.text) / 200)

    def _gain(self, axis: Axis, cluster: int, rivals: list[int]) -> float:
        """Its worth as a second trait, which is more if it rules out those that share the first."""
        ruled_out = [
            abs(axis.z[rival] - axis.z[cluster]) * (self.trait(axis, rival) != self.trait(axis, cluster))
            for rival in rivals
        ]
        gap = float(np.mean(np.minimum(ruled_out, 1.5))) if rivals else 0
        if not axis.sides[cluster] and gap < APART and self._favour(axis) < max(_FAVOUR.values()):
            return 0
        return self._worth(axis, cluster) + 0.6 * gap

    def _is_same_idea(self, a: Axis, b: Axis, cluster: int) -> bool:
        if a.columns & b.columns:
            return True
        if a in self.wording.concepts and b in self.wording.concepts:
            return False
        one, other = a.variable, b.variable
        is_akin = (one.battery and one.battery == other.battery) or (one.unit and one.unit == other.unit)
        # Two traits that seldom go together are news, however closely their columns do.
        along = a.correlation(b) * a.sides[cluster] * b.sides[cluster]
        return bool(along >= (AKIN if is_akin else NEAR_COPY))
