"""Segments: profiles, distributions and rules; and two segments, or two fits, compared."""

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views.map import segment_options
from dashboard.wiring import PANELS, Action, Page, Panel
from segmentation.figures import comparing, profiles, row_lists

_MEASURES = {"median": "Medians", "mean": "Means"}


@Action
def set_total(page: Page, of: str, column: str) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(total=column or None))
    return PANELS


def draw(page: Page) -> Node:
    result, population = page.result, page.result.population
    variables = population.variables("feature", "descriptor")
    separation = result.separation()
    columns = {name: variable.alias or name for name, variable in variables.items()}
    amounts = {name: columns[name] for name, v in variables.items() if v.is_quantity and not v.is_year}
    measure = heat_map.kept(page, "measure", "median")
    column = spread.kept(page, "column", next(iter(separation)), among=columns)
    pick_measure = ui.select("Numbers as", heat_map.option("measure"), _MEASURES, measure)
    pick_column = ui.select("Column", spread.option("column"), columns, column)
    total = population.recipe.total
    pick_total = ui.select("Total of", set_total.on_change(), {"": "Choose a column"} | amounts, total)
    copies = [notice for notice in result.notices("data") if notice.code == "near_copies"]
    totals = chapters.frame(profiles.totals, share_of_total(page), tools=[pick_total])
    own = {
        profiles.overview: chapters.frame(
            profiles.overview, heat_map(page, measure=measure), tools=[pick_measure]
        ),
        profiles.spread: chapters.frame(profiles.spread, spread(page, column=column), tools=[pick_column]),
        profiles.totals: totals if amounts or total else None,
    }
    typical = page.later(lambda: typical_rows(page, most=15))
    return [
        ui.finding(result.finding("profiles")),
        ui.notices([*copies, *result.notices("segments")]),
        *chapters.cards(page, profiles.CHAPTER, own),
        ui.card("Most typical rows", typical, note=row_lists.GUIDES["typical"]),
    ]


@Panel
def share_of_total(page: Page) -> Node:
    # A new total is part of the fit's model only once the fit has been brought up to date.
    hint = ui.aside("Choose a column, such as revenue, to see each segment's share of it.")
    return (
        chapters.body(Page(page.desk, page.analysis, page.desk.current(page.saved).id), profiles.totals)
        or hint
    )


@Panel
def heat_map(page: Page, measure: str) -> Node:
    return chapters.body(page, profiles.overview, means=measure == "mean")


@Panel
def spread(page: Page, column: str) -> Node:
    return chapters.body(page, profiles.spread, column=column)


@Grid
def typical_rows(page: Page) -> row_lists.RowList:
    return row_lists.typical(page.result)


def draw_comparison(page: Page) -> Node:
    options, other = segment_options(page.result), min(2, page.result.k)
    first = ui.select("Compare", comparison.option("a"), options, 1)
    second = ui.select("with", comparison.option("b"), options, other)
    tools = html.Div([first, second], className="tools lead-tools")
    return [tools, comparison(page, a="1", b=str(other)), page.later(lambda: _moves(page))]


@Panel
def comparison(page: Page, a: str, b: str) -> Node:
    pair = {"a": int(a) - 1, "b": int(b) - 1}
    return [
        ui.finding(comparing.pair_finding(page.result, **pair)),
        chapters.card(page, comparing.pair, **pair),
    ]


def _moves(page: Page) -> Node:
    earlier = page.shown.fit.earlier
    if earlier is None:
        hint = "Change k or the features, and this shows how rows moved from the fit before."
        return ui.card("Who moved", ui.aside(hint))
    result = page.result.beside(earlier)
    tables = map(chapters.node, comparing.moves.blocks(result))
    return ui.card(
        "Who moved since the fit before", html.P(result.finding("moves")), *tables, note=comparing.moves.guide
    )
