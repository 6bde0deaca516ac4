"""A text file as a sheet of untouched text cells."""

import codecs
import csv
import io
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet
import pyarrow as pa
import pyarrow.csv

from segmentation.core import progress
from segmentation.core.notices import Notice, Option, Quote, SegmentationError
from segmentation.core.read_options import ReadOptions
from segmentation.tables.cells import may_hold
from segmentation.tables.dataset import Layout
from segmentation.tables.limits import check_shape
from segmentation.tables.separator import declared_separator, find_separator, first_rows
from segmentation.tables.short_rows import ShortRows, owned

_BLOCK = 2**18
_READ_AT_ONCE = 2**29  # on all cores; larger files stream on one, with progress and a chance to cancel
# A table's digits dilute the score: chardet's own floor of 0.2 would turn away plain Cyrillic.
LEAST_CONFIDENCE = 0.05
_ONE_COLUMN = "\x1f"  # a separator that text does not contain
_MARKUP = re.compile(r'\s*(?:<(?:\?xml|!doctype|html|table)|\{\s*"|\[\s*[{\[])', re.IGNORECASE)


def read_text(path: Path, name: str, options: ReadOptions) -> tuple[pa.Table, Layout, list[Notice]]:
    encoding = codecs.lookup(options.encoding or _detect_encoding(path, name)).name
    encoding = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
    try:
        sheet, separator = _read_sheet(path, name, encoding, options.separator)
    except UnicodeError:
        raise SegmentationError(
            f"{name} is not valid {encoding} text: set the encoding",
            Option("encoding"),
            ", or save the file as CSV UTF-8.",
        ) from None
    except csv.Error:
        raise SegmentationError(
            f"{name} has a quotation mark that is never closed: close or remove it."
        ) from None
    notices = []
    if not options.encoding and not encoding.startswith("utf"):
        cells = (cell for row in sheet.slice(0, 100).to_pylist() for cell in row.values())
        shown = [Quote(" ({})", [cell]) for cell in cells if cell and not cell.isascii()][:1]
        remedy = ": if that looks wrong, set the encoding", Option("encoding"), "."
        notices.append(Notice("guessed_encoding", f"The text was read as {encoding}", *shown, remedy))
    return sheet, Layout("text", separator=separator, encoding=encoding), notices


def _detect_encoding(path: Path, name: str) -> str:
    with path.open("rb") as file:
        guess = chardet.detect(
            file.read(_BLOCK), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=False
        )
    encoding = guess["encoding"]
    if encoding is None:
        raise SegmentationError(
            f"{name} is not a table in a known format: choose an unpacked CSV, Excel, ODS, Parquet, "
            "SPSS or Stata file, or set the encoding",
            Option("encoding"),
            " if it is text.",
        )
    if guess["confidence"] < LEAST_CONFIDENCE:
        raise SegmentationError(
            f"The letters of {name} do not show which code page it is in: set the encoding",
            Option("encoding"),
            ", such as windows-1252 (Western), windows-1250 (Central European) or windows-1251 (Cyrillic), "
            "or save the file as CSV UTF-8.",
        )
    return encoding


def _open(path: Path, encoding: str) -> TextIO:
    return path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def _read_sheet(path: Path, name: str, encoding: str, separator: str | None) -> tuple[pa.Table, str | None]:
    with _open(path, encoding) as file:
        head = (file.read(_BLOCK) + file.readline(4 * _BLOCK)).lstrip("\ufeff")
    if not head:
        return pa.table({}), None
    if _MARKUP.match(head):
        raise SegmentationError(
            f"{name} holds JSON, XML or HTML, not a table: export it as CSV or as a workbook."
        )
    declared = declared_separator(head)
    separator = separator or declared or find_separator(head)
    # A lone column may still be quoted, and both parsers handle that whatever the separator.
    mark = separator or _ONE_COLUMN

    rows = first_rows(head, mark)
    # Arrow takes a quote after a space as part of the cell, so `a, "b, c"` would come apart.
    spaced = mark != " " and any(re.match(' +"', cell) for row in rows for cell in row[1:])
    scan = partial(_scan, path, name, encoding, mark, skip_spaces=spaced)
    if spaced:
        scan()
    source = (
        path if encoding == "utf-8" and not spaced else _rewritten(path, encoding, mark if spaced else None)
    )
    width = max(map(len, first_rows(head, mark, skip_spaces=spaced)), default=1)
    parse = partial(_parse, source, name, mark)
    sheet = None if '"' in head else _unquoted(partial(parse, width, quoted=False))
    try:
        if sheet is None:
            sheet = parse(width)
            if any(may_hold(cells, b"\n", b"\r") for cells in sheet.columns):
                scan()
    except pa.ArrowInvalid:
        try:
            sheet = parse(max(width, scan()), block_size=2**26)
        except pa.ArrowInvalid:
            raise SegmentationError(
                f"{name} cannot be split into rows and columns: set the separator",
                Option("separator"),
                ", or save it again as CSV.",
            ) from None
    if declared:  # blanked, not removed, so that rows keep their numbers
        blank = pa.table({column: [""] for column in sheet.column_names})
        sheet = pa.concat_tables([blank, sheet.slice(1)])
    return sheet, separator


def _rewritten(path: Path, encoding: str, spaced_separator: str | None) -> pa.Buffer:
    """The file as UTF-8 in memory, without the spaces after the separator if one is given."""
    memory = io.BytesIO()
    target = io.TextIOWrapper(memory, encoding="utf-8", newline="")
    with _open(path, encoding) as file:
        if spaced_separator:
            rows = csv.reader(file, delimiter=spaced_separator, skipinitialspace=True)
            csv.writer(target, delimiter=spaced_separator).writerows(rows)
        else:
            shutil.copyfileobj(file, target)
    target.detach()
    return owned(memory.getbuffer())


def _unquoted(parse: Callable[[], pa.Table]) -> pa.Table | None:
    """Without quotes, the threads can cut up the file unparsed. None if it has quotes after all."""
    with suppress(pa.ArrowInvalid):
        sheet = parse()
        if not any(may_hold(cells, b'"') for cells in sheet.columns):
            return sheet
    return None


def _parse(
    source: Path | pa.Buffer,
    name: str,
    mark: str,
    width: int,
    *,
    quoted: bool = True,
    block_size: int = 2**21,
) -> pa.Table:
    parse = partial(_parse_full_rows, name=name, mark=mark, quoted=quoted, block_size=block_size)
    with suppress(pa.ArrowInvalid):
        return parse(source, width)
    if isinstance(source, Path):
        # Arrow would print a traceback for a short row that is not UTF-8.
        with _open(source, "utf-8") as file:
            while file.read(_BLOCK):
                progress.checkpoint()
    short = ShortRows()
    return short.among(parse(source, width, short=short), parse)


def _parse_full_rows(
    source: Path | pa.Buffer,
    width: int,
    *,
    name: str,
    mark: str,
    quoted: bool,
    block_size: int,
    short: ShortRows | None = None,
) -> pa.Table:
    check_shape(name, columns=width)
    block_size = max(block_size, width * 2**14)  # wide tables would otherwise come in slivers
    names = [str(index) for index in range(width)]
    stream = pa.OSFile(os.fsencode(source)) if isinstance(source, Path) else pa.BufferReader(source)
    options = (
        pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=short is None),
        pyarrow.csv.ParseOptions(
            delimiter=mark,
            quote_char=quoted and '"',
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=short,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    batches, rows, size = [], 0, stream.size()
    if size <= _READ_AT_ONCE:
        progress.report("Reading the file")
        with stream:
            sheet = pyarrow.csv.read_csv(stream, *options)
        check_shape(name, rows=sheet.num_rows - 1, columns=width)
        return sheet
    with stream, pyarrow.csv.open_csv(stream, *options) as reader:
        for batch in reader:
            batches.append(batch)
            rows += batch.num_rows
            check_shape(name, rows=rows - 1, columns=width)
            progress.report("Reading the file", min(1.0, len(batches) * block_size / size))
        return pa.Table.from_batches(batches, reader.schema)


def _scan(path: Path, name: str, encoding: str, mark: str, *, skip_spaces: bool) -> int:
    """The most cells in any row. Refuses an unclosed quote, which would swallow the rows after it."""
    width = 1
    with _open(path, encoding) as file:
        reader = csv.reader(file, delimiter=mark, skipinitialspace=skip_spaces, strict=True)
        while True:
            progress.checkpoint()
            line = reader.line_num + 1
            try:
                width = max(width, len(next(reader)))
            except StopIteration:
                return width
            except csv.Error:
                if reader.line_num > line:  # within one line, as in `"5" screen`, no row is lost
                    raise SegmentationError(
                        f"Line {line} of {name} opens a quotation mark that is not closed at the end of its "
                        "cell: close or remove it."
                    ) from None
