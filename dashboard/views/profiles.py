"""Segments: profiles, distributions and rules; and two segments, or two fits, compared."""

import numpy as np
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid, segment_names
from dashboard.rows import GridRows
from dashboard.views.segments import segment_options
from dashboard.wiring import PANELS, Action, Page, Panel
from segmentation.description import findings
from segmentation.figures import distributions, tables

MOST_LINES = 120

_MARKS = (
    "Orange is above the whole and blue below, by rank for numbers. An arrow marks a difference that is "
    "both large and unlikely to be chance. Blanks are left out."
)
_BOXES = "A box holds the middle half of a segment; the whiskers reach from the 5th to the 95th percentile."
_SHARES = "Each feature's share of the variance between the segments' centres."
_RULES = (
    "From a shallow decision tree. Precision: of the rows that meet the rule, those in the segment. "
    "Coverage: of the segment, those that meet it."
)
_TYPICAL = "The five rows nearest each segment's centre."
_MEASURES = {"median": "Medians", "mean": "Means"}


@Action
def set_total(page: Page, of: str, column: str) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(total=column or None))
    return PANELS


def draw(page: Page) -> Node:
    result, study = page.result, page.result.evidence.study
    variables = study.variables("feature", "descriptor")
    separation = result.evidence.separation()
    columns = {name: variable.alias or name for name, variable in variables.items()}
    amounts = {name: columns[name] for name, v in variables.items() if v.is_quantity and not v.is_year}
    measure = heat_map.kept(page, "measure", "median")
    column = spread.kept(page, "column", next(iter(separation)), among=columns)
    pick_measure = ui.select("Numbers as", heat_map.option("measure"), _MEASURES, measure)
    pick_column = ui.select("Column", spread.option("column"), columns, column)
    total = study.recipe.total
    pick_total = ui.select("Total of", set_total.on_change(), {"": "Choose a column"} | amounts, total)
    copies = [notice for notice in result.analysis.notices() if notice.code == "near_copies"]
    shares = ui.table(tables.separation_table(result), kind="short")
    return [
        ui.finding(findings.separation({variables[n].spoken: share for n, share in separation.items()})),
        ui.notices([*copies, *result.segment_notices()]),
        ui.card("Profiles", heat_map(page, measure=measure), tools=[pick_measure], note=_MARKS),
        ui.side_by_side(
            ui.card("Distribution", spread(page, column=column), tools=[pick_column], note=_BOXES),
            ui.card("What separates them", shares, note=_SHARES),
            kind="wide-first",
        ),
        ui.card("Rules of thumb", page.later(lambda: ui.table(tables.rules_table(result))), note=_RULES),
        ui.card("Share of a total", share_of_total(page), tools=[pick_total]) if amounts or total else None,
        ui.card("Most typical rows", page.later(lambda: typical_rows(page, most=15)), note=_TYPICAL),
    ]


@Panel
def share_of_total(page: Page) -> Node:
    model = page.result.model
    analysis = page.desk.analysis(page.saved, model.recipe.but(total=page.saved.recipe.total))
    if totals := tables.totals_table(analysis.restore(model)):
        return ui.table(totals)
    return ui.aside("Choose a column, such as revenue, to see each segment's share of it.")


@Panel
def heat_map(page: Page, measure: str) -> Node:
    result, means = page.result, measure == "mean"
    features = result.evidence.profiles(descriptors=False)
    descriptors = result.evidence.profiles(features=False)
    telling = [line for line in descriptors if line.marked.any()]
    plain = [line for line in descriptors if not line.marked.any()]
    parts = [ui.table(tables.heat_table(result, features[:MOST_LINES], means=means), kind="heat")]
    if len(features) > MOST_LINES:
        text = f"The first {MOST_LINES} of {len(features):,} lines; the workbook has them all."
        parts.append(ui.aside(text))
    for title, lines in (("Descriptors that differ", telling), ("Descriptors that hardly differ", plain)):
        if lines:
            table = ui.table(tables.heat_table(result, lines[:MOST_LINES], means=means), kind="heat")
            is_open = lines is telling and len(lines) <= 12
            parts.append(ui.fold(title, f"{title} ({len(lines)})", table, is_open=is_open))
    return parts


@Panel
def spread(page: Page, column: str) -> Node:
    lines = page.result.evidence.profile(column)
    if not lines:
        return ui.aside("No value of this column repeats.")
    if lines[0].level is None:
        return ui.graph(distributions.distribution(page.result, lines[0]))
    return ui.table(tables.heat_table(page.result, lines), kind="heat")


@Grid
def typical_rows(page: Page) -> GridRows:
    assignment = page.result.assignment(confidence=False)
    rows = np.concatenate(page.result.evidence.typical_rows())
    return GridRows(assignment.dataset, rows, lead={"Segment": segment_names(assignment)})


def draw_comparison(page: Page) -> Node:
    options, other = segment_options(page.result), min(2, page.result.k)
    first = ui.select("Compare", comparison.option("a"), options, 1)
    second = ui.select("with", comparison.option("b"), options, other)
    tools = html.Div([first, second], className="tools lead-tools")
    return [tools, comparison(page, a="1", b=str(other)), page.later(lambda: _moves(page))]


@Panel
def comparison(page: Page, a: str, b: str) -> Node:
    result, first, second = page.result, int(a) - 1, int(b) - 1
    text = findings.comparison(result.evidence.profiles(), result.names, first, second)
    table = ui.table(tables.comparison_table(result, first, second), kind="heat")
    return [ui.finding(text), ui.card("Side by side", table, note=_MARKS)]


def _moves(page: Page) -> Node:
    earlier = page.shown.fit.earlier
    if earlier is None:
        hint = "Change k or the features, and this shows how rows moved from the fit before."
        return ui.card("Who moved", ui.aside(hint))
    succession = page.result.compared_with(earlier)
    note = (
        "The earlier segments are those that the earlier model gives these same rows. A match is clear "
        "when each of two segments holds three quarters of the other. Only then are a "
        "name, note and colour carried over."
    )
    table = ui.table(tables.moves_table(page.result, succession), kind="heat moves")
    return ui.card("Who moved since the fit before", html.P(succession.finding()), table, note=note)
