"""What only the whole table tells of a column: its order, its battery, and the codes for "unknown"."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from segmentation.core.notices import Notice, SegmentationError, Wording
from segmentation.features.answers import batteries
from segmentation.features.answers.batteries import Battery, is_question
from segmentation.features.answers.codes import codes_of, is_unknown
from segmentation.features.answers.order import Order, is_number, key, of_user
from segmentation.features.encoders import encoder_for
from segmentation.features.encoders.base import Encoder
from segmentation.features.encoders.number import NumberEncoder
from segmentation.features.encoders.ordered import OrderedEncoder
from segmentation.features.encoders.yesno import YesNoVariable
from segmentation.features.recipe import ColumnChoice, Recipe
from segmentation.features.variables import Variable
from segmentation.tables import Column, Dataset

# Each table's last few, since the roles, the variables and the preparation all ask, and few edits change it.
_RECENT: "WeakKeyDictionary[Dataset, list[tuple[object, Questionnaire]]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Questionnaire:
    """Empty for most tables that are no surveys. `fault` is on an order of the user's that does not fit."""

    orders: dict[str, Order] = field(default_factory=dict)
    batteries: tuple[Battery, ...] = ()
    unknown: dict[str, tuple[float, ...]] = field(default_factory=dict)
    fault: tuple[Wording, ...] = ()
    boxes: frozenset[str] = frozenset()  # 1 where ticked, and else the code for "no answer"
    short_names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe) -> "Questionnaire":
        choices = ((name, (c.levels, _is_unordered(c), c.unknown)) for name, c in recipe.columns.items())
        asked = recipe.unordered, {name: choice for name, choice in choices if choice != (None, False, None)}
        recent = _RECENT.get(dataset, [])
        if (found := next((known for choices, known in recent if choices == asked), None)) is None:
            found = _read(dataset, recipe)
            _RECENT[dataset] = [(asked, found), *recent[:3]]
        return found

    def check(self) -> None:
        if self.fault:
            raise SegmentationError(*self.fault)

    def unsettled(self, notices: Iterable[Notice]) -> list[Notice]:
        """A table's notices, but for those on words among numbers that have turned out to be answers."""
        ends = {text for order in self.orders.values() for text in order.spellings if not is_number(text)}
        return [
            notice
            for notice in notices
            if notice.code != "unreadable_cells" or not ends.issuperset(map(key, notice.cells))
        ]

    def battery_of(self, name: str) -> Battery | None:
        return self._by_item.get(name)

    @cached_property
    def _by_item(self) -> dict[str, Battery]:
        return {name: battery for battery in self.batteries for name in battery.columns}

    def encoder(self, column: Column, recipe: Recipe) -> type[Encoder]:
        return OrderedEncoder if column.name in self.orders else encoder_for(column, recipe)

    def variable(self, column: Column, recipe: Recipe) -> Variable:
        """The column, whatever its role, read as the recipe and the rest of the table say."""
        variable, short = self._variable(column, recipe), self.short_names.get(column.name)
        if variable.alias or not short or any(choice.alias == short for choice in recipe.columns.values()):
            return variable
        return replace(variable, alias=short, question=column.question or column.name)

    def _variable(self, column: Column, recipe: Recipe) -> Variable:
        choice, battery = recipe.choice(column.name), self.battery_of(column.name)
        if choice.unknown is None and column.name in self.boxes.difference(recipe.features or ()):
            is_ticked = np.where(np.isnan(column.values), np.nan, column.values == 1)
            name = battery.name if battery else ""
            return YesNoVariable(column.name, is_ticked, choice.alias, levels=("no", "yes"), battery=name)
        if choice.unknown is None and column.name in self.unknown:
            marked = choice.model_copy(update={"unknown": self.unknown[column.name]})
            recipe = recipe.model_copy(update={"columns": {column.name: marked}})
        if order := self.orders.get(column.name):
            return OrderedEncoder.variable(
                column, recipe, order=order, battery=battery.name if battery else ""
            )
        variable = encoder_for(column, recipe).variable(column, recipe)
        return replace(variable, battery=battery.name) if battery else variable


def _read(dataset: Dataset, recipe: Recipe) -> Questionnaire:
    every = [column for column in dataset.columns.values() if column.heading.made_from is None]
    # Found whatever the user has said of their items, so that a choice on one changes no other.
    worded = list(batteries.in_words(every))
    taken = {name for battery in worded for name in battery.columns}
    coded = [] if recipe.unordered else list(batteries.in_codes(every, without=taken))
    unknown = _unknown_throughout(every, coded)
    found = coded + [replace(battery, order=None) if recipe.unordered else battery for battery in worded]
    taken = {name for battery in found for name in battery.columns}
    found += batteries.of_other_grids([column for column in every if column.name not in taken])

    orders = {name: battery.order for battery in found if battery.order for name in battery.columns}
    fault: tuple[Wording, ...] = ()
    own: dict[Order, list[Column]] = {}
    for column in (column for name, column in dataset.columns.items() if name in recipe.columns):
        choice = recipe.choice(column.name)
        if _is_unordered(choice) or choice.levels is not None:
            orders.pop(column.name, None)
        if choice.levels and not choice.categorical:
            try:
                codes = unknown.get(column.name) or _own_unknown(column, recipe)
                orders[column.name] = of_user(column, choice.levels, choice.unknown or codes)
                own.setdefault(orders[column.name], []).append(column)
            except SegmentationError as error:
                fault = fault or error.parts
    whole = [part for battery in found for part in _still_alike(battery, orders)]
    taken = {name for battery in whole for name in battery.columns}
    for order, columns in own.items():
        whole += batteries.of_order([column for column in columns if column.name not in taken], order)
    place = {name: at for at, name in enumerate(dataset.columns)}
    several = sorted((b for b in whole if len(b.columns) > 1), key=lambda battery: place[battery.columns[0]])
    boxes = frozenset(name for battery in found for name in _boxes(battery, dataset, unknown))
    unknown = {name: codes for name, codes in unknown.items() if name not in boxes}
    named = tuple(batteries.named_apart(several))
    return Questionnaire(orders, named, unknown, fault, boxes, _short_names(named, dataset))


def _short_names(found: Iterable[Battery], dataset: Dataset) -> dict[str, str]:
    """Two questions may list the same things, and then both keep their whole texts."""
    own = [batteries.own_words(b, [dataset.columns[name] for name in b.columns]) for b in found]
    times = Counter(text for column in dataset.columns.values() for text in (column.name, column.question))
    times.update(text for items in own for text in items.values())
    apart = (items for items in own if all(times[text] == 1 for text in items.values()))
    return {name: text for items in apart for name, text in items.items()}


def _boxes(battery: Battery, dataset: Dataset, unknown: dict[str, tuple[float, ...]]) -> tuple[str, ...]:
    """Where 1 is the only answer to every part of a question, giving none is leaving the box empty."""
    are_boxes = all(
        name in unknown and set(codes_of(dataset.columns[name]) or ()).difference(unknown[name]) == {1}
        for name in battery.columns
    )
    return battery.columns if are_boxes else ()


def _is_unordered(choice: ColumnChoice) -> bool:
    """Whoever asks for a log or a cap takes the column for an amount."""
    return choice.categorical or (not choice.levels and bool(choice.cap or choice.log in ("scaled", "plain")))


def _still_alike(battery: Battery, orders: dict[str, Order]) -> list[Battery]:
    """In parts, where the user has given some of its items another order."""
    alike: dict[Order | None, list[str]] = {}
    for name in battery.columns:
        alike.setdefault(orders.get(name), []).append(name)
    return [Battery(battery.name, tuple(names), order) for order, names in alike.items() if len(names) > 1]


def _own_unknown(column: Column, recipe: Recipe) -> tuple[float, ...]:
    if column.kind == "number":
        codes = codes_of(column) or {}
        off = [code for code in codes if is_unknown(code) and not {code - 1, code + 1, -code} & codes.keys()]
        return (*NumberEncoder.variable(column, recipe).unknown, *off)
    return tuple(range(-9, 0))


def _unknown_throughout(every: list[Column], coded: list[Battery]) -> dict[str, tuple[float, ...]]:
    """A code that is off a battery's scale means the same beside any other question, however rare there."""
    columns, found = {column.name: column for column in every}, dict[str, tuple[float, ...]]()
    for battery in coded:
        assert battery.order
        for name in battery.columns:
            codes = codes_of(columns[name]) or {}
            found[name] = tuple(float(code) for code in codes if code not in battery.order.scores)
    unknown = {code for off in found.values() for code in off if is_unknown(int(code))}
    for name, column in columns.items() if unknown else ():
        if name in found or column.kind != "number" or column.unit:
            continue
        values = column.values
        negative = set(values[values < 0][:10_000].tolist())
        off = negative if negative <= unknown else set()
        if is_question(column) and (codes := codes_of(column) or {}):
            rest = sorted(code for code in codes if code > 0 and code not in unknown)
            if rest and rest == list(range(1, len(rest) + 1)) and 0 not in codes:
                off |= {code for code in unknown if code in codes and code > rest[-1] + 1}
        found[name] = tuple(sorted(off))
    return {name: codes for name, codes in found.items() if codes}
