"""Segments: who went from which segment to which since another month, who is new and who has gone."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views import score
from dashboard.views.export import SPREADSHEETS, deliver, deliver_table
from dashboard.wiring import Action, Outcome, Page, option
from segmentation.core.notices import SegmentationError
from segmentation.description.following import follow, rfm_of
from segmentation.description.movement import Movement
from segmentation.export import reproduce
from segmentation.features.identity import possible_ids
from segmentation.features.transforms.rfm import periods
from segmentation.figures import movement
from segmentation.figures.row_lists import RowList
from segmentation.tables import Dataset


def _edit(page: Page, title: str, **changes: Any) -> None:
    page.edit(title, lambda decisions: decisions.but(following=decisions.following.but(**changes)))


@Action
def set_id(page: Page, *, value: str) -> None:
    _edit(page, "the id to follow", id=value or None)


@Action
def set_order(page: Page, *, value: str) -> None:
    _edit(page, "which file is the earlier", is_other_earlier=value == "earlier")


@Action
def set_date(page: Page, *, is_later: int, value: str) -> None:
    earlier, later = _dates(page) or _usual_dates(page)
    dates = (earlier, value.strip()) if is_later else (value.strip(), later)
    if rfm := rfm_of(page.result.model):
        periods.at_dates(page.result.population.source, rfm, dates)
    _edit(page, "the dates to compare", dates=dates)


@Action
def use_dates(page: Page, *, wanted: int) -> None:
    _edit(page, "what is compared", dates=_usual_dates(page) if wanted else None)


@Action
def download(page: Page, *, suffix: str, is_whole: int) -> Outcome:
    def table() -> pa.Table:
        found = _movement(page)
        return found.table() if is_whole else found.listed(_cell(page, found))

    return deliver_table(page, "movement" if is_whole else "movers", suffix, table)


@Action
def download_model(page: Page) -> Outcome:
    return deliver(page, "model.json", page.result.model.save)


def _usual_dates(page: Page) -> tuple[str, str]:
    rfm = rfm_of(page.result.model)
    assert rfm
    source = page.result.population.source
    return page.result.population.remember("dates", lambda: periods.usual_dates(source, rfm))


def _dates(page: Page) -> tuple[str, str] | None:
    """For transactions, unless a second file is compared."""
    if not page.saved.recipe.transactions:
        return None
    return page.saved.decisions.following.dates or (None if page.saved.new_file else _usual_dates(page))


def _tables(page: Page) -> list[Dataset]:
    """The earlier one first. Transactions say for themselves which that is."""
    both = [page.result.population.source, page.backend.new_rows(page.saved, page.result.model)]
    if (rfm := rfm_of(page.result.model)) and all(rfm.parts.date in table.columns for table in both):
        return sorted(both, key=lambda table: periods.span_of(table, rfm)[1])
    return both[::-1] if page.saved.decisions.following.is_other_earlier else both


def _movement(page: Page) -> Movement:
    model, dates = page.result.model, _dates(page)
    earlier, later = (page.result.population.source, None) if dates else _tables(page)
    id = page.saved.decisions.following.id
    # One that was chosen for another file counts for nothing.
    id = id if later and id in later.columns and not model.recipe.transactions else None
    return page.backend.movements.get(
        (earlier, later, id, dates, model.to_json()),
        lambda: follow(model, earlier, later, id=id, dates=dates),
    )


def _cell(page: Page, found: Movement) -> tuple[int, int] | None:
    cells = {f"{a} {b}": (a, b) for a, b in zip(*found.counts.nonzero(), strict=True)}
    return cells.get(page.chosen("movers", ""))


def draw(page: Page) -> Node:
    to, saved = f"/upload/{page.analysis}/earlier-rows", page.saved
    if not (saved.new_file or saved.recipe.transactions):
        return [
            ui.finding("See who changed segment since last month, who is new and who has gone."),
            ui.drop_zone("Drop last month's file here, or click to choose it", to=to),
            ui.aside("It needs the same features, and an id that says who a row is."),
        ]
    replaced = f", in place of {saved.decisions.new_name}" if saved.new_file else ""
    return [
        page.later(lambda: ui.finding(_movement(page).finding())),
        page.later(lambda: html.Div(_controls(page), className="tools lead-tools"), small=True),
        page.later(lambda: _details(page), small=True),
        page.later(lambda: None if _dates(page) else score.reading_card(page, page.result.model), small=True),
        ui.drop_zone(f"Compare with another month's file{replaced}", to=to),
    ]


def _controls(page: Page) -> list[Node]:
    saved = page.saved
    if dates := _dates(page):
        # A browser's date box reports every half-typed year as a change.
        boxes = [
            ui.entry(title, set_date.key(is_later=at), dates[at], placeholder="2026-01-31")
            for at, title in enumerate(("From", "To"))
        ]
        other = ui.button(f"Compare with {saved.decisions.new_name}", use_dates.key(wanted=0))
        return [*boxes, other if saved.new_file else None]
    if saved.recipe.transactions:
        return [ui.button(f"Compare two dates of {saved.name}", use_dates.key(wanted=1))]
    following = saved.decisions.following
    earlier, later = _tables(page)
    ids = {name: name for name in possible_ids(earlier, later, page.result.recipe)}
    try:
        chosen = _movement(page).ids.column
    except SegmentationError:
        chosen = following.id if following.id and following.id in ids else ""
    orders = {"earlier": "the earlier file", "later": "the later file"}
    order = "earlier" if following.is_other_earlier else "later"
    return [
        ui.select(f"{saved.decisions.new_name} is", set_order.key(), orders, order),
        ui.select("Id", set_id.key(), {chosen: chosen or "Choose"} | ids, chosen) if ids or chosen else None,
    ]


def _details(page: Page) -> list[Node]:
    found = _movement(page)
    chosen, (before, after) = _cell(page, found), movement.places(found)

    def pick(row: int, column: int) -> ui.Pick | None:
        cell = before[row], after[column - 1]
        if not (column and found.counts[cell]):
            return None
        key = option("movers") | {"value": "{} {}".format(*cell)}
        return ui.Pick(key, movement.cell_title(found, cell), cell == chosen)

    def buttons(title: Callable[[str], str], *, is_whole: bool) -> list[Node]:
        return [
            ui.button([ui.icon("download"), title(name)], download.key(suffix=suffix, is_whole=int(is_whole)))
            for suffix, name in SPREADSHEETS.items()
        ]

    everyone = ui.button("All who changed", option("movers") | {"value": ""}) if chosen else None
    cell = list(map(int, chosen or ()))
    return [
        ui.notices(found.notices()),
        ui.card("Flow", ui.graph(movement.flow(found)), note=movement.FLOW_GUIDE),
        ui.card(
            "From segment to segment",
            ui.table(movement.counts(found), pick=pick),
            ui.aside(movement.TABLE_GUIDE),
            tools=buttons(" Every id, {}".format, is_whole=True),
        ),
        ui.card(
            movement.cell_title(found, chosen),
            movers(page, cell=cell, most=8, empty="Nobody."),
            tools=[everyone, *buttons(" This list, {}".format, is_whole=False)],
        ),
        _command(page, found),
    ]


def _command(page: Page, found: Movement) -> Node:
    saved, dates = page.saved, _dates(page)
    files = [saved.name] if dates else [table.name for table in _tables(page)]
    read = [saved.recipe.read] if dates else [saved.recipe.read, saved.decisions.new_read]
    id = None if saved.recipe.transactions else found.ids.column
    code = ui.code(reproduce.moves_command(files, id=id, dates=dates, read=read))
    model = ui.button([ui.icon("download"), " model.json"], download_model.key())
    return ui.card("Repeat this from a terminal", code, tools=[model])


@Grid
def movers(page: Page, cell: list[int]) -> RowList:
    return movement.listed(_movement(page), (cell[0], cell[1]) if cell else None)
