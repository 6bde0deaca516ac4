"""A checked expression: a tree of operations whose kinds agree, to compute on columns or to write as SQL."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from sqlglot import exp

from segmentation.features.expressions.operations import Operation, Values
from segmentation.sql.building import Sql, Stages, double, sql
from segmentation.tables import Kind

TEXT = pa.large_string()
_SQL_TYPES = {"number": "double", "date": "double", "yesno": "boolean", "text": "text", "empty": "double"}


@dataclass(frozen=True, eq=False)
class Term:
    """An operation on `arguments`, a `column` read as this kind, or else a constant. A date is its day."""

    kind: Kind
    operation: Operation | None = None
    arguments: tuple["Term", ...] = ()
    column: str | None = None
    value: float | str | None = None
    unit: str = ""
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", 1 + max((term.depth for term in self.arguments), default=0))

    @property
    def is_constant(self) -> bool:
        return self.operation is None and self.column is None

    def columns(self) -> Iterator["Term"]:
        seen, waiting = set(), [self]
        while waiting:
            if (term := waiting.pop()) not in seen:
                seen.add(term)
                waiting += reversed(term.arguments)
                if term.column is not None:
                    yield term

    def compute(self, read: Callable[[str, Kind], Values], n_rows: int) -> Values:
        # Only the terms that are used twice are kept, so that a long sum holds few arrays at a time.
        known: dict[Term, Values] = {}
        shared = self._shared()

        def of(term: Term) -> Values:
            if term in known:
                return known[term]
            if term.operation:
                values = term.operation.compute(*[of(argument) for argument in term.arguments])
            elif term.column is not None:
                values = read(term.column, term.kind)
            elif term.kind == "text":
                values = pa.repeat(pa.scalar(term.value, TEXT), n_rows)
            else:
                values = np.broadcast_to(np.nan if term.value is None else float(term.value), n_rows)
            return known.setdefault(term, values) if term in shared else values

        with np.errstate(all="ignore"):
            return of(self)

    def to_sql(self, read: Callable[[str, Kind], Sql], stages: Stages) -> Sql:
        known: dict[Term, Sql] = {}
        shared = self._shared()

        def once(term: Term) -> Sql:
            if term not in known:
                value = of(term)
                known[term] = stages.named("term", value) if term.operation else value
            return known[term].copy()

        def of(term: Term) -> Sql:
            if operation := term.operation:
                parts = [once(a) if operation.repeats or a in shared else of(a) for a in term.arguments]
                return operation.to_sql(*parts)
            if term.column is not None:
                return read(term.column, term.kind)
            if term.value is None:
                return exp.cast(exp.null(), _SQL_TYPES[term.kind])
            if term.kind == "yesno":
                return sql(bool(term.value))
            return sql(term.value) if term.kind == "text" else double(term.value)

        return of(self)

    def _shared(self) -> set["Term"]:
        seen, shared, waiting = set(), set(), [self]
        while waiting:
            if (term := waiting.pop()) in seen:
                shared.add(term)
            else:
                seen.add(term)
                waiting += term.arguments
        return shared
