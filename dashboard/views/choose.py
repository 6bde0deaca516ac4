"""Choose k: the evidence side by side, the suggestion, and the verdict on the chosen k."""

from typing import Any

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import PAGE, Action, Page
from segmentation.figures import choosing
from segmentation.figures.sections import Chart, Section


@Action
def choose_k(page: Page, of: str, value: Any) -> str:
    """`of` is the k of a button, or the name of a curve whose clicked point gives it."""
    page.desk.workspace.set_k(page.analysis, max(2, int(of if of.isdecimal() else value)))
    return PAGE


def draw(page: Page) -> Node:
    return page.later(lambda: html.Div(_evidence(page), className="contents"))


def _evidence(page: Page) -> list[Node]:
    result = page.result
    k = result.suggested_k
    use = ui.button(f"Use k = {k}", choose_k.on_click(k), kind="primary") if k != result.k else None
    curves, *others = chapters.cards(page, choosing.CHAPTER, {s: _curve(page, s) for s in choosing.CURVES})
    return [
        ui.finding(result.finding("k"), use),
        ui.notices(result.notices("shapes", "k", "samples")),
        curves,
        ui.aside("Click a point to choose that k."),
        *others,
    ]


def _curve(page: Page, section: Section) -> Node:
    charts = (block for block in section.blocks(page.result) if isinstance(block, Chart))
    graphs = (ui.graph(chart.figure, key=choose_k.on_point(chart.key)) for chart in charts)
    return chapters.frame(section, *graphs, kind="clickable")
