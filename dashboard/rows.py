"""Sorting, filtering and searching a table on the server, one page at a time."""

import json
import operator
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.figures import alphabet
from segmentation.figures.row_lists import RowList
from segmentation.tables.cells import flags, python_values

_NUMBER = re.compile(r"-?(\d+|\d{1,3}([, ]\d{2,3})*[, ]\d{3})(\.\d+)?")
_NUMBER_TESTS = {
    "equals": operator.eq,
    "notEqual": operator.ne,
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
}
_TEXT_TESTS = {"contains": pc.match_substring, "startsWith": pc.starts_with, "endsWith": pc.ends_with}
NUMBER_FILTERS = [*_NUMBER_TESTS, "inRange", "blank", "notBlank"]
TEXT_FILTERS = [*_TEXT_TESTS, "equals", "blank", "notBlank"]
_WORDS = {
    "equals": "is {}",
    "notEqual": "is not {}",
    "lessThan": "is under {}",
    "lessThanOrEqual": "is at most {}",
    "greaterThan": "is over {}",
    "greaterThanOrEqual": "is at least {}",
    "inRange": "is from {} to {}",
    "contains": "contains {}",
    "startsWith": "begins with {}",
    "endsWith": "ends with {}",
    "blank": "is blank",
    "notBlank": "is not blank",
}


def _spelled(cell: Any, *, is_computed: bool) -> str | None:
    """Only computed figures have their digits grouped: the file's own may be years or codes."""
    if is_computed and isinstance(cell, int | float):
        return f"{cell:,.15g}"
    return None if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


class GridRows:
    """Cells are shown as the file has them, but sorted and filtered by what they mean."""

    def __init__(self, listed: RowList, *, search: str = "") -> None:
        dataset, rows, lead, trail = listed.dataset, listed.rows, listed.lead, listed.trail
        names = list(dict.fromkeys([*listed.first, *dataset.columns]))
        title, numbers = listed.numbers()
        self.table = pa.table(
            [numbers, *lead.values(), *map(dataset.shown, names), *trail.values()],
            names=[title, *lead, *names, *trail],
        )
        self._typed = dict(enumerate(map(dataset.column, names), 1 + len(lead)))
        self._ranks: dict[int, pa.Array] = {}
        self.rows = rows[self._found(search)[rows]] if search else rows
        self._last: tuple[str, np.ndarray] = (json.dumps([[], {}]), self.rows)

    def is_number(self, i: int) -> bool:
        if column := self._typed.get(i):
            return column.kind == "number" and not column.digits_only_code
        return pa.types.is_integer(self.table.field(i).type) or pa.types.is_floating(self.table.field(i).type)

    def page(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answer one request of AG Grid's infinite row model. Column i is the field ``c{i}``."""
        wanted = [request.get("sortModel") or [], request.get("filterModel") or {}]
        key, rows = self._last
        if key != json.dumps(wanted):
            rows = self._arranged(*wanted)
            self._last = json.dumps(wanted), rows
        start = request["startRow"]
        # Slices, because taking rows from a column in many chunks joins them all first.
        shown = rows[start : min(request["endRow"], start + 1000)]
        runs = np.split(shown, np.flatnonzero(np.diff(shown) != 1) + 1)
        taken = pa.concat_tables(self.table.slice(run[0] if run.size else 0, run.size) for run in runs)
        columns = [
            [_spelled(cell, is_computed=i > 0 and i not in self._typed) for cell in python_values(column)]
            for i, column in enumerate(taken.columns)
        ]
        records = [{f"c{i}": cell for i, cell in enumerate(row)} for row in zip(*columns, strict=True)]
        return {"rowData": records, "rowCount": int(rows.size)}

    def in_words(self, filters: dict[str, Any]) -> str:
        """AG Grid's filter model, as in: price is at least 2000; model contains "galaxy"."""

        def said(field: str, condition: dict[str, Any]) -> str:
            values = (condition.get(key) for key in ("filter", "filterTo"))
            spelled = (f'"{v}"' if isinstance(v, str) else f"{v:.15g}" for v in values if v is not None)
            return f"{self.table.column_names[int(field[1:])]} {_WORDS[condition['type']].format(*spelled)}"

        return "; ".join(said(*each) for each in filters.items())

    def _arranged(self, sorts: Any, filters: Any) -> np.ndarray:
        rows = self.rows
        for field, condition in filters.items():
            rows = rows[self._meeting(int(field[1:]), condition)[rows]]
        if not sorts:
            return rows
        keys = {sort["colId"]: self._sort_key(int(sort["colId"][1:])).take(rows) for sort in sorts}
        ways = [(sort["colId"], "descending" if sort["sort"] == "desc" else "ascending") for sort in sorts]
        return rows[pc.sort_indices(pa.table(keys), sort_keys=ways).to_numpy()]

    def _sort_key(self, i: int) -> pa.Array:
        if self._has_values(i):
            return pa.array(self._numbers(i), from_pandas=True)
        if i not in self._ranks:
            text = self._typed[i].tally[0] if i in self._typed else self.table[i].combine_chunks()
            self._ranks[i] = alphabet.ranks(text.dictionary_encode())
        return self._ranks[i]

    def _has_values(self, i: int) -> bool:
        return self.is_number(i) or (i in self._typed and self._typed[i].kind == "date")

    def _numbers(self, i: int) -> np.ndarray:
        return self._typed[i].values if i in self._typed else self.table[i].cast(pa.float64()).to_numpy()

    def _text(self, i: int) -> pa.Array:
        return self._typed[i].text if i in self._typed else self.table[i].cast(pa.large_string())

    def _meeting(self, i: int, condition: dict[str, Any]) -> np.ndarray:
        test, wanted = condition["type"], condition.get("filter", "")
        if test in ("blank", "notBlank"):
            is_blank = np.isnan(self._numbers(i)) if self._has_values(i) else flags(self._text(i).is_null())
            return is_blank == (test == "blank")
        if self.is_number(i):
            values = self._numbers(i)
            if test == "inRange":
                return (values >= wanted) & (values <= condition["filterTo"])
            return _NUMBER_TESTS[test](values, wanted)
        if test == "equals":
            return flags(pc.equal(pc.utf8_lower(self._text(i)), str(wanted).lower()))
        return flags(_TEXT_TESTS[test](self._text(i), wanted, ignore_case=True))

    def _found(self, search: str) -> np.ndarray:
        """Rows with the whole text in a cell or, if there are none, each word in some cell."""
        words = search.split()
        if (found := self._holding(search)).any() or words == [search]:
            return found
        return np.logical_and.reduce([self._holding(word) for word in words])

    def _holding(self, search: str) -> np.ndarray:
        """A number is also found by its value, however the file or the search groups its digits."""
        found = np.zeros(self.table.num_rows, bool)
        number = float(re.sub("[, ]", "", search)) if _NUMBER.fullmatch(search) else None
        has_letters = search.lower() != search.upper()
        for i in range(1, self.table.num_columns):
            if i in self._typed or not self.is_number(i):
                found |= flags(pc.match_substring(self._text(i), search, ignore_case=has_letters))
            if number is not None and i in self._typed and self._typed[i].kind == "number":
                found |= self._typed[i].values == number
        return found
