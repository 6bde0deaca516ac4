"""Dates in the usual spellings, as days since 1970-01-01."""

import datetime as dt
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Option, Quote, Wording
from segmentation.core.read_options import DateOrder
from segmentation.tables.cells import Distinct, blanked, cast_whole, flags, floats, is_text, matches, sample
from segmentation.tables.reading import FIRST_YEAR, SLIPS, Conventions, Form, Reading, prevails

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "січень лютий березень квітень травень червень липень серпень вересень жовтень листопад грудень",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "januar februar märz april mai juni juli august september oktober november dezember",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), start=1)
    for length in (3, 4, None)
}

# The names of zones are not unique, so a time with one and no offset stays as it is written.
ZONE = "(?:z|utc|msk|[mo]es?z|[a-z]{2,4}t)"
_DAY_AND_TIME = (
    r"^(?P<day>.{6,40}?)(?:(?:t|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?"
    + ZONE
    + r"? ?(?:(?P<zone_hour>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)
_NOISE = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th)\b| ?(?:р|г|року|года)\.?$"
)
_NAMED = re.compile(r"(?:(\d{1,4})[-/. ]*)?([^\W\d_]+)[-/., ]*(?:(\d{1,4})[-/., ]+)?(\d{1,4})")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d{4})[-/](\d\d)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d)/(\d{4})")
_EPOCH = dt.date(1970, 1, 1).toordinal()
# Outside these lie part numbers such as 4711-03-12, and the 9999-12-31 that stands for "never".
_FIRST_DAY, _LAST_DAY = (dt.date(year, 1, 1).toordinal() - _EPOCH for year in (1700, 2200))
# A stored date is no part number, but databases write the years 1 and 9999 for "always" and "never".
_STORED_DAYS = [dt.date(year, 1, 1).toordinal() - _EPOCH for year in (100, 9000)]
_SERIAL_OF_EPOCH = 25_569
_SERIALS = (10_000, 80_000)  # 1927 to 2119


def read_dates(cells: pa.ChunkedArray, conventions: Conventions, *, serials: bool = False) -> Reading:
    """With ``serials``, a spreadsheet's day numbers and 20240131 count as dates too."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        days = _days(cells)
        is_beyond = (days < _STORED_DAYS[0]) | (days > _STORED_DAYS[1])
        return Reading(np.where(is_beyond, np.nan, days), np.flatnonzero(is_beyond))
    if is_text(cells) and (stamps := cast_whole(cells, sample(cells), pa.timestamp("us"))) is not None:
        days = _days(stamps)
        if not ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
            return Reading(days)

    distinct, given = Distinct.of(cells), conventions.style
    serials = given.has_serials if given else serials
    day, *clock = pc.extract_regex(pc.utf8_lower(distinct.text), _DAY_AND_TIME).flatten()
    encoded = day.fill_null("").dictionary_encode()
    by_day = np.array([_both_orders(text, compact=serials) for text in encoded.dictionary.to_pylist()])
    by_text = by_day.reshape(-1, 2)[encoded.indices.to_numpy()]
    is_short = ~matches(day, r"\d{4}") & ~np.isnan(by_text).all(axis=1)
    first_year = conventions.first_year or (given.first_year if given else None)
    first_year = first_year or _first_year(np.fmin(*by_text[is_short].T), distinct.counts[is_short])
    if first_year != FIRST_YEAR:
        days = encoded.dictionary.to_pylist()
        by_day = np.array([_both_orders(text, compact=serials, first_year=first_year) for text in days])
        by_text = by_day.reshape(-1, 2)[encoded.indices.to_numpy()]
    day_first, month_first = by_text.T + _time_of_day(*clock)

    is_dmy, is_mdy = ~np.isnan(day_first), ~np.isnan(month_first)
    either = is_dmy & is_mdy & (day_first != month_first)
    dmy, mdy = distinct.count(is_dmy & ~is_mdy), distinct.count(is_mdy & ~is_dmy)
    proven = prevails(dmy, mdy) or prevails(mdy, dmy)
    are_strays = (is_dmy != is_mdy).sum() < 3 and max(dmy, mdy) < SLIPS * distinct.count(either)
    if proven and are_strays:
        # So few may be typos, or the end of a file that covers two weeks, as the other order would not.
        lie_together = bool(np.ptp(day_first[either]) < np.ptp(month_first[either])) == (dmy > mdy)
        proven = lie_together and not conventions.is_order_stated
    order: DateOrder | None = None
    ambiguity: Wording | None = None
    if given and given.date_order:
        order, ambiguity = given.date_order, given.ambiguity
    elif proven:
        order = "dmy" if dmy > mdy else "mdy"
    elif either.any():
        order = conventions.date_order or ("mdy" if mdy > dmy else "dmy")
        # No common locale writes the month first with dots.
        dotted = not mdy and matches(distinct.text.filter(either), r"^\d+\.").all()
        if not (conventions.date_order or dotted):
            ambiguity = (
                "has dates ",
                Quote("such as {}, which", [distinct.first(either)], instead="that"),
                " could have the day or the month first: set the date order",
                Option("date_order"),
                " to dmy or mdy.",
            )

    chosen, other = (month_first, day_first) if order == "mdy" else (day_first, month_first)
    values = np.where(np.isnan(chosen), other, chosen)
    if serials:
        values = np.where(np.isnan(values), _from_serials(distinct.text), values)
    return Reading(
        *distinct.spread(values),
        date_order=order,
        proven=proven,
        needs_context=bool(either.any() and (are_strays or not proven)),
        ambiguity=ambiguity,
        style=Form(date_order=order, ambiguity=ambiguity, has_serials=serials, first_year=first_year),
    )


def _first_year(days: np.ndarray, counts: np.ndarray) -> int:
    """For two-digit years, here read from 1950: an earlier start, if that one cuts the column in two."""
    years = days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    distinct = np.unique(years)
    if distinct.size < 2:
        return FIRST_YEAR
    gaps, across = np.diff(distinct), distinct[0] + 100 - distinct[-1]
    start = int(distinct[gaps.argmax()] + gaps.max() // 2) + 1 - 100
    # One stray 55 must not take this decade's dates back a century.
    are_recent = counts[(years >= start + 100) & (years < 2035)].sum() > counts.sum() / 2
    return start if gaps.max() > 2 * across and not are_recent else FIRST_YEAR


def is_date(text: str) -> bool:
    """Whether a cell begins with a date, in either order."""
    day = re.sub(r"(?:t|,? +)\d\d?:\d\d.*", "", text.lower())
    return not np.isnan(_both_orders(day, compact=False)).all()


def _days(stamps: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_date(stamps.type):
        stamps = stamps.cast(pa.timestamp("ms"))
    return floats(stamps.cast(pa.int64())) / (np.timedelta64(1, "D") / np.timedelta64(1, stamps.type.unit))


def _from_serials(text: pa.Array) -> np.ndarray:
    is_serial = matches(text, r"^\d{5}(?:[.,]\d+)?$")
    serial = floats(pc.replace_substring(blanked(text, ~is_serial), ",", "."))
    return np.where((serial >= _SERIALS[0]) & (serial <= _SERIALS[1]), serial - _SERIAL_OF_EPOCH, np.nan)


def _time_of_day(
    hour: pa.Array,
    minute: pa.Array,
    second: pa.Array,
    half: pa.Array,
    zone_hour: pa.Array,
    zone_minute: pa.Array,
) -> np.ndarray:
    """In days, and in UTC where an offset is given; NaN for a time that does not exist."""
    hours, minutes, seconds, zone_hours, zone_minutes = (
        floats(pc.if_else(pc.equal(part, ""), "0", part))
        for part in (hour, minute, second, zone_hour, zone_minute)
    )
    exists = (hours <= 24) & (minutes < 60) & (seconds < 61)
    hours = np.where(flags(pc.not_equal(half, "")), hours % 12 + 12 * flags(pc.equal(half, "p")), hours)
    offset = zone_hours * 60 + np.copysign(zone_minutes, zone_hours)
    return np.where(exists, ((hours * 60 + minutes - offset) * 60 + seconds) / 86_400, np.nan)


def _both_orders(text: str, *, compact: bool, first_year: int = FIRST_YEAR) -> tuple[float, float]:
    """The day that the text names if the day comes first, and if the month does."""
    text = _NOISE.sub("", text)
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        if mark == "." and len(text) < 8:  # 1.2.10 is a version
            return np.nan, np.nan
        year = _in_full(year, first_year)
        return _day(year, second, first), _day(year, first, second)
    day = np.nan
    if (found := _YEAR_FIRST.fullmatch(text)) and (compact or not text.isdigit()):
        day = _day(*(part for part in found.groups() if part and part.isdigit()))
    elif found := _MONTH_AND_YEAR.fullmatch(text):
        day = _day(found[2], found[1])
    elif (found := _NAMED.fullmatch(text)) and found[2] in _MONTHS:
        day = _named_day(_MONTHS[found[2]], [part for part in found.group(1, 3, 4) if part], first_year)
    return day, day


def _named_day(month: int, numbers: list[str], first_year: int) -> float:
    match numbers:
        case [year] if len(year) == 4:
            return _day(year, month)
        case [year, day] if len(year) == 4:
            return _day(year, month, day)
        case [day, year]:
            return _day(_in_full(year, first_year), month, day)
    return np.nan


def _in_full(year: str, first_year: int) -> str:
    return str(first_year + (int(year) - first_year) % 100) if len(year) == 2 else year


def _day(year: str, month: str | int, day: str | int = 1) -> float:
    try:
        days = dt.date(int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return np.nan
    return days if _FIRST_DAY <= days <= _LAST_DAY else np.nan
