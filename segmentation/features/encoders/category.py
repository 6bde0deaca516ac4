"""Categories: text, and any column that the user calls one."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, model_validator

from segmentation import tables
from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.core.weighted import ROUNDING, Distribution, are_even, settled
from segmentation.features.encoders.base import ColumnSql, ColumnValues, Encoder, snapped
from segmentation.features.recipe import Recipe
from segmentation.features.variables import Variable, categories
from segmentation.tables import Column, Kind

if TYPE_CHECKING:
    from segmentation.sql.building import Stages

RARE_LEVEL = 0.01
MOST_LEVELS = 20
UNSEEN = -1


class CategoryVariable(Variable):
    is_measured = False


def commonest_first(variable: Variable, weights: np.ndarray | None) -> Variable:
    """A category with its levels in the order of their weight, if that is not their number of rows."""
    if weights is None or not isinstance(variable, CategoryVariable) or are_even(weights[weights > 0]):
        return variable
    levels = np.array(variable.levels, object)
    order = np.lexsort((levels, -settled(_shares(variable, weights))))
    codes = np.append(order.argsort(), np.nan)[np.nan_to_num(variable.values, nan=-1).astype(np.intp)]
    return replace(variable, values=codes, levels=tuple(levels[order]))


def _shares(variable: Variable, weights: np.ndarray) -> np.ndarray:
    found = Distribution.of(variable.values, weights)
    return np.bincount(found.values.astype(np.intp), found.masses, len(variable.levels)) / (found.mass or 1)


class CategoryEncoder(Encoder):
    """One-hot, less each level's share, times `factor`.

    Levels in `pooled` share one last coordinate. A blank, or a level never seen, sits at the average.
    """

    reads_as, is_graded = "text", False
    kind: str = "category"
    levels: tuple[str, ...] = Field(min_length=1)
    pooled: tuple[str, ...] = ()
    shares: tuple[float, ...]
    factor: float = Field(gt=0)

    @model_validator(mode="after")
    def _one_share_a_level(self) -> Self:
        if len(self.shares) != self.width:
            raise ValueError("levels and shares differ in number")
        return self

    @classmethod
    def suits(cls, column: Column, recipe: Recipe) -> bool:
        return column.kind in ("text", "empty") or recipe.choice(column.name).categorical

    @classmethod
    def variable(cls, column: Column, recipe: Recipe) -> Variable:
        codes, levels = categories(column)
        return CategoryVariable(column.name, codes, recipe.choice(column.name).alias, levels=levels)

    @classmethod
    def fit(cls, column: Column, variable: Variable, weights: np.ndarray, recipe: Recipe) -> Self:
        variable = commonest_first(variable, weights)
        levels, shares = np.array(variable.levels, object), _shares(variable, weights)
        if levels.size > 10_000 or (shares.max() < RARE_LEVEL and levels.size > MOST_LEVELS):
            raise SegmentationError(
                f'"{column.name}" has {levels.size:,} different values, too many to compare rows by; '
                "remove it from the features or group its values."
            )
        is_common = shares >= RARE_LEVEL - ROUNDING
        own = is_common & (is_common.cumsum() <= MOST_LEVELS)
        shares = shares if own.all() else np.append(shares[own], shares[~own].sum())
        spread = math.sqrt(max(0, 1 - (shares**2).sum())) or 1
        factor = recipe.choice(column.name).weight / (spread if recipe.scale else 1)
        named, pooled = tuple(levels[own]), tuple(levels[~own])
        return cls(column=column.name, levels=named, pooled=pooled, shares=tuple(shares), factor=factor)

    def read(self, column: Column) -> ColumnValues:
        """Each row's value is the number of its level's coordinate, or `UNSEEN`."""
        known = pa.array(self.levels + self.pooled, column.text.type)
        found = pc.index_in(column.text, value_set=known).fill_null(UNSEEN).to_numpy(zero_copy_only=False)
        blank = column.text.is_null().to_numpy(zero_copy_only=False)
        codes = np.where(blank, np.nan, np.minimum(found, len(self.levels)))
        if (new := np.flatnonzero(codes == UNSEEN)).size and (by_value := self._by_value()):
            kind, known_values = by_value
            codes[new] = pd.Series(column.as_kind(kind).values[new]).map(known_values).fillna(UNSEEN)
        return ColumnValues(codes, unseen=np.flatnonzero(codes == UNSEEN))

    def _by_value(self) -> tuple[Kind, dict[float, int]] | None:
        """If the levels are numbers or answers, their coordinates by value: "1.0" is the level "1"."""
        levels = tables.read(pd.DataFrame({"level": self.levels + self.pooled})).column("level")
        if levels.kind not in ("number", "yesno"):
            return None
        found = reversed(list(enumerate(levels.values.tolist())))
        return levels.kind, {value: min(at, len(self.levels)) for at, value in found if not np.isnan(value)}

    def encode(self, values: np.ndarray) -> np.ndarray:
        table = np.vstack([(np.eye(self.width) - self.shares) * self.factor, np.zeros(self.width)])
        return table[np.nan_to_num(values, nan=UNSEEN).astype(np.intp)]

    def to_sql(self, stages: "Stages") -> ColumnSql:
        from segmentation.sql import cells
        from segmentation.sql.building import case, double, lookup, null

        name = cells.key(stages, self.column)
        codes = {level: min(at, len(self.levels)) for at, level in enumerate(self.levels + self.pooled)}
        branches = lookup(name, codes)
        if by_value := self._by_value():
            parsed = cells.as_kind(stages, self.column, by_value[0], decimal=".", unit="", order=None)
            branches += lookup(parsed.value, by_value[1])
        level = stages.named("level", case((null(name), None), *branches, otherwise=UNSEEN))
        table = snapped(self.encode(np.arange(self.width))).tolist()
        one_hot = [
            double(case((level.eq(at), table[at][at]), (level >= 0, table[at - 1][at]), otherwise=0.0))
            for at in range(self.width)
        ]
        return ColumnSql(level, one_hot, unseen=level.eq(UNSEEN))

    def describe(self, variable: Variable, *, can_fill: bool) -> str:
        pooled = f", {len(self.pooled):,} rare ones pooled" if self.pooled else ""
        return f"{phrases.count(len(self.levels), 'level')} compared{pooled}"

    def position(self, coordinates: np.ndarray) -> np.ndarray:
        """A row's level, and a centre's commonest."""
        return (coordinates / self.factor + self.shares).argmax(axis=1)

    def resembles(self, later: Encoder) -> bool:
        return isinstance(later, CategoryEncoder) and (self.levels, self.width) == (later.levels, later.width)

    @property
    def coordinate_levels(self) -> tuple[str, ...]:
        return (*self.levels, "other") if self.pooled else self.levels
