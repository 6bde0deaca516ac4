"""Labels: what the segments say about fraud, churn or any other outcome."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import PAGE, Action, Page, Panel
from segmentation.core import phrases
from segmentation.description import checks, findings
from segmentation.features import target
from segmentation.figures import labels, style, tables


@Action
def set_label(page: Page, of: str, column: str) -> str:
    if column:
        target.classes_of(page.result.analysis.dataset.column(column))
    page.desk.change_recipe(
        page.analysis, lambda r: r.with_role(column, "label") if column else r.with_label(None)
    )
    return PAGE


@Action
def set_positive(page: Page, of: str, name: str) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(positive=name))
    return PAGE


def draw(page: Page) -> Node:
    result, study = page.result, page.result.evidence.study
    columns = {"": "None"} | {
        name: f"{name} (a feature: refits without it)" if role.name == "feature" else name
        for name, role in study.roles.items()
        if role.name not in ("id", "ignored")
        and len(study.dataset.cells[name][:2000].unique()) <= target.MOST_CLASSES + 1
    }
    pickers = [ui.select("Label", set_label.on_change(), columns, study.recipe.label)]
    check = result.evidence.label_check()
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
    ari = f"Adjusted Rand index between segments and label: {phrases.score(check.ari)}."
    note = (
        "ARI is low whenever segments are many and the label is rare, even if one segment holds nearly all "
        "of it. Lift says more."
    )
    head = [
        ui.finding(result.finding("label")),
        html.Div(pickers, className="tools lead-tools"),
        ui.notices(checks.of_label(check)),
    ]
    counts = ui.card(
        "Segments by label", ui.table(tables.label_table(result, check)), ui.aside(ari), note=note
    )
    if not check.is_mixed:
        return [*head, counts]
    flagged = flagging.kept(page, "flagged", check.best_flagged(), for_fit=True)
    boxes: Any = [
        {"label": html.Span([ui.ring(c + 1, shade), name]), "value": c}
        for c, (name, shade) in enumerate(zip(result.names, style.colours(result.model), strict=True))
    ]
    ticks = dbc.Checklist(boxes, flagged, id=flagging.option("flagged"), inline=True)
    honest = (
        "Picking the best segments and scoring them on the same rows flatters them. The cross-validated "
        "lines pick on four fifths of the labels and score on the rest."
    )
    return [
        *head,
        ui.card("Rate in each segment", ui.graph(labels.rates(result, check))),
        counts,
        ui.card("If you flagged these segments", ticks, flagging(page, flagged=flagged), note=honest),
        ui.side_by_side(
            ui.card(
                "Precision and recall as segments are added", ui.graph(labels.precision_recall(result, check))
            ),
            ui.card(
                "Would another k do better?", page.later(lambda: ui.graph(labels.lift_by_k(result, check)))
            ),
        ),
    ]


@Panel
def flagging(page: Page, flagged: list[int]) -> Node:
    result, check = page.result, page.result.evidence.label_check()
    if check is None or not flagged:
        return ui.aside("Tick at least one segment.")
    return [
        html.P(findings.flagging(check.score(flagged), result.evidence.column_rule())),
        ui.side_by_side(
            ui.table(tables.baselines_table(result, check, flagged)),
            ui.table(tables.confusion_table(check.score(flagged))),
            kind="wide-first",
        ),
    ]
