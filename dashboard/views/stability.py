"""Stability: do the segments come back on resampled rows, and which rows waver?"""

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views.settings import set_setting
from dashboard.wiring import Page
from segmentation.core.settings import settings_of
from segmentation.features.recipe import Recipe
from segmentation.figures import row_lists, stability


def draw(page: Page) -> Node:
    result = page.result
    method = ui.control(
        settings_of(Recipe)["resampling"], set_setting.key(setting="resampling"), result.recipe.resampling
    )
    refits = chapters.frame(stability.refits, *chapters.body(page, stability.refits), tools=[method])
    wavering = borderline_rows(page, empty="There are none.", most=10)
    return [
        ui.finding(result.finding("stability")),
        ui.notices(result.notices("shapes", "samples")),
        *chapters.cards(page, stability.CHAPTER, {stability.refits: refits}),
        ui.card("Borderline rows", ui.aside(row_lists.GUIDES["borderline"]), wavering),
    ]


@Grid
def borderline_rows(page: Page) -> row_lists.RowList:
    return row_lists.borderline(page.result)
