"""Reading a column in SQL as `segmentation.tables` reads it, whatever type the database gave it.

The model does not know the database's types, so every cell goes through its text. SQL reads only the
spellings that have one meaning. Any other cell with a digit in it might be read by the library, so it is
marked as doubtful, and its row gets no segment.
"""

import re
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from sqlglot import exp

from segmentation.core.read_options import DateOrder, Decimal, Tick
from segmentation.sql.building import Sql, Stages, among, call, case, divided, double, null, sql, total
from segmentation.tables import Kind
from segmentation.tables.cells import ERROR, PADDING
from segmentation.tables.dates import ZONE
from segmentation.tables.numbers import PADDED_DASH
from segmentation.tables.reading import FIRST_YEAR
from segmentation.tables.ticks import NO_ANSWER
from segmentation.tables.units import CURRENCIES, MEASURES, unit_key
from segmentation.tables.yesno import NO, YES

# Length and exponent are bounded, because PostgreSQL stops the whole query at a number that overflows.
_LONGEST_NUMBER = 40
_PLAIN = "[-+]?([0-9]+[.]|([0-9]*[.])?[0-9]+(e[-+]?[0-9]{1,2})?)"
_EITHER_WAY = "[-+]?[1-9][0-9]{0,2}[.][0-9]{3}"
_SPACED = "[0-9]+|[1-9][0-9]{0,2}([ '’][0-9]{3})+"
_DIGITS = {
    None: f"({_SPACED})([.][0-9]+)?",
    ".": f"({_SPACED}|0,0+|[1-9][0-9]{{0,2}}(,[0-9]{{3}})+|[1-9][0-9]?(,[0-9][0-9])+,[0-9]{{3}})([.][0-9]+)?",
    ",": f"({_SPACED}|[1-9][0-9]{{0,2}}([.][0-9]{{3}})+)(,[0-9]+)?",
}
_CLOCK = (
    "([ t]([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
    f"( ?[ap]m)?( ?{ZONE.replace('?:', '')})?( ?[-+][01]?[0-9](:?[0-5][0-9])?)?)?"
)
_YEAR = "(1[7-9]|2[01])[0-9][0-9]"


class Parsed(NamedTuple):
    """A column's value, NULL if blank or unreadable; and whether the library might have read it."""

    value: Sql
    doubtful: Sql


def as_kind(
    stages: Stages, name: str, kind: Kind, *, decimal: Decimal | None, unit: str, order: DateOrder | None
) -> Parsed:
    """The counterpart of `Column.as_kind`."""
    if kind == "date":
        return day(stages, name, order=order)
    return yesno(stages, name) if kind == "yesno" else number(stages, name, decimal=decimal, unit=unit)


def matches(text: Sql, pattern: str) -> Sql:
    """Whether all of the text matches. Patterns keep to the syntax that POSIX, RE2 and Java share.

    So no group begins with ``?:``, which Snowflake refuses.
    """
    return call(exp.RegexpLike, text, f"^({pattern})$")


def removed(text: Sql, pattern: str) -> Sql:
    return call(exp.RegexpReplace, text, pattern, "")


def _found(stages: Stages, text: Sql, pattern: str) -> Sql:
    """What the pattern's only group matches, or NULL."""
    if stages.dialect.name == "postgres":
        return call(exp.Substring, text, pattern)
    return call(exp.Nullif, call(exp.RegexpExtract, text, pattern, group=sql(1)), "")


def _is_text(stages: Stages, name: str) -> Sql:
    """Whether the database stores this column as text."""
    cell = stages.cell(name)
    for function in stages.dialect.type_of:
        cell = exp.Anonymous(this=function, expressions=[cell])
    stored_as = call(exp.Lower, exp.cast(cell, "text"))
    return stages.named("is_text", matches(stored_as, "(varchar|char|string|text|citext|enum).*"))


def _text(stages: Stages, name: str) -> Sql:
    """Trimmed, and NULL where blank."""
    controls = [call(exp.Chr, ord(mark)) for mark in PADDING if "\0" < mark < " "]
    spaces = sql("".join(mark for mark in PADDING if mark >= " "))
    padding = reduce(lambda left, right: exp.DPipe(this=left, expression=right), controls, spaces)
    trimmed = call(exp.Trim, exp.cast(stages.cell(name), "text"), stages.named("padding", padding))
    return stages.named("text", call(exp.Nullif, call(exp.Replace, trimmed, "\xa0", " "), ""))


def key(stages: Stages, name: str) -> Sql:
    """The text that names a category or a customer."""
    written = _text(stages, name)
    is_value = _is_text(stages, name) | call(exp.Lower, written).neq("nan")
    if stages.dialect.normalise:
        written = exp.Anonymous(this=stages.dialect.normalise, expressions=[written])
    return stages.named("key", case((is_value, written)))


def code(stages: Stages, name: str) -> Sql:
    """The text of a column of numbers. A database writes a stored 417 as 417.0, and the library does not."""
    text = key(stages, name)
    return stages.named("digits", case((_is_text(stages, name), text), otherwise=removed(text, "[.]0$")))


def _lowered(stages: Stages, name: str) -> Sql:
    lower = call(exp.Lower, _text(stages, name))
    return stages.named("lower", call(exp.Replace, call(exp.Replace, lower, "\u202f", " "), "−", "-"))


def _parsed(stages: Stages, what: str, name: str, value: Sql, *signs: Sql) -> Parsed:
    value = stages.named(what, value)
    # Line breaks are taken out because "." does not match them in every dialect.
    meaningful = matches(removed(_lowered(stages, name), r"\s"), ".*[0-9０-９²³¹¼½¾].*|true|false")
    meaningful &= ~matches(_lowered(stages, name), ERROR)
    doubtful = case((null(value), call(exp.Coalesce, exp.or_(meaningful, *signs), False)), otherwise=False)
    return Parsed(value, stages.named("doubtful", doubtful))


def _derived(stages: Stages, name: str, *kinds: Kind) -> Parsed | None:
    """A computed value needs no reading, and would lose digits as text in some databases."""
    found = stages.derived.get(name)
    return Parsed(found.value.copy(), sql(False)) if found and found.kind in kinds else None


def _cases(words: list[str]) -> set[str]:
    """A database in the C locale lowers only ASCII letters."""
    forms = (form for word in words for form in (word.upper(), word.title()))
    return {*words, *(form for form in forms if not form.isascii())}


def _one_of(words: Iterable[str]) -> str:
    """A pattern for any of these words."""
    return "(" + "|".join(re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", word) for word in sorted(words)) + ")"


def number(stages: Stages, name: str, *, decimal: Decimal | None, unit: str) -> Parsed:
    """1234.5; or as people write it: 4,25,000, (1 100,50), and $5 or 45,000 kms in the model's unit."""
    if found := _derived(stages, name, "number", "yesno"):
        return found
    written = _lowered(stages, name)
    is_plain = matches(written, _PLAIN)
    if decimal == ",":
        is_plain &= ~(_is_text(stages, name) & matches(written, _EITHER_WAY))
    digits = _found(stages, written, "([0-9][0-9.,'’ ]*)")
    digits = removed(digits, "[. '’]" if decimal == "," else "[, '’]")
    size = double(call(exp.Replace, digits, ",", ".") if decimal == "," else digits)
    sign = case((matches(written, "[^0-9]*[-(].*"), -1), otherwise=1)
    branches: list[tuple[Sql, Sql | int]] = [(is_plain, double(written))]
    if unit_key(unit) in CURRENCIES:
        currency = f"{_one_of(_spellings(unit))}s?[.]*"
        # The zero of an accounting format.
        branches.append((matches(written, f"{currency} *-|- *{currency}"), 0))
    branches.append((matches(written, _amount(decimal, unit)), sign * size))
    value = case((call(exp.Length, written) > _LONGEST_NUMBER, None), *branches)
    # The library may read these as zero, going by the rest of the column.
    padded = matches(exp.cast(stages.cell(name), "text"), PADDED_DASH)
    dashed = matches(written, "[^-]{1,8}-|-[^-]{1,8}") & written.neq("-nan")
    return _parsed(stages, "number", name, value, padded | dashed)


def _spellings(unit: str) -> set[str]:
    standard = unit_key(unit)
    aliases = [name for name, same in (CURRENCIES | MEASURES).items() if same == standard]
    return _cases([unit.lower().rstrip("."), *aliases])


def _amount(decimal: Decimal | None, unit: str) -> str:
    digits = _DIGITS[decimal]
    if not unit:
        return f"[-+]? ?{digits}|[(]{digits}[)]"
    standard, names = unit_key(unit), _spellings(unit)
    # 4g is a name, not four grams.
    joined = [name for name in names if len(name) > 1 or not name.isalpha()] if standard else []
    after = f"( {_one_of(names)}s?[.]?" + (f"|{_one_of(joined)}s?[.]?)?" if joined else ")?")
    if standard not in CURRENCIES:
        return f"[-+]? ?{digits}{after}"
    # The point of Rs.50 ends a word, but that of $.50 begins a fraction.
    before, dotted = f"{_one_of(names)} ?", f"{_one_of(filter(str.isalpha, names))}[.] ?"
    return f"([-+]? ?({before})?|{before}-|{dotted}){digits}{after}|[(]({before})?{digits}[)]"


def yesno(stages: Stages, name: str) -> Parsed:
    if found := _derived(stages, name, "yesno"):
        return found
    word = stages.named("word", removed(_lowered(stages, name), "[.,]0*$"))
    yes, no = (among(word, sorted(_cases(words))) for words in (["1", *YES], ["0", *NO]))
    return _parsed(stages, "answer", name, double(case((yes, 1), (no, 0))))


def ticked(stages: Stages, tick: Tick) -> Parsed:
    """The counterpart of `read_ticks`."""
    text = key(stages, tick.source)
    is_blank = null(text) | among(call(exp.Lower, text), sorted(_cases(list(NO_ANSWER))))
    if tick.separator:
        mark = f"[{tick.separator}]"
        # An option may hold a line break, which "." does not match in every dialect.
        is_listed = call(exp.RegexpLike, text, f"(^|{mark}) *{_one_of([tick.option])} *({mark}|$)")
        if stages.dialect.name == "snowflake":  # whose patterns must match all of the text
            is_listed = call(exp.RegexpCount, text, is_listed.expression) > 0
        value = double(case((is_blank, None), (is_listed, 1), otherwise=0))
        return Parsed(stages.named("listed", value), sql(False))
    is_option = among(text, [tick.option, f"{tick.option}.0"])
    value = double(case((is_option, 1), (is_blank, 0), otherwise=yesno(stages, tick.source).value))
    return _parsed(stages, "ticked", tick.source, value)


def duration(stages: Stages, name: str) -> Parsed:
    """Seconds, from 00:01:19, 1 day 02:00:00 or a bare number."""
    written = stages.named("clock", removed(_lowered(stages, name), "^<"))
    is_clock = matches(written, "([0-9]{1,6} days?,? )?[0-9]{1,6}:[0-5][0-9]:[0-5][0-9]([.][0-9]{1,9})?")
    parts = {"^([0-9]+) day": 86_400, "([0-9]+):": 3600, ":([0-9]+):": 60, ":([0-9.]+)$": 1}
    terms = [call(exp.Coalesce, double(_found(stages, written, at)), 0) * size for at, size in parts.items()]
    is_bare = matches(_lowered(stages, name), "[0-9]{1,15}([.][0-9]{1,20})?")
    return _parsed(stages, "seconds", name, case((is_clock, total(terms)), (is_bare, double(written))))


def day(stages: Stages, name: str, *, order: DateOrder | None, first_year: int = FIRST_YEAR) -> Parsed:
    """Whole days since 1970-01-01, in UTC where the cell has an offset.

    Counted by arithmetic, because a cast stops the whole query at the first 31 February.
    """
    if found := _derived(stages, name, "date"):
        return found
    written = _lowered(stages, name)
    year_first = "|".join(f"{_YEAR}{mark}[0-9]{{1,2}}{mark}[0-9]{{1,2}}" for mark in ("-", "/", "[.]"))
    shapes = (("[0-9]{1,2}", "-"), ("[0-9]{1,2}", "/"), ("[0-9][0-9]", "[.]"))
    year_last = "|".join(f"{n}{mark}{n}{mark}({_YEAR}|[0-9][0-9])" for n, mark in shapes)
    is_iso = stages.named("is_iso", matches(written, f"({year_first}){_CLOCK}"))
    # A date column's own text may follow the session's order, which is not the model's.
    is_typed_in = _is_text(stages, name) & matches(written, f"({year_last}){_CLOCK}")
    is_date = stages.named("is_date", is_iso | is_typed_in)
    parts = (_found(stages, written, "^" + "[0-9]+[-/.]" * before + "([0-9]+)") for before in range(3))
    a, b, c = (stages.named("part", case((is_date, double(part)))) for part in parts)
    evident = case(((a > 12) | a.eq(b), True), (b > 12, False))
    day_first = stages.named("day_first", evident if order is None else sql(order == "dmy"))
    turn, century = first_year % 100, first_year // 100 * 100
    in_full = case((is_iso, a), (c < turn, c + (century + 100)), (c < 100, c + century), otherwise=c)
    year = stages.named("year", in_full)
    month = stages.named("month", case((is_iso | day_first, b), (~day_first, a)))
    of_month = stages.named("of_month", case((is_iso, c), (day_first, a), (~day_first, b)))

    start = _first_of(stages, year, month)
    length = _first_of(stages, year, month + 1) - start
    exists = month.between(1, 12) & of_month.between(1, length)
    return _parsed(stages, "day", name, case((exists, start + of_month - 1 + _zone_shift(stages, written))))


def _floor(value: Sql, divisor: float) -> Sql:
    return call(exp.Floor, divided(exp.paren(value), divisor))


def _first_of(stages: Stages, year: Sql, month: Sql) -> Sql:
    """The month's first day. In years that begin in March, the leap day comes last."""
    years = stages.named("years", case((month <= 2, year - 1), otherwise=year))
    months = case((month <= 2, month + 9), otherwise=month - 3)
    leap_days = _floor(years, 4) - _floor(years, 100) + _floor(years, 400)
    return stages.named("first", years * 365 + leap_days + _floor(months * 153 + 2, 5) - 719_468)


def _zone_shift(stages: Stages, written: Sql) -> Sql:
    """The day that an offset such as +02:00 adds or takes away."""
    zone = ":[0-9.]+[ a-z]*[-+]"
    hour, minute = (double(_found(stages, written, at)) for at in ("[ t]([0-9]+):", ":([0-9][0-9])"))
    digits = stages.named("offset", removed(_found(stages, written, f"{zone}([0-9][0-9:]{{0,4}})$"), ":"))
    # 530 is five and a half hours, and 5 is five.
    size = double(digits)
    offset = case((call(exp.Length, digits) > 2, size - _floor(size, 100) * 40), otherwise=size * 60)
    hour = stages.named("hour", case((matches(written, f".*{zone}.*"), hour)))
    of_half = case((hour >= 12, hour - 12), otherwise=hour)
    halves = (
        (matches(written, f".*[0-9] ?{half}.*"), of_half + add) for half, add in (("am", 0), ("pm", 12))
    )
    sign = case((matches(written, ".*:[0-9.]+[ a-z]*-.*"), -1), otherwise=1)
    minutes = case(*halves, otherwise=hour) * 60 + minute - sign * offset
    return case((null(hour), 0), otherwise=_floor(minutes, 1440))
