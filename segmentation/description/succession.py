"""From one fit to the next: which segments are the same ones, and who moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np
from pydantic import Field

from segmentation.core import phrases
from segmentation.core.documents import Record
from segmentation.core.notices import Notice, Option
from segmentation.core.weighted import are_even, crosstab
from segmentation.description import findings
from segmentation.features.assignment import Assignment
from segmentation.features.partition import NEAR, Edit

# A match is clear when each of the two segments holds this much of the other.
CLEAR = 0.75
# The places in the palette; further colours repeat it.
COLOURS = 20
# Places that are easily taken for each other: blues, oranges, greens, pinks and yellows.
LOOKALIKES = ({0, 4, 14}, {1, 5, 11}, {2, 10, 13, 17}, {3, 12, 18}, {7, 16, 19})
LONGEST_NAME = 120
LONGEST_NOTE = 5_000


class Segment(Record):
    """What a segment is called. `colour` is a place in the palette."""

    automatic_name: str = Field(min_length=1)
    own_name: str = Field(default="", max_length=LONGEST_NAME)
    note: str = Field(default="", max_length=LONGEST_NOTE)
    colour: int = Field(ge=0)

    @property
    def name(self) -> str:
        return self.own_name or self.automatic_name


def worded(segments: Sequence[Segment], words: Mapping[int, tuple[str, str]]) -> list[Segment]:
    """The segments with these names and notes, by cluster, and no others. No two end up with one name."""
    taken: set[str] = set()
    found = dict(enumerate(segments))
    # Where two want the same name, the analyst's own goes before an automatic one.
    for cluster in sorted(found, key=lambda cluster: not words.get(cluster, ("", ""))[0]):
        name, note = words.get(cluster, ("", ""))
        segment = segments[cluster].but(own_name=name, note=note)
        if segment.name in taken:
            segment = segment.but(own_name=numbered_name(segment.name, cluster + 1))
        taken.add(segment.name)
        found[cluster] = segment
    return list(found.values())


def numbered_name(name: str, segment: int) -> str:
    ending = f" ({segment})"
    return name[: LONGEST_NAME - len(ending)] + ending


def names_left_behind(names: Sequence[str], k: int) -> Notice:
    return Notice(
        "names_left_behind",
        f"No segment here clearly matches {phrases.quoted(names, last='or')} of an earlier fit (k = {k}), "
        "where your names are kept. Compare shows who goes where.",
    )


def edits_left_behind(k: int) -> Notice:
    return Notice(
        "edits_left_behind",
        f"This is a fresh fit. Your merges and splits are kept with the one before (k = {k}).",
    )


def not_replayed(edits: Sequence[Edit], reason: str) -> Notice:
    return Notice(
        "edits_not_replayed",
        f"The earlier model {phrases.listing(edits)}, which could not be repeated here, as {reason}; "
        "look at the segments, and merge or split them again if need be.",
    )


def matches_in(table: np.ndarray, *, is_clear: bool = True) -> dict[int, int]:
    """For each column of a cross-table that has one, the row that it matches clearly, or at least nearly."""
    larger = np.maximum(table.sum(axis=1, keepdims=True), table.sum(axis=0))
    olds, news = np.nonzero((table > 0) & (table >= CLEAR * larger if is_clear else table > NEAR * larger))
    return dict(zip(news.tolist(), olds.tolist(), strict=True))


def coloured(k: int, kept: Mapping[int, int], earlier: Sequence[Segment]) -> list[int]:
    """A colour for each of `k` clusters, of which some have `kept` theirs.

    The others get colours that look like none of the rest and that no earlier segment had, so as not to
    imply a match, while such colours last.
    """
    used, colours = {segment.colour for segment in earlier}, dict(kept)
    if not kept:
        return list(range(k))
    for cluster in sorted(set(range(k)) - set(kept)):
        taken = set(colours.values())
        alike = taken.union(*(family for family in LOOKALIKES if family & taken))
        colours[cluster] = min(
            set(range(COLOURS)) - taken,
            key=lambda colour: (colour in alike, colour in used, colour),
            default=max(taken) + 1,
        )
    return [colours[cluster] for cluster in range(k)]


@dataclass(frozen=True, eq=False)
class Succession:
    """Today's rows by their segment under the `earlier` model's segments and under the new ones.

    `before` is each row's earlier segment, from 1, or 0 if it had none. `table` counts rows and `masses`
    weighs them. `matches` maps each new cluster with a clear match to its earlier one.
    """

    earlier: tuple[Segment, ...]
    before: np.ndarray
    table: np.ndarray
    masses: np.ndarray
    matches: dict[int, int]
    relative: bool = False  # the earlier centres were taken in today's scale, as after a rise in all prices
    is_followed: bool = False  # the new segments took over the earlier one's words
    unrepeated: Notice | None = None  # on the earlier model's merges and splits

    @classmethod
    def of(cls, earlier: tuple[Segment, ...], before: np.ndarray, now: Assignment) -> "Succession":
        shape, rows = (len(earlier) + 1, len(now.names) + 1), now.prepared
        table = masses = crosstab(before, now.segment, shape)[1:, 1:]
        if not are_even(rows.weights):
            masses = crosstab(before[rows.index], now.labels + 1, shape, weights=rows.weights)[1:, 1:]
        return cls(earlier, before, table, masses, matches_in(masses))

    def again(self, now: Assignment) -> "Succession":
        """For other segments of the same rows."""
        found = self.of(self.earlier, self.before, now)
        return replace(self, table=found.table, masses=found.masses, matches=found.matches)

    @property
    def near_matches(self) -> dict[int, int]:
        """Like `matches`, for those that fall short of a clear one."""
        found = matches_in(self.masses, is_clear=False)
        return {new: old for new, old in found.items() if new not in self.matches}

    @property
    def moved(self) -> int:
        """Rows that are not in the clear match of their earlier segment."""
        return int(self.table.sum() - sum(self.table[old, new] for new, old in self.matches.items()))

    def finding(self) -> str:
        k, rows = self.table.shape[1], int(self.table.sum())
        return findings.moves(len(self.matches), k, self.moved, rows, relative=self.relative)

    def likeness(self, new: int, name: str) -> str:
        """How near a cluster comes to its near match, which is called `name`."""
        old = self.near_matches[new]
        of_old, of_new = self.masses[old, new] / np.array([self.masses[old].sum(), self.masses[:, new].sum()])
        return (
            f'nearly matches the earlier "{name}": it holds {phrases.percent(of_old)} of that segment, '
            f"and those are {phrases.percent(of_new)} of its own rows"
        )

    def notices(self, named: Sequence[Segment]) -> list[Notice]:
        """On what the `named` segments did not take over: edits, and names that nearly fit."""
        found, taken = [self.unrepeated] if self.unrepeated else [], {segment.name for segment in named}
        for new, old in sorted(self.near_matches.items()) if self.is_followed else ():
            if (name := self.earlier[old].own_name) and name not in taken and not named[new].own_name:
                text = f"Segment {new + 1} {self.likeness(new, name)}. If it is the same, give it that name"
                found.append(Notice("name_offered", text, Option("name"), "."))
        return found

    def carry(self, named: Sequence[Segment]) -> list[Segment]:
        """The new segments with the analyst's names, notes and colours of their clear matches."""
        matched = {new: self.earlier[old] for new, old in self.matches.items()}
        given = {segment.own_name for segment in matched.values()}
        colours = coloured(len(named), {new: old.colour for new, old in matched.items()}, self.earlier)
        return [
            matched.get(new, segment).but(
                automatic_name=f"{name} ({new + 1})" if (name := segment.automatic_name) in given else name,
                colour=colours[new],
            )
            for new, segment in enumerate(named)
        ]


def inherited(
    before: Sequence[Segment], table: np.ndarray, names: Sequence[str], same: Mapping[int, int]
) -> list[Segment]:
    """The segments after merges or splits; `table` weighs the rows by their segment before and after.

    Those in `same` stay as they were. A new one gets its automatic name from `names`, the words of a clear
    match, and the colour of the segment that gave it most rows, unless that gave another more.
    """
    main = {new: int(old) for new, old in enumerate(table.argmax(axis=0)) if table[old].argmax() == new}
    kept = {new: old for new, old in main.items() if old not in same.values()} | dict(same)
    colours = coloured(len(names), {new: before[old].colour for new, old in kept.items()}, before)
    found = {new: before[old].automatic_name for new, old in same.items()}
    for new, name in enumerate(names):
        candidates = chain([name], (numbered_name(name, number) for number in count(2)))
        found.setdefault(new, next(free for free in candidates if free not in found.values()))
    segments = [Segment(automatic_name=found[new], colour=colour) for new, colour in enumerate(colours)]
    heirs = matches_in(table) | dict(same)
    return worded(segments, {new: (before[old].own_name, before[old].note) for new, old in heirs.items()})
