"""A Table as native tables. PowerPoint lets rows grow off the slide, so their heights are worked out here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from segmentation.export.slides import text
from segmentation.export.slides.text import Box, Words
from segmentation.figures import lettering
from segmentation.figures.tables import Cell, Table, Tint

_SIZES = (16, 14, 13, 12, 11)
_PAD, _DOT = 7, "● "
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


@dataclass(frozen=True)
class SetTable:
    """A table in letters of one `size`. No paragraph of a cell takes more than `most` lines."""

    table: Table
    size: float
    widths: list[float]
    most: int

    def paragraphs(self, cell: Cell, *, is_header: bool) -> list[Words]:
        said = [f"{_DOT}{cell.badge.number} {cell.text}"] if cell.badge else cell.text.split("\n")[:6]
        if is_header:
            size = 10 if self.table.is_heat and self.widths[-2] < 110 else min(self.size, 12)
            return [Words(" ".join(said), size, 5, bold=True, colour=text.QUIET, is_name=bool(cell.badge))]
        return [
            Words(
                line, self.size, self.most, bold=cell.strong, before=3 if at else 0, is_name=bool(cell.badge)
            )
            for at, line in enumerate(said)
        ]

    def heights(self) -> list[float]:
        def height(cell: Cell, width: float, is_header: bool) -> float:
            return sum(words.height(width - 2 * _PAD) for words in self.paragraphs(cell, is_header=is_header))

        rows = enumerate([self.table.header, *self.table.rows])
        return [
            max(height(c, w, not at) for c, w in zip(row, self.widths, strict=True)) + 6 for at, row in rows
        ]

    def pages(self, room: float) -> Iterator["SetTable"]:
        """In as few parts as fit, each with the header, and none much emptier than the others."""
        header, *heights = self.heights()

        # A crosstab's levels stay with the row that names their column.
        is_grouped = "crosstab" in self.table.look
        firsts = [at for at, row in enumerate(self.table.rows) if not at or not is_grouped or row[0].strong]
        groups = np.add.reduceat(heights, firsts)
        if groups.max() + header > room:
            firsts, groups = list(range(len(heights))), np.array(heights)

        def starts(room: float) -> list[int]:
            found, used = [0], header
            for at, height in zip(firsts, groups, strict=True):
                if used + height > room and at > found[-1]:
                    found, used = [*found, at], header
                used += height
            return found

        fewest = len(starts(room))
        even = next(found for less in np.linspace(0.5, 1, 26) if len(found := starts(less * room)) == fewest)
        for start, stop in zip(even, [*even[1:], None], strict=True):
            yield replace(self, table=replace(self.table, rows=self.table.rows[start:stop]))


def lay_out(table: Table, box: Box, *, most: int = 3) -> SetTable:
    """In the largest letters at which it fits the box, or else the smallest."""
    for size in _SIZES:
        layout = SetTable(table, size, _widths(table, size, box.width), most)
        is_cramped = (table.is_heat and layout.widths[0] < min(_needed(table, 0, size), 230)) or any(
            words.lines(width - 2 * _PAD) > (most if at < table.text_columns else 1)
            for row in table.rows
            for at, (cell, width) in enumerate(zip(row, layout.widths, strict=True))
            for words in layout.paragraphs(cell, is_header=False)
        )
        if sum(layout.heights()) <= box.height and not is_cramped:
            break
    return layout


def _is_text(table: Table, column: int) -> bool:
    return column < table.text_columns or (table.look == "glance" and column == len(table.header) - 1)


def _needed(table: Table, column: int, size: float) -> float:
    """For each cell to be on one line; a heading may take several."""
    cells = [row[column] for row in table.rows]
    said = [(f"{_DOT}00 {line}" if c.badge else line, c.strong) for c in cells for line in c.text.split("\n")]
    heading = min(12 * lettering.width(table.header[column].text, bold=True), 50 if table.is_heat else 72)
    return max([heading, *(size * lettering.width(line, bold=bold) for line, bold in said)]) + 2 * _PAD + 2


def _widths(table: Table, size: float, room: float) -> list[float]:
    """Figures get what they need; words share the rest, the longer getting more."""
    wanted = np.array([_needed(table, at, size) for at in range(len(table.header))])
    is_text = np.array([_is_text(table, at) for at in range(wanted.size)])
    if table.is_heat:
        wanted[~is_text] = max(wanted[~is_text].max(), 0.55 * room / (~is_text).sum())
    if wanted.sum() > room and is_text.any():
        left = max(room - wanted[~is_text].sum(), 0.2 * room)
        is_long = is_text & (wanted > left / is_text.sum())
        parts = np.sqrt(wanted[is_long])
        wanted[is_long] = (left - wanted[is_text & ~is_long].sum()) * parts / parts.sum()
    elif table.is_heat:
        wanted[~is_text] += (room - wanted.sum()) / (~is_text).sum()
    return list(wanted * room / wanted.sum())


def draw(slide: Any, layout: SetTable, box: Box, name: str) -> Box:
    """At the top of the box, with airier rows if there is room. Returns the rest of the box."""
    rows, heights = [layout.table.header, *layout.table.rows], np.array(layout.heights())
    heights += np.clip((box.height - heights.sum()) / heights.size, 0, 1.2 * layout.size)
    frame = slide.shapes.add_table(len(rows), len(layout.widths), *box._replace(height=heights.sum()).lengths)
    frame.name, grid = name, frame.table
    grid.horz_banding = False
    frame.element.xpath(".//a:tableStyleId")[0].text = _NO_STYLE
    for column, width in zip(grid.columns, layout.widths, strict=True):
        column.width = Pt(width)
    for at, (row, cells) in enumerate(zip(grid.rows, rows, strict=True)):
        row.height = Pt(heights[at])
        for column, (target, cell) in enumerate(zip(row.cells, cells, strict=True)):
            align = PP_ALIGN.LEFT if _is_text(layout.table, column) else PP_ALIGN.RIGHT
            _write(target, cell, layout.paragraphs(cell, is_header=not at), layout.widths[column], align)
            _frame(target, cell.tint, is_header=not at)
            if column >= layout.table.text_columns and align == PP_ALIGN.LEFT:
                # Words after figures would run into them; the last column has the room on its right to give.
                target.margin_left, target.margin_right = Pt(2 * _PAD), 0
    return box.below(heights.sum() + 8)


def _write(target: Any, cell: Cell, paragraphs: list[Words], width: float, align: PP_ALIGN) -> None:
    for at, words in enumerate(paragraphs):
        paragraph = target.text_frame.add_paragraph() if at else target.text_frame.paragraphs[0]
        paragraph.alignment, said = align, words.fitted(width - 2 * _PAD)
        paragraph.space_before = Pt(words.before)
        if cell.badge:
            text.add_run(paragraph, _DOT, words.size, colour=cell.badge.colour)
            said = said.removeprefix(_DOT)
        # An empty cell would have the height of the default letters.
        text.add_run(paragraph, said or " ", words.size, bold=words.bold, colour=words.colour)


def _frame(target: Any, tint: Tint | None, *, is_header: bool) -> None:
    target.margin_left = target.margin_right = Pt(_PAD)
    target.margin_top = target.margin_bottom = Pt(2)
    target.vertical_anchor = MSO_ANCHOR.BOTTOM if is_header else MSO_ANCHOR.MIDDLE
    if tint:
        target.fill.solid()
        shade = bytes(round(255 - (255 - part) * tint.opacity) for part in bytes.fromhex(tint.colour[1:]))
        text.paint(target.fill.fore_color, f"#{shade.hex()}")
    # python-pptx has no borders. The schema wants them in this order, and before the fill.
    under = f'<a:solidFill><a:srgbClr val="{"5C6670" if is_header else "DDE1E6"}"/></a:solidFill>'
    for at, (side, line) in enumerate({"L": "<a:noFill/>", "R": "<a:noFill/>", "B": under}.items()):
        target._tc.tcPr.insert(at, parse_xml(f'<a:ln{side} {nsdecls("a")} w="9525">{line}</a:ln{side}>'))
