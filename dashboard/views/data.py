"""Data: the check before a fit. What was read, what each column is for, and what happens to the rows."""

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views import columns, expressions, settings, weight
from dashboard.wiring import Action, Page, option
from segmentation.core.notices import SegmentationError
from segmentation.description import findings
from segmentation.features.recipe import Recipe
from segmentation.features.roles import yes_no_columns
from segmentation.figures import row_lists

_WHICH = {
    "kept": "Kept by the filter",
    "all": "All rows",
    "left out": "Left out",
    "duplicate": "Duplicates",
    "filled": "Filled in",
    "capped": "Capped",
    "one answer": "One answer throughout",
    "weightless": "Without a weight",
    "unreadable": "With unreadable cells",
    "skipped": "Skipped transactions",
}


@Action
def use_yes_no(page: Page) -> None:
    features = yes_no_columns(page.backend.analysis(page.saved).population.roles)
    page.edit_recipe("using the yes/no columns", lambda recipe: recipe.but(features=features))


@Action
def use_proposal(page: Page) -> None:
    def proposed(recipe: Recipe) -> Recipe:
        for name in recipe.columns:
            recipe = recipe.with_column(name, role=None)
        return recipe.but(features=None)

    page.edit_recipe("proposing the roles again", proposed)


def draw(page: Page) -> Node:
    try:
        population = page.backend.analysis(page.saved).population
    except SegmentationError as error:
        another = ui.drop_zone("Or drop another file here")
        return [
            ui.problem(error),
            weight.repair(page, error),
            expressions.repairs(page),
            *settings.repairs(page, named=error.settings),
            another,
        ]
    yes_no = yes_no_columns(population.roles)
    tools = [
        weight.picker(population),
        expressions.opener(expressions.COLUMN),
        ui.button("Use the yes/no columns", use_yes_no.key()) if len(yes_no) > 1 else None,
        ui.button("Propose the roles again", use_proposal.key()),
    ]
    note = (
        "Features are segmented on. Descriptors only describe the segments. The label is checked against "
        "them and never enters the fit. Edits are saved at once."
    )
    weights = population.weighting.weights
    applies = {
        "kept": bool(population.recipe.where and population.dataset.aside),
        "one answer": any(battery.order for battery in population.questionnaire.batteries),
        "weightless": weights is not None and not weights.all(),
        "skipped": bool(population.dataset.skipped),
        "duplicate": population.dataset.firsts is not None,
    }
    lists = {key: words for key, words in _WHICH.items() if applies.get(key, True)}
    which = page.chosen("rows", next(iter(lists)), among=lists)
    rows = input_rows(page, which=which, most=8, empty=f"{lists[which]}: none.")
    lines = page.later(lambda: columns.column_lines(page))
    return [
        page.later(lambda: _summary(page)),
        settings.reading_card(page),
        ui.card(
            "Columns",
            expressions.listed(page, expressions.COLUMN),
            lines,
            note=note,
            tools=columns.finder(page, population) + tools,
        ),
        ui.card(
            "Rows",
            expressions.listed(page, expressions.CONDITION),
            rows,
            tools=[
                expressions.opener(expressions.CONDITION),
                ui.select("Show", option("rows"), lists, which),
            ],
        ),
    ]


def _summary(page: Page) -> Node:
    analysis = page.backend.analysis(page.saved)
    another = ui.upload([ui.icon("upload"), " Upload another file"])
    try:
        notices = analysis.checked().notices()
    except SegmentationError as error:
        return [
            ui.problem(error, settings.way_to_mend(page, error, "data"), another),
            ui.notices(analysis.population.questionnaire.unsettled(analysis.dataset.notices)),
        ]
    onward = ["Find segments ", ui.icon("arrow-right")]
    if any(notice.code == "looks_like_transactions" for notice in notices):
        customers = ui.button(
            "Segment the customers", settings.use_transactions.key(value=True), kind="primary"
        )
        actions = [another, ui.link(onward, page.address("segments")), customers]
    else:
        actions = [another, ui.link(onward, page.address("segments"), kind="primary")]
    if any(notice.code == "duplicates" for notice in notices):
        actions.insert(1, ui.button("Count duplicates once", settings.count_once.key()))
    text = findings.data(analysis.population, analysis.population.prepared())
    return [ui.finding(text, html.Div(actions, className="tools")), ui.notices(notices)]


@Grid
def input_rows(page: Page, which: str) -> row_lists.RowList:
    return row_lists.checked(page.backend.analysis(page.saved).population, which)
