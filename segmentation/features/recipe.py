"""Everything the user decides before a fit. Whatever is left unset is decided from the data."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from segmentation.core.documents import Document, Migrations, Record
from segmentation.tables import ReadOptions

MAX_K = 100

Log = Literal["none", "scaled", "plain"]
# A table knows its columns by their trimmed names.
Name = Annotated[str, StringConstraints(strip_whitespace=True)]


class ColumnChoice(Record):
    """The user's decisions on one column. `role` is for a column that is neither feature nor label."""

    role: Literal["descriptor", "id", "ignored"] | None = None
    categorical: bool = False
    log: Log | None = None
    cap: bool | None = None
    unknown: tuple[float, ...] | None = None
    weight: float = Field(default=1, ge=0.001, le=1000, title="The weight")
    alias: str = ""

    @field_validator("unknown", mode="before")
    @classmethod
    def _typed_list(cls, value: object) -> object:
        """ "0; 999" as typed. A comma between digits could be a list, a decimal mark or grouping."""
        if not isinstance(value, str):
            return value
        if re.search(r"\d,\d", value):
            raise ValueError("write numbers with a point and no grouping, and a semicolon between them")
        return [part for part in re.split("[;,]", value) if part.strip()]


class Transactions(Record):
    """The columns that turn transactions into customers. Unset ones are found by name; "" is none."""

    customer: Name | None = None
    date: Name | None = None
    amount: Name | None = None
    quantity: Name | None = None
    price: Name | None = None
    order: Name | None = None
    returns: Literal["subtract", "ignore"] = "subtract"


class Recipe(Document):
    """How to read, prepare and fit a table. The chosen k and the names are not part of it.

    Examples
    --------
    >>> recipe = Recipe(features=["price", "year"]).with_column("price", weight=2)
    >>> Recipe.from_json(recipe.to_json()).choice("price").weight
    2.0
    """

    NOUN = "recipe"
    VERSION = 1
    MIGRATIONS: ClassVar[Migrations] = {}

    read: ReadOptions = ReadOptions()
    transactions: Transactions | None = None
    features: tuple[Name, ...] | None = None
    columns: dict[Name, ColumnChoice] = Field(default_factory=dict)
    scale: bool = True
    cap: bool = True
    reference_date: date | None = Field(default=None, title="The date to count days before, as YYYY-MM-DD,")
    restarts: int = Field(default=10, ge=1, le=1000, title="The number of restarts")
    init: Literal["k-means++", "random"] = "k-means++"
    seed: int = Field(default=0, ge=0, lt=2**32, title="The seed")
    k_max: int = Field(default=10, ge=2, le=MAX_K, title="The largest k to compare")
    resampling: Literal["bootstrap", "drop"] = "bootstrap"
    label: Name | None = None
    positive: str | None = None
    total: Name | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        used = {
            *(self.features or ()),
            *(n for n, c in self.columns.items() if c.role in (None, "descriptor")),
        }
        called = Counter(self.choice(name).alias or name for name in used)
        if twice := next((name for name, times in called.items() if times > 1), None):
            raise ValueError(f'two columns would be called "{twice}", so give one another alias')
        return self

    def choice(self, column: str) -> ColumnChoice:
        return self.columns.get(column.strip()) or ColumnChoice()

    def with_column(self, column: str, **changes: Any) -> "Recipe":
        columns = self.columns | {column.strip(): self.choice(column).but(**changes)}
        return self.but(columns={name: c for name, c in columns.items() if c != ColumnChoice()})

    def with_label(self, label: str | None) -> "Recipe":
        """The class to look for belongs to a label, and so goes when the label changes."""
        return self if label == self.label else self.but(label=label, positive=None)

    def with_role(self, column: str, role: str) -> "Recipe":
        """Give one column a role, in a recipe that lists its features."""
        column = column.strip()
        features = [name for name in self.features or () if name != column]
        label = column if role == "label" else None if self.label == column else self.label
        changed = self.with_label(label).but(features=[*features, column] if role == "feature" else features)
        return changed.with_column(column, role=None if role in ("feature", "label") else role)

    def within(self, columns: Collection[str]) -> "Recipe":
        """Without its choices on absent columns. If a feature is absent, all are proposed anew."""
        return self.with_label(self.label if self.label in columns else None).but(
            features=self.features if set(self.features or ()) <= set(columns) else None,
            total=self.total if self.total in columns else None,
            columns={name: choice for name, choice in self.columns.items() if name in columns},
        )

    def for_new_table(self, columns: Collection[str]) -> "Recipe":
        """This recipe for next month's file, which may be saved differently and lack the label."""
        return self.within({*columns, *(self.features or ())}).but(read=ReadOptions(), reference_date=None)

    def fit_key(self) -> "Recipe":
        """This recipe with only what shapes a fit, for comparing. It is never stored.

        Equal for two recipes that list their features exactly when they give the same fits. A new field
        counts unless it is listed here.
        """
        features = tuple(sorted(self.features or ()))
        choices = {name: self.choice(name).without("role", "alias") for name in features}
        shaping = self.without("k_max", "resampling", "label", "positive", "total")
        return shaping.model_copy(update={"features": features, "columns": choices})
