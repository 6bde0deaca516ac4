"""Segments: the bubble chart for choosing whom to target."""

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Page
from segmentation.figures import bubbles, style
from segmentation.figures.measures import axes, measures


@Action
def set_axis(page: Page, *, side: str, value: str) -> None:
    """Both are kept, so that choosing one never moves the other."""
    shown = dict(zip(("across", "up"), axes(page.result, measures(page.result)), strict=True))
    page.edit_recipe("the bubble chart's axes", lambda recipe: recipe.but(**shown | {side: value}))


def draw(page: Page) -> Node:
    result = page.result
    if result.k > bubbles.MOST_BUBBLES or len(found := measures(result)) < 2:
        return ui.finding("This chart needs two measures in which the segments differ, and 2 to 30 segments.")
    titles = {key: style.shortened(measure.title, 80) for key, measure in found.items()}
    x, y = axes(result, found)
    tools = (
        ui.select("Across", set_axis.key(side="across"), titles, x),
        ui.select("Up", set_axis.key(side="up"), titles, y),
    )
    return [
        ui.finding(bubbles.finding(bubbles.plotted(result, found[x], found[y]))),
        chapters.card_with(page, bubbles.targets, *tools),
    ]
