"""Sheets written from top to bottom in bounded memory, on which text is always text."""

import datetime as dt
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from segmentation.core import phrases, progress

Style = dict[str, Any]

# In UTF-16 code units, as Excel counts.
LONGEST_CELL = 32_767
# Excel keeps 15 digits of a number.
LONGEST_INTEGER = 10**15 - 1
_TALLEST_ROW = 409
_LINE_HEIGHT = 15
_PACKED_AT_ONCE = 1 << 22
_PACKING = "Packing the workbook"

HEADER: Style = {"bold": True, "font_color": "#ffffff", "bg_color": "#343a40", "text_wrap": True}
RULED: Style = {"bottom": 1, "bottom_color": "#dde1e6"}
WORDS: Style = {"align": "left", "indent": 1}
QUIET: Style = {"font_color": "#5c6670"}


@dataclass(frozen=True)
class Styled:
    value: Any
    style: Style = field(default_factory=dict)


def tint(colour: str, opacity: float) -> Style:
    """A fill that looks like the colour at this opacity on white."""
    mixed = (round(255 + (part - 255) * opacity) for part in bytes.fromhex(colour[1:]))
    return {"bg_color": f"#{bytes(mixed).hex()}"}


class Book:
    """A workbook, which counts the cells that were too long for it."""

    def __init__(self, workbook: xlsxwriter.Workbook, scratch: Path) -> None:
        self.workbook, self.scratch, self.cut_cells = workbook, scratch, 0
        self.sheets: list[Sheet] = []
        self._formats: dict[tuple, Any] = {}

    def format(self, style: Style) -> Any:
        key = tuple(sorted(style.items()))
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(style)
        return self._formats[key]

    def format_number(self, style: Style) -> str:
        """What a cell's XML calls this style. XlsxWriter has no public way to tell."""
        return str(self.format(style)._get_xf_index())

    def fitted(self, text: str) -> str:
        """The text or, if no cell can hold it, its beginning and a remark that says so."""
        if 2 * len(text) <= LONGEST_CELL or len(units := text.encode("utf-16-le")) <= 2 * LONGEST_CELL:
            return text
        self.cut_cells += 1
        remark = f"… [cut from {phrases.count(len(text), 'character')}; CSV and Parquet keep them all]"
        return units[: 2 * (LONGEST_CELL - len(remark))].decode("utf-16-le", "ignore") + remark


@contextmanager
def writing(path: Path) -> Iterator[Book]:
    with TemporaryDirectory(".part", ".", path.parent) as scratch, path.open("wb") as file:
        draft = BytesIO()
        workbook = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": scratch})
        try:
            yield (book := Book(workbook, Path(scratch)))
            progress.report(_PACKING)
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in workbook.worksheets():
                sheet.row_data_fh.close()
        # The usual level takes three times as long, for a file that is a quarter smaller.
        with ZipFile(draft) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _pack(book, parts, archive)


def _pack(book: Book, parts: ZipFile, archive: ZipFile) -> None:
    """Copy what XlsxWriter made, with each sheet's appended rows put in."""
    longer = {f"xl/worksheets/sheet{n}.xml": s for n, s in enumerate(book.sheets, 1) if s.appended.exists()}
    done, size = 0, sum(sheet.appended.stat().st_size for sheet in longer.values())
    for name in parts.namelist():
        with archive.open(name, "w") as entry:
            if not (sheet := longer.get(name)):
                entry.write(parts.read(name))
                continue
            head, end, tail = parts.read(name).partition(b"</sheetData>")
            # Some readers stop at the last row that the sheet declares.
            entry.write(re.sub(rb'(<dimension ref=")(?:A1:)?([A-Z]+)\d+', rb"\1A1:\g<2>%d" % sheet.row, head))
            with sheet.appended.open("rb") as rows:
                while chunk := rows.read(_PACKED_AT_ONCE):
                    done += entry.write(chunk)
                    progress.report(_PACKING, done / size)
            entry.write(end + tail)


class Sheet:
    """One worksheet, with the widths of its columns in characters."""

    def __init__(self, book: Book, name: str, widths: Sequence[float], *, gridlines: bool = False) -> None:
        self.book, self.widths, self.row = book, widths, 0
        self.worksheet = sheet = book.workbook.add_worksheet(name)
        book.sheets.append(self)
        self.appended = book.scratch / f"rows{len(book.sheets)}.xml"
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.hide_gridlines(1 if gridlines else 2)
        # Otherwise Excel flags each code such as 007, and offers to make a number of it.
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.set_paper(9)
        sheet.set_margins(0.5, 0.5, 0.6, 0.7)
        sheet.set_footer("&L&A&R&P / &N")
        sheet.fit_to_pages(math.ceil(sum(widths) / 240), 0)

    def put(self, column: int, value: Any, style: Any) -> None:
        """Write a value by its type. Xlsxwriter's `write` would make formulas and links of some text."""
        sheet, row = self.worksheet, self.row
        if isinstance(value, str) and value:
            sheet.write_string(row, column, self.book.fitted(value), style)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value, style)
        elif math.isfinite(value) if isinstance(value, float) else _is_short_integer(value):
            sheet.write_number(row, column, value, style)
        elif value is None or value == "" or value != value:
            sheet.write_blank(row, column, None, style)
        elif isinstance(value, dt.date) and value.year > 1900 and not getattr(value, "tzinfo", None):
            sheet.write_datetime(row, column, value, style)
        else:
            sheet.write_string(row, column, str(value), style)

    def append(self, xml: memoryview, n_rows: int) -> None:
        """Rows that are XML already. They come after all others, and are no wider."""
        with self.appended.open("ab") as file:
            file.write(xml)
        self.row += n_rows

    def line(self, cells: Sequence[Any], style: Style = RULED, *, last_spans: bool = False) -> None:
        """One row, as tall as its text needs. With `last_spans`, its last cell reaches the last column."""
        styled = [cell if isinstance(cell, Styled) else Styled(cell) for cell in cells]
        widths = list(self.widths[: len(cells)])
        if last_spans:
            widths[-1] = sum(self.widths[len(cells) - 1 :])
        height = max(_height(cell, style, width) for cell, width in zip(styled, widths, strict=True))
        self.worksheet.set_row(self.row, min(height + 4, _TALLEST_ROW))
        for column, cell in enumerate(styled):
            look = self.book.format({"valign": "vcenter", "text_wrap": True} | style | cell.style)
            if last_spans and column == len(cells) - 1 < len(self.widths) - 1:
                self.worksheet.merge_range(self.row, column, self.row, len(self.widths) - 1, "", look)
            self.put(column, cell.value, look)
        self.row += 1

    def header(self, titles: Sequence[Any], *, text_columns: int = 1, frozen: int = 0) -> None:
        """With `frozen`, the header and that many columns are frozen."""
        cells = [title if isinstance(title, Styled) else Styled(title) for title in titles]
        sides = [WORDS] * text_columns + [{"align": "right"}] * len(cells)
        self.line([Styled(c.value, side | c.style) for c, side in zip(cells, sides, strict=False)], HEADER)
        if frozen:
            self.freeze(self.row, frozen)

    def freeze(self, rows: int, columns: int) -> None:
        """These stay in view; the columns and the last row repeat on printed pages, by the sheet's name."""
        self.worksheet.freeze_panes(rows, columns)
        self.worksheet.repeat_columns(0, columns - 1)
        self.worksheet.repeat_rows(rows - 1)

    def title(self, text: str) -> None:
        self.paragraph(text, {"bold": True, "font_size": 16})

    def heading(self, text: str) -> None:
        self.gap()
        self.paragraph(text, {"bold": True, "font_size": 13})

    def paragraph(self, text: str, style: Style | None = None) -> None:
        self.line([text], style or {}, last_spans=True)

    def gap(self) -> None:
        self.row += 1


def _is_short_integer(value: Any) -> bool:
    return isinstance(value, int) and abs(value) <= LONGEST_INTEGER


def _height(cell: Styled, style: Style, width: float) -> float:
    """Estimated, because a spreadsheet does not fit merged cells to their text."""
    look = style | cell.style
    scale = look.get("font_size", 11) / 11
    room = max(1, int((width - 2 * look.get("indent", 0)) / scale * (0.95 if look.get("bold") else 1.05)))
    text = cell.value[:5000] if isinstance(cell.value, str) else ""
    return _LINE_HEIGHT * scale * sum(len(textwrap.wrap(part, room)) or 1 for part in text.split("\n"))
