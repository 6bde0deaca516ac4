"""Rows as a worksheet's XML, made a column at a time. XlsxWriter would take microseconds for each cell."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from segmentation.core.sheets import LONGEST_CELL, LONGEST_INTEGER, Book
from segmentation.tables.cells import bytes_of, is_text, python_values

_TEXT = pa.large_string()

# Excel counts days from here, but wrongly during 1900, and stops after 9999.
_DAY_ZERO = date(1899, 12, 30)
_FIRST_DAY, _LAST_DAY = ((day - _DAY_ZERO).days for day in (date(1901, 1, 1), date.max))
_UNIX_DAY = (date(1970, 1, 1) - _DAY_ZERO).days
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

# XML cannot hold these, so a workbook spells them as _x0007_. An underscore that would read as the start
# of such a code is spelled likewise.
_FORBIDDEN = "\x00-\x08\x0b-\x1f\ufffe\uffff"
_CODED = re.compile(f"[{_FORBIDDEN}]|_(?=x[0-9A-Fa-f]{{4}}[_{_FORBIDDEN}])")
_NEEDS_CARE = rf"[&<>{_FORBIDDEN}]|_x|^\s|\s$"


def rows_xml(columns: Sequence[pa.Array], styles: Sequence[str | pa.Array], first_row: int) -> memoryview:
    """The bytes of these rows, the first of which has this number.

    `columns` come from `contents`. A style is a format's number, for the whole column or for each row.
    """
    numbers = pa.array(np.arange(first_row, first_row + len(columns[0]))).cast(_TEXT)
    cells = (
        _joined(f'<c r="{xl_col_to_name(at)}', numbers, '" s="', style, content).fill_null("")
        for at, (content, style) in enumerate(zip(columns, styles, strict=True))
    )
    return bytes_of(_joined('<row r="', numbers, '">', *cells, "</row>")).data


def contents(cells: pa.Array, book: Book, *, has_dates: bool = False) -> pa.Array:
    """Each cell's XML from the end of its style on, or null for a blank. Types are as in `Sheet.put`.

    With `has_dates`, text that spells a date becomes one.
    """
    kind = cells.type
    if pa.types.is_boolean(kind):
        return _joined('" t="b"><v>', cells.cast(pa.int8()).cast(_TEXT), "</v></c>")
    if is_text(cells) and not has_dates:
        return _texts(cells, book)
    if pa.types.is_floating(kind):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        numbers, fits = cells, pc.is_finite(cells)
    elif pa.types.is_integer(kind):
        numbers, fits = cells, pc.less_equal(pc.abs(cells.cast(pa.float64(), safe=False)), LONGEST_INTEGER)
    else:
        numbers = _days(cells)
        fits = pc.and_(pc.greater_equal(numbers, _FIRST_DAY), pc.less(numbers, _LAST_DAY + 1))
    # Arrow spells a number with the fewest digits that give it back, so a float32's 0.1 stays 0.1.
    found = _joined('"><v>', numbers.cast(_TEXT), "</v></c>")
    unfit = pc.and_not(cells.is_valid(), fits.fill_null(False))
    if not unfit.true_count:
        return found
    rest = cells.filter(unfit)
    if pa.types.is_temporal(kind):
        rest = pa.array(map(str, python_values(rest)), _TEXT)
    return pc.replace_with_mask(found, unfit, _texts(rest, book))


def _days(cells: pa.Array) -> pa.Array:
    """As Excel counts them. Null for a time with a zone, and for text that is no date."""
    if is_text(cells):
        cells = pa.array(map(_date, cells.to_pylist()), pa.timestamp("us"))
    elif pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    if pa.types.is_null(cells.type) or cells.type.tz:
        return pa.nulls(len(cells), pa.float64())
    ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
    return pc.add(pc.divide(ticks, 86_400.0 * _TICKS_A_SECOND[cells.type.unit]), _UNIX_DAY)


def _date(text: str | None) -> datetime | None:
    if text and re.fullmatch(r"\d{4}-\d\d-\d\d(?: [\d:.]+)?", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return None


def _texts(cells: pa.Array, book: Book) -> pa.Array:
    """Inline strings, which no reader takes for a formula or a number."""
    cells = cells.cast(_TEXT)
    lengths = pc.binary_length(cells)
    if (is_long := pc.greater(lengths, LONGEST_CELL).fill_null(False)).true_count:
        fitted = pa.array(map(book.fitted, cells.filter(is_long).to_pylist()), _TEXT)
        cells = pc.replace_with_mask(cells, is_long, fitted)
    coded = cells.dictionary_encode()
    distinct = coded.dictionary
    elements = _joined("<t>", distinct, "</t>")
    if (needs_care := pc.match_substring_regex(distinct, _NEEDS_CARE)).true_count:
        escaped = pa.array(map(_escaped, distinct.filter(needs_care).to_pylist()), _TEXT)
        elements = pc.replace_with_mask(elements, needs_care, escaped)
    found = _joined('" t="inlineStr"><is>', elements, "</is></c>")
    return found.take(pc.if_else(pc.equal(lengths, 0), None, coded.indices))


def _escaped(text: str) -> str:
    coded = _CODED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return f'<t xml:space="preserve">{escape(coded)}</t>'


def _joined(*parts: str | pa.Array) -> pa.Array:
    """Null where any part is."""
    typed = (pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*typed)
