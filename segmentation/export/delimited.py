"""CSV that a spreadsheet opens with its text intact and without running any of it."""

import codecs
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from segmentation.export.rows import Rows, flat, largest
from segmentation.tables.cells import is_text, text_of

_FORMULA = r"^(?:[\t\r]|[\s\pZ]*[=+\-@＝＋－＠])"
# A signed amount, perhaps with a unit. It has no operator, bracket or reference, so it computes nothing.
_AMOUNT = r"^ *(?:[+-]\pZ?\p{Sc}?\pZ?[.,]?\d[\d.,'’\pZ]*(?:[eE][+-]?\d+)?(?:%|\p{Sc}|°?\pL+\.?)?|-+|\+) *$"


def write_csv(rows: Rows, path: Path) -> None:
    names = neutralised(pa.chunked_array([rows.table.column_names], pa.string())).to_pylist()
    with path.open("wb") as file:
        # Without the mark, Excel reads the file in the computer's legacy code page.
        file.write(codecs.BOM_UTF8)
        csv.write_csv(pa.table([pa.array([], pa.string())] * len(names), names=names), file)
        for block in rows.blocks():
            # Searching every negative number for a formula would take longer than writing it.
            safe = [
                _in_digits(flat(cells) if name in rows.numbers else neutralised(flat(cells)))
                for name, cells in zip(block.column_names, block.columns, strict=True)
            ]
            csv.write_csv(pa.table(safe, names=names), file, csv.WriteOptions(include_header=False))


def _in_digits(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """One blank makes floats of account numbers, and Arrow would write them like 1.2345678901e+10."""
    if pa.types.is_floating(cells.type) and largest(cells) >= 10**10:
        return pa.chunked_array([text_of(cells)])
    return cells


def neutralised(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells, with an apostrophe before each that a spreadsheet would take for a formula."""
    if not is_text(cells):
        return cells
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _AMOUNT))
    return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)
