"""Which of the point and the comma is a column's decimal mark."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Option, Quote
from segmentation.core.read_options import Decimal
from segmentation.tables.cells import Distinct, floats, matches
from segmentation.tables.reading import SLIPS, Conventions, Reading, prevails
from segmentation.tables.units import unit_key

_ONE_MARK = r"^[1-9]\d{0,2}[.,]\d*$"
_WRITTEN_WITH_A_POINT = {"$", "£", "₹", "¥"}
LARGEST = 1e150  # beyond any quantity, and its square would overflow


def find_slips(
    distinct: Distinct, digits: pa.Array, point: np.ndarray, comma: np.ndarray, unit: str
) -> tuple[np.ndarray, bool]:
    """Cells such as 3,06 among many like 12,669, and whether they are too few to decide for those."""
    one_way = (np.isnan(point) != np.isnan(comma)) & matches(digits, _ONE_MARK)
    either = np.abs(point - comma) > 0
    if unit_key(unit) in _WRITTEN_WITH_A_POINT:
        # Dollars vouch for a point, so a comma needs the majority.
        one_way &= np.isnan(point)
        return one_way, distinct.count(one_way) < distinct.count(either & matches(digits, ","))
    return one_way, distinct.count(one_way) < SLIPS * distinct.count(either)


def with_mark(digits: pa.Array, mark: Decimal) -> np.ndarray:
    """The value of each run of digits if ``mark`` is the decimal mark; NaN where it cannot be."""
    other = "," if mark == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{other}]\d{{3}})+|(?:[ '’]\d{{3}})+)"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    fraction = rf"(?:[{mark}]\d*)?"
    ungrouped = rf"(?:\d+{fraction}|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    valid = matches(digits, rf"^(?:{ungrouped}|(?:{grouped}{indian}){fraction})$")
    plain = digits.filter(valid)
    for old, new in ((other, ""), (" ", ""), ("'", ""), ("’", ""), (",", ".")):
        plain = pc.replace_substring(plain, old, new)
    values = np.full(len(digits), np.nan)
    values[valid] = floats(plain)
    return np.where(values < LARGEST, values, np.nan)


def with_decimal(
    reading: Reading,
    distinct: Distinct,
    digits: pa.Array,
    point: np.ndarray,
    comma: np.ndarray,
    slips: np.ndarray,
    conventions: Conventions,
) -> Reading:
    """Choose the decimal mark for the cells that make sense with either."""
    if conventions.style and conventions.style.decimal:
        return replace(reading, decimal=conventions.style.decimal, ambiguity=conventions.style.ambiguity)
    is_point, is_comma = ~np.isnan(point) & ~slips, ~np.isnan(comma) & ~slips
    by_hand = ~matches(digits, "[eE]")  # an exponent says nothing of the locale
    points = distinct.count(is_point & ~is_comma & by_hand)
    commas = distinct.count(is_comma & ~is_point & by_hand)
    if prevails(points, commas) or prevails(commas, points):
        return replace(reading, decimal="." if points > commas else ",", proven=True)
    either = is_point & is_comma & (point != comma)
    if not either.any():
        return reading

    reading = replace(reading, needs_context=True)
    open_digits = digits.filter(either)
    has_comma = matches(open_digits, ",")
    if conventions.plain_point and not (has_comma.any() or commas or reading.unit):
        return replace(reading, decimal=".")
    # Slips do not decide, but they are reason enough to ask instead of guessing against them.
    is_doubted = slips.any() and unit_key(reading.unit) not in _WRITTEN_WITH_A_POINT
    is_opposed = is_doubted and np.isnan(point if conventions.decimal == "." else comma)[slips].any()
    if conventions.decimal and not (conventions.is_inferred and is_opposed):
        return replace(reading, decimal=conventions.decimal)
    if not (points or commas or is_doubted) and (has_comma.all() or not has_comma.any()):
        grouping: Decimal = "." if has_comma.all() else ","
        whole = is_point & (point == comma) & (point != 0)
        if _are_thousands(open_digits, reading.unit, grouping, beside_whole=bool(whole.any())):
            return replace(reading, decimal=grouping)

    mark = conventions.likelier_decimal if has_comma.any() else "."
    index = either.argmax()
    example = Quote(
        f"such as {{}}, which could mean {point[index]:.12g} or {comma[index]:.12g}",
        [distinct.first(either)],
        instead="whose decimal mark could be a point or a comma",
    )
    remedy = ": set the decimal mark", Option("decimal"), " to '.' for the first or ',' for the second."
    return replace(reading, decimal=mark, ambiguity=("has numbers ", example, remedy))


def _are_thousands(digits: pa.Array, unit: str, decimal: Decimal, *, beside_whole: bool) -> bool:
    """Whether cells like 45,000 can only be grouped, given that this would make ``decimal`` the mark."""
    if decimal == "." and unit_key(unit) in _WRITTEN_WITH_A_POINT:
        return True
    # Whoever writes 40 for a whole number does not pad 45.5 to 45.500, and nobody types 45.000 km for 45.
    if beside_whole:
        return bool(matches(digits, "0$").any())
    return bool(unit and matches(digits, "000$").all())
