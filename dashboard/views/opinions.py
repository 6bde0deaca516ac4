"""Stability: what Ward's hierarchy and DBSCAN make of the same rows."""

from functools import partial

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.wiring import Page
from segmentation.figures import opinions, row_lists, style


def draw(page: Page) -> Node:
    result = page.result
    return [
        ui.finding(result.finding("opinions")),
        ui.notices(result.notices("shapes")),
        ui.legend(result.names, style.colours(result.model)),
        *chapters.cards(page, opinions.CHAPTER),
        noise_rows(page, empty=None, most=6, around=partial(ui.card, "DBSCAN's noise rows")),
    ]


@Grid
def noise_rows(page: Page) -> row_lists.RowList:
    return row_lists.noise(page.result)
