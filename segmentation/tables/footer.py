"""Where a table ends: at its totals, its notes or the next table."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.tables.cells import has_text, matches, may_hold
from segmentation.tables.header import is_label, is_value, shape
from segmentation.tables.numbers import read_numbers
from segmentation.tables.reading import Conventions

_SUM = (
    r"(?:grand |sub-?|sous-)?total(?:s|e|es)?|totaal|合計|总计|sum|всього|усього|разом|"
    r"(?:загальний )?підсумок|итого?|общий итог|всего|сумма|сума|gesamt|(?:zwischen)?summe|ergebnis|razem"
)
_TOTAL = rf"(?i)^\s*(?:{_SUM}|average|mean)(?:\s*:.*|\s*\(.*\))?\s*$"
_SUBTOTAL = rf"(?i)^\s*(?:{_SUM})(?:[\s:]|$)|\s(?:{_SUM})\s*$"
_STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    **dict.fromkeys(("average", "avg", "mean", "середнє", "среднее", "durchschnitt"), np.mean),
    **{"median": np.median, "max": np.max, "maximum": np.max, "min": np.min, "minimum": np.min, "count": len},
}
_STEMS = [
    case(stem).encode() for stem in ("otal", "сього", "азом", "того", "сего") for case in (str, str.upper)
]
_NOTE = re.compile(r"(?i)```|[*#©]+ |\(?\d+ rows?\b|(?:source|notes?|джерело|примітка|источник|примечание):")


def count_footer_rows(body: pa.Table, last: list[list[str]], positions: Sequence[int]) -> int:
    """How many of the body's last rows, given trimmed and with their places in the sheet, are not data."""
    end = len(last)
    wide = body.num_columns > 2
    while end > 1:
        # A lone cell may be a row of data with blanks, so it needs a gap, totals or the wording of a note.
        start = end
        while start > 1 and wide and _is_lone(last[start - 1]):
            start -= 1
        gaps = [index for index in range(start, end) if positions[index] > positions[index - 1] + 1]
        if _is_total(body, last, start - 1):
            end = start - 1
        elif gaps:
            end = gaps[0]
        elif _is_lone(last[end - 1]) and any(re.match(p, "".join(last[end - 1])) for p in (_NOTE, _TOTAL)):
            end -= 1
        else:
            break
    return len(last) - end


def starts_table(rows: list[list[str]], above: list[list[str]], names: list[str]) -> int | None:
    """Which of the rows after a gap is another table's header. `above` are the last rows before the gap."""
    titles = list(takewhile(lambda row: _is_lone(row) or row[0].startswith("# "), rows))
    if len(rows) < len(titles) + 2 or not any(is_value(cell) for row in above for cell in row):
        return None
    header, *body = rows[len(titles) :]
    own, first = ([cell.casefold() for cell in row if cell] for row in (header, names))
    if own == first or len(set(own)) < 2 or any(map(is_value, own)):
        return None
    if any(cell and cell == row[at] for row in above + body for at, cell in enumerate(header)):
        return None
    labels = [header[at] for at, cell in enumerate(body[0]) if is_value(cell) and (at or header[at])]
    if not labels or not all(map(is_label, labels)):
        return None
    # Words over numbers may be stray cells, so something else must differ too.
    widths = [
        {at for row in block for at, cell in enumerate(row) if cell} for block in (above, [header, *body])
    ]
    fits = any(
        cell and shape(cell) == shape(above[-1][at]) == shape(body[0][at]) for at, cell in enumerate(header)
    )
    is_new = (
        (len(set(labels)) > 1 and not fits)
        or titles
        or widths[0] != widths[1]
        or not set(own).isdisjoint(first)
    )
    return len(titles) if is_new else None


def is_leading_total(body: pa.Table, first: list[list[str]]) -> bool:
    """Whether the first of these first rows holds the totals, as analytics tools put them."""
    row, *others = first
    if len(first) < 5:
        return False
    table = pa.concat_tables([body.slice(1), body.slice(0, 1)])
    is_unlabelled = not row[0] and has_text(body.column(0)[1:]).all()
    words = [cell for cell in row if cell and not is_value(cell)]
    if (words or is_unlabelled) and all(re.match(_TOTAL, cell) for cell in words):
        return _holds_sums(table, _numbers(row))
    return _adds_up(table, row, others)


def _adds_up(table: pa.Table, row: list[str], others: list[list[str]]) -> bool:
    """Whether the last row, under whatever label, holds sums: in most columns, or in one beside a gap."""
    numbers, tail = _numbers(row), table.slice(max(0, table.num_rows - 20))
    needed = max(2, len(numbers) / 2)
    # A small count can be a sum by chance.
    if _leaves_gap(row, others) and (large := [at for at in numbers if len(row[at]) > 2]):
        numbers, needed = large, 1
    may_fail = len(numbers) - needed
    # The tail rules out most rows cheaply.
    failed = (not (_towers(tail.column(at)) and _is_sum(table.column(at))) for at in numbers)
    return all(failures <= may_fail for failures in accumulate(failed, initial=0))


def _numbers(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if any(map(str.isdigit, cell))][:20]


def _leaves_gap(row: list[str], others: list[list[str]]) -> bool:
    return any(not cell and all(other[column] for other in others) for column, cell in enumerate(row))


def _holds_sums(table: pa.Table, numbers: list[int]) -> bool:
    """For a last row with no name of its own. Rates and averages may stand beside its sums.

    An export that is cut to its top rows still has the totals of them all, which exceed the sums.
    """
    tail = table.slice(max(0, table.num_rows - 20))
    high = [table.column(column) for column in numbers if _towers(tail.column(column))]
    return any(map(_is_sum, high)) or (table.num_rows > 8 and sum(map(_towers, high)) > 1)


def find_subtotals(body: pa.Table, last: list[list[str]]) -> np.ndarray:
    """The positions of rows such as "North Total" that hold the sum of the rows since the one before.

    A table that has them ends with one, so no other table is searched.
    """
    labelled = {at: row for row in last for at, cell in enumerate(row) if re.search(_SUBTOTAL, cell)}
    for label, row in labelled.items():
        ends = np.flatnonzero(matches(body.column(label), _SUBTOTAL))
        starts = np.append(0, ends[:-1] + 1)
        for column in _numbers(row) if len(ends) > 1 else ():
            values = np.nan_to_num(read_numbers(body.column(column), Conventions()).values)
            running = np.append(0, values.cumsum())
            holds = (ends > starts) & np.isclose(running[ends] - running[starts], values[ends], rtol=1e-3)
            telling = holds & (ends > starts + 1) & (values[ends] != 0)
            if telling.sum() > 1 and 2 * holds.sum() > len(ends):
                return ends[holds]
    return np.zeros(0, int)


def labelled_as_totals(cells: pa.ChunkedArray) -> np.ndarray:
    """The positions of the cells that say "Total" or the like."""
    # Every stem has a t or a Cyrillic letter, and single bytes are ten times as quick to look for.
    is_possible = may_hold(cells, b"t", b"T", b"\xd0") and may_hold(cells, *_STEMS)
    return np.flatnonzero(matches(cells, _TOTAL) if is_possible else [])


def _is_lone(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) == 1 and not is_value(cells[0])


def _is_total(body: pa.Table, last: list[list[str]], index: int) -> bool:
    row, above = last[index], last[:index]
    words = [column for column, cell in enumerate(row) if cell and not is_value(cell)]
    numbers = _numbers(row)
    if not above or not numbers:
        return False
    data = [earlier for earlier in above if not any(re.match(_TOTAL, cell) for cell in earlier)]
    leaves_gap = _leaves_gap(row, data)
    through = body.slice(0, body.num_rows - len(last) + index + 1)
    if words and _is_statistic(through, last[: index + 1], words[0], numbers):
        return True
    if words and re.match(_TOTAL, row[words[0]]):
        # The word alone is not enough: Total is also an oil company.
        among_values = all(is_value(earlier[words[0]]) for earlier in data)
        return leaves_gap or among_values or any(_is_sum(through.column(column)) for column in numbers)
    # Under any other label, or none, only the arithmetic can tell.
    if through.num_rows <= 4:
        return False
    # A word that every row has, such as the currency, is no label.
    is_unlabelled = leaves_gap and all(
        earlier[column] == row[column] for column in words for earlier in above
    )
    return (is_unlabelled and _holds_sums(through, numbers)) or _adds_up(through, row, data)


def _towers(cells: pa.ChunkedArray) -> bool:
    values = np.nan_to_num(read_numbers(cells, Conventions()).values)
    return bool(values[-1] > 0 and values[-1] >= 0.99 * np.abs(values[:-1]).sum())


def _is_statistic(table: pa.Table, last: list[list[str]], label: int, numbers: list[int]) -> bool:
    """Whether the last row holds what its label says. "Average" is also a grade, and Max a customer."""

    def statistic(row: list[str]) -> Callable[[np.ndarray], float] | None:
        return _STATISTICS.get(row[label].lower().rstrip(":. "))

    compute = statistic(last[-1])
    if compute is None or pc.index(table.column(label), table.column(label)[-1]).as_py() < len(table) - 1:
        return False
    summaries = len(
        list(takewhile(lambda row: statistic(row) or re.match(_TOTAL, row[label]), reversed(last)))
    )

    def holds(column: int) -> bool:
        values = read_numbers(table.column(column), Conventions()).values
        parts = values[:-summaries][~np.isnan(values[:-summaries])]
        return parts.size > 3 and abs(compute(parts) - values[-1]) <= (0.05 if values[-1] % 1 else 0.5)

    return all(map(holds, numbers))


def _is_sum(cells: pa.ChunkedArray) -> bool:
    values = read_numbers(cells, Conventions()).values
    parts = values[:-1]
    return bool(
        np.count_nonzero(parts > 0) > min(3, len(parts) - 1)
        and np.isclose(np.nansum(parts), values[-1], rtol=1e-3)
    )
