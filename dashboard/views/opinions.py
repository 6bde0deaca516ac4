"""Stability: what Ward's hierarchy and DBSCAN make of the same rows, and the rows that fit nowhere."""

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.wiring import Page
from segmentation.figures import opinions, row_lists, style


def draw(page: Page) -> Node:
    result, noise = page.result, noise_rows(page, empty=None, most=6)
    return [
        ui.finding(result.finding("opinions")),
        ui.notices(result.notices("shapes")),
        ui.legend(result.names, style.colours(result.model)),
        *chapters.cards(page, opinions.CHAPTER),
        ui.card("DBSCAN's noise rows", noise) if noise is not None else None,
    ]


@Grid
def noise_rows(page: Page) -> row_lists.RowList:
    return row_lists.noise(page.result)


def draw_unusual(page: Page) -> Node:
    rows = unusual_rows(page, empty=None, most=16)
    return [
        ui.finding(page.result.finding("unusual")),
        ui.card("Oddest first", rows, note=row_lists.GUIDES["unusual"]) if rows is not None else None,
    ]


@Grid
def unusual_rows(page: Page) -> row_lists.RowList:
    return row_lists.unusual(page.result)
