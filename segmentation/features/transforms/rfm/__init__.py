"""Transactions to customers: recency, frequency and monetary value."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import TYPE_CHECKING, Self

from segmentation.features.recipe import Recipe, Transactions
from segmentation.features.transforms.base import Transform
from segmentation.features.transforms.rfm.columns import MEASURES, Spelling, guess_columns, spellings_of
from segmentation.features.transforms.rfm.customers import customers
from segmentation.notices import SegmentationError
from segmentation.tables import Dataset, Kind

if TYPE_CHECKING:
    from segmentation.sql.building import Reasons, Sql, Stages


class Rfm(Transform):
    setting, noun = "transactions", "customer"

    recency_from: date | None
    spellings: dict[str, Spelling]

    @classmethod
    def fit(cls, dataset: Dataset, recipe: Recipe) -> tuple[Self, Dataset]:
        parts = guess_columns(dataset, recipe.transactions or Transactions())
        table, recency_from = customers(dataset, parts, {}, reference=recipe.reference_date)
        if not table.column("frequency").values.any():
            raise SegmentationError(
                f"Every amount in {dataset.name} is negative, which marks a return; "
                "make the purchases positive."
            )
        recipe = recipe.but(
            transactions=parts, features=MEASURES if recipe.features is None else recipe.features
        )
        return cls(recipe=recipe, recency_from=recency_from, spellings=spellings_of(dataset, parts)), table

    def apply(self, dataset: Dataset, features: Collection[str]) -> Dataset:
        """A table that has the features already is one of customers."""
        if dataset.columns.keys() >= set(features):
            return dataset
        return customers(dataset, self._parts, self.spellings, not_before=self.recency_from)[0]

    def to_sql(self, table: "Sql", stages: "Stages", features: Mapping[str, Kind]) -> "tuple[Sql, Reasons]":
        from segmentation.features.transforms.rfm import query

        parts, spellings = self._parts, self.spellings
        return query.customers(
            table, stages, parts, spellings, not_before=self.recency_from, features=features
        )

    def describe(self) -> dict[str, object]:
        parts = "; ".join(f"{part}: {name}" for part, name in self._parts if name)
        return {"Transactions": parts, "Recency counted from": self.recency_from}

    def columns(self) -> list[str]:
        return [name for part, name in self._parts if name and part != "returns"]

    @property
    def _parts(self) -> Transactions:
        return self.recipe.transactions or Transactions()
