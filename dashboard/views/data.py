"""Data: the check before a fit. What was read, what each column is for, and what happens to the rows."""

from typing import Any

import numpy as np
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.rows import GridRows
from dashboard.views import columns, settings
from dashboard.wiring import PAGE, Action, Page, Panel
from segmentation.core.notices import SegmentationError
from segmentation.description import findings
from segmentation.features.assignment import row_notes
from segmentation.features.recipe import Recipe
from segmentation.features.roles import yes_no_columns

_WHICH = {
    "all": "All rows",
    "left out": "Left out",
    "filled": "Filled in",
    "capped": "Capped",
    "unreadable": "With unreadable cells",
}


@Action
def use_yes_no(page: Page, of: str, value: Any) -> str:
    features = yes_no_columns(page.desk.analysis(page.saved).study.roles)
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(features=features))
    return PAGE


@Action
def use_proposal(page: Page, of: str, value: Any) -> str:
    def proposed(recipe: Recipe) -> Recipe:
        for name in recipe.columns:
            recipe = recipe.with_column(name, role=None)
        return recipe.but(features=None)

    page.desk.change_recipe(page.analysis, proposed)
    return PAGE


def draw(page: Page) -> Node:
    try:
        study = page.desk.analysis(page.saved).study
    except SegmentationError as error:
        return [ui.problem(error), *settings.repairs(page), ui.drop_zone("Or drop another file here")]
    yes_no = yes_no_columns(study.roles)
    tools = [
        ui.button("Use the yes/no columns", use_yes_no.on_click()) if len(yes_no) > 1 else None,
        ui.button("Propose the roles again", use_proposal.on_click()),
    ]
    note = (
        "Features are segmented on. Descriptors only describe the segments. The label is checked against "
        "them and never enters the fit. Edits are saved at once."
    )
    which = ui.select("Show", checked_rows.option("which"), _WHICH, "all")
    return [
        data_summary(page),
        settings.reading_card(page),
        ui.card("Columns", columns.column_lines(page), note=note, tools=columns.finder(study) + tools),
        ui.card("Rows", checked_rows(page, which="all"), tools=[which]),
    ]


@Panel
def data_summary(page: Page) -> Node:
    analysis = page.desk.analysis(page.saved)
    another = ui.upload([ui.icon("upload"), " Upload another file"])
    try:
        notices = analysis.checked().notices()
    except SegmentationError as error:
        return [ui.problem(error, another), ui.notices(analysis.dataset.notices)]
    onward = ["Find segments ", ui.icon("arrow-right")]
    if any(notice.code == "looks_like_transactions" for notice in notices):
        customers = ui.button("Segment the customers", settings.use_transactions.on_click(), kind="primary")
        actions = [another, ui.link(onward, page.address("segments")), customers]
    else:
        actions = [another, ui.link(onward, page.address("segments"), kind="primary")]
    text = findings.data(analysis.study, analysis.fitting.prepared())
    return [ui.finding(text, html.Div(actions, className="tools")), ui.notices(notices)]


@Grid
def input_rows(page: Page, which: str) -> GridRows:
    analysis = page.desk.analysis(page.saved)
    dataset = analysis.dataset
    if which == "all":
        return GridRows(dataset, np.arange(dataset.n_rows))
    if which == "unreadable":
        return GridRows(dataset, np.unique(np.concatenate([c.unreadable for c in dataset.columns.values()])))
    prepared = analysis.fitting.prepared()
    return GridRows(dataset, prepared.rows(which), lead={"Note": row_notes(prepared)})


@Panel
def checked_rows(page: Page, which: str) -> Node:
    return input_rows(page, which=which, most=8, empty=f"{_WHICH[which]}: none.")
