"""From a sheet of text cells to the table that it holds. Every row that is left out gets a notice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Notice, Option, Quote, SegmentationError
from segmentation.core.phrases import rows_named
from segmentation.tables.cells import flags, has_text, trimmed
from segmentation.tables.footer import count_footer_rows, find_subtotals
from segmentation.tables.header import Top, stacked, unique_names

_TOP_ROWS = 100
_LAST_ROWS = 20
_CHANGE_HEADER = (": if that is wrong, set the header row", Option("header_row"), ".")


@dataclass(frozen=True)
class Found:
    """A table, and where its rows and columns are in the sheet."""

    cells: pa.Table
    rows: np.ndarray
    columns: list[int]
    header_row: int
    notices: list[Notice]


def find_table(sheet: pa.Table, name: str, *, header_row: int | None) -> Found:
    """In ``sheet``, "" is an empty cell and null is one that a short line of text does not have."""
    blank = _rows_like(sheet, [""] * sheet.num_columns)
    filled = np.flatnonzero(~blank)
    if not len(filled):
        raise SegmentationError(f"{name} is empty: choose a file that holds a table.")
    labels, header_row, start, notices = _read_header(sheet, filled, name, header_row)
    rows = filled[filled.searchsorted(start) :]
    if sum(map(bool, labels)) > 1:
        header = [cells[header_row - 1].as_py() for cells in sheet.columns]
        if len(repeats := start + np.flatnonzero(_rows_like(sheet.slice(start), header))):
            notices.append(Notice("skipped_rows", f"Skipped the header again in {rows_named(repeats)}."))
            rows = rows[~np.isin(rows, repeats)]
    if not len(rows):
        raise SegmentationError(
            f"{name} has a header but no rows under it: choose a file with data, or set the header row",
            Option("header_row"),
            " to 0 if that line is the data.",
        )

    body = _select(sheet, rows)
    last = _text_rows(body.slice(max(0, len(rows) - _LAST_ROWS)))
    if footer := count_footer_rows(body, last, rows[-len(last) :].tolist()):
        text = f"Skipped {rows_named(rows[-footer:])} as totals or notes under the table"
        notices.append(Notice("skipped_footer", text, _begins(last[-footer]), "."))
        rows, body = rows[:-footer], body.slice(0, len(rows) - footer)
    if len(empty := rows[0] + np.flatnonzero(blank[rows[0] : rows[-1]])):
        notices.append(Notice("skipped_rows", f"Skipped empty {rows_named(empty)}."))

    columns = [index for index, label in enumerate(labels) if label or has_text(body.column(index)).any()]
    if header_row:
        notices.extend(
            _check_lengths(sheet.slice(header_row - 1, 1), body.select(columns), columns, rows, name)
        )
    if len(totals := rows[find_subtotals(body.column(columns[0]))]):
        text = (
            f"Kept {rows_named(totals)} as data despite a word such as Total: remove any "
            "subtotals from the file."
        )
        notices.append(Notice("possible_totals", text))
    names, renamed = unique_names([labels[index] for index in columns])
    notices.extend(renamed if header_row else [])
    return Found(body.select(columns).rename_columns(names), rows, columns, header_row, notices)


def _read_header(
    sheet: pa.Table, filled: np.ndarray, name: str, header_row: int | None
) -> tuple[list[str], int, int, list[Notice]]:
    """The labels, the header's row number, the position at which the data starts, and notices."""
    labels = [""] * sheet.num_columns
    if header_row == 0:
        return labels, 0, 0, []
    if header_row is not None and (header_row > sheet.num_rows or header_row - 1 not in filled):
        raise SegmentationError(
            f"Row {header_row} of {name} is empty: set the header row",
            Option("header_row"),
            " to the row with the column names.",
        )
    positions = filled[filled.searchsorted((header_row or 1) - 1) :][:_TOP_ROWS]
    top = Top(_text_rows(_select(sheet, positions)), positions.tolist())
    first, is_header = top.find_header() if header_row is None else (0, True)
    position = top.positions[first]

    notices = []
    if first:
        text = f"Skipped {rows_named(positions[:first])} above the table"
        notices.append(Notice("skipped_title", text, _begins(top.rows[0]), _CHANGE_HEADER))
    if not is_header:
        text = f"Row {position + 1} looks like data, so the columns were named by position"
        return labels, 0, position, [*notices, Notice("no_header", text, _CHANGE_HEADER)]

    labels, start = top.rows[first], position + 1
    if first and top.positions[first - 1] == position - 1 and sum(map(bool, top.rows[first - 1])) > 1:
        # A name merged over two rows is stored in the upper one.
        labels = [label or upper for label, upper in zip(labels, top.rows[first - 1], strict=True)]
    if top.is_subheader(first + 1):
        lower, start = top.rows[first + 1], top.positions[first + 1] + 1
        if any(cell and not label for label, cell in zip(labels, lower, strict=True)):
            labels = stacked(labels, lower)
        text = f"Row {start} was read as part of the header, not as data"
        notices.append(Notice("skipped_subheader", text, _begins(lower), "."))
    return labels, position + 1, start, notices


def _check_lengths(
    header: pa.Table, body: pa.Table, columns: list[int], rows: np.ndarray, name: str
) -> Iterator[Notice]:
    """Lines with more or fewer cells than the header may have their values under the wrong names."""
    width = sum(not header.column(index).null_count for index in columns)
    long = np.zeros(len(rows), bool)
    for cells in body.columns[width:]:
        long |= has_text(cells)
    if 2 * long.sum() > len(rows):
        raise SegmentationError(
            f"{name} has more cells than column names in {rows_named(rows[long])}: name every column and put "
            "quotes around cells that contain the separator, or set the separator",
            Option("separator"),
            " or the header row",
            Option("header_row"),
            ".",
        )
    short = flags(body.column(width - 1).is_null())
    for uneven, how in ((long, "more"), (short, "fewer")):
        if uneven.any():
            yield Notice(
                "uneven_rows",
                f"There are {how} cells than column names in {rows_named(rows[uneven])}, so values there may "
                "be in the wrong columns: check the file for a stray or missing separator.",
            )


def _rows_like(sheet: pa.Table, row: Sequence[str | None]) -> np.ndarray:
    """Which rows hold just these cells. After the first column, few rows are left to look at."""
    alike = np.ones(sheet.num_rows, bool)
    for column, cell in zip(sheet.columns, row, strict=True):
        if not alike.any():
            break
        cells = column if alike.all() else column.filter(alike)
        alike[alike.copy()] = flags(pc.equal(cells, cell)) if cell else ~has_text(cells)
    return alike


def _select(sheet: pa.Table, rows: np.ndarray) -> pa.Table:
    """Slices copy nothing. Unlike `take`, neither they nor a filter join a column's chunks past 2 GB."""
    if rows[-1] - rows[0] == len(rows) - 1:
        return sheet.slice(rows[0], len(rows))
    breaks = np.flatnonzero(np.diff(rows) > 1) + 1
    if len(breaks) < 20:
        return pa.concat_tables(sheet.slice(run[0], len(run)) for run in np.split(rows, breaks))
    chosen = np.zeros(sheet.num_rows, bool)
    chosen[rows] = True
    return sheet.filter(chosen)


def _text_rows(table: pa.Table) -> list[list[str]]:
    columns = (trimmed(cells).fill_null("").to_pylist() for cells in table.columns)
    return [list(row) for row in zip(*columns, strict=True)]


def _begins(row: list[str]) -> Quote:
    return Quote(" ({})", [", ".join(cell for cell in row if cell)])
