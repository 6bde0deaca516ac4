"""How an expression reads a column: settled at the fit, and repeated on later tables and in SQL."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from segmentation.core.documents import Record
from segmentation.core.notices import SegmentationError
from segmentation.core.read_options import DateOrder, Decimal, Tick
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
    is_coded: bool = False  # words that stand for numbers, as in an SPSS file
    tick: Tick | None = None

    @classmethod
    def of(cls, dataset: Dataset, name: str, recipe: Recipe) -> Self:
        column, is_counted = dataset.columns[name], dataset.columns[name].kind in ("number", "yesno")
        unknown = Questionnaire.of(dataset, recipe).variable(column, recipe).unknown if is_counted else ()
        return cls(
            kind=column.kind,
            decimal=column.decimal,
            date_order=column.date_order,
            first_year=column.first_year,
            unit=column.unit,
            unknown=unknown,
            is_duration=column.is_duration,
            is_coded=column.kind == "text" and bool(column.value_labels),
            tick=column.tick,
        )

    def read(self, column: Column, kind: Kind) -> np.ndarray | pa.Array:
        if kind == "text":
            return column.text.cast(pa.large_string())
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
            return cells.key(stages, name), None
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
