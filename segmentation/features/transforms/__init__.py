"""From the table as read to the rows that are segmented: fitted once, and replayed on later tables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from segmentation.core.documents import Record
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.base import Transform
from segmentation.features.transforms.duplicates import Duplicates
from segmentation.features.transforms.rfm.transform import Rfm
from segmentation.features.transforms.shaping import CustomerShaping, Shaping
from segmentation.tables import Dataset, Kind
from segmentation.tables.reshaping import without_columns

# In the order in which they run.
TRANSFORMS: list[type[Transform]] = [Shaping, Duplicates, Rfm, CustomerShaping]


def asked_for(recipe: Recipe) -> list[type[Transform]]:
    return [transform for transform in TRANSFORMS if transform.is_asked_for(recipe)]


def learned(transforms: Iterable[Transform]) -> dict[str, Any]:
    """The fields for a model to store."""
    return {name: value for transform in transforms for name, value in transform.learned().items()}


def restored(recipe: Recipe, model: Record) -> list[Transform]:
    return [transform.model_validate(model, from_attributes=True) for transform in asked_for(recipe)]


def replayed(transforms: Iterable[Transform], dataset: Dataset, features: Collection[str]) -> Dataset:
    for transform in transforms:
        dataset = transform.apply(dataset, features)
    return dataset


def sources(transforms: Sequence[Transform], columns: Iterable[str]) -> list[str]:
    """What a table must have, for row-wise transforms to supply these columns and to filter it."""
    wanted: Mapping[str, Kind] = dict.fromkeys(columns, "text")
    for transform in reversed(transforms):
        wanted = transform.needs(wanted)
    return list(wanted)


def rederived(recipe: Recipe, model: Record, dataset: Dataset, made_by: Recipe) -> Dataset:
    """A table that another recipe has made, with the derived features as the model defines them."""
    recipe, features = recipe.but(where=None, today=made_by.today or recipe.today), recipe.features or ()
    differing = {name for name, text in recipe.derive.items() if made_by.derive.get(name) != text}
    if differing.isdisjoint(recipe.behind(features)):
        return dataset
    stale = [n for n in made_by.derive if n in dataset.columns and differing & recipe.behind([n])]
    row_wise = [transform for transform in restored(recipe, model) if transform.is_row_wise]
    return replayed(row_wise, without_columns(dataset, stale), features)
