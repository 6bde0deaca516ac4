"""Segments: profiles, distributions and rules."""

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.wiring import Action, Page, option
from segmentation.description.crosstabs import others
from segmentation.figures import crosstabs, profiles, row_lists

_MEASURES = {"median": "Medians", "mean": "Means"}
_CROSSED = {"values": "Shares and means", "index": "Index (all rows are 100)"}


@Action
def set_total(page: Page, *, value: str) -> None:
    page.edit_recipe("the column to total", lambda recipe: recipe.but(total=value or None))


def draw(page: Page) -> Node:
    result, population = page.result, page.result.population
    variables = population.variables("feature", "descriptor")
    separation = result.separation()
    columns = {name: variable.alias or name for name, variable in variables.items()}
    amounts = {name: columns[name] for name, v in variables.items() if v.is_quantity and not v.is_year}
    measure = page.chosen("measure", "median")
    column = page.chosen("column", next(iter(separation)), among=columns)
    pick_measure = ui.select("Numbers as", option("measure"), _MEASURES, measure)
    pick_column = ui.select("Column", option("column"), columns, column)
    total = population.recipe.total
    found = None if total else result.worth()
    unchosen = f"Found: {found.title}" if found else "As found" if total else "Choose a column"
    pick_total = ui.select("Total of", set_total.key(), {"": unchosen} | amounts, total)
    copies = [notice for notice in result.notices("data") if notice.code == "near_copies"]
    totals = chapters.frame(profiles.totals, page.later(lambda: _share_of_total(page)), tools=[pick_total])
    has_medians = any(v.is_measured and not v.order for v in population.variables("feature").values())
    tools = [pick_measure] if has_medians else []
    overview = chapters.card_with(page, profiles.overview, *tools, means=measure == "mean")
    own = {
        profiles.overview: ui.contents([overview, _crosstabs(page)]),
        profiles.spread: chapters.card_with(page, profiles.spread, pick_column, column=column),
        profiles.totals: totals if amounts or total else None,
    }
    typical = typical_rows(page, most=15)
    return [
        ui.finding(result.finding("profiles")),
        ui.notices([*copies, *result.notices("segments")]),
        *chapters.cards(page, profiles.CHAPTER, own),
        ui.card("Most typical rows", typical, note=row_lists.GUIDES["typical"]),
    ]


def _crosstabs(page: Page) -> Node:
    if not others(page.result.population):
        return None
    shown, search = page.chosen("crosstabs", "values", among=_CROSSED), page.chosen("crosstab of", "")
    tools = (
        ui.entry("Find a column", option("crosstab of"), search),
        ui.select("Show", option("crosstabs"), _CROSSED, shown),
    )
    return chapters.card_with(page, crosstabs.on_page, *tools, as_index=shown == "index", search=search)


def _share_of_total(page: Page) -> Node:
    hint = ui.aside("Choose a column, such as revenue, to see each segment's share of it.")
    return chapters.body(page, profiles.totals) or hint


@Grid
def typical_rows(page: Page) -> row_lists.RowList:
    return row_lists.typical(page.result)
