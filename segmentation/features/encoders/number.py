"""Numbers: amounts, counts and years, without the codes that stand for "unknown"."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.recipe import Recipe
from segmentation.features.variables import Variable, without
from segmentation.tables import Column

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages

_SURVEY_CODES = (-7, -8, -9, -77, -88, -97, -98, -99)
_MOST_CODED = 0.2


class NumberVariable(Variable):
    is_quantity = has_total = True

    @cached_property
    def is_year(self) -> bool:
        known = self.values[np.isfinite(self.values)]
        if not known.size or self.unit:
            return False
        return bool(np.mean((known >= 1880) & (known <= 2100) & (known == np.round(known))) >= 0.98)

    def format(self, value: float, *, digits: int = 3) -> str:
        if self.is_year and np.isfinite(value):
            return f"{value:.1f}".removesuffix(".0")
        return super().format(value, digits=digits)


class NumberEncoder(ScaleEncoder):
    reads_as = "number"
    kind: str = "number"
    is_duration: bool = Field(default=False, exclude_if=lambda is_set: not is_set)

    @classmethod
    def variable(cls, column: Column, recipe: Recipe) -> Variable:
        choice, values = recipe.choice(column.name), column.values
        unknown = choice.unknown or ()
        # A -1 that an expression has worked out is no code.
        if choice.unknown is None and column.heading.made_from is None:
            unknown = _negative_codes(values) + _high_code(values)
        return NumberVariable(column.name, without(unknown, values), choice.alias, column.unit, unknown)

    def _typed(self, column: Column) -> Column:
        return column.as_duration() if self.is_duration else super()._typed(column)

    def _parse_sql(self, stages: "Stages") -> "tuple[Sql, Sql | None]":
        from segmentation.sql.cells import duration

        return duration(stages, self.column) if self.is_duration else super()._parse_sql(stages)


def _negative_codes(values: np.ndarray) -> tuple[float, ...]:
    """-1 or -999 as the only negative value of a count or an amount; or a survey's -8 and -9."""
    negative = values[values < 0]
    if not negative.size:
        return ()
    is_rare = negative.size <= _MOST_CODED * values.size and np.isin(negative[:100], _SURVEY_CODES).all()
    if is_rare and np.isin(negative, _SURVEY_CODES).all() and _is_scale(values[values >= 0]):
        return tuple(np.unique(negative).tolist())
    is_code = negative.min() == negative.max() and re.fullmatch(r"-(10*|9+)\.0", str(negative[0]))
    if not is_code:
        return ()
    others = np.unique(values[values >= 0])
    # Beside 1 and 2, a -1 is off the scale; beside 0 and 1 it is a step of it.
    is_off_scale = _is_scale(others) and others[0] - negative[0] > 1
    return (float(negative[0]),) if others.size > 3 or is_off_scale else ()


def _high_code(values: np.ndarray) -> tuple[float, ...]:
    """99 on a scale of 1 to 5, or 999 as an age: repeated, and far beyond everything else."""
    top = float(np.fmax.reduce(values))
    if not re.fullmatch(r"9{2,3}0*\.0", str(top)):
        return ()
    others = values[values < top]
    is_rare = 1 < np.count_nonzero(values == top) <= _MOST_CODED * values.size
    return (top,) if is_rare and _is_scale(others) and 8 * others.max() <= top else ()


def _is_scale(values: np.ndarray) -> bool:
    """Mostly even steps, as answers and ages have and a price list has not."""
    levels = np.unique(values)
    steps = np.diff(levels)
    if steps.size and levels[0] in (0, 1) and (steps == 1).all():
        return True
    return bool(steps.size > 2 and np.isclose(steps, steps.min()).mean() >= 0.8)
