"""Which of a sheet's first rows are its header."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median, median_low
from typing import Literal

from segmentation.core.phrases import words
from segmentation.tables.cells import ERROR, MISSING
from segmentation.tables.dates import is_date
from segmentation.tables.durations import is_duration
from segmentation.tables.names import FILLER, IMPORT_KEY, are_types, is_for_programs, length, spans
from segmentation.tables.units import is_unit

_NUMBER = re.compile(r"[-+−($€£₴₹ ]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[-)%$€£₴ ]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NO_VALUE = re.compile(
    rf"(?i){ERROR}$|(?:unknown|missing|pending|refused|declined|tb[acd]|not?|don.t|prefer|ask)\b(?![^?]*\?)"
)
_DEEPEST_HEADER = 40
_TALLEST_HEADER = 5

# How a cell differs from those under it: words over numbers, a sentence or another word over a few
# categories, the text of a tick box, a survey tool's filler. Or it is like them, or they are too varied.
Sign = Literal["label", "sentence", "stranger", "option", "filler", "alike", "unclear"]


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date rather than a name."""
    if _NUMBER.fullmatch(cell):
        return True
    return len(cell) < 50 and any(map(str.isdigit, cell)) and (is_date(cell) or is_duration(cell))


def is_label(cell: str) -> bool:
    """Whether a cell could name a column: it is no value, nor what people write for lack of one."""
    return not (cell.lower() in MISSING or is_value(cell) or _NO_VALUE.match(cell))


@dataclass(frozen=True)
class Top:
    """The first rows that are not blank, trimmed, and the position of each in the sheet."""

    rows: list[list[str]]
    positions: list[int]

    @cached_property
    def _body(self) -> list[list[str]]:
        """Rows far enough down to be data."""
        return self.rows[min(len(self.rows) // 2, _DEEPEST_HEADER) :][:30]

    @cached_property
    def typed(self) -> list[int]:
        """The columns of numbers or dates. Words above them are the best sign of a header."""
        columns = (
            [cell for cell in column if cell.lower() not in MISSING]
            for column in zip(*self._body, strict=True)
        )
        return [index for index, cells in enumerate(columns) if 2 * sum(map(is_value, cells)) > len(cells)]

    @cached_property
    def _widths(self) -> list[int]:
        return [_names(row) for row in self.rows[:_DEEPEST_HEADER]]

    def find_header(self) -> tuple[int, bool]:
        """The index of the table's first row, and whether that row is a header."""
        usual = median(map(_filled, self._body))
        first = next(index for index, row in enumerate(self.rows) if 2 * _filled(row) > usual)
        for index in range(first + 1, min(len(self.rows) - 1, _DEEPEST_HEADER)):
            if self._outranks(index, first):
                first = index
        top = first
        while top and self._is_upper_row(top - 1):
            top -= 1
        if top < first or len(self.rows) == 1 or not self._is_data(first):
            return top, True
        if first and self._labels(first - 1) and 2 * _filled(self.rows[first - 1]) >= usual:
            return first - 1, True  # a header with blank names
        return first, False

    def table_above(self, header: int, rows: int) -> int | None:
        """The header of a table over this one, which has `rows` rows. Details or a summary are no table."""
        if header < 4:
            return None
        above = self.before(header)
        first, is_header = above.find_header()
        is_table = is_header and above._labels(first) > 1  # details have one column of values
        return first if is_table and header - first > max(3, rows / 10) else None

    def before(self, end: int) -> "Top":
        return Top(self.rows[:end], self.positions[:end])

    def height(self, first: int) -> int:
        """The number of rows in the header that begins here."""
        return next(
            n for n in range(1, _TALLEST_HEADER + 1) if n == _TALLEST_HEADER or not self._continues(first + n)
        )

    def _is_upper_row(self, index: int) -> bool:
        """Whether the row over a header is a part of it, and not a title or the names of groups."""
        upper, lower = self.rows[index : index + 2]
        spacing = median_low(after - before for before, after in pairwise(self.positions))
        if self.positions[index + 1] - self.positions[index] > spacing or _filled(upper) < 2:
            return False
        is_complete = all(top for top, bottom in zip(upper[1:], lower[1:], strict=True) if bottom)
        if is_complete and any(IMPORT_KEY.match(row[-1]) for row in self.rows[index + 1 : index + 3]):
            return True
        are_codes = (
            is_complete and 3 * _names(upper) > 2 * _filled(upper) and length(lower) > 1.5 * length(upper)
        )
        return (
            not _is_detail(upper, lower) and (are_codes or spans(upper, lower)) and self._continues(index + 1)
        )

    def _continues(self, index: int) -> bool:
        """Whether a row under a header is more of it: unlike the data in several columns, like it in few."""
        if index + 1 >= len(self.rows):
            return False
        names, row = self.rows[index - 1], self.rows[index]
        if is_for_programs(row) or any(map(IMPORT_KEY.match, self.rows[index + 1])):
            return True
        if set(row) == {"", "-"} and not row[0]:  # units, of columns that have none
            return True
        if 2 * self._values(index) > len(self.typed):
            return False
        if are_types(row) and any(row[at] for at in self.typed):
            return True
        below = [
            r for r in self.rows[index + 1 :] if not is_for_programs(r) and r not in self.rows[: index + 1]
        ]
        signs, has_gap = defaultdict[Sign, list[int]](list), False
        for at, cells in enumerate(zip(*below, strict=True)):
            if row[at].lower() in MISSING or (row[at] == names[at] and at not in self.typed):
                has_gap |= all(cells)
            else:
                signs[_sign(row[at], cells, is_typed=at in self.typed)].append(at)

        labels, sentences = ({row[at] for at in signs[sign]} for sign in ("label", "sentence"))
        echoes = sum(not set(words(row[at])).isdisjoint(words(names[at])) for at in signs["label"])
        unlike = len(labels) + 3 * echoes + len(signs["sentence"] + signs["stranger"] + signs["option"])
        if has_gap and signs["filler"]:
            return True
        # A number is seldom a name, unless it names one part of a question.
        values = sum(is_value(row[at]) and all(names[at : at + 2]) for at in self.typed)
        if 4 * (len(signs["alike"]) + values) >= unlike:
            return False
        if len(labels | sentences) >= (2 if labels else 3):
            return True
        if not signs["unclear"] and any(is_unit(row[at]) or not names[at] for at in signs["label"]):
            return True
        # The parts of questions, with nothing under the name of the respondent's number.
        others = Counter(row[at] for at in signs["stranger"] + signs["label"] + signs["unclear"])
        has_filler = any(times > 1 for times in others.values())
        return has_gap and (has_filler or any(not names[at] for at in signs["option"]))

    def _labels(self, index: int) -> int:
        cells = (self.rows[index][column] for column in self.typed)
        return sum(cell.lower() not in MISSING and not is_value(cell) for cell in cells)

    def _values(self, index: int) -> int:
        return sum(is_value(self.rows[index][column]) for column in self.typed)

    def _outranks(self, index: int, first: int) -> bool:
        """Whether this row is the header, which makes all above it titles, export details or group names."""
        row = self.rows[index]
        after_gap = self.positions[index] > self.positions[index - 1] + 1
        names, above = self._widths[index], max(self._widths[:index])
        if names < above or (names == above and not after_gap) or row == self.rows[first]:
            return False
        labels = self._labels(index)
        if self.typed and labels <= self._values(index):
            return False
        if names > above:
            return bool(labels or after_gap)
        return labels > 0 and (index == first + 1 or not self._labels(first))

    def _is_data(self, index: int) -> bool:
        row, below = self.rows[index], self.rows[index + 1 :]
        if self._labels(index) or not below:
            return False
        values = [column for column in self.typed if is_value(row[column])]
        if not values:
            # In a table of words, a name does not come again as a value in its own column.
            others = [later for later in below if later != row]
            again = sum(
                any(later[column] == cell for later in others) for column, cell in enumerate(row) if cell
            )
            return 2 * again > _filled(row)
        names = [row[column] for column in values]
        if len(names) > 1 and any(names == [str(n + start) for n in range(len(names))] for start in (0, 1)):
            return False
        # Periods as column names: years or dates above cells that are neither.
        return not all(
            _is_period(row[column]) and not _is_period(below[0][column] or "2000") for column in values
        )


def _is_detail(row: list[str], names: list[str]) -> bool:
    """Whether a row tells of the export, as "Exported by, Ann" does over names that need no help."""
    is_pair = _filled(row) == 2 and _names(names) == _names(names[1:]) == len(names) - 1
    if is_pair and words(row[0])[-1:] != ["id"]:  # but "Respondent ID, Rate" is a survey of one question
        return True
    return any(map(is_value, row)) or row[0].startswith("# ") or row[0].endswith(":")


def _sign(cell: str, column: tuple[str, ...], *, is_typed: bool) -> Sign:
    filled = [other for other in column if other]
    distinct = set(filled)
    if distinct == {cell} and len(filled) < len(column):
        return "option"
    if FILLER.fullmatch(cell) and cell not in distinct:
        return "filler"
    if cell in distinct or is_value(cell) or (is_typed and not is_label(cell)):
        return "alike"
    if is_typed:
        return "label"
    if filled and 3 * len(distinct) <= len(filled):
        is_long = len(cell.split()) > 3 and len(cell) > max(map(len, distinct))
        return "sentence" if is_long or cell.endswith(("?", "？")) else "stranger"
    return "alike" if shape(cell) in map(shape, filled[:30]) else "unclear"


def shape(cell: str) -> str:
    """The same for Ann Lee and Bo Ray, or for C001 and C17."""
    kinds = ("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:40])
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _is_period(cell: str) -> bool:
    return _YEAR.fullmatch(cell) is not None or is_date(cell)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _names(row: list[str]) -> int:
    """A group name repeated over its columns counts once."""
    words = [cell for cell in row if cell and not _NUMBER.fullmatch(cell)]
    return _filled(row) - len(words) + len(set(words))
