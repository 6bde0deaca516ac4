"""The rows of a workbook, on as many sheets as they need."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.core.sheets import LONGEST_CELL, WORDS, Book, Sheet, Style, Styled, tint, writing
from segmentation.export.row_xml import contents, rows_xml
from segmentation.export.rows import Rows, flat
from segmentation.tables.cells import is_text, python_values

# A sheet has 1,048,576 rows, and the first holds the header.
SHEET_ROWS = 1_048_575
SHEET_COLUMNS = 16_384
# Of the table. A block's XML is many times as large, and a cancelled export stops only between blocks.
_BLOCK_BYTES = 1 << 21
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
    if len(names) > SHEET_COLUMNS:
        raise SegmentationError(
            f"A sheet holds {SHEET_COLUMNS:,} columns and these rows have {len(names):,}; use CSV or Parquet."
        )
    styles = [
        _style(cells, is_date=name in rows.dates)
        for name, cells in zip(names, rows.table.columns, strict=True)
    ]
    if colours:
        styles[segment_at], styles[segment_at + 2] = WORDS, {"num_format": "0%"}
    widths = list(map(_width, names, rows.table.columns))
    # Figures are headed from the right, clear of the filter's button.
    sides = [WORDS if style is WORDS else {"align": "right", "indent": 2} for style in styles]
    sheets = []
    for part in range(1, n_sheets + 1):
        sheet = Sheet(book, f"Rows {part} of {n_sheets}" if n_sheets > 1 else "Rows", widths, gridlines=True)
        sheet.header(list(map(Styled, names, sides)), frozen=1)
        sheets.append(sheet)
    formats = list(map(book.format_number, styles))
    shades = [{}, *(tint(colour, 0.3) for colour in colours)]
    by_segment = {
        at: pa.array([book.format_number(styles[at] | shade) for shade in shades], pa.large_string())
        for at in ((segment_at, segment_at + 1) if colours else ())
    }
    for part, block in _blocks(rows):
        columns = [flat(cells).combine_chunks() for cells in block.columns]
        looks = [
            by_segment[at].take(columns[segment_at].fill_null(0)) if at in by_segment else look
            for at, look in enumerate(formats)
        ]
        cells = [contents(c, book, has_dates=n in rows.dates) for n, c in zip(names, columns, strict=True)]
        sheets[part].append(rows_xml(cells, looks, sheets[part].row + 1), len(block))
    for sheet in sheets:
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


def _blocks(rows: Rows) -> Iterator[tuple[int, pa.Table]]:
    """Blocks that each fit on one sheet, with its position among the sheets of rows."""
    cell_bytes = rows.table.get_total_buffer_size() // max(1, rows.table.num_rows * rows.table.num_columns)
    done = 0
    for block in rows.blocks(cells=_BLOCK_BYTES // max(8, cell_bytes)):
        while len(block):
            part, used = divmod(done, SHEET_ROWS)
            fitting = block.slice(0, SHEET_ROWS - used)
            yield part, fitting
            block, done = block.slice(len(fitting)), done + len(fitting)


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
    sample = [chunk for at in range(0, len(cells), step) for chunk in cells[at : at + 1].chunks]
    values = python_values(flat(pa.chunked_array(sample, cells.type)))
    if pa.types.is_integer(cells.type):
        # One that is too wide would show as ####.
        values += pc.min_max(cells).as_py().values()
    longest = max((min(len(str(v)), 12 if isinstance(v, float) else 45) for v in values), default=0)
    # The header shares its cell with the filter's button.
    return max(min(len(name), 30) + 7, longest + 4)
