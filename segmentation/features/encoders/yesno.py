"""Yes and no, as 1 and 0."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field

from segmentation.core import phrases
from segmentation.core.read_options import Tick
from segmentation.core.weighted import Distribution
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.recipe import Recipe
from segmentation.features.variables import Variable, without
from segmentation.tables import Column

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages


@dataclass(frozen=True, eq=False)
class YesNoVariable(Variable):
    is_measured, has_total = False, True

    option: str = ""  # of a column of lists; the name is the question and then this

    @property
    def telling_levels(self) -> dict[int, str | None]:
        return {1: None}

    def format(self, value: float, *, digits: int = 3) -> str:
        return phrases.percent(value)

    def outline(self) -> str:
        return f"{self.format(np.nanmean(self.values))} yes"

    def level_words(self, level: int, *, holds: bool = True, subject: str = "") -> str:
        return super().level_words(level if holds else 1 - level, subject=subject)


class YesNoEncoder(ScaleEncoder):
    reads_as, needs_scaling, is_graded = "yesno", False, False
    kind: str = "yesno"
    tick: Tick | None = Field(default=None, exclude_if=lambda tick: not tick)

    @classmethod
    def variable(cls, column: Column, recipe: Recipe) -> Variable:
        choice = recipe.choice(column.name)
        unknown = choice.unknown or ()
        values = without(unknown, column.values)
        option = column.tick.option if column.tick else ""
        return YesNoVariable(column.name, values, choice.alias, column.unit, unknown, ("no", "yes"), option)

    @property
    def ticks(self) -> dict[str, Tick]:
        return {self.column: self.tick} if self.tick else {}

    def _typed(self, column: Column) -> Column:
        return column if self.tick else super()._typed(column)

    def _parse_sql(self, stages: "Stages") -> "tuple[Sql, Sql | None]":
        from segmentation.sql.cells import ticked

        return ticked(stages, self.tick) if self.tick else super()._parse_sql(stages)

    def _shaped(self, known: Distribution, recipe: Recipe) -> Self:
        """Two values need no log or cap, and their median would answer for a blank."""
        return self.but(fill=known.mean)
