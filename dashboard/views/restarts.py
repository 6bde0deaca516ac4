"""Stability: where each restart ended, any of them beside the best, and its steps replayed."""

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.wiring import Page, Panel
from segmentation.figures import restarts, row_lists, style


def draw(page: Page) -> Node:
    result, both = page.result, inertias.kept(page, "both", False)
    options, worst = restarts.choices(result)
    compare = ui.switch("Compare k-means++ with random starts", inertias.option("both"), both)
    every = chapters.frame(restarts.inertias, inertias(page, both=both), tools=[compare])
    pick = ui.select("Restart", one_restart.option("restart"), options, worst)
    legend = ui.legend(result.names, style.colours(result.model))
    return [
        ui.finding(result.finding("restarts")),
        *chapters.cards(page, restarts.CHAPTER, {restarts.inertias: every}),
        ui.card("A restart beside the best", legend, tools=[pick]),
        one_restart(page, restart=worst),
    ]


@Panel
def inertias(page: Page, both: bool) -> Node:
    return chapters.body(page, restarts.inertias, both=both)


@Panel
def one_restart(page: Page, restart: str) -> Node:
    other = chapters.card(page, restarts.restart_map, restart=int(restart))
    steps = chapters.card(page, restarts.steps, restart=int(restart))
    moved = moved_rows(page, restart=restart, empty=None, most=6)
    return [
        ui.side_by_side(chapters.card(page, restarts.best_map), other),
        # Under another id it is a new chart. The old one, if reused, would play on to its own ending.
        html.Div(steps, id=f"replay-{page.fit}-{restart}", className="contents"),
        ui.card("The rows that move", moved) if moved is not None else None,
    ]


@Grid
def moved_rows(page: Page, restart: str) -> row_lists.RowList:
    return row_lists.moved(page.result, int(restart))
