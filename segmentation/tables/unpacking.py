"""Measuring a zipped workbook before it is loaded.

The workbook reader cannot be stopped, and running out of memory inside it ends the process.
"""

import re
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.tables import limits

BLOCK = 2**22
_ALWAYS_ALLOWED = 2**26
_MOST_SHRINKAGE = 200  # real sheets pack 5 to 50 times
# A cell that has formatting and no value closes its own tag, and takes no room.
_CELL = re.compile(rb"r=[\"']([A-Za-z]{1,7})(\d{1,12})[\"'][^<>/]*>")


def check_unpacked_size(path: Path, name: str) -> None:
    allowed = min(limits.MAX_UNPACKED_BYTES, max(_ALWAYS_ALLOWED, _MOST_SHRINKAGE * path.stat().st_size))
    too_large = SegmentationError(
        f"{name} unpacks to more than the {allowed // 2**20:,} MB allowed for a workbook of its size: "
        "save the sheet as CSV."
    )
    with ZipFile(path) as archive:
        parts = {part.lower() for part in archive.namelist()}
        if "xl/workbook.bin" in parts:
            raise SegmentationError(f"{name} is a binary workbook (.xlsb): save it as .xlsx or CSV.")
        if not any(part == "content.xml" or part.endswith("workbook.xml") for part in parts):
            raise SegmentationError(
                f"{name} is an archive or a document, not a workbook: choose the table inside it."
            )
        if sum(entry.file_size for entry in archive.infolist()) > allowed:
            raise too_large
        for entry in archive.infolist():
            # Reading one byte past the declared size fails the checksum if that size is false.
            overlong = copy(entry)
            overlong.file_size += 1
            with archive.open(overlong) as part:
                cells = _ods_span(part) if entry.filename.lower() == "content.xml" else _xlsx_span(part)
                if part.tell() > entry.file_size:
                    raise too_large
            if cells > limits.MAX_SHEET_CELLS:
                raise SegmentationError(
                    f"A sheet of {name} spans more than the limit of {limits.MAX_SHEET_CELLS:,} cells: "
                    "delete stray cells far from the table, or save the sheet as CSV."
                )


def _xlsx_span(part: IO[bytes]) -> int:
    """The cells from A1 to the last row and the last column that hold a value."""
    rows, letters, rest = 0, {b"A"}, b""
    while block := part.read(BLOCK):
        progress.checkpoint()
        if found := _CELL.findall(rest + block):
            columns, numbers = zip(*found, strict=True)
            letters.update(columns)
            rows = max(rows, *map(int, set(numbers)))
        rest = block[-1024:]
    return rows * max(map(column_number, letters))


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _ods_span(part: IO[bytes]) -> int:
    """Likewise for all the sheets together, where one element can stand for any number of rows or cells."""
    earlier_sheets = row = column = rows = columns = 0

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal earlier_sheets, row, column, rows, columns
        if tag == "table:table":
            earlier_sheets += rows * columns
            row = rows = columns = 0
        elif tag == "table:table-row":
            row, column = row + abs(int(attributes.get("table:number-rows-repeated", 1))), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            column += abs(int(attributes.get("table:number-columns-repeated", 1)))
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                rows, columns = row, max(columns, column)

    visit_elements(part, on_element)
    return earlier_sheets + rows * columns


def visit_elements(part: IO[bytes], on_element: Callable[[str, dict[str, str]], None]) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler = on_element
    while block := part.read(BLOCK):
        progress.checkpoint()
        parser.Parse(block)
