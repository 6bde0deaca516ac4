"""From one fit to the next: which segments are the same ones, and who moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from pydantic import Field

from segmentation.core import phrases
from segmentation.core.documents import Record
from segmentation.core.notices import Notice
from segmentation.core.weighted import crosstab
from segmentation.description import findings
from segmentation.features.assignment import Assignment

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
        "where your names are kept. Compare shows who moved.",
    )


@dataclass(frozen=True, eq=False)
class Succession:
    """Today's rows by their segment under the `earlier` model's segments and under the new ones.

    `matches` maps each new cluster with a clear match to its earlier one.
    """

    earlier: tuple[Segment, ...]
    table: np.ndarray
    matches: dict[int, int]
    relative: bool = False  # the earlier centres were taken in today's scale, as after a rise in all prices

    @classmethod
    def of(cls, earlier: tuple[Segment, ...], before: np.ndarray, now: Assignment) -> "Succession":
        """`before` is each row's earlier segment, from 1, or 0 if it had none."""
        table = crosstab(before, now.segment, (len(earlier) + 1, len(now.names) + 1))[1:, 1:]
        larger = np.maximum(table.sum(axis=1, keepdims=True), table.sum(axis=0))
        olds, news = np.nonzero((table > 0) & (table >= CLEAR * larger))
        return cls(earlier, table, dict(zip(news.tolist(), olds.tolist(), strict=True)))

    @property
    def moved(self) -> int:
        """Rows that are not in the clear match of their earlier segment."""
        return int(self.table.sum() - sum(self.table[old, new] for new, old in self.matches.items()))

    def finding(self) -> str:
        k, rows = self.table.shape[1], int(self.table.sum())
        return findings.moves(len(self.matches), k, self.moved, rows, relative=self.relative)

    def carry(self, named: Sequence[Segment]) -> list[Segment]:
        """The new segments with the analyst's names, notes and colours of their clear matches.

        Other segments get colours that no earlier one had, while they last, so as not to imply a match.
        """
        used = {segment.colour for segment in self.earlier}
        matched = {new: self.earlier[old] for new, old in self.matches.items()}
        kept, given = {s.colour for s in matched.values()}, {s.own_name for s in matched.values()}
        free = sorted(set(range(COLOURS)) - kept, key=lambda colour: (bool(kept) and colour in used, colour))
        fresh = chain(free, count(max([COLOURS - 1, *kept]) + 1))
        segments = []
        for new, segment in enumerate(named):
            name = segment.automatic_name
            carried = matched.get(new) or segment.but(colour=next(fresh))
            segments.append(carried.but(automatic_name=f"{name} ({new + 1})" if name in given else name))
        return segments

    def told_apart(self, carried: Sequence[Segment]) -> list[Segment]:
        """With a plainer colour, while one is free, for each unmatched segment that looks like another."""
        used, colours = {s.colour for s in self.earlier}, [s.colour for s in carried]
        for new in reversed(range(len(colours))):
            others = {colour for cluster, colour in enumerate(colours) if cluster != new}
            alike = others.union(*(family for family in LOOKALIKES if family & others))
            if new not in self.matches and colours[new] in alike:
                plain = set(range(COLOURS)) - alike
                colours[new] = min(plain, key=lambda colour: (colour in used, colour), default=colours[new])
        return [segment.but(colour=colour) for segment, colour in zip(carried, colours, strict=True)]
