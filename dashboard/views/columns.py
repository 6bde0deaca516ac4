"""Data: one line for each column, with its shape, role, treatment and the reason for them."""

import re
from typing import Any, get_args

import numpy as np
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Page, option
from segmentation.core.notices import SegmentationError
from segmentation.core.settings import settings_of
from segmentation.features.population import Population
from segmentation.features.preparation import Preparation
from segmentation.features.recipe import ColumnChoice
from segmentation.features.roles import RoleName
from segmentation.features.variables import Variable

SHOWN = 60

_TITLES = ("Column", "Values", "Blank", "Role", "Reason and treatment")
_ROLES = {role: role.capitalize() for role in get_args(RoleName)}
_KINDS = {"number": "Number", "date": "Date", "yesno": "Yes/no", "text": "Text", "empty": "Empty"}
_LOGS = {"": "Automatic", "none": "No log", "scaled": "Log, unit-free", "plain": "Plain log"}
_CAPS = {"": "Automatic", "True": "Cap extremes", "False": "Never cap"}


@Action
def set_role(page: Page, *, column: str, value: str) -> None:
    table = page.backend.analysis(page.saved).dataset
    page.edit(f"the role of {column}", lambda decisions: decisions.with_role(column, value, table))


@Action
def set_choice(page: Page, *, column: str, setting: str, value: Any) -> None:
    if setting == "unknown":
        value = [] if value.strip().lower() == "none" else value.strip() or None
    elif setting == "weight":
        value = _weight(value.strip())
    elif setting == "alias":
        value = " ".join(value.split())
    elif setting in ("log", "cap"):
        value = value or None
    title = f'"{settings_of(ColumnChoice)[setting].title}" of {column}'
    page.edit_recipe(title, lambda recipe: recipe.with_column(column, **{setting: value}))


def _weight(typed: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):
        readings = f"{typed.replace(',', '')} or {float(typed.replace(',', '.')):g}"
        raise SegmentationError(f'A weight of "{typed}" could mean {readings}; type one of those.')
    return typed.replace(",", ".") or "1"


def finder(page: Page, population: Population) -> list[Node]:
    is_long = len(population.roles) > SHOWN
    return [ui.entry("Find", option("find"), page.chosen("find", ""))] if is_long else []


def column_lines(page: Page) -> Node:
    analysis = page.backend.analysis(page.saved)
    search = page.chosen("find", "") if len(analysis.population.roles) > SHOWN else ""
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
        reason = ui.fold(html.Span([reason, _small(treatment)]), _choices(population, name))
    odd = column.unreadable.size
    cells = [
        [
            html.Strong(name),
            _small(" · ".join(filter(None, [_KINDS[column.kind], column.unit]))),
            _adjusted(population, name),
        ],
        values,
        [f"{blank:,}" if blank else "–", _small(f"{odd:,} unreadable" if odd else "")],
        ui.select(f"Role of {name}", set_role.key(column=name), _ROLES, role.name, hidden=True),
        reason,
    ]
    marks = ui.attributes(id={"column": name}, data_column=name)
    return html.Tr([html.Td(cell) for cell in cells], className=role.name, **marks)


def _adjusted(population: Population, name: str) -> Node:
    """What only Adjust would show otherwise."""
    choice, parts = population.recipe.choice(name), []
    if choice.alias:
        parts.append(f'called "{choice.alias}"')
    if choice.weight != 1 and population.roles[name].name == "feature":
        parts.append(f"weight {choice.weight:g}")
    return html.Span(" · ".join(parts), className="aside adjusted") if parts else None


def _small(text: str) -> Node:
    return html.Span(text, className="aside") if text else None


def _choices(population: Population, name: str) -> Node:
    choice, is_feature = population.recipe.choice(name), population.roles[name].name == "feature"

    def key(setting: str) -> ui.Id:
        return set_choice.key(column=name, setting=setting)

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
