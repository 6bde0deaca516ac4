"""Are the clusters distinct groups, overlapping ones, or slices? It is read off their borders."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from segmentation.evaluation.borders import Border
from segmentation.evaluation.resampling import STABLE

DEEP_VALLEY = 0.3
SHALLOW_VALLEY = 0.75
# In standard errors. Chance seldom thins one border by SURE, or every border of a stable fit by LIKELY.
SURE = 3.2
LIKELY = 1.8

Answer = Literal["distinct", "mixed", "overlapping", "slices"]


@dataclass(frozen=True)
class Verdict:
    k: int
    borders: tuple[Border, ...]
    stability: float

    def is_gap(self, border: Border) -> bool:
        """Whether it is nearly empty there."""
        return border.valley <= DEEP_VALLEY and border.sureness >= SURE

    def is_dip(self, border: Border) -> bool:
        """Whether rows thin out there; if not, the border is a plain cut."""
        least = LIKELY if self.is_natural else SURE
        return border.valley <= SHALLOW_VALLEY and border.sureness >= least

    @cached_property
    def is_natural(self) -> bool:
        """Whether rows thin out at every border, so that no cluster is a slice of a larger group."""
        dips = [border.sureness if border.valley <= SHALLOW_VALLEY else 0 for border in self.borders]
        if not dips:
            return False
        return min(dips) >= (max(LIKELY, SURE / len(dips) ** 0.5) if self.stability >= STABLE else SURE)

    @property
    def stands_apart(self) -> list[bool]:
        """For each cluster, whether there is a gap between it and every neighbour."""
        return [bool(found) and all(map(self.is_gap, found)) for found in map(self.of, range(self.k))]

    @property
    def groups(self) -> list[list[int]]:
        """The clusters that have rows, joined where a plain cut lies between them."""
        group = {c: frozenset([c]) for border in self.borders for c in (border.a, border.b)}
        for border in self.borders:
            if not self.is_dip(border):
                joined = group[border.a] | group[border.b]
                group |= dict.fromkeys(joined, joined)
        return sorted(map(sorted, set(group.values())))

    @property
    def answer(self) -> Answer:
        if any(apart := self.stands_apart):
            return "distinct" if all(apart) else "mixed"
        return "overlapping" if self.is_natural else "slices"

    def of(self, cluster: int) -> list[Border]:
        """A cluster's borders, the least clear first."""
        own = (border for border in self.borders if cluster in (border.a, border.b))
        return sorted(own, key=lambda border: (self.is_gap(border), self.is_dip(border), -border.valley))
