"""A table seen through a recipe: the rows to segment, each column's role, and the prepared matrix."""

from segmentation.core.lazy import Lazy, once
from segmentation.features import transforms
from segmentation.features.encoders import encoder_for
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.recipe import Recipe
from segmentation.features.roles import RoleName, assign_roles, having
from segmentation.features.variables import Variable
from segmentation.tables import Dataset


class Study(Lazy):
    """`source` is the table as read; `dataset` is what the recipe's transforms make of it.

    `recipe` is the given one made explicit: it lists the features and the transaction columns.
    """

    def __init__(self, source: Dataset, recipe: Recipe) -> None:
        super().__init__()
        self.source = self.dataset = source
        self.transforms: list[transforms.Transform] = []
        for asked in transforms.asked_for(recipe):
            transform, self.dataset = asked.fit(self.dataset, recipe)
            self.transforms.append(transform)
            recipe = transform.recipe
        self.roles = assign_roles(self.dataset, recipe)
        self.recipe = recipe.but(features=having("feature", self.roles))

    @property
    def noun(self) -> str:
        """What one segmented row is."""
        return next((transform.noun for transform in reversed(self.transforms) if transform.noun), "row")

    @once
    def variable(self, name: str) -> Variable:
        column = self.dataset.column(name)
        return encoder_for(column, self.recipe).variable(column, self.recipe)

    def variables(self, *roles: RoleName) -> dict[str, Variable]:
        """The columns with these roles, role by role, in the table's order."""
        return {name: self.variable(name) for role in roles for name in having(role, self.roles)}

    @once
    def preparation(self) -> Preparation:
        return Preparation.fit(self.dataset, self.recipe)

    def prepare(self, preparation: Preparation) -> Prepared:
        return preparation.apply(self.dataset).in_canonical_order()
