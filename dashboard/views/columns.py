"""Data: one line for each column, with its shape, role, treatment and the reason for them."""

from typing import Any, get_args

import numpy as np
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import PANELS, Action, Page, Panel
from segmentation.core.notices import SegmentationError
from segmentation.features.circumstances import with_role
from segmentation.features.population import Population
from segmentation.features.preparation import Preparation
from segmentation.features.roles import RoleName
from segmentation.features.variables import Variable

SHOWN = 60

_TITLES = ("Column", "Values", "Blank", "Role", "Reason and treatment")
_ROLES = {role: role.capitalize() for role in get_args(RoleName)}
_KINDS = {"number": "Number", "date": "Date", "yesno": "Yes/no", "text": "Text", "empty": "Empty"}
_LOGS = {"": "Automatic", "none": "No log", "scaled": "Log, unit-free", "plain": "Plain log"}
_CAPS = {"": "Automatic", "True": "Cap extremes", "False": "Never cap"}


@Action
def set_role(page: Page, column: str, role: str) -> str:
    dataset = page.desk.analysis(page.saved).dataset
    page.desk.change_recipe(page.analysis, lambda recipe: with_role(dataset, recipe, column, role))
    return PANELS


@Action
def set_choice(page: Page, of: str, value: Any) -> str:
    setting, _, column = of.partition(":")
    if setting == "unknown":
        value = [] if value.strip().lower() == "none" else value.strip() or None
    elif setting == "weight":
        value = value.replace(",", ".") or 1
    elif setting in ("log", "cap"):
        value = value or None
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.with_column(column, **{setting: value}))
    return PANELS


def finder(population: Population) -> list[Node]:
    is_long = len(population.roles) > SHOWN
    return [ui.entry("Find", column_lines.option("search"), "", debounce=300)] if is_long else []


@Panel
def column_lines(page: Page, search: str = "") -> Node:
    analysis = page.desk.analysis(page.saved)
    try:
        preparation = analysis.population.preparation()
    except SegmentationError:
        preparation = None
    names = [name for name in analysis.population.roles if search.lower() in name.lower()]
    head = html.Tr([html.Th(title) for title in _TITLES])
    lines = [_line(analysis.population, name, preparation) for name in names[:SHOWN]]
    more = ui.aside(f"The first {SHOWN} of {len(names):,} columns; type in Find to reach the others.")
    table = html.Table([html.Thead(head), html.Tbody(lines)], className="figures column-check")
    return [table, more if len(names) > SHOWN else None]


def _line(population: Population, name: str, preparation: Preparation | None) -> Node:
    column, role = population.dataset.columns[name], population.roles[name]
    is_free_text = role.name == "ignored" and column.kind == "text"
    if column.kind != "empty" and (role.name == "id" or is_free_text):
        blank, values = column.text.null_count, _small(f"e.g. {str(column.text.drop_null()[0])[:24]}")
    else:
        blank, values = population.variable(name).blanks, _shape(population.variable(name))
    reason = html.Span(role.reason)
    if role.name in ("feature", "descriptor"):
        feature = population.variable(name) if role.name == "feature" else None
        treatment = preparation.describe(feature) if preparation and feature else ""
        reason = ui.fold(f"column:{name}", html.Span([reason, _small(treatment)]), _choices(population, name))
    odd = column.unreadable.size
    cells = [
        [html.Strong(name), _small(" · ".join(filter(None, [_KINDS[column.kind], column.unit])))],
        values,
        [f"{blank:,}" if blank else "–", _small(f"{odd:,} unreadable" if odd else "")],
        ui.select(f"Role of {name}", set_role.on_change(name), _ROLES, role.name, hidden=True),
        reason,
    ]
    return html.Tr([html.Td(cell) for cell in cells], className=role.name, **ui.attributes(data_column=name))


def _small(text: str) -> Node:
    return html.Span(text, className="aside") if text else None


def _choices(population: Population, name: str) -> Node:
    choice, is_feature = population.recipe.choice(name), population.roles[name].name == "feature"

    def key(setting: str) -> ui.Id:
        return set_choice.on_change(f"{setting}:{name}")

    controls = [ui.entry("Call it", key("alias"), choice.alias, placeholder=name)]
    if is_feature:
        controls.append(ui.entry("Weight", key("weight"), f"{choice.weight:g}", inputmode="decimal"))
    if is_feature and population.variable(name).is_measured:
        controls.append(ui.select("Log", key("log"), _LOGS, choice.log))
        controls.append(ui.select("Cap", key("cap"), _CAPS, choice.cap))
    if population.dataset.columns[name].kind == "number":
        unknown = "none" if choice.unknown == () else "; ".join(f"{v:.15g}" for v in choice.unknown or ())
        hint = "Automatic; or 0; 999, or none"
        controls.append(ui.entry("Values that mean unknown", key("unknown"), unknown, placeholder=hint))
        controls.append(ui.switch("These numbers are categories", key("categorical"), choice.categorical))
    return html.Div(controls, className="fields")


def _shape(variable: Variable) -> Node:
    counts = variable.histogram[0]
    if not counts.any():
        return "–"
    heights = np.where(counts, np.maximum(6, 100 * counts / counts.max()), 0)
    layers = [
        f"linear-gradient(currentcolor 0 0) {100 * i / max(1, counts.size - 1):.1f}% 100% / "
        f"{86 / counts.size:.1f}% {h:.0f}% no-repeat"
        for i, h in enumerate(heights)
    ]
    bars = html.Div(className="histogram", style={"background": ", ".join(layers)})
    return [bars, html.Span(variable.outline(), className="aside clipped")]
