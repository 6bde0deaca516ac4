"""Data: how the file is read, how transactions become customers, and how the fit is run."""

from typing import Any

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.views import reading
from dashboard.wiring import PAGE, PANELS, Action, Page
from segmentation.core.notices import SegmentationError
from segmentation.core.settings import settings_of
from segmentation.features.recipe import COLUMNS, MAIN, STABILITY, Recipe, Transactions
from segmentation.features.transforms.rfm.columns import guess_columns
from segmentation.tables import Dataset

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


def _restate(page: Page, **changes: Any) -> str:
    """A change that may give the table other columns. Only choices about columns that go are dropped."""
    bare = page.saved.recipe.within([]).but(**changes)
    try:
        columns = page.desk.analysis(page.saved, bare).dataset.columns
        page.desk.workspace.change_recipe(page.analysis, lambda r: r.but(**changes).within(columns))
    except SegmentationError:
        # Unfinished, as when the amount is yet to be chosen; the page says what is missing.
        page.desk.workspace.change_recipe(page.analysis, lambda r: r.but(**changes))
    return PAGE


@Action
def set_reading(page: Page, setting: str, text: str) -> str:
    read = reading.changed(page.saved.recipe.read, setting, text)
    # A setting that spoils a readable file is refused; an unreadable one may need several.
    if _dataset(page) is not None:
        page.desk.dataset(page.saved.file, page.saved.name, read)
    return _restate(page, read=read)


@Action
def use_transactions(page: Page, of: str, is_on: Any) -> str:
    saved = page.saved
    dataset = page.desk.dataset(saved.file, saved.name, saved.recipe.read)
    transactions = guess_columns(dataset, Transactions()) if is_on else None
    return _restate(page, transactions=transactions, features=None)


@Action
def set_transactions(page: Page, part: str, value: str) -> str:
    changes: dict[str, str | None] = {part: value}
    if value and part in ("amount", "quantity", "price"):
        changes |= {"quantity": None, "price": None} if part == "amount" else {"amount": ""}
    return _restate(page, transactions=(page.saved.recipe.transactions or Transactions()).but(**changes))


@Action
def set_setting(page: Page, setting: str, value: Any) -> str:
    chosen = Recipe.model_fields[setting].default if value == "" else value
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(**{setting: chosen}))
    return PANELS


@Action
def count_once(page: Page, of: str, _: Any) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(count_once=True))
    return PAGE


def _dataset(page: Page) -> Dataset | None:
    try:
        return page.desk.dataset(page.saved.file, page.saved.name, page.saved.recipe.read)
    except SegmentationError:
        return None


def repairs(page: Page) -> list[Node]:
    """The settings that can mend a table which does not load."""
    dataset = _dataset(page)
    transactions = _transactions(page, dataset) if dataset and page.saved.recipe.transactions else None
    return [reading_card(page, is_open=True), transactions]


def reading_card(page: Page, *, is_open: bool = False) -> Node:
    return reading.card(_dataset(page), page.saved.recipe.read, set_reading, is_open=is_open)


def _transactions(page: Page, dataset: Dataset) -> Node:
    chosen, controls = page.saved.recipe.transactions, []
    if chosen:
        names, key = {"": "None"} | {name: name for name in dataset.columns}, set_transactions.on_change
        controls = [ui.select(_PARTS[part], key(part), names, getattr(chosen, part)) for part in _PARTS]
        rules = {name: setting for name, setting in settings_of(Transactions).items() if name not in _PARTS}
        controls += [ui.control(setting, key(name), getattr(chosen, name)) for name, setting in rules.items()]
    label = "Each row is a transaction: segment the customers"
    return ui.card(
        "Transactions to customers",
        ui.switch(label, use_transactions.on_change(), chosen is not None),
        html.Div(controls, className="fields"),
        note="Recency is the days since a customer's last purchase, frequency their number of orders (or of "
        "days with a purchase), and monetary value what they spent. A return is a negative amount.",
    )


def _card(group: str, recipe: Recipe) -> Node:
    switches, fields = list[Node](), list[Node]()
    for name, setting in settings_of(Recipe).items():
        if setting.group == group:
            control = ui.control(setting, set_setting.on_change(name), getattr(recipe, name))
            (switches if setting.kind is bool else fields).append(control)
    return ui.card(group, *switches, html.Div(fields, className="fields"))


def draw(page: Page) -> Node:
    dataset, groups = _dataset(page), (setting.group for setting in settings_of(Recipe).values())
    cards = [_card(group, page.saved.recipe) for group in dict.fromkeys(groups) if group not in _ELSEWHERE]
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
