"""From sqlglot's tree to a `Term`. Only the nodes and functions listed here are allowed."""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches

from sqlglot import exp

from segmentation.core import phrases
from segmentation.features.answers.order import key
from segmentation.features.expressions import operations as ops
from segmentation.features.expressions import syntax
from segmentation.features.expressions.composing import (
    A_DATE,
    PLAIN_NUMBER,
    arithmetic,
    bounded,
    choice_of,
    converted,
    day_of,
    negated,
    rounded,
    shared_unit,
)
from segmentation.features.expressions.syntax import CALL, Fault
from segmentation.features.expressions.terms import Term
from segmentation.features.transforms.operands import Operand
from segmentation.features.variables import EPOCH
from segmentation.tables import Kind

_KINDS = {"number": "a number", "date": "a date", "yesno": "yes or no", "text": "text", "empty": "blank"}
_OF_NUMBER = {"ABS": ops.ABS, "SIGN": ops.SIGN, "FLOOR": ops.FLOOR, "CEIL": ops.CEIL, "SQRT": ops.SQRT}
_OF_NUMBER |= {"LN": ops.LN, "LOG10": ops.LOG10, "EXP": ops.EXP}
_OF_TEXT = {"LOWER": ops.LOWER, "UPPER": ops.UPPER, "LENGTH": ops.LENGTH}
_SYNONYMS = {"CEILING": "CEIL", "POW": "POWER", "IFNULL": "COALESCE", "IIF": "IF", "DATE_DIFF": "DATEDIFF"}
_SYNONYMS |= {"TODAY": "CURRENT_DATE", "LEN": "LENGTH"}
# The least and the most arguments.
FUNCTIONS: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys([*_OF_NUMBER, *_OF_TEXT, *ops.DATE_PARTS], (1, 1)),
    **dict.fromkeys(["POWER", "MOD", "NULLIF", "LEFT"], (2, 2)),
    **dict.fromkeys(["LEAST", "GREATEST", "COALESCE"], (2, None)),
    **{"ROUND": (1, 2), "IF": (3, 3), "DATEDIFF": (2, 3), "CURRENT_DATE": (0, 0)},
}
_ACROSS_ROWS = {"SUM": "a + b", "AVG": "(a + b) / 2", "MEAN": "(a + b) / 2", "AVERAGE": "(a + b) / 2"}
_ACROSS_ROWS |= {"MIN": "LEAST(a, b)", "MAX": "GREATEST(a, b)", "COUNT": "(a > 0) + (b > 0)"}


@dataclass(kw_only=True)
class Checker:
    """`sought` collects each column and text that were tested for being equal."""

    columns: Collection[str]
    derived: Collection[str]
    describe: Callable[[str], Operand]
    today: date
    uses_today: bool = False
    sought: list[tuple[str, str]] = field(default_factory=list)

    def value(self, text: str) -> Term:
        term = self._whole(text)
        term = replace(term, kind="number") if term.kind == "empty" else term
        return bounded(term) if term.kind == "number" else term

    def condition(self, text: str) -> Term:
        term = self._whole(text)
        if term.kind != "yesno":
            raise Fault(f"is {_KINDS[term.kind]}, not a condition; compare it with something, as in age > 30")
        return term

    def _whole(self, text: str) -> Term:
        try:
            tree = syntax.parse(text)
            for name in syntax.names_in(text, self.columns):
                if name not in self.columns:
                    raise Fault(self._unknown(name, tree))
        except Fault:
            if bare := syntax.needs_quotes(text, self.columns):
                raise Fault(f"names a column that must be enclosed; write {syntax.written(bare)}") from None
            raise
        # One node can become several operations.
        if (term := self._term(tree)).depth > 2 * syntax.DEEPEST:
            raise Fault(syntax.TOO_LONG)
        return term

    def _unknown(self, name: str, tree: exp.Expr) -> str:
        node = next(node for node in tree.find_all(exp.Column) if syntax.name_of(node) == name)
        by_lower = {column.casefold(): column for column in self.columns}
        close = get_close_matches(name.casefold(), by_lower, 1, 0.7)
        may_be_text = isinstance(node.parent, exp.EQ | exp.NEQ | exp.In | exp.Like | exp.If | exp.Case)
        remedies = [f"did you mean {syntax.written(by_lower[close[0]])}"] if close else []
        if may_be_text and node.arg_key != "this":
            remedies.append(f"text takes single quotes, as in {syntax.literal(name)}")
        remedy = "; ".join(reversed(remedies)) or f"choose among {phrases.examples(self.columns, most=8)}"
        return f"names {phrases.excerpt(name)}, which is not a column; {remedy}{'?' if close else ''}"

    def _term(self, node: exp.Expr) -> Term:
        match node:
            case exp.Paren():
                return self._term(node.this)
            case exp.Column() if not node.is_star:
                name = str(syntax.resolved(syntax.name_of(node), self.columns))
                found = self.describe(name)
                return Term(found.kind, column=name, unit=found.unit)
            case exp.Literal() | exp.Boolean() | exp.Null():
                return _constant(node)
            case exp.CurrentDate():
                return self._call("CURRENT_DATE", [])
            case exp.Cast() if node.to.is_type("date") and node.this.is_string:
                return day_of(node.this.name)
            case exp.Neg():
                x = self._number(node.this)
                if x.is_constant and isinstance(x.value, float):
                    return replace(x, value=-x.value)
                return Term("number", ops.NEGATE, (x,), unit=x.unit)
            case exp.Add() | exp.Sub():
                return self._sum(node)
            case exp.Mul() | exp.Div():
                operation = ops.MULTIPLY if isinstance(node, exp.Mul) else ops.DIVIDE
                return arithmetic(operation, self._number(node.this), self._number(node.expression))
            case exp.Mod():
                return self._call("MOD", [node.this, node.expression])
            case exp.And() | exp.Or():
                both = self._truth(node.this), self._truth(node.expression)
                return Term("yesno", ops.AND if isinstance(node, exp.And) else ops.OR, both)
            case exp.Not():
                return negated(self._truth(node.this))
            case exp.Is() | exp.In() | exp.Between() | exp.Like() | exp.ILike():
                return negated(self._test(node)) if node.args.get("negate") else self._test(node)
            case exp.Case():
                return self._case(node)
            case exp.Extract() if node.name.upper() in ops.DATE_PARTS:
                return self._call(node.name.upper(), [node.expression])
            case exp.Anonymous():
                return self._call(node.name.removeprefix(CALL), node.expressions)
            case exp.Interval():
                raise Fault("has an INTERVAL; add or subtract a number of days, as in CURRENT_DATE - 30")
            case _ if type(node) in ops.COMPARISONS:
                if any(isinstance(side, exp.Predicate) for side in (node.this, node.expression)):
                    raise Fault(f"chains comparisons in {_shown(node)}; join them with AND, or use BETWEEN")
                return self._compared(type(node), node.this, node.expression)
        raise Fault(
            f"has {_shown(node)}, which is not allowed; use arithmetic, comparisons, AND, OR, IN and CASE"
        )

    def _as(self, kind: Kind, node: exp.Expr, term: Term | None = None) -> Term:
        term = term or self._term(node)
        term = self._as_code(term) if kind == "number" else term
        if (found := converted(term, kind)) is not None:
            return found
        remedy = {
            "yesno": "compare it with something",
            "date": f"use a column of dates, or write one as {A_DATE}",
            "number": "subtract dates to count days" if term.kind == "date" else "turn it into one with CASE",
        }.get(kind, "write text in single quotes")
        needed = "a condition" if kind == "yesno" else _KINDS[kind]
        raise Fault(f"has {_shown(node)}, which is {_KINDS[term.kind]}, where {needed} is needed; {remedy}")

    def _number(self, node: exp.Expr) -> Term:
        return self._as("number", node)

    def _truth(self, node: exp.Expr) -> Term:
        return self._as("yesno", node)

    def _alike(self, nodes: Sequence[exp.Expr], terms: Sequence[Term] = ()) -> list[Term]:
        """As one kind. Constants give way to columns: '2026-01-31' beside a date is a date."""
        terms = terms or [self._term(node) for node in nodes]
        if any(term.kind == "number" for term in terms):
            terms = list(map(self._as_code, terms))
        ranked = sorted(terms, key=lambda term: (term.kind == "empty", term.is_constant))
        kind = ranked[0].kind
        if kind == "yesno" and any(term.kind == "number" for term in terms):
            kind = "number"
        kind = "number" if kind == "empty" else kind
        for node, term in zip(nodes, terms, strict=True):
            if kind == "text" and term.kind == "number" and ranked[0].column and term.is_constant:
                raise Fault(
                    f'sets "{ranked[0].column}", which is text, against the number {node.sql()}; '
                    "write text in single quotes, or use a column of numbers"
                )
        return [self._as(kind, node, term) for node, term in zip(nodes, terms, strict=True)]

    def _sum(self, node: exp.Expr) -> Term:
        a, b = self._term(node.this), self._term(node.expression)
        operation = ops.ADD if isinstance(node, exp.Add) else ops.SUBTRACT
        if operation is ops.SUBTRACT and (b.kind == "date" or (a.kind, b.kind) == ("date", "text")):
            days = self._as("date", node.this, a), self._as("date", node.expression, b)
            return Term("number", operation, days, unit="days")
        if "date" in (a.kind, b.kind):
            day, other, at = (a, b, node.expression) if a.kind == "date" else (b, a, node.this)
            return Term(
                "date", ops.WHOLE_DAY, (Term("date", operation, (day, self._as("number", at, other))),)
            )
        a, b = self._as("number", node.this, a), self._as("number", node.expression, b)
        return Term("number", operation, (a, b), unit=shared_unit([a, b]))

    def _matching(self, nodes: Sequence[exp.Expr]) -> list[Term]:
        """A value and those that it is tested for being equal to."""
        terms = [self._term(node) for node in nodes]
        texts = [term.value for term in terms if term.is_constant and isinstance(term.value, str)]
        # '00417' is a code and 'Ask for price' a cell, even in a column of numbers.
        if not all(map(PLAIN_NUMBER.fullmatch, texts)):
            terms = list(map(self._as_written, terms))
        terms = self._alike(nodes, terms)
        constants = [term.value for term in terms if term.is_constant]
        if None in constants:
            raise Fault("compares with a blank, which is never true; write IS NULL or IS NOT NULL")
        for name in (term.column for term in terms if term.column):
            self.sought += [(name, value) for value in constants if isinstance(value, str)]
            if codes := [value for value in constants if value in self.describe(name).unknown]:
                raise Fault(
                    f'compares "{name}" with {codes[0]:g}, which is read as unknown there; '
                    f"write {syntax.written(name)} IS NULL, or say that no value of it means unknown"
                )
        return terms

    def _compared(self, how: type[exp.Expr], a: exp.Expr, b: exp.Expr) -> Term:
        both = self._matching([a, b]) if how in (exp.EQ, exp.NEQ) else self._ordered([a, b])
        return Term("yesno", ops.COMPARISONS[how], tuple(both))

    def _ordered(self, nodes: Sequence[exp.Expr]) -> list[Term]:
        terms = [self._as_code(self._term(node)) for node in nodes]
        scores = next((self.describe(term.column).scores for term in terms if term.column), {})
        # "At least 'Agree'".
        said = [scores.get(key(term.value)) if isinstance(term.value, str) else None for term in terms]
        terms = [
            term if at is None else Term("number", value=at) for term, at in zip(terms, said, strict=True)
        ]
        terms = self._alike(nodes, terms)
        if terms[0].kind == "text":
            raise Fault(f"has {_shown(nodes[0])}, which is text and has no order; list its values with IN")
        return [converted(term, "number") or term for term in terms]

    def _test(self, node: exp.Expr) -> Term:
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            x = self._term(node.this)
            return Term("yesno", ops.IS_BLANK, (self._as_written(x) if x.kind == "empty" else x,))
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            x = self._truth(node.this)
            return Term(
                "yesno", ops.COALESCE, (x if node.expression.this else negated(x), Term("yesno", value=0))
            )
        if isinstance(node, exp.Between) and not node.args.get("symmetric"):
            x, low, high = self._ordered([node.this, node.args["low"], node.args["high"]])
            above, below = ops.COMPARISONS[exp.GTE], ops.COMPARISONS[exp.LTE]
            return Term("yesno", ops.AND, (Term("yesno", above, (x, low)), Term("yesno", below, (x, high))))
        if isinstance(node, exp.In) and node.expressions:
            x, *choices = self._matching([node.this, *node.expressions])
            if all(choice.is_constant for choice in choices):
                x = converted(x, "number") or x
                return Term("yesno", ops.one_of([choice.value for choice in choices]), (x,))
        if isinstance(node, exp.Like | exp.ILike) and node.expression.is_string:
            x, pattern = self._text(node.this), unicodedata.normalize("NFC", node.expression.name)
            if isinstance(node, exp.ILike):
                x, pattern = Term("text", ops.LOWER, (x,)), pattern.lower()
            if "\\" in pattern:
                raise Fault("has a backslash after LIKE, which databases read differently; write _ for it")
            return Term("yesno", ops.like(pattern), (x,))
        example = "country IN ('UK', 'France')" if isinstance(node, exp.In) else "code LIKE 'C%' or x IS NULL"
        raise Fault(f"has {_shown(node)}, which needs plain values; write it like {example}")

    def _text(self, node: exp.Expr) -> Term:
        return self._as("text", node, self._as_written(self._term(node)))

    def _as_written(self, term: Term) -> Term:
        """A file's column of numbers gives its cells, since they may be codes."""
        is_cell = term.column and term.column not in self.derived and term.kind in ("number", "empty")
        return replace(term, kind="text") if is_cell else term

    def _as_code(self, term: Term) -> Term:
        """An ordered or labelled answer gives its score or code."""
        return replace(term, kind="number") if term.column and self.describe(term.column).scores else term

    def _case(self, node: exp.Case) -> Term:
        branches = node.args["ifs"]
        conditions = [
            self._compared(exp.EQ, node.this, branch.this) if node.this else self._truth(branch.this)
            for branch in branches
        ]
        if not all(branch.args.get("true") for branch in branches) or not branches:
            raise Fault("has a CASE that lacks a part; write CASE WHEN age < 30 THEN 1 ELSE 0 END")
        values = [*(branch.args["true"] for branch in branches), node.args.get("default") or exp.null()]
        return choice_of(conditions, self._alike(values))

    def _call(self, name: str, nodes: Sequence[exp.Expr]) -> Term:
        name = _SYNONYMS.get(name, name)
        _check_call(name, len(nodes))
        if name in _OF_NUMBER:
            x = self._number(nodes[0])
            found = Term("number", _OF_NUMBER[name], (x,), unit=x.unit if name == "ABS" else "")
            return bounded(found) if name == "EXP" else found
        if name in _OF_TEXT:
            return Term("number" if name == "LENGTH" else "text", _OF_TEXT[name], (self._text(nodes[0]),))
        if name in ops.DATE_PARTS:
            return Term("number", ops.DATE_PARTS[name], (self._as("date", nodes[0]),))
        match name:
            case "CURRENT_DATE":
                self.uses_today = True
                return Term("date", value=float((self.today - EPOCH).days))
            case "POWER":
                return arithmetic(ops.POWER, *map(self._number, nodes))
            case "MOD":
                a, b = map(self._number, nodes)
                times = Term("number", ops.TRUNCATE, (arithmetic(ops.DIVIDE, a, b),))
                return Term("number", ops.SUBTRACT, (a, arithmetic(ops.MULTIPLY, times, b)))
            case "ROUND":
                places = self._whole_number(nodes[1], name, range(-15, 16)) if nodes[1:] else 0
                return rounded(self._number(nodes[0]), places)
            case "LEFT":
                letters = self._whole_number(nodes[1], name, range(1, 1001))
                return Term("text", ops.first_letters(letters), (self._text(nodes[0]),))
            case "DATEDIFF":
                if len(nodes) == 3 and nodes[0].name.lower() not in ("day", "days"):
                    raise Fault(
                        "has a DATEDIFF that is not in days; write (later - earlier) / 365.25 for years"
                    )
                later, earlier = nodes if len(nodes) == 2 else (nodes[2], nodes[1])
                days = self._as("date", later), self._as("date", earlier)
                return Term("number", ops.SUBTRACT, days, unit="days")
            case "IF":
                return choice_of([self._truth(nodes[0])], self._alike(nodes[1:]))
            case "NULLIF":
                a, b = self._alike(nodes)
                return choice_of([Term("yesno", ops.COMPARISONS[exp.EQ], (a, b))], [Term(a.kind), a])
        terms = self._alike(nodes) if name == "COALESCE" else self._ordered(nodes)
        operation = {"COALESCE": ops.COALESCE, "LEAST": ops.LEAST, "GREATEST": ops.GREATEST}[name]
        return Term(terms[0].kind, operation, tuple(terms), unit=shared_unit(terms))

    def _whole_number(self, node: exp.Expr, function: str, allowed: range) -> int:
        value = self._term(node).value
        if not (isinstance(value, float) and value.is_integer() and int(value) in allowed):
            span = f"from {allowed[0]} to {allowed[-1]}"
            raise Fault(f"gives {function} {_shown(node)}; give it a whole number {span}")
        return int(value)


def _check_call(name: str, given: int) -> None:
    if name in _ACROSS_ROWS:
        raise Fault(f"uses {name}, but an expression sees one row at a time; write {_ACROSS_ROWS[name]}")
    if name not in FUNCTIONS:
        close = ["LN", "LOG10"] if name == "LOG" else get_close_matches(name, FUNCTIONS, 1, 0.7)
        known = phrases.listing(close or sorted(FUNCTIONS), most=len(FUNCTIONS), last="or")
        raise Fault(f"uses the unknown function {phrases.excerpt(name)}; use {known}")
    least, most = FUNCTIONS[name]
    if not least <= given <= (given if most is None else most):
        wanted = least if least == most else f"{least} or {most or 'more'}"
        raise Fault(f"gives {name} {phrases.count(given, 'value')}; give it {wanted}")


def _shown(node: exp.Expr) -> str:
    text = syntax.name_of(node) if isinstance(node, exp.Column) else node.sql().replace(CALL.upper(), "")
    return text if node.is_string and len(text) < 60 else phrases.excerpt(text)


def _constant(node: exp.Expr) -> Term:
    if isinstance(node, exp.Null):
        return Term("empty")
    if isinstance(node, exp.Boolean):
        return Term("yesno", value=float(node.this))
    if node.is_string:
        # As cells are read.
        return Term(
            "text", value=unicodedata.normalize("NFC", node.name).replace("\xa0", " ").strip() or None
        )
    with suppress(ValueError):
        if (value := float(node.name)) == 0 or 1 / ops.LARGEST < value < ops.LARGEST:
            return Term("number", value=value)
    raise Fault(f"has {_shown(node)}, which is not a number to compute with; write one like 1200.5")
