"""Sorting, filtering and searching a table on the server, one page at a time."""

import json
import operator
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.figures.row_lists import RowList
from segmentation.tables.cells import flags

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


class GridRows:
    """Cells are shown as the file has them, but sorted and filtered by what they mean."""

    def __init__(self, listed: RowList, *, search: str = "") -> None:
        dataset, rows, lead, trail = listed.dataset, listed.rows, listed.lead, listed.trail
        names = list(dict.fromkeys([*listed.first, *dataset.columns]))
        self.table = pa.table(
            [
                np.arange(1, dataset.n_rows + 1),
                *lead.values(),
                *dataset.cells.select(names).columns,
                *trail.values(),
            ],
            names=["Row", *lead, *names, *trail],
        )
        self._typed = dict(enumerate(map(dataset.column, names), 1 + len(lead)))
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
            [None if cell is None else str(cell) for cell in column.to_pylist()] for column in taken.columns
        ]
        records = [{f"c{i}": cell for i, cell in enumerate(row)} for row in zip(*columns, strict=True)]
        return {"rowData": records, "rowCount": int(rows.size)}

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
        is_date = i in self._typed and self._typed[i].kind == "date"
        return pa.array(self._numbers(i), from_pandas=True) if self.is_number(i) or is_date else self._text(i)

    def _numbers(self, i: int) -> np.ndarray:
        return self._typed[i].values if i in self._typed else self.table[i].cast(pa.float64()).to_numpy()

    def _text(self, i: int) -> pa.Array:
        return self._typed[i].text if i in self._typed else self.table[i].cast(pa.large_string())

    def _meeting(self, i: int, condition: dict[str, Any]) -> np.ndarray:
        test, wanted = condition["type"], condition.get("filter", "")
        if test in ("blank", "notBlank"):
            return flags(self._sort_key(i).is_null()) == (test == "blank")
        if self.is_number(i):
            values = self._numbers(i)
            if test == "inRange":
                return (values >= wanted) & (values <= condition["filterTo"])
            return _NUMBER_TESTS[test](values, wanted)
        if test == "equals":
            return flags(pc.equal(pc.utf8_lower(self._text(i)), str(wanted).lower()))
        return flags(_TEXT_TESTS[test](self._text(i), wanted, ignore_case=True))

    def _found(self, search: str) -> np.ndarray:
        """Rows with the whole text in a cell or, if there are none, each word in some cell; 4,200 as 4200."""
        words = [re.sub(r"(?<=\d),(?=\d{3})", "", word) for word in search.split()]
        if (found := self._holding(search)).any() or words == [search]:
            return found
        return np.logical_and.reduce([self._holding(word) for word in words])

    def _holding(self, search: str) -> np.ndarray:
        found = np.zeros(self.table.num_rows, bool)
        has_letters = search.lower() != search.upper()
        for i in range(1, self.table.num_columns):
            if i in self._typed or not self.is_number(i):
                found |= flags(pc.match_substring(self._text(i), search, ignore_case=has_letters))
        return found
