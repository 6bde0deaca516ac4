"""The sheet of an Excel or ODS workbook that holds the table, as text cells."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import islice, repeat
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from segmentation.core import progress
from segmentation.core.notices import Notice, Option, SegmentationError
from segmentation.core.phrases import examples, excerpt
from segmentation.tables.cells import blanked, has_text, spelled
from segmentation.tables.column import UNCALCULATED, Origin
from segmentation.tables.dataset import Layout
from segmentation.tables.limits import check_shape
from segmentation.tables.markup import Markup, Place, is_open_document, read_markup
from segmentation.tables.unpacking import check_unpacked_size

ZIP_SIGNATURE = b"PK\x03\x04"
# Both .xls files and encrypted workbooks of any age.
COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    CalamineError,
    BadZipFile,
    ExpatError,
    ParseError,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)
_SAMPLE_ROWS = 500
_FRACTION, _DATE, _DURATION = 1, 2, 3
_TYPES = {float: _FRACTION, date: _DATE, datetime: _DATE, timedelta: _DURATION}


@dataclass(frozen=True)
class Stored:
    """What a sheet knows beyond the text of its cells. `types` has a row for each column."""

    types: np.ndarray
    markup: Markup
    margin: int

    def applied(
        self, sources: list[Origin], rows: np.ndarray, columns: list[int]
    ) -> tuple[list[Origin], pa.Table]:
        """The table at these rows and columns: to be typed, and with its real dates, to be exported."""
        known, cells = [], {}
        uncalculated = {
            at - self.margin for row, at in self.markup.uncalculated if rows[0] <= row <= rows[-1]
        }
        for source, column in zip(sources, columns, strict=True):
            types, is_hidden = (
                self.types[column, rows],
                any(column + self.margin in span for span in self.markup.hidden),
            )
            known.append(
                replace(
                    source,
                    fractions=types == _FRACTION,
                    heading=replace(source.heading, is_hidden=is_hidden),
                    has_durations=bool((types == _DURATION).any()),
                    is_uncalculated=column in uncalculated,
                )
            )
            cells[source.name] = _with_dates(source.cells, types == _DATE)
        return known, pa.table(cells)


def _with_dates(cells: pa.ChunkedArray, is_date: np.ndarray) -> pa.ChunkedArray:
    """A column has one type, so one that also holds words stays text."""
    if not is_date.any() or (has_text(cells) & ~is_date).any():
        return cells
    longest = pc.max(pc.binary_length(cells)).as_py()
    kind = pa.date32() if longest <= 10 else pa.timestamp("s" if longest <= 19 else "us")
    return blanked(cells, ~is_date).cast(kind)


def read_workbook(
    path: Path, name: str, wanted: str | None, *, zipped: bool
) -> tuple[pa.Table, Stored, Layout, list[Notice]]:
    progress.report("Opening the workbook")
    with path.open("rb") as file, _explained(name, zipped=zipped):
        if zipped:
            check_unpacked_size(path, name)
        with CalamineWorkbook.from_filelike(file) as book:
            worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            names = tuple(each.name for each in worksheets)
            visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
            candidates = (visible or list(names)) if wanted is None else [_named(wanted, names, name)]
            is_ods = zipped and is_open_document(path)
            sheet, others = _fullest(book, candidates, name, with_merged=not is_ods)
            markup = read_markup(path, sheet.name) if zipped else Markup()
            if 2 * len(markup.uncalculated) > sheet.height * sheet.width:
                raise SegmentationError(f"{name} has {UNCALCULATED}")
            merged = markup.merged if is_ods else sheet.merged_cell_ranges
            cells, types = _cells(sheet, name, merged)
    notices = []
    if others:
        text = f"Read the sheet {excerpt(sheet.name)} and not {examples(others)}: set the sheet"
        notices.append(Notice("chosen_sheet", text, Option("sheet"), " to read another."))
    return (
        cells,
        Stored(types, markup, _margin(sheet)),
        Layout("workbook", sheet=sheet.name, sheets=names),
        notices,
    )


@contextmanager
def _explained(name: str, *, zipped: bool) -> Iterator[None]:
    try:
        yield
    except SegmentationError:
        raise
    except BaseException as error:
        # A panic in the reader's Rust code arrives as a class that cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        cause = "damaged or incomplete" if zipped else "protected by a password, damaged or not a workbook"
        remedy = "save it again" if zipped else "save a copy without a password"
        raise SegmentationError(
            f"{name} is {cause}: open it in a spreadsheet program and {remedy}."
        ) from error


def _named(wanted: str, names: tuple[str, ...], name: str) -> str:
    for sheet in (wanted, *names):
        if sheet in names and sheet.strip().casefold() == str(wanted).strip().casefold():
            return sheet
    raise SegmentationError(
        f"{name} has no sheet {excerpt(str(wanted))}: set the sheet",
        Option("sheet"),
        f" to one of {examples(names, most=10)}.",
    )


def _fullest(
    book: CalamineWorkbook, candidates: list[str], name: str, *, with_merged: bool
) -> tuple[CalamineSheet, list[str]]:
    """The sheet with the most cells, a table before a column of notes, and the others that hold anything."""
    best, best_size, used = None, (False, 0.0), []
    for title in candidates:
        progress.checkpoint()
        sheet = book.get_sheet_by_name(title, load_merged_cells=with_merged)
        if not sheet.height:
            continue
        used.append(title)
        filled = [sum(cell != "" for cell in row) for row in sheet.to_python(nrows=_SAMPLE_ROWS)]
        size = (
            sum(count > 1 for count in filled) > 1,
            sum(filled) + filled[-1] * (sheet.height - len(filled)),
        )
        if best is None or size > best_size:
            best, best_size = sheet, size
    if best is None:
        raise SegmentationError(
            f"{name} has no cells in {examples(candidates) or 'any sheet'}: choose a file or a sheet",
            Option("sheet"),
            " with a table.",
        )
    return best, [title for title in used if title != best.name]


def _cells(sheet: CalamineSheet, name: str, merged: list[tuple[Place, Place]]) -> tuple[pa.Table, np.ndarray]:
    """The cells as text, and their types. A cell that is merged over several rows is in each of them."""
    check_shape(name, columns=sheet.width)
    rows = sheet.iter_rows(preserve_errors=True)
    batches, types, done = [], [], 0
    while batch := list(islice(rows, max(1, 200_000 // sheet.width))):
        columns = list(zip(*batch, strict=True))
        texts = [pa.array(map(_text, column), pa.string(), size=len(batch)) for column in columns]
        batches.append(pa.record_batch(texts, names=[str(index) for index in range(len(texts))]))
        types.append(
            np.array([list(map(_TYPES.get, map(type, column), repeat(0))) for column in columns], np.int8)
        )
        done += len(batch)
        progress.report("Reading the sheet", min(1.0, done / (sheet.total_height + 1)))
    table, all_types = pa.Table.from_batches(batches), np.concatenate(types, axis=1)
    origins: dict[int, np.ndarray] = {}
    for (top, column), (bottom, _) in merged:
        if top < bottom and 0 <= (at := column - _margin(sheet)) < table.num_columns:
            if at not in origins:
                origins[at] = np.arange(table.num_rows)
            origins[at][top : bottom + 1] = top
    for at, origin in origins.items():
        table = table.set_column(at, str(at), table.column(at).take(origin))
        all_types[at] = all_types[at, origin]
    return table, all_types


def _margin(sheet: CalamineSheet) -> int:
    """The empty columns on the left, which the rows leave out. Empty rows at the top are kept."""
    return sheet.start[1] if sheet.start else 0


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, timedelta) and cell.days:
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else spelled(cell)
