"""What every transform provides."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, ClassVar, Self

from segmentation.core.documents import Record
from segmentation.features.recipe import Recipe
from segmentation.tables import Dataset, Kind

if TYPE_CHECKING:
    from segmentation.sql.building import Reasons, Sql, Stages


class Transform(Record):
    """Makes one table of another. A subclass's fields are what it learns; `Model` has the same ones."""

    setting: ClassVar[str]  # the field of the recipe that asks for it
    is_row_wise: ClassVar[bool] = False  # looks at one row at a time, and so can run on each partition
    needs_whole_table: ClassVar[str]  # otherwise, its refusal of a table in partitions
    noun: ClassVar[str | None] = None  # what its rows are, if no longer those that it was given

    recipe: Recipe

    @classmethod
    def is_asked_for(cls, recipe: Recipe) -> bool:
        return bool(getattr(recipe, cls.setting))

    @classmethod
    @abstractmethod
    def fit(cls, dataset: Dataset, recipe: Recipe) -> tuple[Self, Dataset]:
        """The transform, whose recipe spells out what was left open, and the table that it makes."""

    @abstractmethod
    def apply(self, dataset: Dataset, features: Collection[str]) -> Dataset:
        """The same for a later table, of which a model needs these features."""

    @abstractmethod
    def to_sql(self, table: "Sql", stages: "Stages", features: Mapping[str, Kind]) -> "tuple[Sql, Reasons]":
        """The counterpart of `apply` as a subquery, and when to leave one of its rows out."""

    @abstractmethod
    def describe(self) -> dict[str, object]:
        """Its lines among a report's settings."""

    @abstractmethod
    def columns(self) -> list[str]:
        """Those that it reads."""

    def needs(self, features: Mapping[str, Kind]) -> Mapping[str, Kind]:
        """What the transform before it must supply, for this one to supply these features."""
        return features

    def learned(self) -> dict[str, object]:
        return {name: value for name, value in self if name != "recipe"}
