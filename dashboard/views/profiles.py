"""Segments: profiles, distributions and rules; and two segments, or two fits, compared."""

import numpy as np
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid, segment_names
from dashboard.rows import Rows
from dashboard.views.segments import segment_options
from dashboard.wiring import PANELS, Action, Page, Panel
from segmentation.description import findings
from segmentation.figures import distributions, tables

MOST_LINES = 120

_MARKS = (
    "Orange is above the whole and blue below, by rank for numbers. An arrow marks a difference that is "
    "both large and unlikely to be chance. Blanks are left out."
)


@Action
def set_total(page: Page, of: str, column: str) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(total=column or None))
    return PANELS


def draw(page: Page) -> Node:
    result, study = page.result, page.result.evidence.study
    variables = study.variables("feature", "descriptor")
    leader = next(iter(result.evidence.separation()))
    columns = {name: variable.alias or name for name, variable in variables.items()}
    amounts = {"": "Choose a column"} | {
        name: columns[name] for name, v in variables.items() if v.is_quantity and not v.is_year
    }
    measure, column = (
        heat_map.kept(page, "measure", "median"),
        spread.kept(page, "column", leader, among=columns),
    )
    measures = ui.select(
        "Numbers as", heat_map.option("measure"), {"median": "Medians", "mean": "Means"}, measure
    )
    rule_note = (
        "From a shallow decision tree. Precision: of the rows that meet the rule, those in the segment. "
        "Coverage: of the segment, those that meet it."
    )
    return [
        ui.finding(
            findings.separation({variables[n].spoken: s for n, s in result.evidence.separation().items()})
        ),
        ui.notices(
            [*(n for n in result.analysis.notices() if n.code == "near_copies"), *result.segment_notices()]
        ),
        ui.card("Profiles", heat_map(page, measure=measure), tools=[measures], note=_MARKS),
        ui.side_by_side(
            ui.card(
                "Distribution",
                spread(page, column=column),
                tools=[ui.select("Column", spread.option("column"), columns, column)],
                note="A box holds the middle half of a segment; the whiskers reach from the 5th to the "
                "95th percentile.",
            ),
            ui.card(
                "What separates them",
                ui.table(tables.separation_table(result), kind="short"),
                note="Each feature's share of the variance between the segments' centres.",
            ),
            kind="wide-first",
        ),
        ui.card("Rules of thumb", page.later(lambda: ui.table(tables.rules_table(result))), note=rule_note),
        ui.card(
            "Share of a total",
            share_of_total(page),
            tools=[ui.select("Total of", set_total.on_change(), amounts, study.recipe.total)],
        )
        if len(amounts) > 1 or study.recipe.total
        else None,
        ui.card(
            "Most typical rows",
            page.later(lambda: typical_rows(page, most=15)),
            note="The five rows nearest each segment's centre.",
        ),
    ]


@Panel
def share_of_total(page: Page) -> Node:
    model = page.result.model
    analysis = page.desk.analysis(page.saved, model.recipe.but(total=page.saved.recipe.total))
    totals = tables.totals_table(analysis.restore(model))
    return (
        ui.table(totals)
        if totals
        else ui.aside("Choose a column, such as revenue, to see each segment's share of it.")
    )


@Panel
def heat_map(page: Page, measure: str) -> Node:
    result, means = page.result, measure == "mean"
    features, descriptors = (
        result.evidence.profiles(descriptors=False),
        result.evidence.profiles(features=False),
    )
    telling = [line for line in descriptors if line.marked.any()]
    plain = [line for line in descriptors if not line.marked.any()]
    parts = [ui.table(tables.heat_table(result, features[:MOST_LINES], means=means), kind="heat")]
    if len(features) > MOST_LINES:
        parts.append(
            ui.aside(f"The first {MOST_LINES} of {len(features):,} lines; the workbook has them all.")
        )
    for title, lines in (("Descriptors that differ", telling), ("Descriptors that hardly differ", plain)):
        if lines:
            table = ui.table(tables.heat_table(result, lines[:MOST_LINES], means=means), kind="heat")
            parts.append(
                ui.fold(
                    title, f"{title} ({len(lines)})", table, is_open=lines is telling and len(lines) <= 12
                )
            )
    return parts


@Panel
def spread(page: Page, column: str) -> Node:
    lines = page.result.evidence.profile(column)
    if lines and lines[0].level is None:
        return ui.graph(distributions.distribution(page.result, lines[0]))
    return (
        ui.table(tables.heat_table(page.result, lines), kind="heat")
        if lines
        else ui.aside("No value of this column repeats.")
    )


@Grid
def typical_rows(page: Page) -> Rows:
    assignment = page.result.assignment(confidence=False)
    return Rows(
        assignment.dataset,
        np.concatenate(page.result.evidence.typical_rows()),
        lead={"Segment": segment_names(assignment)},
    )


def draw_comparison(page: Page) -> Node:
    options = segment_options(page.result)
    tools = [
        ui.select("Compare", comparison.option("a"), options, 1),
        ui.select("with", comparison.option("b"), options, min(2, page.result.k)),
    ]
    return [
        html.Div(tools, className="tools lead-tools"),
        comparison(page, a="1", b=str(min(2, page.result.k))),
        page.later(lambda: _moves(page)),
    ]


@Panel
def comparison(page: Page, a: str, b: str) -> Node:
    result, first, second = page.result, int(a) - 1, int(b) - 1
    text = findings.comparison(result.evidence.profiles(), result.names, first, second)
    return [
        ui.finding(text),
        ui.card(
            "Side by side", ui.table(tables.comparison_table(result, first, second), kind="heat"), note=_MARKS
        ),
    ]


def _moves(page: Page) -> Node:
    earlier = page.shown.fit.earlier
    if earlier is None:
        return ui.card(
            "Who moved",
            ui.aside("Change k or the features, and this shows how rows moved from the fit before."),
        )
    succession = page.result.compared_with(earlier)
    note = (
        "The earlier segments are those that the earlier model gives these same rows. A match is clear "
        "when each of two segments holds three quarters of the other. Only then are a "
        "name, note and colour carried over."
    )
    return ui.card(
        "Who moved since the fit before",
        html.P(succession.finding()),
        ui.table(tables.moves_table(page.result, succession), kind="heat moves"),
        note=note,
    )
