"""Labels: what the segments say about fraud, churn or any other outcome."""

from contextlib import suppress

import dash_bootstrap_components as dbc
from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Page
from dashboard.workspace import Decisions
from segmentation.core.notices import SegmentationError
from segmentation.features import target
from segmentation.features.population import Population
from segmentation.figures import labels, style

_INVITATION = "Choose a column such as fraud or churn, and see whether the segments say anything about it."


@Action
def set_label(page: Page, *, value: str) -> None:
    table = page.backend.analysis(page.saved).dataset
    if value:
        target.classes_of(table.column(value))
    page.edit("the label", lambda decisions: decisions.with_label(value or None, table))


@Action
def set_positive(page: Page, *, value: str) -> None:
    automatic = _looked_for(
        page.backend.analysis(page.saved, page.saved.recipe.but(positive=None)).population
    )
    page.edit("the class to look for", lambda decisions: decisions.with_positive(value, automatic))


def _looked_for(population: Population) -> str:
    """The positive class, or nothing if the label gives none."""
    with suppress(SegmentationError):
        if label := population.label():
            return label.classes[label.positive]
    return ""


@Action
def set_flag(page: Page, *, segment: int, value: bool) -> None:
    def change(decisions: Decisions) -> Decisions:
        result = page.backend.shown_as(page.saved, page.fit, decisions).result
        others = {cluster + 1 for cluster in result.flagged_clusters()} - {segment}
        flagged = decisions.with_flags(page.fit, others | {segment} if value else others)
        return flagged.but(k=decisions.k or result.model.fitted_k)

    page.edit(f"the flag on segment {segment}", change)


def draw(page: Page) -> Node:
    """The pickers need no fit, so they are there to mend a label that the rest cannot be drawn with."""
    population = page.backend.analysis(page.saved).population
    label, roles = population.recipe.label, population.roles
    columns = {"": "None"} | {
        name: f"{name} (a feature: refits without it)" if role.name == "feature" else name
        for name, role in roles.items()
        if name == label
        or (
            role.name not in ("id", "ignored")
            and len(population.kept.dataset.shown(name)[:2000].unique()) <= target.MOST_CLASSES + 1
        )
    }
    pickers = [ui.select("Label", set_label.key(), columns, label), _class_picker(population)]
    return [
        page.later(lambda: ui.finding(page.result.finding("label") or _INVITATION)),
        html.Div(pickers, className="tools lead-tools"),
        page.later(lambda: _check(page)),
    ]


def _class_picker(population: Population) -> Node:
    if population.recipe.label is None:
        return None
    try:
        classes = target.classes_of(population.kept.dataset.column(population.recipe.label))[1]
    except SegmentationError:
        return None
    options, chosen = {name: name for name in classes}, _looked_for(population)
    return ui.select("Look for", set_positive.key(), options if chosen else {"": "Choose"} | options, chosen)


def _check(page: Page) -> Node:
    try:
        result = page.result
        check = result.label_check()
    except SegmentationError:
        # The finding above says what is wrong.
        return None
    if check is None:
        return None
    flagged, shades = result.flagged_clusters(), style.colours(result.model)
    ticks = [
        dbc.Checkbox(
            id=set_flag.key(segment=c + 1),
            label=html.Span([ui.ring(c + 1, shades[c]), name]),
            value=c in flagged,
        )
        for c, name in enumerate(result.names)
    ]
    scores = page.later(lambda: chapters.body(page, labels.flagging))
    flags = (
        chapters.frame(labels.flagging, html.Div(ticks, className="tools"), scores)
        if check.is_mixed
        else None
    )
    return [
        ui.notices(result.notices("label")),
        *chapters.cards(page, labels.CHAPTER, {labels.flagging: flags}),
    ]
