"""Where the header is among a sheet's first rows, and the names that it gives."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from segmentation.core.notices import Notice
from segmentation.core.phrases import count, examples
from segmentation.tables.cells import MISSING
from segmentation.tables.dates import is_date
from segmentation.tables.units import unit_key

_NUMBER = re.compile(r"[-+−($€£₴₹ ]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[-)%$€£₴ ]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_BRACKETED = re.compile(r"[(\[].{1,15}[)\]]")
_RULE = re.compile(r":?[-=]{3,}:?")
_DEEPEST_HEADER = 40


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date rather than a name."""
    return _NUMBER.fullmatch(cell) is not None or (len(cell) < 50 and cell[-1:].isdigit() and is_date(cell))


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
        if len(self.rows) == 1 or not self._is_data(first):
            return first, True
        if first and self._labels(first - 1) and 2 * _filled(self.rows[first - 1]) >= usual:
            return first - 1, True  # a header with blank names
        return first, False

    def is_subheader(self, index: int) -> bool:
        """Whether the row under a header holds units, a rule or second-level names instead of data."""
        if index + 1 >= len(self.rows):
            return False
        header, row = self.rows[index - 1], self.rows[index]
        if all(_RULE.fullmatch(cell) for cell in row if cell):
            return True
        words = {column: cell for column, cell in enumerate(row) if cell.lower() not in MISSING}
        if any(
            is_value(cell) or any(later[column] == cell for later in self.rows[index + 1 :])
            for column, cell in words.items()
        ):
            return False
        units = [column for column, cell in words.items() if unit_key(cell) or _BRACKETED.fullmatch(cell)]
        if any(column not in self.typed and column not in units for column in words):
            return False
        return any(column in self.typed and (column in units or not header[column]) for column in words)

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


def _is_period(cell: str) -> bool:
    return _YEAR.fullmatch(cell) is not None or is_date(cell)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _names(row: list[str]) -> int:
    """A group name repeated over its columns counts once."""
    words = [cell for cell in row if cell and not _NUMBER.fullmatch(cell)]
    return _filled(row) - len(words) + len(set(words))


def stacked(upper: list[str], lower: list[str]) -> list[str]:
    """Names from a header of two rows, where a merged upper cell spans the blanks to its right."""
    names, group = [], ""
    for top, bottom in zip(upper, lower, strict=True):
        group = top or (group if bottom else "")
        names.append(f"{group} {bottom}".strip())
    return names


def unique_names(labels: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """A trimmed, distinct name for every column. A name that is already unique never changes."""
    tidy = [
        unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*|\xa0", " ", label)).strip() for label in labels
    ]
    taken, used = set(tidy), set()
    names, renamed = [], []
    for position, label in enumerate(tidy, start=1):
        name = label
        if not label or label in used:
            name = stem = label or f"column_{position}"
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem}_{copy}"
            renamed.append(name)
        taken.add(name)
        used.add(name)
        names.append(name)
    if not renamed:
        return names, []
    text = (
        f"{count(len(renamed), 'column')} with a blank or repeated name got a new one: {examples(renamed)}."
    )
    return names, [Notice("renamed_columns", text)]
