"""Derived columns and the filter. Each expression runs as soon as its columns exist.

So with transactions, one that names recency, frequency or monetary runs on the customers, and any other on
the transactions. The conditions that AND joins in a filter are placed one by one.
"""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import Field

from segmentation.core import phrases
from segmentation.core.notices import Option, SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.base import Transform
from segmentation.features.transforms.operands import Operand
from segmentation.features.transforms.rfm.columns import MEASURES
from segmentation.tables import Dataset, Kind

if TYPE_CHECKING:
    from segmentation.features.expressions.formulas import Formula
    from segmentation.sql.building import Reasons, Sql, Stages


class Shaping(Transform):
    """On the rows as they were read. Rows that fail the filter stay in the table, set aside."""

    setting, is_row_wise = "where", True
    on_customers: ClassVar[bool] = False

    operands: dict[str, Operand] = Field(default_factory=dict)

    @classmethod
    def is_asked_for(cls, recipe: Recipe) -> bool:
        return bool(recipe.where or recipe.derive) and any(cls._texts(recipe))

    @classmethod
    def _texts(cls, recipe: Recipe) -> tuple[dict[str, str], list[str]]:
        """Its share of the derived columns and of the filter's conditions."""
        from segmentation.features.expressions import syntax

        late = set(MEASURES if recipe.transactions else ())

        def is_late(text: str) -> bool:
            return not late.isdisjoint(syntax.names_in(text, recipe.derive))

        for name, text in recipe.derive.items():
            late |= {name} if is_late(text) else set()
        derive = {name: text for name, text in recipe.derive.items() if is_late(text) == cls.on_customers}
        conditions = syntax.conditions(recipe.where) if recipe.where else []
        return derive, [text for text in conditions if is_late(text) == cls.on_customers]

    @classmethod
    def fit(cls, dataset: Dataset, recipe: Recipe) -> tuple[Self, Dataset]:
        from segmentation.features.expressions import formulas, remarks

        derive, conditions = cls._texts(recipe)
        texts = [*derive.values(), *conditions]
        dataset = dataset.answering_to(recipe.read_by(texts, dataset.columns))
        operands: dict[str, Operand] = {}
        recipe = recipe.dated()

        def operand(name: str) -> Operand:
            if name not in operands:
                operands[name] = Operand.of(dataset, name, recipe)
            return operands[name]

        for name in derive:
            _check_name(name, dataset, recipe)
        if recipe.transactions:
            for text in texts:
                _check_level(text, dataset, recipe, on_customers=cls.on_customers)
        found = formulas.checked(derive, conditions, dataset.columns, operand, recipe)
        shaped = formulas.applied(found, dataset)
        if conditions and not remarks.rows_kept(shaped):
            raise SegmentationError(remarks.nothing_kept(found, shaped))
        fitted = cls(recipe=recipe, **{"customer_operands" if cls.on_customers else "operands": operands})
        return fitted, remarks.added(found, shaped, recipe, noun="customer" if cls.on_customers else "row")

    def apply(self, dataset: Dataset, features: Collection[str]) -> Dataset:
        """Derived columns that neither these features nor the filter need are added if they can be."""
        from segmentation.features.expressions import formulas, remarks

        ticks = {name: operand.tick for name, operand in self._operands.items() if operand.tick}
        dataset = dataset.answering_to(self._operands).with_ticks(ticks)
        # A table of customers may be given in place of transactions.
        is_summed = (
            self.recipe.transactions and not self.on_customers and dataset.columns.keys() >= {*MEASURES}
        )
        needed, done = self.recipe.behind(features), []
        for formula in self._formulas():
            is_needed = (formula.name is None or formula.name in needed) and not is_summed
            if missing := [name for name in formula.reads if name not in dataset.columns]:
                if is_needed and (formula.name is None or formula.name in self._wanted(features, dataset)):
                    raise self._lacking(dataset, missing, formula)
                continue
            try:
                dataset = formulas.applied([formula], dataset)
                done.append(formula)
            except SegmentationError:
                if is_needed:
                    raise
        noun = "customer" if self.on_customers else "row"
        return remarks.added(done, dataset, self.recipe, noun=noun, is_later=True)

    def _wanted(self, features: Collection[str], dataset: Dataset) -> set[str]:
        """The columns that must be made. One that the table has needs none of those behind it."""
        absent = {name: text for name, text in self.recipe.derive.items() if name not in dataset.columns}
        return self.recipe.model_copy(update={"derive": absent}).behind(features) - dataset.columns.keys()

    def _lacking(self, dataset: Dataset, missing: list[str], formula: "Formula") -> SegmentationError:
        use = f'to derive "{formula.name}"' if formula.name else "for its filter"
        return SegmentationError(
            f"{dataset.name} has no column {phrases.quoted(missing, last='or')}, which the model needs "
            f"{use}; add or rename the column."
        )

    def needs(self, features: Mapping[str, Kind]) -> dict[str, Kind]:
        behind, derive = self.recipe.behind(features), self._texts(self.recipe)[0]
        read = {name for f in self._formulas() if f.name is None or f.name in behind for name in f.reads}
        used = {name: operand for name, operand in self._operands.items() if name in read}
        kinds: dict[str, Kind] = {o.tick.source if o.tick else name: o.kind for name, o in used.items()}
        return {name: kind for name, kind in (kinds | dict(features)).items() if name not in derive}

    def to_sql(self, table: "Sql", stages: "Stages", features: Mapping[str, Kind]) -> "tuple[Sql, Reasons]":
        """The table stays as it is: the columns and the reasons are left with the stages."""
        needed = self.recipe.behind(features)
        for formula in self._formulas():
            if formula.name is None or formula.name in needed:
                formula.to_sql(stages)
        return table, []

    def describe(self) -> dict[str, object]:
        from segmentation.features.expressions import syntax

        derive, conditions = self._texts(self.recipe)
        lines: dict[str, object] = {f"Derived: {name}": text for name, text in derive.items()}
        lines["Customers kept" if self.on_customers else "Rows kept"] = syntax.joined(conditions)
        return {title: text for title, text in lines.items() if text}

    def columns(self) -> list[str]:
        sources = (operand.tick.source if operand.tick else name for name, operand in self._operands.items())
        return list(dict.fromkeys(sources))

    @property
    def _operands(self) -> dict[str, Operand]:
        return self.operands

    def _formulas(self) -> "list[Formula]":
        from segmentation.features.expressions import formulas

        operands = self._operands
        return formulas.checked(*self._texts(self.recipe), operands, operands.__getitem__, self.recipe)


class CustomerShaping(Shaping):
    """On the customers that the transactions were summed into."""

    on_customers = True

    customer_operands: dict[str, Operand] = Field(default_factory=dict)

    def learned(self) -> dict[str, object]:
        return {"customer_operands": self.customer_operands}

    @property
    def _operands(self) -> dict[str, Operand]:
        return self.customer_operands


def _check_name(name: str, dataset: Dataset, recipe: Recipe) -> None:
    """Most databases ignore capitals. A column of the very same name may be an earlier export of this one."""
    others = [other for other in (*dataset.columns, *recipe.derive) if other != name]
    taken = [*others, *(MEASURES if recipe.transactions else ())]
    if not name:
        raise SegmentationError("A derived column has no name; give it one", Option("derive"), ".")
    if same := next((other for other in taken if other.casefold() == name.casefold()), None):
        raise SegmentationError(
            f'There is a column "{same}" already; give the derived one another name', Option("derive"), "."
        )


def _check_level(text: str, dataset: Dataset, recipe: Recipe, *, on_customers: bool) -> None:
    """A measure must be spelled exactly, as the transactions may have a "Frequency" of their own."""
    missing = sorted(recipe.read_by([text], dataset.columns) - {*dataset.columns, *recipe.derive})
    if name := next((name for name in missing if name.lower() in MEASURES), None):
        raise SegmentationError(
            f'The transactions have no "{name}"; for that of a customer, write {name.lower()}.'
        )
    if missing and on_customers:
        raise SegmentationError(
            f"{phrases.excerpt(text)} is worked out for each customer, and customers have no "
            f"{phrases.quoted(missing, last='or')}; use {phrases.examples(dataset.columns, most=8)}, "
            "or test the transactions in a condition of their own."
        )
