"""From the table as read to the rows that are segmented: fitted once, and replayed on later tables."""

from collections.abc import Iterable
from typing import Any

from segmentation.core.documents import Record
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.base import Transform
from segmentation.features.transforms.duplicates import Duplicates
from segmentation.features.transforms.rfm.transform import Rfm

# In the order in which they run.
TRANSFORMS: list[type[Transform]] = [Duplicates, Rfm]


def asked_for(recipe: Recipe) -> list[type[Transform]]:
    return [transform for transform in TRANSFORMS if getattr(recipe, transform.setting)]


def learned(transforms: Iterable[Transform]) -> dict[str, Any]:
    """The fields for a model to store."""
    return {name: value for transform in transforms for name, value in transform if name != "recipe"}


def restored(recipe: Recipe, model: Record) -> list[Transform]:
    return [transform.model_validate(model, from_attributes=True) for transform in asked_for(recipe)]
