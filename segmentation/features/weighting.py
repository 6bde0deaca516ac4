"""The column that says how many people each row stands for."""

from dataclasses import dataclass

import numpy as np

from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.features.roles import Role, assign_roles
from segmentation.tables import Column, Dataset


@dataclass(frozen=True, eq=False)
class Weighting:
    """`weights` has one for each row: 0 where it is unusable, and the others with a mean of 1."""

    column: str | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe) -> "Weighting":
        if not recipe.row_weight:
            return cls()
        column = dataset.column(recipe.row_weight)
        weights = usable(column)
        if np.count_nonzero(weights) < 2:
            raise SegmentationError(
                f'"{column.name}" cannot be the row weight, as it holds no positive numbers; '
                "choose another column, or none."
            )
        weights /= weights.max()
        return cls(column.name, weights / weights[weights > 0].mean())

    def roles(self, dataset: Dataset, recipe: Recipe) -> dict[str, Role]:
        """Every column's role, the weight having none."""
        if self.column is None:
            return assign_roles(dataset, recipe)
        if self.column in (*(recipe.features or ()), recipe.label):
            raise SegmentationError(
                f"{phrases.quoted([self.column])} is the row weight, so it cannot be a feature or the label."
            )
        roles = assign_roles(dataset, recipe.with_column(self.column, role="ignored"))
        return roles | {self.column: Role("ignored", "The row weight")}


def usable(column: Column) -> np.ndarray:
    """Its values as weights: 0 for a blank, a word or a negative number."""
    return np.where(np.isfinite(column.values) & (column.values > 0), column.values, 0.0)
