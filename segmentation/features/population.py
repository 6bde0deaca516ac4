"""The rows to segment: a table seen through a recipe, with its roles, prepared matrix, weights and label."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from segmentation import engine
from segmentation.core import phrases, weighted
from segmentation.core.lazy import Lazy, once
from segmentation.core.notices import Notice, SegmentationError
from segmentation.features import transforms
from segmentation.features.encoders.category import commonest_first
from segmentation.features.partition import Partition
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import Recipe
from segmentation.features.roles import RoleName, having
from segmentation.features.subjects import subject_of
from segmentation.features.target import Label, read_label
from segmentation.features.variables import Variable
from segmentation.features.weighting import Counted, Weighting
from segmentation.tables import Dataset
from segmentation.tables.reshaping import Kept


@dataclass(frozen=True, eq=False)
class Census:
    """Exact figures by cluster. `masses` are the weighted `sizes`; `outcomes` is the label and its tally."""

    sizes: np.ndarray
    masses: np.ndarray
    counted: Counted
    inertia: float
    totals: np.ndarray
    outcomes: tuple[Label, np.ndarray] | None


class AllRows(Protocol):
    """A table too large to hold, of which a population's rows are a sample."""

    @property
    def table(self) -> Any: ...

    def finish(self, population: "Population", partition: Partition) -> Partition:
        """The sample's partition, settled on all rows."""

    def census(self, population: "Population", partition: Partition) -> Census: ...


class Population(Lazy):
    """`source` is the table as read; `dataset` is what the recipe's transforms make of it.

    `recipe` is the given one made explicit: it lists the features, the row weight and the transaction
    columns. `weights` is None, or has one for each row of `dataset`: 0 where it is unusable. `fits` holds all
    that is shared by recipes which fit alike.
    """

    def __init__(self, source: Dataset, recipe: Recipe, *, all_rows: AllRows | None = None) -> None:
        super().__init__()
        self.source, self.dataset = source, source.answering_to(recipe.mentioned())
        self.all_rows, self.fits = all_rows, Lazy()
        self.transforms: list[transforms.Transform] = []
        for asked in transforms.asked_for(recipe):
            if all_rows and not asked.is_row_wise:
                raise SegmentationError(asked.needs_whole_table)
            transform, self.dataset = asked.fit(self.dataset, recipe)
            self.transforms.append(transform)
            recipe = transform.recipe
        # Whatever is decided from the data is decided without the rows that are set aside.
        self.kept = Kept.of(self.dataset)
        self.weighting = Weighting.of(self.kept.dataset, recipe)
        weights, self.roles = self.weighting.weights, self.weighting.roles(self.kept.dataset, recipe)
        self.weights = None if weights is None else self.kept.spread(weights, 0)
        self.questionnaire = Questionnaire.of(self.kept.dataset, recipe)
        self.recipe = self.weighting.recorded(recipe).but(features=having("feature", self.roles))

    @property
    def noun(self) -> str:
        """What one segmented row is."""
        named = next((transform.noun for transform in reversed(self.transforms) if transform.noun), None)
        return named or self.remember(
            "noun", lambda: subject_of(self.dataset, self.roles, self.questionnaire.orders.values())
        )

    @property
    def n_rows(self) -> int:
        """Segmented or left out."""
        return self.all_rows.table.n_rows if self.all_rows else self.dataset.n_rows

    def fits_like(self, other: "Population") -> bool:
        return other.source is self.source and other.recipe.fit_key() == self.recipe.fit_key()

    def prepared_as(self, preparation: Preparation) -> Self:
        """The same rows under a stored preparation, which another release may have decided otherwise."""
        other = copy(self)
        Lazy.__init__(other)
        other.fits = Lazy()
        other.fits.remember("preparation", lambda: preparation)
        return other

    @once
    def variable(self, name: str) -> Variable:
        column = self.kept.dataset.column(name)
        variable = commonest_first(self.questionnaire.variable(column, self.recipe), self.weighting.weights)
        if set_aside := self.dataset.n_rows - self.kept.dataset.n_rows:
            variable = replace(
                variable, values=self.kept.spread(variable.values, np.nan), set_aside=set_aside
            )
        is_taken = any(choice.alias == column.question for choice in self.recipe.columns.values())
        return variable if variable.alias or is_taken else replace(variable, alias=column.question)

    def variables(self, *roles: RoleName) -> dict[str, Variable]:
        """The columns with these roles, role by role, in the table's order."""
        return {name: self.variable(name) for role in roles for name in having(role, self.roles)}

    def preparation(self) -> Preparation:
        return self.fits.remember(
            "preparation",
            lambda: Preparation.fit(self.kept.dataset, self.recipe, weights=self.weighting.weights),
        )

    def prepared(self) -> Prepared:
        return self.fits.remember("prepared", self._prepare)

    def check(self) -> None:
        """Raise now if the features cannot be segmented, or the label or the total not used."""
        self.check_features()
        self.label()
        if (total := self.recipe.total) is not None and not self.variable(total).has_total:
            raise SegmentationError(f'"{total}" is not a number, so it has no total; choose another column.')

    def check_features(self) -> None:
        self.questionnaire.check()
        if engine.distinct_rows(self.prepared().X, 2) < 2:
            raise SegmentationError(
                f"All rows of {self.dataset.name} are the same on "
                f"{phrases.quoted(self.preparation().spans)}; choose features that vary."
            )

    @once
    def label(self) -> Label | None:
        if self.recipe.label is None:
            return None
        column = self.kept.dataset.column(self.recipe.label)
        rows, recipe = self.prepared(), self.recipe
        return read_label(
            column, self.kept.in_kept(rows.index), recipe.positive, recipe.seed, weights=rows.weights
        )

    @once
    def census(self, partition: Partition) -> Census:
        """Of all rows, where these are only a sample."""
        assert self.all_rows
        return self.all_rows.census(self, partition)

    @once
    def counted(self) -> Counted:
        if self.all_rows and self.weights is not None:
            return self.census(Partition.around(np.zeros((1, self.preparation().width)))).counted
        rows = self.prepared()
        weightless = rows.weightless.index.size if rows.weightless else 0
        counted = Counted(rows.index.size, weighted.effective_n(rows.weights), weightless)
        if self.weights is None:
            return counted
        whole = self.weights[(self.weights > 0) & ~self.dataset.repeats]
        return counted._replace(
            whole=(whole.size, weighted.effective_n(whole)) if whole.size > counted.rows else None
        )

    def weighted_by(self) -> str | None:
        """The sentence that says so, if the figures are weighted."""
        return None if self.weights is None else self.weighting.said(self.counted(), self.noun)

    def weight_notices(self) -> list[Notice]:
        """They speak of all rows, also where these are a sample."""
        return list(self.weighting.notices(self.counted(), self.recipe, self.noun))

    def _prepare(self) -> Prepared:
        return self.preparation().apply(self.dataset).weighted_by(self.weights).in_canonical_order()
