"""The workbook: a summary to read, then the figures behind it as real numbers."""

from collections.abc import Iterable
from itertools import groupby, pairwise, zip_longest
from pathlib import Path

import numpy as np

from segmentation.core.formats import COUNT, SHARE
from segmentation.core.sheets import QUIET, RULED, WORDS, Book, Sheet, Style, Styled, tint, writing
from segmentation.description.summary import segment_columns
from segmentation.evaluation.resampling import band
from segmentation.export import reproduce, rows
from segmentation.export.row_sheets import add_rows
from segmentation.features.assignment import added_stem
from segmentation.figures import brief, method, style
from segmentation.figures.contents import CHAPTERS
from segmentation.figures.sections import Block, Chapter, Fold, Output, Remark
from segmentation.figures.tables import Cell, Table, of_columns, segment_cells
from segmentation.result import Segmentation

BOLD: Style = {"bold": True}


def write_workbook(result: Segmentation, segment: int | None, path: Path) -> None:
    """`segment` limits the sheet of rows; the other sheets describe all segments."""
    with writing(path) as book:
        summary = Sheet(book, "Summary", [34, 15, 12, 18, 76])
        _segments(book, result)
        for name, chapters in groupby(CHAPTERS[:-1], lambda chapter: chapter.sheet):
            _sheet(book, result, name, chapters)
        table = rows.typed(result.assignment(), segment)
        first_added = table.table.column_names.index(added_stem(list(result.population.dataset.columns)))
        remarks = add_rows(book, table, style.colours(result.model), first_added)
        if segment:
            remarks.insert(0, f'The rows here are those of segment {segment}, "{result.names[segment - 1]}".')
        if last := _sheet(book, result, CHAPTERS[-1].sheet, CHAPTERS[-1:]):
            last.heading("To repeat this from the command line")
            last.paragraph(reproduce.command(result), {"font_name": "Courier New"})
        # Filled last, because it tells of anything that the rows did not fit into.
        _summary(summary, result, remarks)


def _summary(sheet: Sheet, result: Segmentation, remarks: list[str]) -> None:
    findings = result.findings()
    sheet.title(brief.title(result))
    sheet.paragraph("   ·   ".join(f"{name}: {value}" for name, value in method.headline(result)), QUIET)
    for remark in remarks:
        sheet.paragraph(remark, BOLD | tint(style.PALETTE[1], 0.2))
    sheet.gap()
    sheet.paragraph(findings.pop("segments"), {"font_size": 12})
    sheet.gap()
    counted, share = f"{result.population.noun.capitalize()}s", "Share"
    if result.population.weights is not None:
        counted, share = f"{counted}, unweighted", "Weighted share"
    sheet.header(["Segment", counted, share, Styled("Stability", WORDS), Styled("Description", WORDS)])
    overlaps, descriptions = result.resampling().jaccard, result.descriptions()
    for c, name in enumerate(segment_cells(result.named)):
        note = result.named[c].note
        words = band(overlaps[c]).capitalize(), descriptions[c] + (f"\nNote: {note}" if note else "")
        figures = Cell(result.sizes[c], COUNT), Cell(result.shares[c], SHARE)
        sheet.line([_styled(cell) for cell in (name, *figures, *map(Cell, words))])
    notices = [notice.text for notice in result.notices()]
    for heading, texts in (("Findings", list(findings.values())), ("To keep in mind", notices)):
        if texts:
            sheet.heading(heading)
        for text in texts:
            sheet.paragraph(text, RULED)


def _segments(book: Book, result: Segmentation) -> None:
    """The table of segments.csv, under the same names."""
    table = of_columns(segment_columns(result))
    # The descriptions would make every row tall in a narrow column.
    sheet = Sheet(book, "Segments", _widths([table], widest=150))
    sheet.header(_header(table), frozen=2)
    for cells, colour in zip(table.rows, style.colours(result.model), strict=True):
        lead = (Styled(_styled(cell).value, WORDS | BOLD | tint(colour, 0.3)) for cell in cells[:2])
        sheet.line([*lead, *map(_styled, cells[2:])])


def _sheet(book: Book, result: Segmentation, name: str, chapters: Iterable[Chapter]) -> Sheet | None:
    """These chapters, unless they have nothing to show. A header that all tables share is frozen on top."""
    built = {
        chapter: {section: list(map(_as_written, blocks)) for section, blocks in found.items()}
        for chapter in chapters
        if (found := chapter.built(result, Output.WORKBOOK))
    }
    blocks = [block for found in built.values() for blocks in found.values() for block in blocks]
    tables = [block for block in blocks if isinstance(block, Table)]
    if not built:
        return None
    sheet = Sheet(book, name, _widths(tables) or [110])
    is_frozen = bool(tables) and all(
        t.look in ("heat", "heat crosstab") and t.header == tables[0].header for t in tables
    )
    for chapter, sections in built.items():
        if sheet.row:
            sheet.gap()
        sheet.title(chapter.title)
        for text in chapter.findings(result):
            sheet.paragraph(text)
        if is_frozen:
            sheet.header(_header(tables[0]), frozen=1)
        for section, blocks in sections.items():
            sheet.heading(section.title)
            for before, block in pairwise(["", *blocks]):
                if isinstance(before, Table) and isinstance(block, Table):
                    sheet.gap()
                _block(sheet, block, with_header=not is_frozen)
            if section.guide:
                sheet.paragraph(section.guide, QUIET)
    return sheet


def _block(sheet: Sheet, block: Block, *, with_header: bool) -> None:
    if isinstance(block, str):
        sheet.paragraph(block)
    elif isinstance(block, Remark):
        sheet.paragraph(block.text, QUIET)
    elif isinstance(block, Table):
        if with_header:
            sheet.header(_header(block))
        for row in block.rows:
            sheet.line([_styled(cell, is_left=at < block.text_columns) for at, cell in enumerate(row)])


def _as_written(block: Block) -> Block:
    """A table is unfolded, and the ends of its intervals get columns of their own, to be numbers."""
    table = block.table if isinstance(block, Fold) else block
    if not isinstance(table, Table):
        return block
    ranged = [at for at in range(len(table.header)) if any(row[at].interval for row in table.rows)]
    titles = [Cell(f"{table.header[at].value}, 95% {end}") for at in ranged for end in ("low", "high")]
    lines = [
        [*row, *(Cell(end, row[at].format) for at in ranged for end in row[at].interval or (None, None))]
        for row in table.rows
    ]
    return Table([*table.header, *titles], lines, table.text_columns, table.look)


def _styled(cell: Cell, *, is_left: bool = False) -> Styled:
    value = cell.value.item() if isinstance(cell.value, np.generic) else cell.value
    if isinstance(value, bool):
        value = cell.text
    look = {"num_format": cell.format.pattern} if cell.format.pattern else {}
    if is_left or not cell.format.pattern:
        look |= WORDS
    if cell.badge:
        return Styled(f"{cell.badge.number}  {value}", WORDS | BOLD | tint(cell.badge.colour, 0.3))
    return Styled(value, look | {"bold": cell.strong} | (tint(*cell.tint) if cell.tint else {}))


def _header(table: Table) -> list[Styled]:
    """Each title is on the side of its column's cells."""
    titles = []
    for at, title in enumerate(table.header):
        is_left = at < table.text_columns or not any(row[at].format.pattern for row in table.rows)
        look = _styled(title).style | {"font_color": "#000000"} if title.badge else {}
        side = WORDS if is_left else {"align": "right", "indent": 0}
        titles.append(Styled(_styled(title).value, look | side))
    return titles


def _widths(tables: list[Table], *, widest: int = 60) -> list[int]:
    """Wide enough for a column's cells, up to a limit, and for its title in three lines."""

    def width(title: Cell, *cells: Cell) -> int:
        heading = max(len(title.text) // 3 + 6, *(len(word) + 5 for word in (*title.text.split(), "")))
        texts = (len(cell.text) + (8 if cell.badge else 3) for cell in cells if not cell.interval)
        return min(widest, max(22 if title.badge else 13, min(40, heading), *texts))

    each = [[width(*column) for column in zip(t.header, *t.rows, strict=True)] for t in tables]
    return [max(column) for column in zip_longest(*each, fillvalue=0)]
