"""Segments: the bubble chart for choosing whom to target."""

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Page, option
from segmentation.figures import bubbles, style
from segmentation.figures.measures import default_axes, measures


def draw(page: Page) -> Node:
    result = page.result
    if result.k > bubbles.MOST_BUBBLES or len(found := measures(result)) < 2:
        return ui.finding("This chart needs two measures in which the segments differ, and 2 to 30 segments.")
    titles = {key: style.shortened(measure.title, 80) for key, measure in found.items()}
    x, y = default_axes(result, found)
    x, y = page.chosen("target x", x, among=found), page.chosen("target y", y, among=found)
    tools = ui.select("Across", option("target x"), titles, x), ui.select("Up", option("target y"), titles, y)
    return [
        ui.finding(bubbles.finding(bubbles.plotted(result, found[x], found[y]))),
        chapters.card_with(page, bubbles.targets, *tools, x=x, y=y),
    ]
