"""What an expression can do, each operation on arrays and in SQL side by side.

In arrays, numbers, days and truth values are floats with NaN for a blank; text is Arrow's. No operation can
fail on a row, because PostgreSQL would stop the whole query: what has no answer is a blank.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from segmentation.sql.building import Sql, among, call, case, double, null, sql
from segmentation.tables.cells import floats

type Values = np.ndarray | pa.Array

# Between these, neither a product nor a quotient can leave the range of a double.
LARGEST, _SMALLEST = 1e100, 1e-99
_LARGEST_LOG = 231.0
FIRST_DAY, LAST_DAY = -354_285, 2_567_654  # the years 1000 to 8999


@dataclass(frozen=True)
class Operation:
    """`repeats` says that its SQL names an argument more than once, which must then be computed first."""

    compute: Callable[..., Values]
    to_sql: Callable[..., Sql]
    repeats: bool = False


def is_blank(x: Values) -> np.ndarray:
    return np.isnan(x) if isinstance(x, np.ndarray) else x.is_null().to_numpy(zero_copy_only=False)


def _only(where: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.where(where, x, np.nan)


def _chosen(where: np.ndarray, a: Values, b: Values) -> Values:
    return np.where(where, a, b) if isinstance(a, np.ndarray) else pc.if_else(where, a, b)


def _infix(node: type[exp.Expr], **settings: Any) -> Callable[[Sql, Sql], Sql]:
    """With brackets of its own, so that it means the same wherever it stands."""
    return lambda a, b: exp.Paren(this=node(this=a, expression=b, **settings))


def _function(node: type[exp.Func]) -> Callable[..., Sql]:
    return lambda *arguments: call(node, *arguments)


_over = _infix(exp.Div, typed=True)

BOUNDED = Operation(
    lambda x: np.where(np.abs(x) < _SMALLEST, 0.0, _only(np.abs(x) < LARGEST, x)),
    lambda x: case((call(exp.Abs, x) < sql(_SMALLEST), double(0)), (call(exp.Abs, x) < sql(LARGEST), x)),
    repeats=True,
)
WHOLE_DAY = Operation(
    lambda x: _only((x >= FIRST_DAY) & (x <= LAST_DAY), np.floor(x)),
    lambda x: case((x.between(FIRST_DAY, LAST_DAY), call(exp.Floor, x))),
    repeats=True,
)
AS_NUMBER = Operation(lambda x: x, lambda x: double(case((x, 1), (~x, 0))), repeats=True)

ADD = Operation(np.add, _infix(exp.Add))
SUBTRACT = Operation(np.subtract, _infix(exp.Sub))
MULTIPLY = Operation(np.multiply, _infix(exp.Mul))
DIVIDE = Operation(lambda a, b: a / _only(b != 0, b), lambda a, b: _over(a, call(exp.Nullif, b, 0)))
NEGATE = Operation(np.negative, lambda x: exp.Paren(this=exp.Neg(this=x)))
ABS = Operation(np.abs, _function(exp.Abs))
SIGN = Operation(np.sign, lambda x: double(call(exp.Sign, x)))
FLOOR = Operation(np.floor, _function(exp.Floor))
CEIL = Operation(np.ceil, _function(exp.Ceil))
SQRT = Operation(np.sqrt, lambda x: call(exp.Sqrt, case((x >= 0, x))), repeats=True)
LN = Operation(lambda x: np.log(_only(x > 0, x)), lambda x: call(exp.Ln, case((x > 0, x))), repeats=True)
LOG10 = Operation(
    lambda x: np.log10(_only(x > 0, x)),
    lambda x: exp.Anonymous(this="LOG10", expressions=[case((x > 0, x))]),
    repeats=True,
)


def _within_logs(x: Sql) -> Sql:
    return case((x < sql(-_LARGEST_LOG), -_LARGEST_LOG), (x < sql(_LARGEST_LOG), x))


EXP = Operation(np.exp, lambda x: call(exp.Exp, _within_logs(x)), repeats=True)


def _power(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _only(~np.isnan(x) & ~np.isnan(y), np.power(x, y))


def _power_sql(x: Sql, y: Sql) -> Sql:
    size = y * call(exp.Ln, call(exp.Nullif, call(exp.Abs, x), 0))
    is_real = (x > 0) | y.eq(call(exp.Floor, y))
    base = case(
        (x.eq(0), case((y >= 0, x))),
        (is_real & (call(exp.Abs, size) < sql(_LARGEST_LOG)), x),
    )
    vanishes = is_real & (size < sql(-_LARGEST_LOG))
    return case((vanishes, double(0)), otherwise=exp.Anonymous(this="POWER", expressions=[base, sql(y)]))


POWER = Operation(_power, _power_sql, repeats=True)


def _cut(x: Sql, half: float = 0) -> Sql:
    """Towards zero; with `half`, to the nearest, halves away from zero."""
    return call(exp.Sign, x) * call(exp.Floor, call(exp.Abs, x) + sql(half))


TRUNCATE = Operation(np.trunc, lambda x: exp.Paren(this=_cut(x)), repeats=True)
NEAREST = Operation(
    lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5), lambda x: exp.Paren(this=_cut(x, 0.5)), repeats=True
)


def _extreme(compute: np.ufunc, function: type[exp.Func]) -> Operation:
    """Blanks are passed over, which not every database would do by itself."""

    def to_sql(*values: Sql) -> Sql:
        spare = call(exp.Coalesce, *values)
        return call(function, *(call(exp.Coalesce, value, spare) for value in values))

    return Operation(lambda *values: reduce(compute, values), to_sql, repeats=True)


LEAST, GREATEST = _extreme(np.fmin, exp.Least), _extreme(np.fmax, exp.Greatest)


def _comparison(compare: Callable[[Any, Any], Any], node: type[exp.Expr]) -> Operation:
    def compute(a: Values, b: Values) -> np.ndarray:
        if isinstance(a, np.ndarray):
            return _only(~np.isnan(a) & ~np.isnan(b), compare(a, b))
        return compare_text(a, b)

    def compare_text(a: pa.Array, b: pa.Array) -> np.ndarray:
        return floats(pc.equal(a, b) if compare is operator.eq else pc.not_equal(a, b))

    return Operation(compute, _infix(node))


COMPARISONS: dict[type[exp.Expr], Operation] = {
    node: _comparison(compare, node)
    for node, compare in (
        (exp.EQ, operator.eq),
        (exp.NEQ, operator.ne),
        (exp.LT, operator.lt),
        (exp.LTE, operator.le),
        (exp.GT, operator.gt),
        (exp.GTE, operator.ge),
    )
}
AND = Operation(lambda a, b: np.where((a == 0) | (b == 0), 0.0, np.minimum(a, b)), _infix(exp.And))
OR = Operation(lambda a, b: np.where((a == 1) | (b == 1), 1.0, np.maximum(a, b)), _infix(exp.Or))
NOT = Operation(lambda x: 1 - x, lambda x: exp.Paren(this=exp.Not(this=x)))
IS_BLANK = Operation(lambda x: is_blank(x).astype(float), lambda x: exp.Paren(this=null(x)))


def one_of(choices: list[Any]) -> Operation:
    def compute(x: Values) -> np.ndarray:
        found = np.isin(x, choices) if isinstance(x, np.ndarray) else pc.is_in(x, pa.array(choices, x.type))
        return _only(~is_blank(x), np.asarray(found, float))

    return Operation(compute, lambda x: exp.Paren(this=among(x, choices)))


def like(pattern: str) -> Operation:
    return Operation(lambda x: floats(pc.match_like(x, pattern)), lambda x: _infix(exp.Like)(x, sql(pattern)))


def _first_true(*parts: Values) -> Values:
    """Of a condition, its value, the next condition and so on, and last the value for all other rows."""
    found = parts[-1]
    for condition, value in reversed(list(zip(parts[:-1:2], parts[1::2], strict=True))):
        found = _chosen(np.equal(condition, 1), value, found)
    return found


CASE = Operation(
    _first_true, lambda *parts: case(*zip(parts[:-1:2], parts[1::2], strict=True), otherwise=parts[-1])
)
COALESCE = Operation(
    lambda *values: reduce(lambda a, b: _chosen(is_blank(a), b, a), values), _function(exp.Coalesce)
)

LOWER = Operation(pc.utf8_lower, _function(exp.Lower))
UPPER = Operation(pc.utf8_upper, _function(exp.Upper))
LENGTH = Operation(lambda x: floats(pc.utf8_length(x)), lambda x: double(call(exp.Length, x)))


def first_letters(n: int) -> Operation:
    return Operation(lambda x: pc.utf8_slice_codeunits(x, 0, n), lambda x: call(exp.Substring, x, 1, n))


def as_dates(days: np.ndarray) -> pa.Array:
    return pa.array(np.nan_to_num(days).astype(np.int32), pa.date32(), mask=np.isnan(days))


def as_date_sql(days: Sql) -> Sql:
    start = exp.cast(sql("1970-01-01"), "date")
    return exp.cast(exp.DateAdd(this=start, expression=exp.cast(days, "int"), unit=exp.var("DAY")), "date")


def _date_part(name: str) -> Operation:
    return Operation(
        lambda x: floats(pc.call_function(name.lower(), [as_dates(x)])),
        lambda x: double(exp.Extract(this=exp.var(name), expression=as_date_sql(x))),
    )


DATE_PARTS = {name: _date_part(name) for name in ("YEAR", "QUARTER", "MONTH", "DAY")}
