"""A derived column or one condition of the filter, checked against a table's columns."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa
from sqlglot import exp

from segmentation.core import phrases
from segmentation.core.notices import Option, SegmentationError
from segmentation.features.expressions import operations, syntax
from segmentation.features.expressions.checking import Checker
from segmentation.features.expressions.terms import Term
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.operands import Operand
from segmentation.sql.building import Derived, Sql, Stages, call, case, double
from segmentation.tables import Column, Dataset, Kind, reshaping


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula:
    """`name` is None for a condition. `made_from` has the columns behind those that it `reads`, too."""

    name: str | None
    text: str
    term: Term
    reads: dict[str, Operand]
    made_from: tuple[str, ...]
    uses_today: bool
    sought: tuple[tuple[str, str], ...]

    @property
    def reason(self) -> str:
        """Why a row that fails this condition has no segment."""
        line = " ".join(self.text.split())
        return f"does not meet {line if len(line) <= 100 else line[:99] + '…'}"

    def values(self, dataset: Dataset) -> operations.Values:
        return self.term.compute(
            lambda name, kind: self.reads[name].read(dataset.columns[name], kind), dataset.n_rows
        )

    def column(self, dataset: Dataset) -> Column:
        values, kind = self.values(dataset), self.term.kind
        if not isinstance(values, np.ndarray):
            cells = values
        elif kind == "date":
            cells = operations.as_dates(values)
        else:
            # Adding zero turns -0 into 0.
            cells = pa.array(values + 0.0, from_pandas=True).cast(
                pa.bool_() if kind == "yesno" else pa.float64()
            )
            # As a file's column of ones and zeros would be read.
            known = values[~np.isnan(values)]
            is_flag = known.size and (known.min(), known.max()) == (0, 1) and np.isin(known, (0, 1)).all()
            kind = "yesno" if is_flag else kind
        kind = "empty" if cells.null_count == len(cells) else kind
        return reshaping.computed(str(self.name), cells, kind, made_from=self.made_from, unit=self.term.unit)

    def to_sql(self, stages: Stages) -> None:
        doubts: dict[str, Sql] = {}

        def read(name: str, kind: Kind) -> Sql:
            value, doubtful = self.reads[name].to_sql(stages, name, kind)
            if doubtful is not None and name not in stages.derived:
                doubts[name] = doubtful
            return value.copy()

        value = stages.named("derived" if self.name else "meets", self.term.to_sql(read, stages))
        stages.unread |= doubts
        if self.name is None:
            unsure = [stages.unread[name] for name in self.made_from if name in stages.unread]
            fails = ~exp.paren(exp.or_(call(exp.Coalesce, value, False), *unsure))
            stages.aside.append((fails, f"Left out: {self.reason}"))
            return
        kind = self.term.kind
        cell = stages.named("date", operations.as_date_sql(value)) if kind == "date" else value
        if kind == "yesno":
            value = stages.named("one", double(case((value, 1), (~value, 0))))
        stages.derived[self.name] = Derived(kind, cell, value)


def checked(
    derive: Mapping[str, str],
    conditions: Iterable[str],
    columns: Collection[str],
    operand: Callable[[str], Operand],
    recipe: Recipe,
) -> list[Formula]:
    """All of them, in the order in which they run, before any has run."""
    found: list[Formula] = []
    made: dict[str, Formula] = {}

    def describe(name: str) -> Operand:
        if name not in made:
            return operand(name)
        term = made[name].term
        return Operand(kind=term.kind, unit=term.unit, unknown=recipe.choice(name).unknown or ())

    for name, text in [*derive.items(), *((None, text) for text in conditions)]:
        checker = Checker(
            columns=[*dict.fromkeys([*columns, *made])],
            derived=made,
            describe=describe,
            today=recipe.today or date.today(),
        )
        try:
            for other in syntax.names_in(text, [*columns, *derive]):
                if other in derive and other == name:
                    raise syntax.Fault("is made from itself; give the new column another name")
                if other in derive and other not in made:
                    raise syntax.Fault(f'uses "{other}", which is derived after it; derive that one first')
            term = checker.value(text) if name else checker.condition(text)
        except syntax.Fault as fault:
            subject = f'The derived column "{name}"' if name else "The filter"
            ending = "" if str(fault).endswith("?") else "."
            setting = Option("derive" if name else "where")
            raise SegmentationError(subject, setting, f" {fault}{ending}") from None
        reads = {str(part.column): describe(str(part.column)) for part in term.columns()}
        behind = [source for other in reads if other in made for source in made[other].made_from]
        formula = Formula(
            name=name,
            text=text,
            term=term,
            reads=reads,
            made_from=tuple(dict.fromkeys([*reads, *behind])),
            uses_today=checker.uses_today,
            sought=tuple(checker.sought),
        )
        found.append(formula)
        made |= {name: formula} if name else {}
    return found


def applied(formulas: Iterable[Formula], dataset: Dataset) -> Dataset:
    """With the derived columns, and each row that fails a condition set aside for the first that it fails."""
    for formula in formulas:
        if formula.name is None:
            fails = np.not_equal(formula.values(dataset), 1) & reshaping.not_aside(dataset)
            fails[dataset.aside.get(formula.reason, [])] = True
            rows = np.flatnonzero(fails)
            dataset = replace(dataset, aside=dataset.aside | {formula.reason: rows}) if rows.size else dataset
            continue
        column = formula.column(dataset)
        if column.name in dataset.columns and not _agree(dataset.columns[column.name], column, formula):
            raise SegmentationError(
                f"{dataset.name} has a column {phrases.excerpt(column.name)} already, with other values; "
                "rename that one or the derived one",
                Option("derive"),
                ".",
            )
        dataset = reshaping.with_column(dataset, column)
    return dataset


def _agree(own: Column, derived: Column, formula: Formula) -> bool:
    """As they do in rows that were exported with this column."""
    if formula.term.kind == "text":
        return own.text.cast(pa.large_string()).equals(derived.text.cast(pa.large_string()))
    return np.allclose(own.as_kind(formula.term.kind).values, derived.values, 1e-9, 0, equal_nan=True)
