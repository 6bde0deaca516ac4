"""Which kind each column is, and what the user should know about how it was read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import progress
from segmentation.core.notices import Notice, Quote, Wording
from segmentation.core.phrases import count, quoted
from segmentation.core.read_options import Notation, Tick
from segmentation.core.threads import parallel_map
from segmentation.tables.cells import (
    ERROR,
    Distinct,
    blanked,
    has_text,
    is_text,
    matches,
    may_hold,
    sample,
    text_of,
)
from segmentation.tables.codes import is_yesno
from segmentation.tables.column import Column, Kind, Origin
from segmentation.tables.dates import read_dates
from segmentation.tables.durations import are_lengths, look_like_durations, read_durations
from segmentation.tables.numbers import read_numbers
from segmentation.tables.reading import FIRST_YEAR, Conventions, Reading
from segmentation.tables.ticks import find_boxes, find_options
from segmentation.tables.units import unit_key
from segmentation.tables.yesno import read_yesno

_DATE_NAME = re.compile(r"(?i:(?<![^\W_])(?:date|datum|дата)(?![^\W_]))|(?<=[a-z])Date$")
_FIRST_SERIAL = 20_000
_NOUNS = {"number": "a number", "date": "a date", "yesno": "yes or no"}


def type_columns(
    sources: Sequence[Origin], given: Conventions, fitted: Sequence[Notation]
) -> tuple[dict[str, Column], list[Notice]]:
    """Type each column by its own cells, then let a model or the clear columns settle the ambiguous ones."""

    def detect(at: int) -> tuple[Kind, Reading]:
        progress.report("Checking the columns", at / len(sources))
        return _detect(sources[at], given)

    found = parallel_map(detect, range(len(sources)))
    proven = [reading for _, reading in found if reading.proven]
    decimal = _unanimous({reading.decimal for reading in proven})
    conventions = replace(
        given,
        decimal=given.decimal or decimal,
        is_inferred=bool(decimal and not given.decimal),
        date_order=given.date_order or _unanimous({reading.date_order for reading in proven}),
        plain_point=given.plain_point and (decimal or given.decimal) != ",",
    )
    columns, notices = {}, list[tuple[str, Notice]]()
    notations = {notation.column: notation for notation in fitted}
    for source, (kind, reading) in zip(sources, found, strict=True):
        progress.checkpoint()
        notation = notations.get(source.name)
        if reading.needs_context and (known := conventions.fitted(notation)) != given:
            kind, reading = _detect(source, known)
        columns[source.name] = column = Column.of(source, kind, reading, conventions, notation)
        notices += [(source.name, notice) for notice in _notices(column, source, reading)]
    return columns, list(_once_each(notices))


def find_ticks(columns: dict[str, Column]) -> tuple[dict[str, Tick], list[Notice]]:
    """The tick boxes, and a column for each option of the columns of lists."""
    ticks, lists = dict(find_boxes(list(columns.values()))), []
    for name, column in columns.items():
        is_written = column.kind == "text" and not column.value_labels
        if is_written and name not in ticks and (found := find_options(column.cells)):
            made = {
                f"{name}: {option}": Tick(source=name, option=option, separator=found[0])
                for option in found[1]
            }
            ticks |= {new: tick for new, tick in made.items() if new not in columns}
            text = f'Column "{name}" lists several answers in a cell, so each answer got a yes/no column.'
            lists.append((name, Notice("split_column", text)))
    return ticks, list(_once_each(lists))


def _once_each(notices: Iterable[tuple[str, Notice]]) -> Iterator[Notice]:
    """What is said of several columns is said of the first, and the others are named after it."""
    alike: dict[str, list[tuple[str, Notice]]] = {}
    for name, notice in notices:
        gist = re.sub(r"[\d,]+( cells?)?", "", notice.worded(cells=False).replace(f'"{name}"', ""))
        alike.setdefault(notice.code if notice.code == "unreadable_cells" else gist, []).append(
            (name, notice)
        )
    for group in alike.values():
        # A few columns keep their own notices, if those show cells of their own.
        if len(group) == len({notice.cells for _, notice in group}) <= 3:
            yield from (notice for _, notice in group)
        else:
            (_, first), *others = group
            yield Notice(first.code, *first.parts, f" Likewise {quoted(name for name, _ in others)}.")


def _unanimous[T](votes: set[T | None]) -> T | None:
    votes = votes - {None}
    return votes.pop() if len(votes) == 1 else None


def _detect(source: Origin, conventions: Conventions) -> tuple[Kind, Reading]:
    """A spreadsheet's errors, such as #DIV/0!, are unreadable and have no say in the kind."""
    cells = source.cells
    if not (
        is_text(cells) and may_hold(cells, b"#") and (errors := matches(cells, rf"^\s*{ERROR}\s*$")).any()
    ):
        return _kind(source, conventions)
    kind, reading = _kind(replace(source, cells=blanked(cells, errors)), conventions)
    if kind in _NOUNS:
        reading = replace(reading, unreadable=np.union1d(reading.unreadable, np.flatnonzero(errors)))
    return kind, reading


def _kind(source: Origin, conventions: Conventions) -> tuple[Kind, Reading]:
    cells = source.cells
    nothing = source.read("text", conventions)
    few = sample(cells)
    if _is_empty(few) and _is_empty(cells):
        return "empty", nothing
    if source.codes is not None and source.codebook:
        return (
            ("yesno", source.read("yesno", conventions)) if is_yesno(source.codebook) else ("text", nothing)
        )
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return "date", read_dates(cells, conventions)
    if not is_text(cells):
        return _refined(source, source.read("number", conventions), conventions)

    has_digits = _may_have_digits(few, whole=few is cells)
    if has_digits and look_like_durations(few):
        lengths = read_durations(cells)
        is_usual = lengths.share_read > 0.5 and 2 * matches(cells, r"\d ?[:dhms]").sum() > lengths.n_read
        if is_usual and (source.has_durations or are_lengths(source.name, lengths.values, cells)):
            return "number", lengths
    if has_digits and (few is cells or _worth_trying(read_numbers(few, conventions))):
        numbers = source.read("number", conventions)
        if numbers.mixed_units:
            return "text", replace(nothing, remark=_about_units(numbers.mixed_units))
        if numbers.share_read > 0.5 and not _are_labels(cells, numbers):
            return _refined(source, numbers, conventions)
    if few is cells or _worth_trying(read_yesno(few)):
        answers = read_yesno(cells)
        # A third answer of any weight, such as "No phone service", makes the column a category.
        if answers.share_read >= 0.98 and not _is_one_letter(cells, answers):
            return "yesno", answers
    if has_digits and (few is cells or _worth_trying(read_dates(few, conventions))):
        dates = read_dates(cells, conventions)
        if dates.share_read > 0.5:
            return "date", dates
    return "text", nothing


def _is_empty(cells: pa.ChunkedArray) -> bool:
    if is_text(cells):
        return not has_text(cells).any()
    return bool(pc.all(pc.is_null(cells, nan_is_null=True)).as_py())


def _may_have_digits(few: pa.ChunkedArray, *, whole: bool) -> bool:
    """A quick look that spares the many columns of words in a survey the number and date parsers."""
    if may_hold(few, *(b"%d" % digit for digit in range(10))):
        return True
    distinct = Distinct.of(few)
    return bool(matches(distinct.text, r"\d").any()) or not (whole or distinct.count(~distinct.missing) >= 50)


def _worth_trying(of_sample: Reading) -> bool:
    """So far below any threshold that the order of the rows cannot change a column's kind."""
    return of_sample.share_read > 0.2 or len(of_sample.unreadable) < 50 or bool(of_sample.mixed_units)


def _refined(source: Origin, numbers: Reading, conventions: Conventions) -> tuple[Kind, Reading]:
    """Numbers that stand for answers or for dates."""
    values = numbers.values
    first = values[:100]  # which nearly always shows that they are neither
    if numbers.unit or not numbers.n_read or ((first != 0) & (first != 1) & (first < _FIRST_SERIAL)).any():
        return "number", numbers
    lowest, highest = np.nanmin(values), np.nanmax(values)
    if lowest >= 0 and highest <= 1 and not numbers.code_cells and not ((values > 0) & (values < 1)).any():
        return "yesno", read_yesno(source.cells) if len(numbers.unreadable) else numbers
    if _DATE_NAME.search(source.name) and lowest >= _FIRST_SERIAL:
        dates = source.read("date", conventions)
        if dates.n_read >= numbers.n_read:
            return "date", replace(dates, remark="holds numbers that stand for dates, and was read as dates.")
    # The day numbers of 2009 to 2036. Incomes can look the same, so the user decides.
    if lowest >= 40_000 and highest < 50_000 and numbers.n_read >= 20:
        remark = 'was read as numbers: if they are a spreadsheet\'s dates, add the word "date" to its name.'
        return "number", replace(numbers, remark=remark)
    return "number", numbers


def _are_labels(cells: pa.ChunkedArray, numbers: Reading) -> bool:
    """Whether the cells that are not numbers show that the whole numbers beside them are labels too."""
    if not len(numbers.unreadable) or numbers.unit:
        return False
    rest = _unreadable_text(cells, numbers)
    # Beside 1,2,4, the cell 1,3 is no fraction but two chosen options.
    if matches(rest, r"^\d\d?(?:[,;|] ?\d\d?)+$").sum() > 1 and find_options(cells):
        return True
    if (numbers.values % 1 > 0).any():
        return False
    filled = numbers.n_read + len(rest)
    codes = int(matches(rest, r"^(?:\pL+[-_]?\d[-\pL\d]*|\d+[-_]?\pL[-\pL\d]*)$").sum())  # C536379, 85123A
    if 2 * codes >= len(rest) and codes >= (0.005 if codes >= 3 else 0.1) * filled:
        return True
    # The ends of a short scale, such as "3+" or "I love it!+5": as blanks, the extremes would be lost.
    ends = rest.filter(matches(rest, r"\d"))
    repeated = len(ends) >= max(0.02 * filled, 2 * len(ends.unique()))
    return repeated and len(np.unique(numbers.values)) <= 20


def _is_one_letter(cells: pa.ChunkedArray, answers: Reading) -> bool:
    """F with no T beside it is more often a sex or a grade than an answer."""
    constant = np.nanmin(answers.values) == np.nanmax(answers.values)
    return bool(constant and matches(cells, r"^\s*[tfTF]\s*$").any())


def _unreadable_text(cells: pa.ChunkedArray, reading: Reading) -> pa.Array:
    chosen = np.zeros(len(cells), bool)
    chosen[reading.unreadable] = True
    return text_of(cells.filter(chosen))


def _about_units(units: tuple[str, ...]) -> Wording | None:
    if not any(unit_key(unit) for unit in units[:2]):
        return None  # "12 Oak" and "7 Elm" were never quantities
    remedy = "convert it to one unit to use it as a number."
    return "mixes units", Quote(" ({})", units), f", so it was read as text: {remedy}"


def _notices(column: Column, source: Origin, reading: Reading) -> Iterator[Notice]:
    if column.ambiguity:
        yield Notice("ambiguous_column", column.ambiguity)
    if reading.remark:
        yield Notice("column_reading", f'Column "{column.name}" ', reading.remark)
    if column.first_year != FIRST_YEAR:
        span = f"between {column.first_year} and {column.first_year + 99}"
        yield Notice("column_reading", f'Column "{column.name}" has two-digit years, taken to lie {span}.')
    if failed := len(column.unreadable):
        first = _unreadable_text(source.cells, reading).unique()[:4].to_pylist()
        unit = f" in {column.unit}" if column.unit else ""
        yield Notice(
            "unreadable_cells",
            f'Column "{column.name}" has {count(failed, "cell")} that could not be read as '
            f"{_NOUNS[column.kind]}{unit} and {'counts' if failed == 1 else 'count'} as blank",
            Quote(": {}", first),
            ".",
        )
