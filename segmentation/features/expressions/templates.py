"""The common expressions, written from a few choices, and recognised again."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Literal

from sqlglot import exp

from segmentation.core import headers, phrases
from segmentation.core.documents import Record
from segmentation.core.notices import SegmentationError
from segmentation.features.expressions import syntax
from segmentation.features.headings import named_as_id
from segmentation.features.variables import categories
from segmentation.tables import Column

How = Literal["sum", "ratio", "years", "levels", "range", "filled", "typed"]
DERIVATIONS: dict[How, str] = {"sum": "A sum", "ratio": "A ratio", "years": "Years since", "typed": "Other"}
CONDITIONS: dict[How, str] = {"levels": "One of these", "range": "In a range", "filled": "Not blank"}

_YEARS = (1850, 2200)


class Template(Record):
    """`columns` are in the order chosen; a ratio has two, of which either may still be ""."""

    how: How = "typed"
    columns: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    low: str = ""
    high: str = ""

    def expression(self, table: Mapping[str, Column]) -> str:
        """Empty until enough is chosen."""
        if not (self.columns and table.keys() >= {*self.columns}):
            return ""
        names, kind = list(map(syntax.written, self.columns)), table[self.columns[0]].kind
        match self.how, names:
            case "sum", _:
                return " + ".join(names)
            case "ratio", [above, below]:
                return f"{above} / {below}"
            case "years", [start]:
                by_day = f"ROUND((CURRENT_DATE - {start}) / 365.25, 2)"
                return by_day if kind == "date" else f"YEAR(CURRENT_DATE) - {start}"
            case "filled", [name]:
                return f"{name} IS NOT NULL"
            case "levels", [name] if self.levels:
                texts = ", ".join(map(syntax.literal, self.levels))
                return f"{name} IN ({texts})" if self.levels[1:] else f"{name} = {texts}"
            case "range", [name] if self.low or self.high:
                low, high = (end and _limit(end, is_date=kind == "date") for end in (self.low, self.high))
                if low and high:
                    return f"{name} BETWEEN {low} AND {high}"
                return f"{name} >= {low}" if low else f"{name} <= {high}"
        return ""

    def name(self) -> str:
        """For a derived column that the analyst has not named."""
        spoken = [phrases.spoken(name) for name in self.columns if name]
        if self.how == "years" and spoken:
            return "age" if re.search(r"(?i)birth|born|\bdob\b", spoken[0]) else f"years since {spoken[0]}"
        if self.how == "ratio" and spoken[1:]:
            return " per ".join(text.removeprefix("number of ") for text in spoken)
        if self.how != "sum":
            return ""
        words = [headers.read(name).noun.lower().split() for name in self.columns]
        shared = [word for word in words[0] if all(word in each for each in words)] if words[1:] else []
        return " ".join(["total", *[word for word in shared if word != "total" and len(word) > 3][:1]])


def _limit(typed: str, *, is_date: bool) -> str:
    if is_date:
        with suppress(ValueError):
            return f"DATE '{date.fromisoformat(typed)}'"
    elif re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", typed):
        return typed
    wanted = "a date year first, as in 2026-01-31" if is_date else "a plain number, as in 1200.5"
    raise SegmentationError(f"{phrases.excerpt(typed)} cannot be the end of this range; type {wanted}.")


def suits(how: How, column: Column) -> bool:
    if how in DERIVATIONS and named_as_id(column):
        return False
    if how == "years" and column.kind == "number":
        known = column.values[column.values > 0]
        return bool(known.size and ((known >= _YEARS[0]) & (known <= _YEARS[1])).mean() > 0.9)
    kinds = {
        "sum": ("number", "yesno"),
        "ratio": ("number",),
        "years": ("date",),
        "levels": ("text", "yesno"),
        "range": ("number", "date"),
    }
    return column.kind in kinds.get(how, (column.kind,))


def levels_of(column: Column) -> tuple[str, ...]:
    """The commonest first."""
    return ("yes", "no") if column.kind == "yesno" else categories(column)[1]


def recognised(text: str, table: Mapping[str, Column], among: Mapping[How, str]) -> Template:
    """The choices that write this very expression, if there are any."""
    columns = tuple(syntax.names_in(text, table))
    if not columns:
        return Template()
    constants = list(syntax.parse(text).find_all(exp.Literal, bfs=False))
    levels = tuple(node.name for node in constants if node.is_string)
    ends = [("-" if isinstance(node.parent, exp.Neg) else "") + node.name for node in constants] or [""]
    for how in among:
        for low, high in (
            ((ends[0], ""), ("", ends[0]), (ends[0], ends[-1])) if how == "range" else [("", "")]
        ):
            found = Template(
                how=how, columns=columns, levels=levels if how == "levels" else (), low=low, high=high
            )
            with suppress(SegmentationError):
                if found.expression(table) == text and (
                    how == "sum" or all(suits(how, table[name]) for name in columns)
                ):
                    return found
    return Template()
