"""Dates, counted in days before a reference date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field

from segmentation.core import phrases
from segmentation.core.notices import Notice
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.recipe import Recipe
from segmentation.features.variables import EPOCH, Variable, days_before, last_day
from segmentation.tables import Column
from segmentation.tables.reading import FIRST_YEAR

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages


@dataclass(frozen=True, eq=False, kw_only=True)
class DateVariable(Variable):
    reference: date

    @property
    def counted_from(self) -> str:
        return f"days before {self.reference}"

    def outline(self) -> str:
        return f"{super().outline()} days before"


class DateEncoder(ScaleEncoder):
    reads_as = "date"
    kind: str = "date"
    reference: date
    first_year: int = Field(
        default=FIRST_YEAR, ge=1800, le=FIRST_YEAR, exclude_if=lambda year: year == FIRST_YEAR
    )

    @classmethod
    def variable(cls, column: Column, recipe: Recipe) -> Variable:
        reference = recipe.reference_date or last_day(column.values)
        days = days_before(reference, column.values)
        return DateVariable(column.name, days, recipe.choice(column.name).alias, reference=reference)

    def _typed(self, column: Column) -> Column:
        return column.as_kind("date", date_order=self.date_order, first_year=self.first_year)

    def _parse(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        days, unreadable = super()._parse(column)
        return days_before(self.reference, days), unreadable

    def _parse_sql(self, stages: "Stages") -> "tuple[Sql, Sql | None]":
        from segmentation.sql import cells

        day, unreadable = cells.day(stages, self.column, order=self.date_order, first_year=self.first_year)
        return stages.named("days_before", (self.reference - EPOCH).days - day), unreadable

    def notices(self, column: Column) -> Iterator[Notice]:
        yield from super().notices(column)
        if later := int((self.read(column).values < 0).sum()):
            text = (
                f'"{self.column}" counts days before {self.reference}, and is later in '
                f"{phrases.count(later, 'row')}; refit to count from the new table's last day."
            )
            yield Notice("dates_after_reference", text)

    def moved_on(self, column: Column) -> Self:
        latest = np.nanmin(self.read(column).values, initial=0)
        return self.but(reference=self.reference - timedelta(days=latest))
