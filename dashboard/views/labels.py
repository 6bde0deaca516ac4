"""Labels: what the segments say about fraud, churn or any other outcome."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import PAGE, PANELS, Action, Page, Panel
from segmentation.features import target
from segmentation.features.circumstances import with_role
from segmentation.figures import labels, style


@Action
def set_label(page: Page, of: str, column: str) -> str:
    dataset = page.result.population.dataset
    if column:
        target.classes_of(dataset.column(column))
    page.desk.change_recipe(
        page.analysis, lambda r: with_role(dataset, r, column, "label") if column else r.with_label(None)
    )
    return PAGE


@Action
def set_positive(page: Page, of: str, name: str) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(positive=name))
    return PAGE


@Action
def set_flags(page: Page, of: str, segments: list[int]) -> str:
    page.desk.workspace.change_model(page.fit, lambda model: model.flagged(segments))
    return PANELS


def draw(page: Page) -> Node:
    result, population = page.result, page.result.population
    columns = {"": "None"} | {
        name: f"{name} (a feature: refits without it)" if role.name == "feature" else name
        for name, role in population.roles.items()
        if role.name not in ("id", "ignored")
        and len(population.dataset.shown(name)[:2000].unique()) <= target.MOST_CLASSES + 1
    }
    pickers = [ui.select("Label", set_label.on_change(), columns, population.recipe.label)]
    check = result.label_check()
    if check is None:
        text = "Choose a column such as fraud or churn, and see whether the segments say anything about it."
        return [ui.finding(text), html.Div(pickers, className="tools lead-tools")]
    classes = check.label.classes
    pickers.append(
        ui.select(
            "Look for",
            set_positive.on_change(),
            {name: name for name in classes},
            classes[check.label.positive],
        )
    )
    boxes: Any = [
        {"label": html.Span([ui.ring(number, shade), name]), "value": number}
        for number, (name, shade) in enumerate(zip(result.names, style.colours(result.model), strict=True), 1)
    ]
    ticks = dbc.Checklist(
        boxes, [c + 1 for c in result.flagged_clusters()], id=set_flags.on_change(), inline=True
    )
    flags = chapters.frame(labels.flagging, ticks, flagging(page)) if check.is_mixed else None
    return [
        ui.finding(result.finding("label")),
        html.Div(pickers, className="tools lead-tools"),
        ui.notices(result.notices("label")),
        *chapters.cards(page, labels.CHAPTER, {labels.flagging: flags}),
    ]


@Panel
def flagging(page: Page) -> Node:
    return chapters.body(page, labels.flagging)
