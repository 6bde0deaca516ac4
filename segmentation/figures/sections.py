"""What a result shows, defined once. The page, report, slides, workbook and terminal only render it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, NamedTuple

from segmentation.figures.style import Figure
from segmentation.figures.tables import Table
from segmentation.result import Segmentation


class Output(Flag):
    PAGE = auto()
    REPORT = auto()
    WORKBOOK = auto()
    TERMINAL = auto()
    # A deck is short, so a section is in it only by saying so.
    SLIDES = auto()
    DOCUMENTS = REPORT | SLIDES
    DRAWN = PAGE | REPORT
    FILES = REPORT | WORKBOOK
    LONG = PAGE | REPORT | WORKBOOK
    ALL = PAGE | REPORT | WORKBOOK | TERMINAL


class Chart(NamedTuple):
    """`key` is unique in a document. `plotted` holds its values, for an output that draws its own charts."""

    key: str
    figure: Figure
    plotted: Table | None = None


class Remark(NamedTuple):
    """Small print."""

    text: str


class Fold(NamedTuple):
    """A table that a page keeps out of the way."""

    title: str
    table: Table
    is_open: bool = False


# Plain text is a sentence of the findings.
Block = str | Remark | Table | Fold | Chart
Builder = Callable[..., Iterable[Block]]


@dataclass(frozen=True)
class Section:
    """`guide` says how to read it. Neighbours that are `narrow` stand side by side."""

    title: str
    build: Builder
    guide: str
    outputs: Output
    narrow: bool

    def blocks(self, result: Segmentation, **options: Any) -> list[Block]:
        """None, if the result does not call for this section."""
        return list(self.build(result, **options))


def section(
    title: str, guide: str = "", *, outputs: Output = Output.ALL, narrow: bool = False
) -> Callable[[Builder], Section]:
    """Decorates ``build(result, **options)``, which yields the blocks."""
    return lambda build: Section(title, build, guide, outputs, narrow)


@dataclass(frozen=True)
class Chapter:
    """A part of a view, of the report and of a workbook's `sheet`, opened by the findings on `topics`."""

    title: str
    sheet: str
    topics: tuple[str, ...]
    sections: tuple[Section, ...]

    def findings(self, result: Segmentation) -> list[str]:
        return [text for topic in self.topics if (text := result.finding(topic))]

    def shown_in(self, output: Output) -> list[Section]:
        return [found for found in self.sections if output in found.outputs]

    def built(self, result: Segmentation, output: Output) -> dict[Section, list[Block]]:
        """The sections that have anything to show."""
        return {found: blocks for found in self.shown_in(output) if (blocks := found.blocks(result))}


def in_rows(sections: Sequence[Section]) -> Iterator[list[Section]]:
    row: list[Section] = []
    for found in sections:
        if row and not (found.narrow and row[-1].narrow):
            yield row
            row = []
        row.append(found)
    if row:
        yield row
