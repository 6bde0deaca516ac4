"""The column that says how many people each row stands for: chosen, checked, and put in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from segmentation.core import phrases
from segmentation.core.notices import Notice, Option, SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.features.roles import Role, assign_roles
from segmentation.features.weight_columns import find_candidates
from segmentation.tables import Column, Dataset

# Beside the largest weight, one this small is lost in rounding, and its square in underflow.
_LIGHTEST = 1e-12
_BITS = 44
# Real designs seldom leave an effective size under this share of the rows.
_UNEVEN = 0.2


class Counted(NamedTuple):
    """The segmented rows, Kish's n of them, and the rows that lack only a weight.

    `whole` is the first two for all rows with a weight, if those are more and are at hand.
    """

    rows: int
    effective_n: float
    weightless: int
    whole: tuple[int, float] | None = None


@dataclass(frozen=True, eq=False)
class Weighting:
    """`weights` has one for each row: 0 where it is unusable, and otherwise the column's value over `unit`.

    `candidates` are the columns that look like weights, whether or not one is used.
    """

    column: str | None = None
    weights: np.ndarray | None = field(default=None, repr=False)
    unit: float = 1
    candidates: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe) -> "Weighting":
        """As the recipe says; where it is silent, the one column that is surely a weight."""
        found, name = find_candidates(dataset), recipe.row_weight
        if name is None and list(found.values()) == ["sure"]:
            name = next((name for name in found if not _has_other_use(name, recipe)), None)
        if not name:
            return cls(candidates=tuple(found))
        try:
            column = dataset.column(name)
        except SegmentationError as error:
            remedy = " For no weights, leave the row weight empty", Option("row_weight"), "."
            raise SegmentationError(*error.parts, *remedy) from None
        values = _checked(column, recipe)
        # Without their last bits, weights in any unit come out the same, and round a half the same way.
        fractions, exponents = np.frexp(values / values.max())
        weights = np.ldexp(np.rint(np.ldexp(fractions, _BITS)), exponents - _BITS)
        mean = np.sort(weights[weights > 0]).mean()
        return cls(column.name, weights / mean, float(values.max() * mean), tuple(found))

    def recorded(self, recipe: Recipe) -> Recipe:
        return recipe.but(row_weight=self.column) if self.column else recipe

    def undecided(self, recipe: Recipe) -> list[str]:
        """The columns among which the user has yet to choose."""
        is_open = self.column is None and recipe.row_weight is None
        return [name for name in self.candidates if is_open and not _has_other_use(name, recipe)]

    def roles(self, dataset: Dataset, recipe: Recipe) -> dict[str, Role]:
        """Every column's role. A weight neither makes segments nor describes them."""
        unused = (name for name in self.candidates if not _has_other_use(name, recipe))
        # With neither weights nor ordered answers, the table is not being read as a survey at all.
        is_plain = recipe.row_weight == "" and recipe.unordered
        reasons = {} if is_plain else dict.fromkeys(unused, "Looks like a row weight")
        if self.column:
            reasons[self.column] = "The row weight"
        for name in reasons:
            recipe = recipe.with_column(name, role="ignored")
        return assign_roles(dataset, recipe) | {name: Role("ignored", why) for name, why in reasons.items()}

    def said(self, counted: Counted, noun: str) -> str:
        # The figure that the survey's own documentation gives.
        whole = " ({1:,.0f} for all {0:,})".format(*counted.whole) if counted.whole else ""
        return (
            f'Figures are weighted by "{self.column}", but counts are not: the '
            f"{phrases.count(counted.rows, noun)} have an effective sample size of "
            f"{counted.effective_n:,.0f}{whole}."
        )

    def notices(self, counted: Counted, recipe: Recipe, noun: str) -> Iterator[Notice]:
        if asked := self.undecided(recipe):
            text = (
                f"{phrases.quoted(asked, last='or')} may be a sampling weight, so "
                f"{'none of them is' if asked[1:] else 'it is not'} segmented on; figures are unweighted "
                "until you choose the row weight"
            )
            yield Notice("row_weight_undecided", text, Option("row_weight"), ".")
        if self.column is None:
            return
        totals = f" Totals are for {counted.rows:,} in the weighted proportions." if recipe.total else ""
        yield Notice("row_weight", self.said(counted, noun) + totals)
        if counted.effective_n < _UNEVEN * counted.rows:
            text = (
                f'"{self.column}" is so uneven that a few heavy rows decide the segments; check that it is a '
                "sampling weight, and that its largest values are no typos or codes."
            )
            yield Notice("uneven_weights", text)
        if counted.weightless:
            text = (
                f'Left out of the fit and its figures, as "{self.column}" is blank or not a positive number: '
                f"{phrases.count(counted.weightless, noun)}. In the exports each has its nearest segment."
            )
            yield Notice("rows_without_weight", text)


def usable(column: Column) -> np.ndarray:
    """Its values as weights: 0 for a blank, a word or a negative number."""
    values = column.as_kind("number").values
    return np.where(np.isfinite(values) & (values > 0), values, 0.0)


def later_weights(dataset: Dataset, recipe: Recipe) -> np.ndarray | None:
    """Those of a table that a model scores, if it has any. No row's segment depends on them."""
    if recipe.row_weight not in dataset.columns:
        return None
    values = usable(dataset.column(str(recipe.row_weight)))
    return values / values.max() if values.any() else None


def later_notices(dataset: Dataset, recipe: Recipe) -> list[Notice]:
    if not (name := recipe.row_weight):
        return []
    text = f'Shares and drift are weighted by "{name}", as in the fit.'
    if later_weights(dataset, recipe) is None:
        text = f'The new rows have no "{name}", so they are compared with the fitted rows unweighted.'
    return [Notice("row_weight", text)]


def _has_other_use(name: str, recipe: Recipe) -> bool:
    is_used = name in (*(recipe.features or ()), recipe.label, recipe.total, recipe.peers)
    return is_used or recipe.choice(name).role in ("descriptor", "id")


def _checked(column: Column, recipe: Recipe) -> np.ndarray:
    def refusal(why: str, remedy: str = "choose another column, or none") -> SegmentationError:
        text = f'"{column.name}" cannot be the row weight, as {why}; {remedy}'
        return SegmentationError(text, Option("row_weight"), ".")

    if column.name in (*(recipe.features or ()), recipe.label):
        use = "the label" if column.name == recipe.label else "a feature"
        raise refusal(f"it is {use}", "take it out of that role, or choose another weight")
    if column.ambiguity:
        raise SegmentationError(column.ambiguity)
    if column.kind in ("text", "date"):
        raise refusal(f"it holds {'dates' if column.kind == 'date' else 'text'}, not numbers")
    values = usable(column)
    if np.count_nonzero(values) < 2:
        raise refusal("under two rows have a positive number in it")
    if values[values > 0].min() < _LIGHTEST * values.max():
        raise refusal("its largest value is over a trillion times its least", "correct it, or choose another")
    return values
