"""The rows of a workbook, on as many sheets as they need."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.sheets import LONGEST_CELL, WORDS, Book, Sheet, Style, Styled, tint, writing
from segmentation.export.rows import Rows, flat
from segmentation.tables.cells import is_text, python_values

# A sheet has 1,048,576 rows, and the first holds the header.
SHEET_ROWS = 1_048_575
# Small, because each cell becomes a Python object, and a cancelled export stops only between blocks.
_BLOCK_CELLS = 20_000
_MEASURED_ROWS = 200


def write_rows(rows: Rows, path: Path) -> None:
    """A workbook of rows alone, with a sheet of notes if there is anything to say."""
    with writing(path) as book:
        if remarks := add_rows(book, rows):
            notes = Sheet(book, "Notes", [110])
            notes.worksheet.activate()
            for remark in remarks:
                notes.paragraph(remark)


def add_rows(book: Book, rows: Rows, colours: Sequence[str] = (), segment_at: int = 0) -> list[str]:
    """Add the sheets, and return what a reader must be told about them.

    `colours` tint the segment's number, in column `segment_at`, and its name in the next; its
    confidence follows.
    """
    names, n_sheets = rows.table.column_names, max(1, -(-len(rows) // SHEET_ROWS))
    styles = [
        _style(cells, is_date=name in rows.dates)
        for name, cells in zip(names, rows.table.columns, strict=True)
    ]
    if colours:
        styles[segment_at], styles[segment_at + 2] = WORDS, {"num_format": "0%"}
    formats = list(map(book.format, styles))
    by_segment: dict[int | None, list[Any]] = {None: formats}
    for number, colour in enumerate(colours, 1):
        shaded = [book.format(styles[segment_at + at] | tint(colour, 0.3)) for at in (0, 1)]
        by_segment[number] = [*formats[:segment_at], *shaded, *formats[segment_at + 2 :]]
    lines, widths = _lines(rows), list(map(_width, names, rows.table.columns))
    # Figures are headed from the right, clear of the filter's button.
    sides = [WORDS if style is WORDS else {"align": "right", "indent": 2} for style in styles]
    titles = list(map(Styled, names, sides))
    for part in range(1, n_sheets + 1):
        title = f"Rows {part} of {n_sheets}" if n_sheets > 1 else "Rows"
        sheet = Sheet(book, title, widths, gridlines=True)
        sheet.header(titles, frozen=1)
        for line in islice(lines, SHEET_ROWS):
            looks = by_segment[line[segment_at]] if colours else formats
            for column, value in enumerate(line):
                if value is not None:
                    sheet.put(column, value, looks[column])
            sheet.row += 1
        sheet.worksheet.autofilter(0, 0, sheet.row - 1, len(names) - 1)
    remarks = []
    if n_sheets > 1:
        remarks.append(
            f"The {len(rows):,} rows continue over {n_sheets} sheets, as one holds only {SHEET_ROWS:,}."
        )
    if book.cut_cells:
        remarks.append(
            f"Cut to the {LONGEST_CELL:,} characters that Excel holds, and marked at the end: "
            f"{phrases.count(book.cut_cells, 'cell')}. CSV and Parquet keep the whole text."
        )
    return remarks


def _lines(rows: Rows) -> Iterator[tuple[Any, ...]]:
    for block in rows.blocks(cells=_BLOCK_CELLS):
        named = zip(block.column_names, map(_values, block.columns), strict=True)
        yield from zip(
            *(map(_dated, cells) if name in rows.dates else cells for name, cells in named), strict=True
        )


def _dated(cell: Any) -> Any:
    if isinstance(cell, str) and re.fullmatch(r"\d{4}-\d\d-\d\d(?: [\d:.]+)?", cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
    return cell


def _values(cells: pa.ChunkedArray) -> list[Any]:
    cells = flat(cells)
    if pa.types.is_float32(cells.type):
        # Widened directly, 0.1 would become 0.10000000149.
        cells = cells.cast(pa.string()).cast(pa.float64())
    return python_values(cells)


def _style(cells: pa.ChunkedArray, *, is_date: bool) -> Style:
    kind = flat(cells[:0]).type
    if is_date and is_text(cells):
        kind = pa.timestamp("s") if pc.any(pc.match_substring(cells, ":")).as_py() else pa.date32()
    elif is_text(flat(cells[:0])):
        return WORDS
    if pa.types.is_integer(kind):
        # The general format shows twelve digits or more as 1.23E+11.
        return {"num_format": "0"}
    if pa.types.is_timestamp(kind):
        return {"num_format": "yyyy-mm-dd hh:mm:ss"}
    return {"num_format": "yyyy-mm-dd"} if pa.types.is_date(kind) else {}


def _width(name: str, cells: pa.ChunkedArray) -> float:
    step = max(1, len(cells) // _MEASURED_ROWS)
    values = [_values(cells[at : at + 1])[0] for at in range(0, len(cells), step)]
    longest = max((min(len(str(v)), 12 if isinstance(v, float) else 45) for v in values), default=0)
    # The header shares its cell with the filter's button.
    return max(min(len(name), 30) + 7, longest + 4)
