"""Answers to "choose all that apply": a column for each option, or the chosen options in one cell."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from segmentation.core.read_options import Tick
from segmentation.tables.cells import MISSING, PADDING, may_hold, sample, spelled, text_of
from segmentation.tables.reading import Reading
from segmentation.tables.yesno import read_yesno

if TYPE_CHECKING:
    from segmentation.tables.column import Column

_SEPARATORS = ";|,"
_MOST_OPTIONS = 50
# "None" is an option like any other.
NO_ANSWER = MISSING - {"none", "nil"}
_MARKS = frozenset({"x", "х", "✓", "✔", "☑", "checked", "selected"})
_FIRST_WORD = re.compile(r"^\W*[^\W_]+")


def read_ticks(cells: pa.ChunkedArray, tick: Tick) -> Reading:
    """A box that is blank is not ticked. A list that is blank was not answered."""
    encoded = text_of(cells).dictionary_encode()
    texts, of_row = encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()
    if tick.separator:
        mark = re.escape(tick.separator)
        listed = re.compile(rf"(?:^|{mark}) *{re.escape(tick.option)} *(?:{mark}|\Z)")
        chosen = (np.nan if text.lower() in NO_ANSWER else bool(listed.search(text)) for text in texts)
        return Reading(np.array([*chosen, np.nan], float)[of_row])
    # The same box may come back as 1 and 0, or with the ".0" that pandas gives numbers beside blanks.
    answers = read_yesno(pa.chunked_array([encoded.dictionary])).values
    answers[[text.lower() in NO_ANSWER for text in texts]] = 0
    answers[[text.removesuffix(".0") == tick.option for text in texts]] = 1
    values = np.append(answers, 0)[of_row]
    return Reading(values, np.flatnonzero(np.isnan(values)))


def find_boxes(columns: Sequence["Column"]) -> Iterator[tuple[str, Tick]]:
    """Columns of one value or blank, if it is a mark or ends the heading, or a neighbour is its like."""
    options = [_only_value(column) for column in columns]
    for at, (column, option) in enumerate(zip(columns, options, strict=True)):
        if option is None:
            continue
        ending = re.compile(rf"(?i)(?<![^\W_]){re.escape(option)}\W*$")
        is_named = not option.isdecimal() and (ending.search(column.name) or ending.search(column.question))
        neighbours = (columns[n] for n in (at - 1, at + 1) if 0 <= n < len(columns) and options[n])
        if is_named or option.lower() in _MARKS or any(_are_siblings(column, n) for n in neighbours):
            yield column.name, Tick(source=column.name, option=option)


def _only_value(column: "Column") -> str | None:
    if (
        column.kind in ("empty", "date")
        or _has_variety(column.cells[:30])
        or _has_variety(sample(column.cells))
    ):
        return None
    if not column.text.null_count:
        return None
    texts = column.tally[0].dictionary
    if len(texts) != 1 or texts[0].as_py().lower() in NO_ANSWER:
        return None
    # A column of "No" and blanks has no ticks.
    return None if (column.values == 0).any() else texts[0].as_py().removesuffix(".0")


def _has_variety(cells: pa.ChunkedArray) -> bool:
    return len({spelled(cell).strip(PADDING) for cell in cells.to_pylist()} - {"", "nan"}) > 1


def _are_siblings(one: "Column", other: "Column") -> bool:
    """Q5_1 and Q5_2, or two options under one question; but not two fields that are blank together."""
    is_alike = _FIRST_WORD.findall(one.name) == _FIRST_WORD.findall(other.name)
    return is_alike and one.text.is_null() != other.text.is_null()


def find_options(cells: pa.ChunkedArray) -> tuple[str, list[str]] | None:
    """The separator and the options, if the cells list a few options in many combinations."""
    few = sample(cells)
    for separator in _SEPARATORS:
        if not may_hold(few, separator.encode()):
            continue
        # Prose has far too many different parts for the whole column to be worth splitting.
        if _options(few, separator, least_share=0.4) and (
            found := _options(cells, separator, least_share=0.8)
        ):
            return separator, found
    return None


def _options(cells: pa.ChunkedArray, separator: str, *, least_share: float) -> list[str]:
    mentions, leading, following, lists = Counter[str](), set(), set(), 0
    for entry in text_of(cells).drop_null().value_counts().to_pylist():
        if entry["values"].lower() not in NO_ANSWER:
            parts = _split(entry["values"], separator)
            mentions.update(dict.fromkeys(parts, entry["counts"]))
            leading.update(parts[:1])
            following.update(parts[1:])
            lists += entry["counts"] * (len(parts) > 1)
    # What one person typed under "Other" gets no column.
    least = max(2, 0.002 * mentions.total())
    common = {option for option, times in mentions.items() if times >= least}
    if not 2 <= len(common) <= _MOST_OPTIONS or lists < max(2, 0.02 * mentions.total()):
        return []
    # In "Paris, France" or "Yes, often" each part has its place. An option can come first or later.
    movable = sum(mentions[option] for option in common & leading & following)
    is_list = movable >= (0.3 if separator == "," else 0.1) * mentions.total()
    return (
        sorted(common)
        if is_list and sum(map(mentions.__getitem__, common)) >= least_share * mentions.total()
        else []
    )


def _split(text: str, separator: str) -> list[str]:
    """Not inside brackets, as in "Online (Amazon, eBay)"."""
    parts = re.findall(rf"(?:\([^()]*\)|[^{separator}])+", text)
    return [option for part in parts if (option := part.strip(" "))]
