"""Bare numbers that are the codes of a scale, and not counts or amounts."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from segmentation.core import phrases
from segmentation.features.answers.order import Order
from segmentation.tables import Column

TOPS = (3, 4, 5, 6, 7, 9, 10, 11)
# The share of a battery's answers that may be slips of the finger, and codes for "unknown".
SLIPS, MOST_UNKNOWN = 0.003, 0.3

_UNKNOWN = re.compile(r"-[1-9]|-?[789][6-9]|-?9{2,3}[6-9]|[89]")
_COUNTED = r"n|num|nb|no|number|count|cnt|qty|quantity|total|sum|amount|amt|mnt|many|times|size|units|sales"
_COUNTED += (
    r"|(day|week|wk|month|year|yr|quarter|qtr|hour|minute)s?|orders|visits|purchases|calls|clicks|items"
)
_COUNTED += r"|sessions|spend|revenue|age|children|kids|(bed|bath)?rooms|floors|logins|tickets"


def codes_of(column: Column) -> dict[int, int] | None:
    """The rows with each value, if it has a few small whole numbers and nothing else."""
    if column.kind not in ("number", "yesno") or column.unit or column.digits_only_code or column.is_duration:
        return None
    first = column.values[:1000]  # which nearly always shows that they are not
    if (first % 1 > 0).any() or np.unique(first).size > 20 or (column.kind == "yesno" and column.codebook):
        return None
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if not 0 < values.size <= 20 or (values % 1).any() or np.abs(values).max() > 9999:
        return None
    return dict(zip(values.astype(int).tolist(), counts.tolist(), strict=True))


def is_counted(column: Column) -> bool:
    """Whether its heading names a count or an amount. A statement can hold any word, and price is rated."""
    text = column.question or column.name
    words = phrases.words(text)
    if re.search(r"(?i)\b(how many|number of)\b|^(hours|minutes)\b", text):
        return True
    return len(words) <= 3 and any(re.fullmatch(_COUNTED, word) for word in words)


def is_unknown(code: int) -> bool:
    return bool(_UNKNOWN.fullmatch(str(code)))


def span_of(items: Sequence[dict[int, int]]) -> tuple[int, int] | None:
    """The ends of the run of codes that these columns share; None if much of what they hold is off it."""
    rows = sum(map(Counter, items), Counter[int]())
    total = rows.total()
    held = {code for code in rows if rows[code] > SLIPS * total or _in_most(code, items)}
    if (reach := -min(held, default=0)) in (2, 3, 5) and held >= set(range(-reach, reach + 1)):
        low, high = -reach, reach
    else:
        low = 0 if 0 in held else 1
        high = max((code for code in held if code <= TOPS[-1] and _is_reached(code, held)), default=0)
    reached, high = high, _without_tail(rows, high) if low == 1 else high
    off = {code: count for code, count in rows.items() if not low <= code <= high}
    slips = sum(count for code, count in off.items() if not (is_unknown(code) or high < code <= reached))
    is_clean = slips <= max(SLIPS * total, total > 100) and sum(off.values()) <= MOST_UNKNOWN * total
    return (low, high) if is_clean and high > low else None


def _without_tail(rows: Counter[int], high: int) -> int:
    """7, 8 and 9 for "refused" and "don't know" are rare, begin at a cliff, and do not fade as answers do."""
    if high not in (7, 8, 9) or not rows[8] + rows[9]:
        return high
    top = 6 if rows[6] else 5
    fades = rows[7] - rows[8] > 3 * (rows[7] + rows[8]) ** 0.5
    is_cliff = rows[7] < min(rows[top] / 5, 0.03 * rows.total())
    if is_cliff and not fades and max(rows[8], rows[9]) < 0.05 * rows.total():
        return top
    return 7 if 4 * max(rows[8], rows[9]) < rows[7] else high


def _in_most(code: int, items: Sequence[dict[int, int]]) -> bool:
    return 2 * sum(code in item for item in items) > len(items)


def _is_reached(code: int, held: set[int]) -> bool:
    """A 9 beside 1 to 5, or to 7, is off the scale. One step that nobody chose is not a gap."""
    return code > 0 and (code - 1 in held or (code <= 7 and code - 2 in held))


def order_of_codes(items: Sequence[dict[int, int]], *, are_questions: bool) -> Order | None:
    """The scale of these columns, unless they look like counts, which begin at 0 or fade out at the top."""
    if (span := span_of(items)) is None:
        return None
    low, high = span
    rows = sum(map(Counter, items), Counter[int]())
    if (high not in TOPS and low >= 0) or (low, high) == (0, 11):
        return None
    if low == 0 and not (are_questions or high == 10):
        return None
    fades = rows[high] < (0.01 if low and are_questions else 0.03) * rows.total()
    return (
        None if fades or sum(high in item for item in items) * 2 < len(items) else Order.of_codes(low, high)
    )
