"""Short names that are true of most members and differ from segment to segment."""

import re
from collections.abc import Collection
from functools import cache

import numpy as np

from segmentation.core import phrases
from segmentation.description.aspects import APART, Aspect, find_aspects
from segmentation.description.traits import Phrasing, Trait
from segmentation.evaluation.evidence import Evidence
from segmentation.features.variables import Variable

# Traits this correlated are one idea; less is enough between the items of a battery, or in one unit.
NEAR_COPY = 0.6
AKIN = 0.45
# A second trait that would make a name longer than this is added only to tell it from another.
LONG = 60
# What a manager asks about first counts for more, and so does a theme of several columns.
_FAVOUR = {"spend": 1.4, "price": 1.4}
_THEME, _CONCEPT, _HEDGED, _LACKING = 1.3, 1.1, 0.7, 0.7
_SHARED_FRAME = re.compile(
    r"((very )?(high|low|many|few)( on)?|mid-range|middling on|often|rarely|rates) {}.*"
)

Name = dict[Aspect, Trait]


def name_segments(evidence: Evidence, variables: dict[str, Variable]) -> list[str]:
    return [_spelled(name) if name else "Everyone" for name in _names(evidence, variables)]


def cited_columns(evidence: Evidence, variables: dict[str, Variable]) -> list[list[frozenset[str]]]:
    """For each segment, the columns behind each trait in its name. No part shows that a theme is middling."""
    return [
        [aspect.columns for aspect in name if aspect.sides[cluster] or not aspect.parts]
        for cluster, name in enumerate(_names(evidence, variables))
    ]


def _names(evidence: Evidence, variables: dict[str, Variable]) -> list[Name]:
    if evidence.k == 1:
        return [{}]
    namer = _Namer(find_aspects(evidence, variables))
    names = [namer.name(cluster) for cluster in range(evidence.k)]
    for clash in _clashes(names):
        namer.rename(clash, names)
    for clash in _clashes(names):
        namer.tell_apart(clash, names)
    _soften(names)
    # A second round is needed only where two features have one noun.
    for _ in range(3):
        for clash in _clashes(names):
            namer.rank(clash, names)
    return names


def _soften(names: list[Name]) -> None:
    """ "Very high" is said only beside another segment that is "high"."""
    plain = {(aspect, trait.frame) for name in names for aspect, trait in name.items()}
    for name in names:
        for aspect, trait in name.items():
            if trait.milder and (aspect, trait.milder) not in plain:
                name[aspect] = Trait(trait.milder, trait.noun)


def _clashes(names: list[Name]) -> list[list[int]]:
    alike: dict[frozenset[str], list[int]] = {}
    for cluster, name in enumerate(names):
        alike.setdefault(frozenset(trait.text.lower() for trait in name.values()), []).append(cluster)
    return [clusters for clusters in alike.values() if len(clusters) > 1]


def _spelled(name: Name) -> str:
    """What sets all segments apart comes first in every name: "Cheap, older", "Premium, newer"."""
    traits = [
        name[aspect] for aspect in sorted(name, key=lambda aspect: (not aspect.parts, -aspect.prominence))
    ]
    first, *others = traits
    if len(others) == 1 and first.frame == others[0].frame:
        # "High spend on wine and income" would be read otherwise.
        one, other = (trait.noun.removesuffix(" items") for trait in traits)
        if _SHARED_FRAME.fullmatch(first.frame) and " " not in one + other:
            lead = one if others[0].noun != other else first.noun
            return phrases.capitalised(first._replace(noun=f"{lead} and {others[0].noun}").text)
        if re.search(r"(with|agrees on) \{\}$", first.frame):
            return phrases.capitalised(f"{first.text} and {others[0].noun}")
        if all(re.fullmatch(r"not \S+", trait.text) for trait in traits):
            return f"Neither {first.text[4:]} nor {others[0].text[4:]}"
        if first.frame.endswith(": {}"):
            return phrases.capitalised(f"{first.text}; {others[0].noun}")
    texts = [trait.text for trait in traits]
    if first.frame.startswith("rates "):
        texts[1:] = [text.removeprefix("rates ") for text in texts[1:]]
    joint = "; " if any(":" in text or "," in text for text in texts) else ", "
    text = joint.join(texts)
    # A header that is kept as written keeps its first letter too.
    return text if first.frame.startswith("{}") and "_" in first.noun else phrases.capitalised(text)


class _Namer:
    def __init__(self, aspects: list[Aspect]) -> None:
        self.aspects, self.phrasing = aspects, Phrasing(aspects)
        self.trait = cache(self.phrasing.trait)
        self.themes = {part: aspect for aspect in aspects for part in aspect.parts}
        by_concept = {name: aspect for aspect, name in self.phrasing.concepts.items()}
        self.money = by_concept.get("spend") or by_concept.get("price")
        # Recency, frequency and monetary value are read together, and spend is what they are read for.
        self.always = by_concept.get("spend") if {"recency", "frequency"} <= by_concept.keys() else None

    def name(self, cluster: int, *, without: Collection[Aspect] = ()) -> Name:
        """The strongest trait, and the one that adds most to it."""
        said = {aspect: trait for aspect in self.aspects if (trait := self.trait(aspect, cluster))}
        said = {
            aspect: said[aspect]
            for aspect in said
            if aspect not in without and not self._is_covered(aspect, cluster)
        }
        name: Name = {}
        if spend := self.always:
            name[spend] = said.pop(spend, self.phrasing.mixed(spend, cluster))
        if not said:
            leader = max(self.aspects, key=lambda a: (a.prominence / 2 + abs(a.z[cluster])) * self._favour(a))
            return name or {leader: self.phrasing.mixed(leader, cluster)}
        first = max(said, key=lambda aspect: self._worth(aspect, cluster))
        name[first] = said.pop(first)
        rivals = [c for c, side in enumerate(first.sides) if c != cluster and side == first.sides[cluster]]
        gains = {
            aspect: self._gain(aspect, cluster, rivals)
            for aspect in said
            if not self._is_same_idea(first, aspect, cluster)
        }
        fitting = [aspect for aspect in gains if len(name[first].text + said[aspect].text) <= LONG]
        if fitting and gains[second := max(fitting, key=gains.__getitem__)] > 0:
            name[second] = said[second]
        elif not first.sides[cluster] and self.money and self.money.columns.isdisjoint(first.columns):
            # "Mid-age" alone says little of a segment that holds most of the value.
            name.setdefault(self.money, self.phrasing.mixed(self.money, cluster))
        return name

    def rename(self, clash: list[int], names: list[Name]) -> None:
        """A name too long to add to stays with the segment that it fits best, if the others have another."""
        shared = names[clash[0]]
        if len(_spelled(shared)) <= 2 * LONG / 3 or not all(aspect.variable.battery for aspect in shared):
            return
        for cluster in sorted(clash, key=lambda c: -sum(abs(aspect.z[c]) for aspect in shared))[1:]:
            other = self.name(cluster, without=shared)
            if all(aspect.sides[cluster] for aspect in other) and other not in names:
                names[cluster] = other

    def tell_apart(self, clash: list[int], names: list[Name]) -> None:
        """Add the trait on which namesakes differ most, to those at its two ends."""
        taken = {aspect for cluster in clash for aspect in names[cluster]}
        free = [aspect for aspect in self.aspects if taken.isdisjoint((aspect, *aspect.parts))]
        aspect = max(free, key=lambda aspect: np.ptp(aspect.z[clash]) * self._favour(aspect), default=None)
        if aspect is None or np.ptp(z := aspect.z[clash]) < APART:
            return
        ends = {clash[int(z.argmin())]: False, clash[int(z.argmax())]: True}
        own = {cluster: self.trait(aspect, cluster) for cluster in clash}
        for cluster in clash:
            is_covered = self._is_covered(aspect, cluster)
            if (trait := own[cluster]) and list(own.values()).count(trait) == 1 and not is_covered:
                names[cluster][aspect] = trait
            elif cluster in ends:
                names[cluster][aspect] = self.phrasing.compared(aspect, ends[cluster])

    def rank(self, clash: list[int], names: list[Name]) -> None:
        """Give namesakes their places, on the aspect where they differ most."""
        named = names[clash[0]]
        aspect = max(
            self.aspects, key=lambda aspect: np.ptp(aspect.z[clash]) * (1.5 if aspect in named else 1)
        )
        for cluster in clash:
            kept = [(a, trait) for a, trait in names[cluster].items() if a not in (aspect, *aspect.parts)]
            names[cluster] = dict(kept[:2]) | {aspect: self.phrasing.ranked(aspect, cluster)}

    def _is_covered(self, aspect: Aspect, cluster: int) -> bool:
        """Whether its theme says the same. That one part of a theme is mid-range says nothing."""
        theme = self.themes.get(aspect)
        return theme is not None and aspect.sides[cluster] in (0, theme.sides[cluster])

    def _favour(self, aspect: Aspect) -> float:
        concept = self.phrasing.concepts.get(aspect)
        return (_THEME if aspect.parts else 1) * (_FAVOUR.get(concept, _CONCEPT) if concept else 1)

    def _worth(self, aspect: Aspect, cluster: int) -> float:
        trait = self.trait(aspect, cluster)
        assert trait
        if not aspect.sides[cluster]:
            # Being in the middle says something only of what sets the others apart.
            return 0.45 * aspect.prominence * self._favour(aspect) ** 2
        worth = float(aspect.strength[cluster]) * self._favour(aspect) * (_HEDGED if trait.is_hedged else 1)
        is_lacking = not aspect.variable.is_measured and aspect.sides[cluster] < 0
        # A long trait has to stand alone, so it had better be this segment's own.
        is_borrowed = (
            len(trait.text) > LONG / 2 and aspect.variable.battery and not aspect.is_furthest(cluster)
        )
        worth *= (_LACKING if is_lacking else 1) * (_HEDGED if is_borrowed else 1)
        return worth * min(1, 1.15 - len(trait.text) / 200)

    def _gain(self, aspect: Aspect, cluster: int, rivals: list[int]) -> float:
        """Its worth as a second trait, which is more if it rules out those that share the first."""
        ruled_out = [
            abs(aspect.z[rival] - aspect.z[cluster])
            * (self.trait(aspect, rival) != self.trait(aspect, cluster))
            for rival in rivals
        ]
        gap = float(np.mean(np.minimum(ruled_out, 1.5))) if rivals else 0
        if not aspect.sides[cluster] and gap < APART and self._favour(aspect) < max(_FAVOUR.values()):
            return 0
        return self._worth(aspect, cluster) + 0.6 * gap

    def _is_same_idea(self, a: Aspect, b: Aspect, cluster: int) -> bool:
        if a.columns & b.columns:
            return True
        if a in self.phrasing.concepts and b in self.phrasing.concepts:
            return False
        one, other = a.variable, b.variable
        is_akin = (one.battery and one.battery == other.battery) or (one.unit and one.unit == other.unit)
        # Two traits that seldom go together are news, however closely their columns do.
        along = a.correlation(b) * a.sides[cluster] * b.sides[cluster]
        return bool(along >= (AKIN if is_akin else NEAR_COPY))
