"""Tables of raw values with their formats, for any output to lay out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from segmentation.core.formats import COUNT, TEXT, Format
from segmentation.description.succession import Segment
from segmentation.description.summary import BySegment
from segmentation.figures.style import colour, faded

HIGHER, LOWER = "#e66a1f", "#2f80c3"


class Tint(NamedTuple):
    colour: str
    opacity: float

    @property
    def css(self) -> str:
        return faded(self.colour, self.opacity)


class Badge(NamedTuple):
    """What stands beside a segment's name."""

    number: int
    colour: str


@dataclass(frozen=True)
class Cell:
    """A value of None or NaN is missing. `interval` is the value's, at 95%."""

    value: Any
    format: Format = TEXT
    interval: tuple[float, float] | None = None
    badge: Badge | None = None
    tint: Tint | None = None
    strong: bool = False

    @property
    def text(self) -> str:
        if self.value is None or (isinstance(self.value, float) and math.isnan(self.value)):
            return "–"
        if self.interval is None:
            return self.format.spell(self.value)
        value, low, high = map(self.format.spell, (self.value, *self.interval))
        return f"{value} ({low.rstrip('%')} to {high})"


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words and are set left. `look` is a style sheet's class."""

    header: list[Cell]
    rows: list[list[Cell]]
    text_columns: int = 1
    look: str = ""

    @property
    def is_heat(self) -> bool:
        """Whether it has a column for each segment, and a last one for the whole."""
        return self.look.startswith("heat") and "moves" not in self.look

    def only(self, *columns: int) -> "Table":
        header, *rows = ([row[at] for at in columns] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows)

    def across(self, most: int) -> Iterator["Table"]:
        """In even parts of at most so many figures, each with the text columns and a heat table's whole."""
        width = len(self.header)
        first, end = self.text_columns, width - self.is_heat
        for part in np.array_split(np.arange(first, end), max(1, math.ceil((end - first) / most))):
            yield self.only(*range(first), *part.tolist(), *range(end, width))


def table(
    header: Iterable[str | Cell],
    rows: Iterable[Iterable[str | Cell]],
    *,
    text_columns: int = 1,
    look: str = "",
) -> Table:
    def cells(row: Iterable[str | Cell]) -> list[Cell]:
        return [Cell(cell) if isinstance(cell, str) else cell for cell in row]

    return Table(cells(header), [cells(row) for row in rows], text_columns, look)


def of_columns(columns: Iterable[BySegment], *, text_columns: int = 1) -> Table:
    titles, formats, values = zip(*columns, strict=True)
    rows = (map(Cell, row, formats) for row in zip(*values, strict=True))
    return table(titles, rows, text_columns=text_columns)


def segment_cells(named: Sequence[Segment]) -> list[Cell]:
    return [Cell(s.name, badge=Badge(number, colour(s.colour))) for number, s in enumerate(named, 1)]


def cross_table(corner: str, counts: np.ndarray, down: list[Cell], across: Iterable[str | Cell]) -> Table:
    """Rows counted by two groupings, tinted by their share of the row."""
    sparse = Format(lambda count: f"{count:,}" if count else "·", COUNT.pattern)
    rows = (
        [name, *(Cell(n, sparse, tint=Tint(LOWER, 0.4 * n / max(1, row.sum()))) for n in row)]
        for name, row in zip(down, counts, strict=True)
    )
    return table([corner, *across], rows, look="heat moves")
