"""Changing one derived column or one condition of a recipe, and seeing first what that would do."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from segmentation.core import phrases
from segmentation.core.notices import Notice, SegmentationError
from segmentation.features import transforms
from segmentation.features.expressions import remarks, syntax
from segmentation.features.expressions.operations import as_dates
from segmentation.features.recipe import Recipe, Transactions
from segmentation.features.transforms.rfm.columns import MEASURES
from segmentation.tables import Column, Dataset
from segmentation.tables.reshaping import Kept, without_columns

_FIRST_VALUES = 6


def conditions_of(recipe: Recipe) -> list[str]:
    return syntax.conditions(recipe.where) if recipe.where else []


def with_condition(recipe: Recipe, text: str, *, instead_of: str = "") -> Recipe:
    """With one more condition, or with this one in the place of another; "" takes that other out."""
    parts = conditions_of(recipe)
    at = parts.index(instead_of) if instead_of in parts else len(parts)
    parts[at : at + 1] = [text.strip()] if text.strip() else []
    return recipe.but(where=syntax.joined(list(dict.fromkeys(parts))))


def with_derived(recipe: Recipe, name: str, text: str, *, instead_of: str = "") -> Recipe:
    """A column that gets another name keeps its role, its settings and its place in other expressions."""
    if not (name := " ".join(name.split())):
        raise SegmentationError("The new column has no name; give it one.")
    if name != instead_of and name in recipe.derive:
        raise SegmentationError(f'There is a column "{name}" already; give this one another name.')
    if instead_of in recipe.derive and instead_of != name:
        recipe = _renamed(recipe, instead_of, name)
    return recipe.but(derive=_in_order(recipe.but(derive=recipe.derive | {name: text})))


def _in_order(recipe: Recipe) -> dict[str, str]:
    """Each after those that it uses, and otherwise as they were."""
    ordered: dict[str, str] = {}

    def place(name: str, waiting: set[str]) -> None:
        used = recipe.read_by([recipe.derive[name]])
        for other in recipe.derive:
            if other in used - waiting and other not in ordered:
                place(other, waiting | {other})
        ordered.setdefault(name, recipe.derive[name])

    for name in recipe.derive:
        place(name, {name})
    return ordered


def without_derived(recipe: Recipe, name: str) -> Recipe:
    """It loses its role too. One that another expression reads is refused, as that would lose its meaning."""
    users = [
        f'"{other}"'
        for other, text in recipe.derive.items()
        if other != name and name in recipe.read_by([text])
    ]
    users += ["the filter"] if name in recipe.read_by(conditions_of(recipe)) else []
    if users:
        raise SegmentationError(f'"{name}" is used by {phrases.listing(users)}; change or remove that first.')
    return _renamed(recipe, name, None)


def _renamed(recipe: Recipe, old: str, new: str | None) -> Recipe:
    """With None for a new name, without the column."""

    def named(name: str | None) -> str | None:
        return new if name == old else name

    def rewritten(text: str) -> str:
        return syntax.renamed(text, old, new) if new else text

    def axis(key: str | None) -> str | None:
        return (new and new + key.removeprefix(old)) if key and f"{key}:".startswith(f"{old}:") else key

    parts = recipe.transactions
    columns = (part for part in Transactions.model_fields if parts and getattr(parts, part) == old)
    features = [name for name in map(named, recipe.features or ()) if name]
    return recipe.but(
        derive={
            named(name): rewritten(text) for name, text in recipe.derive.items() if named(name) is not None
        },
        where=recipe.where and rewritten(recipe.where),
        features=features or None,
        columns={named(name): choice for name, choice in recipe.columns.items() if named(name)},
        transactions=parts and parts.but(**dict.fromkeys(columns, new)),
        across=axis(recipe.across),
        up=axis(recipe.up),
        positive=recipe.positive if named(recipe.label) else None,
        **{part: named(getattr(recipe, part)) for part in ("label", "total", "peers", "row_weight")},
    )


def for_table(recipe: Recipe, columns: Collection[str]) -> Recipe:
    """Without the expressions that a table with other columns cannot have."""
    known, derive = {*columns, *(MEASURES if recipe.transactions else ())}, dict[str, str]()
    for name, text in recipe.derive.items():
        if recipe.read_by([text], known) <= {*known, *derive}:
            derive[name] = text
    kept = [text for text in conditions_of(recipe) if recipe.read_by([text], known) <= {*known, *derive}]
    return recipe.but(
        derive=derive, where=recipe.where if kept == conditions_of(recipe) else syntax.joined(kept)
    )


def alone(recipe: Recipe, *, name: str = "", condition: str = "") -> Recipe:
    """With one column or condition and only what it needs, so that a fault elsewhere cannot hide it."""
    recipe = recipe.but(where=condition or None, count_once=False)
    needed = recipe.behind([name, *(recipe.transactions.columns() if recipe.transactions else ())])
    return recipe.but(derive={other: text for other, text in recipe.derive.items() if other in needed})


@dataclass(frozen=True)
class Preview:
    text: str
    notices: tuple[Notice, ...]


def preview(source: Dataset, recipe: Recipe, *, name: str = "") -> Preview:
    """Of one derived column or, without a name, of the whole filter."""
    dataset, noun, kept = source.answering_to(recipe.mentioned()), "row", list[str]()
    notices: list[Notice] = []
    beside_the_point = ("filtered",) if name else ("filtered", "no_answer")
    for asked in transforms.asked_for(recipe):
        before = dataset
        transform, dataset = asked.fit(dataset, recipe)
        recipe, noun = transform.recipe, transform.noun or noun
        if not transform.is_row_wise:
            continue
        notices += [n for n in dataset.notices if n not in before.notices and n.code not in beside_the_point]
        if name in dataset.columns:
            others = [other for other in dataset.cells.column_names if other != name]
            return Preview(
                _first_values(Kept.of(without_columns(dataset, others)).dataset.columns[name], noun),
                tuple(notices),
            )
        if (left := remarks.rows_kept(dataset)) < remarks.rows_kept(before):
            share = phrases.percent(left / dataset.n_rows)
            kept.append(f"{left:,} of {phrases.count(dataset.n_rows, noun)} ({share})")
    return Preview(f"The filter keeps {', then '.join(kept) or f'every {noun}'}.", tuple(notices))


def _first_values(column: Column, noun: str) -> str:
    values = column.values[:_FIRST_VALUES]
    blanks = column.cells.null_count
    if column.kind == "number":
        first = [phrases.number(value, digits=4) for value in values]
    elif column.kind == "yesno":
        first = [{0: "no", 1: "yes"}.get(value, "–") for value in values]
    else:
        cells = as_dates(values) if column.kind == "date" else column.text[:_FIRST_VALUES]
        first = ["–" if cell is None else str(cell) for cell in cells.to_pylist()]
    text = f"First values: {' · '.join(first)}. "
    if column.kind == "number":
        text += (
            f"From {phrases.number(np.nanmin(column.values))} to {phrases.number(np.nanmax(column.values))}. "
        )
    return text + (
        f"Blank in {blanks:,} of {phrases.count(len(column.cells), noun)}." if blanks else "No blanks."
    )


def features_after(recipe: Recipe, before: Collection[str], after: Collection[str]) -> tuple[Recipe, str]:
    """Its features, changed as the proposal has changed, and a sentence if they have."""
    listed = recipe.features or ()
    new = [name for name in after if name not in before and name not in listed]
    gone = [name for name in listed if name in before and name not in after]
    if recipe.features is None or not (new or gone):
        return recipe, ""
    said = [
        f"{words}: {phrases.quoted(names)}."
        for words, names in (("Now a feature", new), ("No longer", gone))
        if names
    ]
    text = " ".join(said) if new else f"No longer a feature: {phrases.quoted(gone)}."
    return recipe.but(features=[*(name for name in listed if name not in gone), *new] or None), text
