"""The rows as an SPSS file: its own variables as they came, other columns coded and labelled."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.export import rows
from segmentation.features.answers.order import Order, key
from segmentation.features.assignment import Assignment
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import Recipe
from segmentation.features.roles import is_code
from segmentation.tables import Column
from segmentation.tables.cells import floats, is_text, text_of
from segmentation.tables.codes import Code, Declared, number_of
from segmentation.tables.labelled import SPSS_EPOCH

# SPSS's limits, in bytes.
_NAME, _LABEL, _VALUE_LABEL, _STRING = 64, 255, 120, 32_767
_RESERVED = frozenset({"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"})
_MOST_CATEGORIES = 50


def write_sav(assignment: Assignment, segment: int | None, path: Path) -> None:
    table, dataset = rows.typed(assignment, segment), assignment.dataset
    added = _added(assignment)
    orders = Questionnaire.of(dataset, assignment.recipe).orders
    variables = {}
    for name, cells in zip(table.table.column_names, table.table.columns, strict=True):
        progress.checkpoint()
        column = dataset.columns.get(name)
        variables[name] = added.get(name) or (
            _variable(column, cells, assignment.recipe, orders.get(name)) if column else _plain(cells)
        )
    named = {}
    for (header, variable), name in zip(variables.items(), legal_names(list(variables)), strict=True):
        label = variable.label or (dataset.columns[header].question if header in dataset.columns else "")
        values = variable.values if table.chosen is None else variable.values.filter(table.chosen)
        if is_text(values) and (pc.max(pc.binary_length(values)).as_py() or 0) > _STRING:
            raise SegmentationError(
                f'Column "{header}" has a cell longer than the {_STRING:,} bytes that SPSS holds: '
                "write the rows as CSV or Parquet."
            )
        named[name] = replace(variable, values=values, label=label or ("" if name == header else header))
    progress.report("Writing the rows")
    _write(named, path)


def _write(variables: dict[str, Declared], path: Path) -> None:
    value_labels: dict[str, Any] = {
        name: {code: _cut(label, _VALUE_LABEL) for code, label in v.value_labels.items()}
        for name, v in variables.items()
        if v.value_labels
    }
    missing: dict[str, Any] = {
        name: [{"lo": low, "hi": high} for low, high in v.missing]
        for name, v in variables.items()
        if v.missing
    }
    path.touch()  # so that a place that cannot be written fails as it does for any other format
    try:
        pyreadstat.write_sav(
            pd.DataFrame({name: _series(v.values) for name, v in variables.items()}),
            str(path.absolute()),
            row_compress=True,
            column_labels={name: _cut(v.label, _LABEL) for name, v in variables.items() if v.label},
            variable_value_labels=value_labels,
            missing_ranges=missing,
            variable_measure={name: v.measure for name, v in variables.items()},
            # A string's width is worked out afresh, as its letters can take more bytes in UTF-8.
            variable_format={
                name: v.format or _format(floats(v.values))
                for name, v in variables.items()
                if not is_text(v.values)
            },
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise SegmentationError(
            f"The rows could not be written as an SPSS file ({error}): check that the disk has room, "
            "or write them as CSV or Parquet."
        ) from error


def _series(values: pa.ChunkedArray) -> pd.Series:
    return values.fill_null("").to_pandas() if is_text(values) else pd.Series(floats(values))


def _format(values: np.ndarray) -> str:
    """Wide enough for every number, with the decimals that they use, up to 4."""
    known = values[np.isfinite(values)]
    decimals = next((n for n in range(4) if (known.round(n) == known).all()), 4)
    width = len(f"{-np.abs(known).max(initial=0):.{decimals}f}")
    return f"F{min(max(width, 8), 40)}.{decimals}"


def _added(assignment: Assignment) -> dict[str, Declared]:
    table = assignment.added()
    stem = table.column_names[0]
    names: dict[Code, str] = {float(number): name for number, name in enumerate(assignment.names, 1)}
    labels = {
        "_name": "Segment name",
        "_confidence": "Confidence in the segment",
        "_note": "Note on the segment",
    }
    found = {
        name: replace(_plain(table[name]), label=labels.get(name.removeprefix(stem), ""))
        for name in table.column_names
    }
    return found | {
        stem: Declared(values=table[stem], label="Segment", value_labels=names, measure="nominal")
    }


def _variable(column: Column, cells: pa.ChunkedArray, recipe: Recipe, order: Order | None) -> Declared:
    """Numbers, dates and codes wherever they say all that the cells do; otherwise the cells as text."""
    if column.declared:
        return column.declared
    if column.codebook:
        return _relabelled(column, cells)
    if column.kind == "text":
        return _categories(column, order) or _plain(cells)
    if len(column.unreadable) or column.ambiguity or column.kind == "empty":
        return _plain(cells)
    if column.kind == "yesno":
        labels: dict[Code, str] = {} if column.is_plain_number else {0.0: "No", 1.0: "Yes"}
        return Declared(values=_numbers(column.values), value_labels=labels, measure="nominal")
    if column.kind == "date":
        has_times = (np.nan_to_num(column.values) % 1).any()
        seconds = np.round(column.values * 86_400 - SPSS_EPOCH, 3)
        return Declared(
            values=_numbers(seconds), format="DATETIME20" if has_times else "DATE11", measure="scale"
        )
    if column.digits_only_code or is_code(column, recipe) or not is_text(cells):
        return _plain(cells)
    return Declared(values=_numbers(column.values), measure="scale")


def _relabelled(column: Column, cells: pa.ChunkedArray) -> Declared:
    """A column of codes that a model's labels were applied to gets those labels."""
    if is_text(cells):
        encoded = text_of(cells).dictionary_encode()
        numbers = [number_of(text) for text in encoded.dictionary.to_pylist()]
        if None in numbers:
            return _plain(cells)
        cells = pa.chunked_array([pa.array(numbers, pa.float64()).take(encoded.indices)])
    book = column.codebook
    assert book
    missing = [book.blank_range] if book.blank_range else []
    missing += [(code, code) for code in map(number_of, book.blanks) if code is not None]
    labels = dict[Code, str](column.value_labels.items())
    # SPSS holds three missing codes, or a range and one.
    return replace(_plain(cells), value_labels=labels, missing=tuple(missing[: 2 if book.blank_range else 3]))


def _categories(column: Column, order: Order | None) -> Declared | None:
    """A few answers that repeat become labelled codes. On a scale, those without a score are missing."""
    encoded = column.tally[0]
    texts = encoded.dictionary.to_pylist()
    # A lone label would be read back as a note on a number.
    is_few = 1 < len(texts) <= min(_MOST_CATEGORIES, (len(column.text) - column.text.null_count) / 2)
    if not (is_few or order) or any(len(text.encode()) > _VALUE_LABEL for text in texts):
        return None
    labels: dict[Code, str] = dict(zip(order.scores, order.labels, strict=True)) if order else {}
    codes = {text: order.spellings[key(text)] for text in texts if order and key(text) in order.spellings}
    first = math.floor(order.scores[-1]) + 1.0 if order else 1.0
    others = {text: first + at for at, text in enumerate(sorted(texts - codes.keys(), key=_naturally))}
    codes |= others
    return Declared(
        values=pa.chunked_array([pa.array(map(codes.get, texts), pa.float64()).take(encoded.indices)]),
        value_labels=labels | {code: text for text, code in others.items()},
        missing=((first, max(others.values())),) if order and others else (),
        measure="ordinal" if order else "nominal",
    )


def _naturally(text: str) -> list[tuple[int, str]]:
    """ "5 to 9" comes before "10 to 14"."""
    return [(len(part), part) if part.isdecimal() else (99, part) for part in re.split(r"(\d+)", text)]


def _plain(cells: pa.ChunkedArray) -> Declared:
    cells = rows.flat(rows.as_floats(cells))
    is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
    # An SPSS number would round a long id.
    if is_number and not (pa.types.is_integer(cells.type) and (np.abs(floats(cells)) >= 2**53).any()):
        return Declared(values=cells, measure="scale")
    return Declared(values=cells if is_text(cells) else pa.chunked_array([text_of(cells)]), measure="nominal")


def _numbers(values: np.ndarray) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(values, from_pandas=True)])


def legal_names(headers: Sequence[str]) -> list[str]:
    """Names that SPSS accepts and that differ by more than capitals. One that is legal already is kept.

    Examples
    --------
    >>> legal_names(["Total spend ($)", "Total_spend", "2024", "by", "q1", "Q1"])
    ['Total_spend_2', 'Total_spend', 'v2024', 'by_1', 'q1', 'Q1_2']
    """
    wanted, taken, names = [_legal(header) for header in headers], set(), {}
    for at in sorted(range(len(headers)), key=lambda at: wanted[at] != headers[at]):
        endings = (f"_{copy}" if copy > 1 else "" for copy in count(1))
        tried = (_cut(wanted[at], _NAME - len(ending)) + ending for ending in endings)
        names[at] = next(name for name in tried if name.casefold() not in taken)
        taken.add(names[at].casefold())
    return [names[at] for at in range(len(headers))]


def _legal(header: str) -> str:
    name = re.sub(r"[^\w.]+", "_", unicodedata.normalize("NFKC", header)).strip("_.")
    if re.fullmatch(r"[^\W\d_][\w.$#@]*(?<!\.)", header):
        name = header  # as SPSS's own filter_$
    if not name[:1].isalpha():
        name = f"v{name}"
    if name != (short := _cut(name, _NAME)):
        name = short.rstrip("_.")
    return f"{name}_1" if name.casefold() in _RESERVED else name


def _cut(text: str, most_bytes: int) -> str:
    """Never in the middle of a letter, which would make the file unreadable."""
    return text.encode()[:most_bytes].decode(errors="ignore")
