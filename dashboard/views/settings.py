"""Data: how the file is read, how transactions become customers, and how the fit is run."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.views import reading
from dashboard.wiring import Action, Page
from dashboard.workspace import Decisions
from segmentation.core.notices import SegmentationError
from segmentation.core.settings import settings_of
from segmentation.features.recipe import COLUMNS, MAIN, STABILITY, Recipe, Transactions
from segmentation.features.transforms.rfm.columns import guess_columns
from segmentation.tables import Dataset, ReadOptions

# These groups have their controls beside what they change.
_ELSEWHERE = (MAIN, COLUMNS, STABILITY)
_PARTS = {
    "customer": "Customer",
    "date": "Date",
    "amount": "Amount",
    "quantity": "or Quantity",
    "price": "times Price",
    "order": "Order (optional)",
}


@Action
def set_reading(page: Page, *, setting: str, value: str) -> None:
    def change(decisions: Decisions) -> Decisions:
        before = _dataset(page, decisions.chosen.read)
        read = reading.changed(decisions.chosen.read, setting, value)
        if before:
            decisions = decisions.setting_aside(before)
        if setting == "sheet":
            read = _with_header_of_sheet(page, decisions, read)
        # A setting that spoils a readable file is refused; an unreadable one may need several.
        table = page.backend.table(page.saved, read) if before else _dataset(page, read)
        if table is None:
            return decisions.but(chosen=decisions.chosen.but(read=read))
        if kept := next((kept for kept in decisions.set_aside if kept.is_for(table)), None):
            return decisions.taking_up(kept, read)
        sums = decisions.chosen.transactions
        if sums and any(
            getattr(sums, part) not in (None, "", *table.columns, *decisions.chosen.derive) for part in _PARTS
        ):
            sums = None
        return _restated(page, decisions, read=read, transactions=sums)

    page.workspace.edit(page.analysis, reading.title_of(setting), change)


def _with_header_of_sheet(page: Page, decisions: Decisions, read: ReadOptions) -> ReadOptions:
    """What was typed about one sheet's header says nothing of another's."""
    plain = replace(read, header_row=None, header_height=None)
    table = _dataset(page, plain)
    sheet = table.layout.sheet if table else read.sheet
    typed = next((kept.recipe.read for kept in decisions.set_aside if kept.sheet == sheet), plain)
    return replace(read, header_row=typed.header_row, header_height=typed.header_height)


@Action
def use_transactions(page: Page, *, value: bool) -> None:
    def change(decisions: Decisions) -> Decisions:
        if bool(decisions.chosen.transactions) == value:
            return decisions
        read = decisions.chosen.read
        table = page.backend.table(page.saved, read)
        decisions = decisions.setting_aside(table)
        for kept in decisions.set_aside:
            if kept.is_for(table) and bool(kept.recipe.transactions) == value:
                return decisions.taking_up(kept, read)
        transactions = guess_columns(table, Transactions()) if value else None
        return _restated(page, decisions, transactions=transactions, features=None)

    page.workspace.edit(page.analysis, "segmenting the customers" if value else "segmenting the rows", change)


@Action
def set_transactions(page: Page, *, part: str, value: str) -> None:
    changes: dict[str, str | None] = {part: value}
    if value and part in ("amount", "quantity", "price"):
        changes |= {"quantity": None, "price": None} if part == "amount" else {"amount": ""}

    def change(decisions: Decisions) -> Decisions:
        chosen = decisions.chosen.transactions or Transactions()
        return _restated(page, decisions, transactions=chosen.but(**changes))

    title = settings_of(Transactions)[part].title
    page.workspace.edit(page.analysis, f'"{title}" of the transactions', change)


def _restated(page: Page, decisions: Decisions, **changes: Any) -> Decisions:
    """After a change that may give the table other columns. Choices about columns that go are dropped."""
    recipe, labels = decisions.chosen.but(**changes), decisions.earlier_labels
    # It may be unfinished, as when the amount is yet to be chosen; the page then says what is missing.
    with suppress(SegmentationError):
        if recipe.where or recipe.derive:
            from segmentation.features.expressions.editing import for_table

            recipe = for_table(recipe, page.backend.table(page.saved, recipe.read).columns)
        bare = recipe.within([]).but(**changes)
        columns = page.backend.analysis(page.saved, bare).dataset.columns
        recipe, labels = recipe.within(columns), {name: labels[name] for name in labels if name in columns}
    return decisions.but(chosen=recipe, earlier_labels=labels)


@Action
def set_setting(page: Page, *, setting: str, value: Any) -> None:
    chosen = Recipe.model_fields[setting].default if value == "" else value
    title = settings_of(Recipe)[setting].title
    page.edit_recipe(f'"{title}"', lambda recipe: recipe.but(**{setting: chosen}))


@Action
def count_once(page: Page) -> None:
    page.edit_recipe("counting duplicates once", lambda recipe: recipe.but(count_once=True))


def _dataset(page: Page, read: ReadOptions | None = None) -> Dataset | None:
    try:
        return page.backend.table(page.saved, read or page.saved.recipe.read)
    except SegmentationError:
        return None


def way_to_mend(page: Page, error: Exception, view: str) -> Node:
    """A link to the view that has the setting which an error names, or else to the data check."""
    named = set(error.settings) if isinstance(error, SegmentationError) else set()
    own = {s.option for s in settings_of(Recipe).values() if s.group not in _ELSEWHERE}
    if named & {*own, *settings_of(Transactions), "rfm"}:
        return ui.link("Open Settings", page.address("data/settings"))
    if named & {"label", "positive"}:
        return ui.link("Open Labels", page.address("labels"))
    return ui.link("Check the data", page.address("data")) if view != "data" else None


def repairs(page: Page, *, named: Collection[str] = ()) -> list[Node]:
    """The settings that can mend a table which does not load."""
    dataset = _dataset(page)
    transactions = _transactions(page, dataset) if dataset and page.saved.recipe.transactions else None
    return [reading_card(page, is_open=True, named=named), transactions]


def reading_card(page: Page, **looks: Any) -> Node:
    return reading.card(_dataset(page), page.saved.recipe.read, set_reading, file=page.saved.name, **looks)


def _transactions(page: Page, dataset: Dataset) -> Node:
    chosen, controls = page.saved.recipe.transactions, []
    if chosen:
        columns = [*dataset.columns, *page.saved.recipe.derive]
        names, key = {"": "None"} | {name: name for name in columns}, set_transactions.key
        controls = [ui.select(_PARTS[part], key(part=part), names, getattr(chosen, part)) for part in _PARTS]
        rules = {name: setting for name, setting in settings_of(Transactions).items() if name not in _PARTS}
        controls += [ui.control(rule, key(part=name), getattr(chosen, name)) for name, rule in rules.items()]
    label = "Each row is a transaction: segment the customers"
    return ui.card(
        "Transactions to customers",
        ui.switch(label, use_transactions.key(), chosen is not None),
        html.Div(controls, className="fields"),
        note="Recency is the days since a customer's last purchase, frequency their number of orders (or of "
        "days with a purchase), and monetary value what they spent. A return is a negative amount.",
    )


def _counts_days(recipe: Recipe, dataset: Dataset | None) -> bool:
    """Whether a reference date is set, or could have any effect."""
    if dataset is None or recipe.reference_date or recipe.derive or recipe.uses_today or recipe.transactions:
        return True
    return any(column.kind == "date" for column in dataset.columns.values())


def _card(group: str, recipe: Recipe, dataset: Dataset | None) -> Node:
    switches, fields = list[Node](), list[Node]()
    for name, setting in settings_of(Recipe).items():
        if setting.group == group and (name != "reference_date" or _counts_days(recipe, dataset)):
            control = ui.control(setting, set_setting.key(setting=name), getattr(recipe, name))
            (switches if setting.kind is bool else fields).append(control)
    return ui.card(group, *switches, html.Div(fields, className="fields"))


def draw(page: Page) -> Node:
    dataset, groups = _dataset(page), (setting.group for setting in settings_of(Recipe).values())
    cards = [
        _card(group, page.saved.recipe, dataset) for group in dict.fromkeys(groups) if group not in _ELSEWHERE
    ]
    run = ui.link(["Find segments ", ui.icon("arrow-right")], page.address("segments"), kind="primary")
    lead = "The defaults suit most tables; whatever you change here is saved with the analysis."
    transactions = _transactions(page, dataset) if dataset else None
    return [ui.finding(lead, run), ui.side_by_side(*cards), transactions, _earlier_work(page)]


def _earlier_work(page: Page) -> Node:
    note = (
        "A recipe sets the roles and settings. A model does too, and passes on its k and, where "
        "segments clearly match, their names."
    )
    label = [ui.icon("upload"), " Apply a saved recipe or model"]
    upload = ui.upload(label, to=f"/upload/{page.analysis}/settings")
    return ui.card("Start from earlier work", ui.aside(note), upload)
