"""Building blocks for SQL: expressions, what differs between dialects, and values computed in stages.

Arguments are copied, because a sqlglot node can have only one parent.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from sqlglot import exp

type Sql = exp.Expr
type Value = Sql | str | float | None
# Conditions on a row, each with the note that it then gets.
type Reasons = list[tuple[Sql, str]]

SOURCE = "source"
# One that needs no quotes.
PLAIN_NAME = r"[^\W\d][\w$]*"
_EXACT = "is spelled as stored"
# Parsers limit how deep an expression may nest, and a sum nests once for each term.
_LONGEST_SUM = 200


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What sqlglot does not translate: names of functions, and whether ``*`` can omit columns."""

    name: str
    type_of: tuple[str, ...] = ("TYPEOF",)
    normalise: str | None = "NORMALIZE"
    has_star_except: bool = True

    def spelled(self, value: Sql) -> Sql:
        return value.transform(_for_snowflake) if self.name == "snowflake" else value


def _for_snowflake(node: Sql) -> Sql:
    if isinstance(node, exp.Identifier):
        # A name that was written without quotes is stored in capitals.
        if not node.meta.get(_EXACT) and re.fullmatch(PLAIN_NAME, node.name, re.ASCII):
            node.set("this", node.name.upper())
    elif isinstance(node, exp.Anonymous) and node.name == "LOG10":
        node.set("this", "LOG")
        node.set("expressions", [sql(10), *node.expressions])
    elif isinstance(node, exp.Literal) and not node.is_string and "e" in node.name:
        # Even with an exponent a literal may be a NUMBER, which has at most 37 decimals.
        return double(node.name)
    return node


_DIALECTS = (
    Dialect(name="duckdb", normalise="NFC_NORMALIZE"),
    Dialect(name="postgres", type_of=("PG_TYPEOF",), has_star_except=False),
    Dialect(name="bigquery"),
    Dialect(name="databricks", normalise=None),
    Dialect(name="snowflake", type_of=("TO_VARIANT", "TYPEOF"), normalise=None),
    Dialect(name="trino", has_star_except=False),
)
KNOWN_DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}


def sql(value: Value) -> Sql:
    if isinstance(value, float):
        # With an exponent a literal is a double; without one it is a decimal, and may be rounded twice.
        digits = repr(abs(float(value)))
        digits = digits if "e" in digits else digits.removesuffix(".0") + "e0"
        size = exp.Literal(this=digits, is_string=False)
        return exp.Neg(this=size) if value < 0 else size
    return exp.convert(value, copy=True)


def exactly(name: str) -> exp.Identifier:
    """A name that is known to be stored just so."""
    found = exp.to_identifier(name, quoted=True)
    found.meta[_EXACT] = True
    return found


def column(name: str | exp.Identifier) -> Sql:
    return exp.column(name, table=SOURCE, quoted=True)


def call(function: type[exp.Func], *arguments: Value, **settings: Any) -> Sql:
    built = function.from_arg_list([sql(argument) for argument in arguments])
    if function in (exp.Least, exp.Greatest):
        # No argument is ever NULL; saying how DuckDB and PostgreSQL treat one spares a check for it.
        settings["ignore_nulls"] = True
    built.args.update(settings)
    return built


def double(value: Value) -> Sql:
    return exp.cast(sql(value), "double")


def divided(value: Sql, divisor: float) -> Sql:
    return exp.Div(this=value, expression=sql(divisor), typed=True)


def case(*branches: tuple[Sql, Value], otherwise: Value = None) -> Sql:
    ifs = [exp.If(this=sql(condition), true=sql(value)) for condition, value in branches]
    return exp.Case(ifs=ifs, default=None if otherwise is None else sql(otherwise))


def null(value: Sql) -> Sql:
    return value.is_(exp.null())


def among(value: Sql, choices: Iterable[Value]) -> Sql:
    return exp.In(this=sql(value), expressions=[sql(choice) for choice in choices])


def lookup(value: Sql, codes: Mapping[Any, int]) -> list[tuple[Sql, int]]:
    """The branches of a CASE that gives each value's code."""
    return [(among(value, [v for v in codes if codes[v] == c]), c) for c in sorted(set(codes.values()))]


def total(terms: Sequence[Sql]) -> Sql:
    """Added from left to right. The terms are used as they are: copying them would take quadratic time."""
    if len(terms) > _LONGEST_SUM:
        starts = range(0, len(terms), _LONGEST_SUM)
        terms = [exp.Paren(this=total(terms[start : start + _LONGEST_SUM])) for start in starts]
    return reduce(lambda left, right: exp.Add(this=left, expression=right), terms)


class Derived(NamedTuple):
    """A computed column: its `cell` as a table would hold it, and its `value` as it would be read."""

    kind: str
    cell: Sql
    value: Sql


class Stages:
    """Values computed once for each row of a table, each in the first stage after those that it uses.

    `prefix` begins the names of the values, and no name of the table's own columns. `written` has the
    table's name for each column that the model calls otherwise.

    Expressions leave here the `derived` columns, the reasons to set a row `aside`, and, for each column that
    they read, when its cell is `unread`.
    """

    def __init__(self, dialect: Dialect, prefix: str, written: Mapping[str, str] | None = None) -> None:
        self.dialect, self._prefix, self._written = dialect, prefix, written or {}
        self._stages: list[list[Sql]] = []
        self._stage_of: dict[str, int] = {}
        self._names: dict[str, str] = {}
        self._tables: list[exp.CTE] = []
        self.derived: dict[str, Derived] = {}
        self.aside: Reasons = []
        self.unread: dict[str, Sql] = {}

    def cell(self, name: str) -> Sql:
        if name in self.derived:
            return self.derived[name].cell.copy()
        return column(exactly(self._written[name]) if name in self._written else name)

    def named(self, what: str, value: Sql) -> Sql:
        """A reference to the value, which is computed once however often it is asked for."""
        text = self.dialect.spelled(value).sql(self.dialect.name)
        if text not in self._names:
            name = self._names[text] = f"{self._prefix}{what}_{len(self._names) + 1}"
            used = (self._stage_of.get(found.name, -1) for found in value.find_all(exp.Column))
            stage = self._stage_of[name] = 1 + max(used, default=-1)
            if stage == len(self._stages):
                self._stages.append([])
            self._stages[stage].append(self.line(name, value if "\n" in text else exp.Var(this=text)))
        return exp.column(self._names[text], quoted=True)

    def table(self, alias: str, columns: list[str], rows: Sequence[Sql]) -> Sql:
        """A reference to a small table of constants, which is built once for the whole query."""
        name = exp.to_identifier(self._prefix + alias)
        values = exp.Values(expressions=[self._on_one_line(row) for row in rows])
        heading = exp.TableAlias(this=name, columns=[exp.to_identifier(column) for column in columns])
        listed = exp.select("*").from_(exp.alias_(values, alias, table=True, copy=False), copy=False)
        self._tables.append(exp.CTE(this=listed, alias=heading, materialized=True))
        return exp.table_(name, alias=alias)

    def line(self, name: str, value: Sql) -> Sql:
        """``value AS name``."""
        return self._on_one_line(exp.Alias(this=value, alias=exp.to_identifier(name, quoted=True)))

    def _on_one_line(self, value: Sql) -> Sql:
        """Laid out in full, each bracket would take three lines."""
        text = self.dialect.spelled(value).sql(self.dialect.name, copy=False)
        # The layout would indent after a line break inside a name, and so change the name.
        return value if "\n" in text else exp.Var(this=text)

    def select(self, source: Sql, values: Mapping[str, Sql], *, keep: bool) -> exp.Select:
        """These values for each row of the source; with `keep`, after the source's own columns."""
        outputs = [self.line(name, value) for name, value in values.items()]
        rows = exp.alias_(source, SOURCE, table=True, quoted=True, copy=False)
        if self.dialect.has_star_except:
            for stage in self._stages:
                inner = exp.Select(expressions=[exp.Star(), *stage]).from_(rows, copy=False)
                rows = inner.subquery(exp.to_identifier(SOURCE, quoted=True), copy=False)
            own: Sql = exp.Star(except_=[exp.column(name, quoted=True) for name in self._stage_of])
            return exp.Select(expressions=[own, *outputs] if keep else outputs).from_(rows, copy=False)
        own = exp.Column(this=exp.Star(), table=exp.to_identifier(SOURCE, quoted=True))
        query = exp.Select(expressions=[own, *outputs] if keep else outputs).from_(rows, copy=False)
        for number, stage in enumerate(self._stages, 1):
            inner = exp.Select(expressions=stage)
            if self.dialect.name == "postgres":
                # Without this the planner computes each value again wherever it is used.
                inner = inner.offset(0, copy=False)
            lateral = exp.Lateral(this=inner.subquery(f"stage_{number}", copy=False))
            query.append("joins", exp.Join(this=lateral, kind="CROSS"))
        if self._tables:
            query.set("with_", exp.With(expressions=self._tables))
        return query
