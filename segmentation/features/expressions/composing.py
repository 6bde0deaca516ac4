"""Terms made of other terms, once those are checked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from segmentation.core import phrases
from segmentation.features.expressions import operations as ops
from segmentation.features.expressions.operations import Operation
from segmentation.features.expressions.syntax import Fault
from segmentation.features.expressions.terms import Term
from segmentation.features.variables import EPOCH
from segmentation.tables import Kind
from segmentation.tables.yesno import NO, YES

PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
A_DATE = "DATE '2026-01-31'"


def day_of(text: str) -> Term:
    with suppress(ValueError):
        day = (date.fromisoformat(text.strip()) - EPOCH).days
        if ops.FIRST_DAY <= day <= ops.LAST_DAY:
            return Term("date", value=float(day))
    raise Fault(f"has {phrases.excerpt(text)} where a date is needed; write it year first, as {A_DATE}")


def converted(term: Term, kind: Kind) -> Term | None:
    """The term as another kind, if that has one plain meaning."""
    if term.kind == kind:
        return term
    if term.kind == "empty" or (term.is_constant and term.value is None):
        return replace(term, kind=kind)
    if (term.kind, kind) == ("yesno", "number"):
        return replace(term, kind=kind) if term.is_constant else Term(kind, ops.AS_NUMBER, (term,))
    if not (term.is_constant and isinstance(text := term.value, str)):
        return None
    if kind == "date":
        return day_of(text)
    if kind == "yesno" and text.lower() in (*YES, *NO, "1", "0"):
        return Term(kind, value=float(text.lower() in (*YES, "1")))
    return Term(kind, value=float(text)) if kind == "number" and PLAIN_NUMBER.fullmatch(text) else None


def negated(term: Term) -> Term:
    return Term("yesno", ops.NOT, (term,))


def bounded(term: Term) -> Term:
    return term if term.operation is ops.BOUNDED else Term("number", ops.BOUNDED, (term,), unit=term.unit)


def arithmetic(operation: Operation, a: Term, b: Term) -> Term:
    return bounded(Term("number", operation, (a, b)))


def rounded(x: Term, places: int) -> Term:
    if not places:
        return Term("number", ops.NEAREST, (x,), unit=x.unit)
    step = Term("number", value=float(10 ** abs(places)))
    there, back = (ops.MULTIPLY, ops.DIVIDE) if places > 0 else (ops.DIVIDE, ops.MULTIPLY)
    return Term("number", back, (rounded(Term("number", there, (x, step)), 0), step), unit=x.unit)


def choice_of(conditions: Sequence[Term], values: Sequence[Term]) -> Term:
    pairs = [term for pair in zip(conditions, values, strict=False) for term in pair]
    return Term(values[0].kind, ops.CASE, (*pairs, values[-1]), unit=shared_unit(values))


def shared_unit(terms: Sequence[Term]) -> str:
    units = {term.unit for term in terms if not term.is_constant}
    return units.pop() if len(units) == 1 else ""
