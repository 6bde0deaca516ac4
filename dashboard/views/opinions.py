"""Stability: what Ward's hierarchy and DBSCAN make of the same rows, and the rows that fit nowhere."""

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
        ui.card("DBSCAN's noise rows", noise_rows(page, empty="There are none.", most=6)),
    ]


@Grid
def noise_rows(page: Page) -> row_lists.RowList:
    return row_lists.noise(page.result)


def draw_unusual(page: Page) -> Node:
    rows = unusual_rows(page, empty="There are none.", most=16)
    return [
        ui.finding(page.result.finding("unusual")),
        ui.card("Oddest first", rows, note=row_lists.GUIDES["unusual"]),
    ]


@Grid
def unusual_rows(page: Page) -> row_lists.RowList:
    return row_lists.unusual(page.result)
