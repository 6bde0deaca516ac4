"""The rows of a workbook, on as many sheets as they need."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.core.sheets import (
    LONGEST_CELL,
    LONGEST_INTEGER,
    WORDS,
    Book,
    Sheet,
    Style,
    Styled,
    tint,
    writing,
)
from segmentation.export.row_xml import contents, rows_xml
from segmentation.export.rows import Rows, as_floats, flat, largest
from segmentation.tables.cells import is_text, python_values

# A sheet has 1,048,576 rows, and the first holds the header.
SHEET_ROWS = 1_048_575
SHEET_COLUMNS = 16_384
# Of XML, with room for one more block. From 2 GiB a zip needs its 64-bit extension, and Excel takes that,
# as Python writes it, for damage.
_SHEET_BYTES = 1_800_000_000
# Of the table. A block's XML is many times as large, and a cancelled export stops only between blocks.
_BLOCK_BYTES = 1 << 21
_MEASURED_ROWS = 200
# From here the general format shows a number as 1.23E+11.
_ABRIDGED = 10**11
_WHOLE: Style = {"num_format": "0"}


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
    names = rows.table.column_names
    if len(names) > SHEET_COLUMNS:
        raise SegmentationError(
            f"A sheet holds {SHEET_COLUMNS:,} columns and these rows have {len(names):,}; use CSV or Parquet."
        )
    rows = replace(rows, table=pa.table(list(map(as_floats, rows.table.columns)), names=names))
    styles = [
        _style(cells, is_date=name in rows.dates)
        for name, cells in zip(names, rows.table.columns, strict=True)
    ]
    if colours:
        styles[segment_at], styles[segment_at + 2] = WORDS, {"num_format": "0%"}
    widths = list(map(_width, names, rows.table.columns, styles))
    # Figures are headed from the right, clear of the filter's button.
    sides = [WORDS if style is WORDS else {"align": "right", "indent": 2} for style in styles]
    formats = list(map(book.format_number, styles))
    shades = [{}, *(tint(colour, 0.3) for colour in colours)]
    by_segment = {
        at: pa.array([book.format_number(styles[at] | shade) for shade in shades], pa.large_string())
        for at in ((segment_at, segment_at + 1) if colours else ())
    }

    def xml(block: pa.Table, first_row: int) -> memoryview:
        columns = [flat(cells).combine_chunks() for cells in block.columns]
        looks = [
            by_segment[at].take(columns[segment_at].fill_null(0)) if at in by_segment else look
            for at, look in enumerate(formats)
        ]
        cells = [contents(c, book, has_dates=n in rows.dates) for n, c in zip(names, columns, strict=True)]
        return rows_xml(cells, looks, first_row)

    sheets = _filled(book, rows, list(map(Styled, names, sides)), widths, xml)
    remarks = []
    if len(sheets) > 1:
        remarks.append(
            f"The {len(rows):,} rows continue over {len(sheets)} sheets, "
            f"as one holds only {sheets[0].row - 1:,}."
        )
    if book.cut_cells:
        remarks.append(
            f"Cut to the {LONGEST_CELL:,} characters that Excel holds, and marked at the end: "
            f"{phrases.count(book.cut_cells, 'cell')}. CSV and Parquet keep the whole text."
        )
    return remarks


def _filled(
    book: Book,
    rows: Rows,
    header: list[Styled],
    widths: list[float],
    xml: Callable[[pa.Table, int], memoryview],
) -> list[Sheet]:
    """As many sheets as the rows need."""
    sheets: list[Sheet] = []

    def add_sheet() -> None:
        sheets.append(Sheet(book, f"Rows {len(sheets) + 1}", widths, gridlines=True))
        sheets[-1].header(header)

    add_sheet()
    cell_bytes = rows.table.get_total_buffer_size() // max(1, rows.table.num_rows * len(header))
    for block in rows.blocks(cells=_BLOCK_BYTES // max(8, cell_bytes)):
        while len(block):
            if not _room(sheets[-1]):
                add_sheet()
            fitting = block.slice(0, _room(sheets[-1]))
            sheets[-1].append(xml(fitting, sheets[-1].row + 1), len(fitting))
            block = block.slice(len(fitting))
    # Only now is it known how many there are. Whatever refers to a sheet must come after its name.
    for part, sheet in enumerate(sheets, 1):
        sheet.worksheet.name = f"Rows {part} of {len(sheets)}" if len(sheets) > 1 else "Rows"
        sheet.freeze(1, 1)
        sheet.worksheet.autofilter(0, 0, sheet.row - 1, len(header) - 1)
    return sheets


def _room(sheet: Sheet) -> int:
    """How many more rows it takes."""
    is_large = sheet.row > 1 and sheet.appended.stat().st_size > _SHEET_BYTES
    return 0 if is_large else SHEET_ROWS + 1 - sheet.row


def _style(cells: pa.ChunkedArray, *, is_date: bool) -> Style:
    kind = flat(cells[:0]).type
    if is_text(cells) and is_date:
        has_times = pc.any(pc.match_substring(cells, ":")).as_py()
    elif is_text(flat(cells[:0])):
        return WORDS
    elif pa.types.is_timestamp(kind) and not kind.tz:
        # pandas holds a plain date as its midnight.
        has_times = pc.any(pc.not_equal(cells, pc.floor_temporal(flat(cells), unit="day"))).as_py()
    elif pa.types.is_date(kind):
        has_times = False
    else:
        return _WHOLE if pa.types.is_integer(kind) or _has_long_integers(cells) else {}
    return {"num_format": "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"}


def _has_long_integers(cells: pa.ChunkedArray) -> bool:
    """As account numbers are, which one blank among them makes floats."""
    if not pa.types.is_floating(cells.type) or not _ABRIDGED <= largest(cells) <= LONGEST_INTEGER:
        return False
    return not pc.any(pc.greater(cells, pc.floor(cells))).as_py()


def _width(name: str, cells: pa.ChunkedArray, style: Style) -> float:
    step = max(1, len(cells) // _MEASURED_ROWS)
    sample = [chunk for at in range(0, len(cells), step) for chunk in cells[at : at + 1].chunks]
    values = python_values(flat(pa.chunked_array(sample, cells.type)))
    if style is _WHOLE:
        # One that is too wide would show as ####.
        values = [f"{-largest(flat(cells)):.0f}"]
    longest = max((min(len(str(v)), 12 if isinstance(v, float) else 45) for v in values), default=0)
    # The header shares its cell with the filter's button.
    return max(min(len(name), 30) + 7, longest + 4)
