"""Labels: the rows worth a look, for a value far under that of like rows, or for fitting no segment."""

from functools import partial

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views.export import SPREADSHEETS, deliver_table
from dashboard.wiring import Action, Outcome, Page, option
from segmentation.description import peers
from segmentation.figures import peers as figures
from segmentation.figures import row_lists

_INVITATION = "Choose a value such as a price, and see which rows fall far short of what like rows have."
_LISTS = {"suspects": "Suspects", "all": "All rows, ranked"}


@Action
def set_value(page: Page, *, value: str) -> None:
    if value:
        peers.check(page.backend.analysis(page.saved).population, value)
    page.edit_recipe("the value to set against peers", lambda recipe: recipe.but(peers=value or None))


@Action
def download(page: Page, *, suffix: str) -> Outcome:
    return deliver_table(page, "suspects", suffix, lambda: figures.suspect_rows(page.result))


def is_offered(page: Page) -> bool:
    return bool(
        page.saved.recipe.peers or peers.possible_values(page.backend.analysis(page.saved).population)
    )


def draw(page: Page) -> Node:
    population = page.backend.analysis(page.saved).population
    chosen, possible = population.recipe.peers, peers.possible_values(population)
    if not (chosen or possible):
        return ui.finding("This table has no amount, such as a price, to set against that of like rows.")
    options = {"": "None"} | {name: name for name in filter(None, [*possible, chosen])}
    picker = html.Div(ui.select("Value", set_value.key(), options, chosen), className="tools lead-tools")
    if not chosen:
        start = ui.button(f"Check {possible[0]}", set_value.key(value=possible[0]), kind="primary")
        return [ui.finding(_INVITATION, start if peers.is_price(possible[0]) else None), picker]
    return [
        page.later(lambda: ui.finding(page.result.finding("peers"))),
        picker,
        page.later(lambda: _details(page), small=True),
    ]


def _details(page: Page) -> list[Node]:
    found = page.result.peers()
    which = page.chosen("suspects", "suspects" if found and found.suspects.size else "all", among=_LISTS)
    tools = [
        ui.select("Show", option("suspects"), _LISTS, which),
        *(
            ui.button([ui.icon("download"), f" Suspects, {title}"], download.key(suffix=suffix))
            for suffix, title in SPREADSHEETS.items()
        ),
    ]
    rows = ranked_rows(page, which=which, most=10, empty="No suspects.")
    return [ui.card("Lowest ratio first", rows, tools=tools), *chapters.cards(page, figures.CHAPTER)]


@Grid
def ranked_rows(page: Page, which: str) -> row_lists.RowList:
    found = page.result.peers()
    assert found
    return figures.ranking(page.result, found, only_suspects=which == "suspects")


def draw_unusual(page: Page) -> Node:
    card = partial(ui.card, "Oddest first", note=row_lists.GUIDES["unusual"])
    return [
        ui.finding(page.result.finding("unusual")),
        unusual_rows(page, empty=None, most=16, around=card),
    ]


@Grid
def unusual_rows(page: Page) -> row_lists.RowList:
    return row_lists.unusual(page.result)
