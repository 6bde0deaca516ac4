"""From a sheet of text cells to the table that it holds. Every row that is left out gets a notice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Notice, Option, Quote, SegmentationError
from segmentation.core.phrases import rows_named
from segmentation.core.read_options import ReadOptions
from segmentation.tables.cells import flags, has_text, trimmed
from segmentation.tables.footer import (
    count_footer_rows,
    find_subtotals,
    is_leading_total,
    labelled_as_totals,
    starts_table,
)
from segmentation.tables.header import Top
from segmentation.tables.names import Heading, read_headings

_TOP_ROWS = 100
_LAST_ROWS = 20
_GAPS = 20
_CHANGE_HEADER = (": if that is wrong, set the header row", Option("header_row"), ".")


@dataclass(frozen=True)
class Found:
    """A table, and where its rows and columns are in the sheet."""

    cells: pa.Table
    rows: np.ndarray
    columns: list[int]
    headings: list[Heading]
    header_row: int
    notices: list[Notice]


def find_table(sheet: pa.Table, name: str, options: ReadOptions) -> Found:
    """In ``sheet``, "" is an empty cell and null is one that a short line of text does not have."""
    blank = _rows_like(sheet, [""] * sheet.num_columns)
    filled = np.flatnonzero(~blank)
    if not len(filled):
        raise SegmentationError(f"{name} is empty: choose a file that holds a table.")
    header, rows, notices = _split(sheet, filled, name, options)
    header_row = int(header[0]) + 1 if len(header) else 0
    heading_rows = _text_rows(_select(sheet, header)) if header_row else [[""] * sheet.num_columns]
    if sum(map(bool, heading_rows[0])) > 1 and len(repeats := _repeats(sheet, header, rows)):
        notices.append(Notice("skipped_rows", f"Skipped the header again in {rows_named(repeats)}."))
        rows = rows[~np.isin(rows, repeats)]
    if not len(rows):
        raise SegmentationError(
            f"{name} has a header but no rows under it: choose a file with data, or set the header row",
            Option("header_row"),
            " to 0 if that line is the data.",
        )

    body = _select(sheet, rows)
    last = _last_rows(body)
    if len(subtotals := find_subtotals(body, last)):
        notices.append(Notice("skipped_rows", f"Skipped {rows_named(rows[subtotals])} as subtotals."))
        rows = np.delete(rows, subtotals)
        body = _select(sheet, rows)
        last = _last_rows(body)
    if footer := count_footer_rows(body, last, rows[-len(last) :].tolist()):
        text = f"Skipped {rows_named(rows[-footer:])} as totals or notes under the table"
        notices.append(Notice("skipped_footer", text, _begins(last[-footer]), "."))
        rows, body = rows[:-footer], body.slice(0, len(rows) - footer)
    first = _text_rows(body.slice(0, 5))
    if is_leading_total(body, first):
        text = f"Skipped {rows_named(rows[:1])} as the table's totals"
        notices.append(Notice("skipped_footer", text, _begins(first[0]), "."))
        rows, body = rows[1:], body.slice(1)
    if len(empty := rows[0] + np.flatnonzero(blank[rows[0] : rows[-1]])):
        notices.append(Notice("skipped_rows", f"Skipped empty {rows_named(empty)}."))

    labels = map(any, zip(*heading_rows, strict=True))
    columns = [index for index, label in enumerate(labels) if label or has_text(body.column(index)).any()]
    if header_row:
        notices.extend(_check_lengths(_select(sheet, header), body.select(columns), columns, rows, name))
    if len(totals := rows[labelled_as_totals(body.column(columns[0]))]):
        text = (
            f"Kept {rows_named(totals)} as data despite a word such as Total: remove any "
            "subtotals from the file."
        )
        notices.append(Notice("possible_totals", text))
    names, headings, renamed = read_headings([[row[index] for index in columns] for row in heading_rows])
    notices.extend(renamed if header_row else [])
    return Found(body.select(columns).rename_columns(names), rows, columns, headings, header_row, notices)


def _split(
    sheet: pa.Table, filled: np.ndarray, name: str, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray, list[Notice]]:
    """The positions of the header's rows and of those under it, up to the next table; and notices."""
    given = options.header_row
    if given == 0:
        return filled[:0], filled, []
    if given is not None and (given > sheet.num_rows or given - 1 not in filled):
        raise SegmentationError(
            f"Row {given} of {name} is empty: set the header row",
            Option("header_row"),
            " to the row with the column names.",
        )
    filled, notices = filled[filled.searchsorted((given or 1) - 1) :], []
    top = Top(_text_rows(_select(sheet, filled[:_TOP_ROWS])), filled[:_TOP_ROWS].tolist())
    first, is_header = top.find_header() if given is None else (0, True)
    # The widest header is found first, and may be that of a later table.
    while given is None and (above := top.table_above(first, len(filled) - first)) is not None:
        if not _next_table(sheet, filled[above : first + _LAST_ROWS], top.rows[above]):
            break
        first = above
    if following := _next_table(sheet, filled[first:], top.rows[first]):
        end, row, cells = following
        text = f"Skipped another table under this one, from row {row + 1}"
        remedy = ": to read that one, set the header row", Option("header_row"), f" to {row + 1}."
        notices.append(Notice("second_table", text, _begins(cells), remedy))
        filled = filled[: first + end]
        top = top.before(len(filled))
        first, is_header = top.find_header() if given is None else (0, True)

    if first:
        text = f"Skipped {rows_named(filled[:first])} above the table"
        notices.insert(0, Notice("skipped_title", text, _begins(top.rows[0]), _CHANGE_HEADER))
    if not (is_header or options.header_height):
        text = f"Row {filled[first] + 1} looks like data, so the columns were named by position"
        return filled[:0], filled[first:], [*notices, Notice("no_header", text, _CHANGE_HEADER)]
    start = first + (options.header_height or top.height(first))
    if start > first + 1 and not options.header_height:
        text = f"Read {rows_named(filled[first + 1 : start])} as part of the header, not as data"
        remedy = ": if that is wrong, set the header's height", Option("header_height"), " to 1."
        notices.append(Notice("skipped_subheader", text, _begins(top.rows[first + 1]), remedy))
    return filled[first:start], filled[start:], notices


def _next_table(sheet: pa.Table, rows: np.ndarray, names: list[str]) -> tuple[int, int, list[str]] | None:
    """How many of the rows come before another table, and the position and cells of its header."""
    if rows[-1] - rows[0] == len(rows) - 1:
        return None
    steps = np.diff(rows)
    gaps = (np.flatnonzero(steps > np.quantile(steps, 0.25)) + 1).tolist()
    for gap in sorted({*gaps[:_GAPS], *gaps[-_GAPS:]} - {1}):
        above = _text_rows(_select(sheet, rows[max(1, gap - 10) : gap]))
        below = _text_rows(_select(sheet, rows[gap : gap + 12]))
        if (at := starts_table(below, above, names)) is not None:
            return gap, rows[gap + at], below[at]
    return None


def _repeats(sheet: pa.Table, header: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where the header comes again, as in files that were joined end to end."""
    if not len(rows):
        return rows
    span, found = sheet.slice(rows[0], rows[-1] + 1 - rows[0]), rows[:0]
    for position in header:
        same = rows[0] + np.flatnonzero(
            _rows_like(span, [cells[position].as_py() for cells in sheet.columns])
        )
        # Under tick boxes, a respondent can equal the header's lower row.
        same = same if position == header[0] else same[np.isin(same - (position - header[0]), found)]
        if not len(same):
            break
        found = np.union1d(found, same)
    return found


def _check_lengths(
    header: pa.Table, body: pa.Table, columns: list[int], rows: np.ndarray, name: str
) -> Iterator[Notice]:
    """Lines with more or fewer cells than the header may have their values under the wrong names."""
    width = sum(header.column(index).null_count < len(header) for index in columns)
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


def _last_rows(table: pa.Table) -> list[list[str]]:
    return _text_rows(table.slice(max(0, table.num_rows - _LAST_ROWS)))


def _begins(row: list[str]) -> Quote:
    return Quote(" ({})", [", ".join(cell for cell in row if cell)])
