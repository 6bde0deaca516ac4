"""Stability: where each restart ended, any of them beside the best, and its steps replayed."""

from functools import partial

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.wiring import Page, option
from segmentation.figures import restarts, row_lists, style


def draw(page: Page) -> Node:
    result, both = page.result.unedited(), page.chosen("both", False)
    options, worst = restarts.choices(result)
    # Each fit has restarts of its own.
    which = f"restart of {page.fit}"
    restart = page.chosen(which, worst, among=options)
    compare = ui.switch("Compare k-means++ with random starts", option("both"), both)
    every = chapters.card_with(page, restarts.inertias, compare, both=both)
    pick = ui.select("Restart", option(which), options, restart)
    legend = ui.legend(result.names, style.colours(result.model))
    return [
        ui.finding(page.result.finding("restarts")),
        *chapters.cards(page, restarts.CHAPTER, {restarts.inertias: every}),
        ui.card("A restart beside the best", legend, tools=[pick]),
        *_one_restart(page, restart),
    ]


def _one_restart(page: Page, restart: str) -> list[Node]:
    other = chapters.card(page, restarts.restart_map, restart=int(restart))
    steps = chapters.card(page, restarts.steps, restart=int(restart))
    moved = moved_rows(
        page, restart=restart, empty=None, most=6, around=partial(ui.card, "The rows that move")
    )
    return [
        ui.side_by_side(chapters.card(page, restarts.best_map), other),
        # Under another id it is a new chart. The old one, if reused, would play on to its own ending.
        html.Div(steps, id=f"replay-{page.fit}-{restart}", className="contents"),
        moved,
    ]


@Grid
def moved_rows(page: Page, restart: str) -> row_lists.RowList:
    return row_lists.moved(page.result.unedited(), int(restart))
