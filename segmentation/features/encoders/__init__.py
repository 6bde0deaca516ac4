"""One file for each kind of column: how it is read, fitted, replayed, put in words and written in SQL."""

from segmentation.features.encoders.base import Encoder
from segmentation.features.encoders.category import CategoryEncoder
from segmentation.features.encoders.date import DateEncoder
from segmentation.features.encoders.number import NumberEncoder
from segmentation.features.encoders.ordered import OrderedEncoder
from segmentation.features.encoders.yesno import YesNoEncoder
from segmentation.features.recipe import Recipe
from segmentation.tables import Column

# A column goes to the first that suits it.
ENCODERS: list[type[Encoder]] = [OrderedEncoder, CategoryEncoder, DateEncoder, YesNoEncoder, NumberEncoder]


def encoder_for(column: Column, recipe: Recipe) -> type[Encoder]:
    return next(encoder for encoder in ENCODERS if encoder.suits(column, recipe))


def restored(stored: object) -> object:
    """An encoder from its fields in a model's JSON."""
    if not isinstance(stored, dict):
        return stored
    for encoder in ENCODERS:
        if encoder.model_fields["kind"].default == stored.get("kind"):
            return encoder.model_validate(stored)
    raise ValueError("there is no such kind of feature")
