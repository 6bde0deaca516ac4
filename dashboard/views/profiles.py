"""Segments: profiles, distributions and rules; and two segments, or two fits, compared."""

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views.map import segment_options
from dashboard.wiring import Action, Page, option
from segmentation.figures import comparing, profiles, row_lists
from segmentation.result import Segmentation

_MEASURES = {"median": "Medians", "mean": "Means"}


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
    pick_total = ui.select("Total of", set_total.key(), {"": "Choose a column"} | amounts, total)
    copies = [notice for notice in result.notices("data") if notice.code == "near_copies"]
    totals = chapters.frame(profiles.totals, page.later(lambda: _share_of_total(page)), tools=[pick_total])
    own = {
        profiles.overview: chapters.card_with(page, profiles.overview, pick_measure, means=measure == "mean"),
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


def _share_of_total(page: Page) -> Node:
    hint = ui.aside("Choose a column, such as revenue, to see each segment's share of it.")
    return chapters.body(page, profiles.totals) or hint


@Grid
def typical_rows(page: Page) -> row_lists.RowList:
    return row_lists.typical(page.result)


def draw_comparison(page: Page) -> Node:
    result, options = page.result, segment_options(page.result)
    a, b = page.chosen("a", "1", among=options), page.chosen("b", str(min(2, result.k)), among=options)
    tools = [ui.select("Compare", option("a"), options, a), ui.select("with", option("b"), options, b)]
    pair = {"a": int(a) - 1, "b": int(b) - 1}
    return [
        html.Div(tools, className="tools lead-tools"),
        page.later(lambda: ui.finding(comparing.pair_finding(result, **pair))),
        chapters.card(page, comparing.pair, **pair),
        _moves("Who moved since the earlier model", result) if result.succession else None,
        page.later(lambda: _since_fit_before(page)),
    ]


def _since_fit_before(page: Page) -> Node:
    if compared := page.backend.beside_fit_before(page.saved, page.shown()):
        return _moves("Who moved since the fit before", compared)
    hint = "Change k or the features, and this shows how rows moved from the fit before."
    return None if page.result.succession else ui.card("Who moved", ui.aside(hint))


def _moves(title: str, result: Segmentation) -> Node:
    tables = map(chapters.node, comparing.moves.blocks(result))
    return ui.card(title, html.P(result.finding("moves")), *tables, note=comparing.moves.guide)
