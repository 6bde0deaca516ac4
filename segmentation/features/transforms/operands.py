"""How an expression reads a column: settled at the fit, and repeated on later tables and in SQL."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
from pydantic import Field

from segmentation.core.documents import Record
from segmentation.core.notices import SegmentationError
from segmentation.core.read_options import DateOrder, Decimal, Tick
from segmentation.features.answers.order import key, scored
from segmentation.features.encoders.ordered import OrderedVariable, scored_sql
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import Recipe
from segmentation.features.variables import without
from segmentation.tables import Column, Dataset, Kind
from segmentation.tables.reading import FIRST_YEAR

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages


class Operand(Record):
    """An expression may want another `kind` than the column's own, such as the cells of a code."""

    kind: Kind
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    first_year: int = FIRST_YEAR
    unit: str = ""
    unknown: tuple[float, ...] = ()
    is_duration: bool = False
    # For ordered or labelled answers: the number that each text stands for.
    scores: dict[str, float | None] = Field(default_factory=dict)
    tick: Tick | None = None

    @classmethod
    def of(cls, dataset: Dataset, name: str, recipe: Recipe) -> Self:
        column, asked = dataset.columns[name], Questionnaire.of(dataset, recipe)
        is_counted = column.kind in ("number", "yesno")
        variable = asked.variable(column, recipe) if is_counted or name in asked.orders else None
        scores: dict[str, float | None] = {key(label): code for code, label in column.value_labels.items()}
        if isinstance(variable, OrderedVariable):
            scores = variable.spellings
        return cls(
            kind=column.kind,
            decimal=column.decimal,
            date_order=column.date_order,
            first_year=column.first_year,
            unit=column.unit,
            unknown=variable.unknown if variable and is_counted else (),
            is_duration=column.is_duration,
            scores=scores if column.kind == "text" else {},
            tick=column.tick,
        )

    def read(self, column: Column, kind: Kind) -> np.ndarray | pa.Array:
        if kind == "text":
            return column.text.cast(pa.large_string())
        if self.scores:
            return scored(column.as_written(), self.scores)[0]
        if self.is_duration:
            column = column.as_duration()
        elif kind == "date":
            column = column.as_kind(kind, date_order=self.date_order, first_year=self.first_year)
        elif not self.tick:
            column = column.as_written().as_kind(kind, decimal=self.decimal)
        if column.ambiguity:
            raise SegmentationError(column.ambiguity)
        if kind == "date":
            return np.floor(column.values)
        return without(self.unknown, np.where(np.isinf(column.values), np.nan, column.values))

    def to_sql(self, stages: "Stages", name: str, kind: Kind) -> "tuple[Sql, Sql | None]":
        """The counterpart of `read`, and when SQL cannot be sure of the cell."""
        from segmentation.sql import cells
        from segmentation.sql.building import among, case

        if kind == "text":
            return (cells.code if self.kind == "number" else cells.key)(stages, name), None
        if self.scores:
            return scored_sql(stages, name, self.scores), None
        if self.tick:
            value, doubtful = cells.ticked(stages, self.tick)
        elif self.is_duration:
            value, doubtful = cells.duration(stages, name)
        elif kind == "date":
            value, doubtful = cells.day(stages, name, order=self.date_order, first_year=self.first_year)
        else:
            value, doubtful = cells.as_kind(
                stages, name, kind, decimal=self.decimal, unit=self.unit, order=None
            )
        if self.unknown:
            value = stages.named("known", case((~among(value, self.unknown), value)))
        return (stages.named("is_yes", value.eq(1)) if kind == "yesno" else value), doubtful
