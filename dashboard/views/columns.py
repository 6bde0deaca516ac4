"""Data: one line for each column or battery, with its shape, role, treatment and the reason for them."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.views import orders, weight
from dashboard.wiring import Action, Page, option
from dashboard.workspace import Decisions
from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.core.settings import settings_of
from segmentation.features.answers.batteries import Battery
from segmentation.features.population import Population
from segmentation.features.preparation import Preparation
from segmentation.features.questionnaire import Questionnaire
from segmentation.features.recipe import ColumnChoice, Recipe
from segmentation.features.roles import CHOSEN, RoleName

SHOWN, LONG_SURVEY = 60, 20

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
def set_battery_role(page: Page, *, battery: str, value: str) -> None:
    """With "alone", its items become the only features."""
    population = page.backend.analysis(page.saved).population
    items = _usable(population, orders.columns_of(population, battery=battery))

    def change(decisions: Decisions) -> Decisions:
        if value == "alone":
            decisions = decisions.but(chosen=decisions.chosen.but(features=()))
        for name in items:
            decisions = decisions.with_role(
                name, "feature" if value == "alone" else value, population.dataset
            )
        return decisions

    if value != "mixed":
        page.edit(f"the role of {battery}", change)


def _usable(population: Population, items: Sequence[str]) -> list[str]:
    """Without the label, and an item that is the same in every row."""
    roles = {name: population.roles[name] for name in items}
    found = [n for n, r in roles.items() if r.name in ("feature", "descriptor") or r.reason == CHOSEN]
    return found or [name for name, role in roles.items() if role.name != "label"]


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
    # An analysis from a release that knew no ordered answers keeps its segments until the analyst asks.
    has_orders = population.recipe.unordered and Questionnaire.of(population.kept.dataset, Recipe()).orders
    return [
        ui.entry("Find", option("find"), page.chosen("find", "")) if is_long else None,
        ui.button("Find the ordered answers", orders.find_orders.key()) if has_orders else None,
    ]


def column_lines(page: Page) -> Node:
    population = page.backend.analysis(page.saved).population
    search = page.chosen("find", "").lower() if len(population.roles) > SHOWN else ""
    try:
        preparation = population.preparation()
    except SegmentationError:
        preparation = None
    columns, asked = population.dataset.columns, population.questionnaire
    found = [name for name in population.roles if search in f"{name} {columns[name].question}".lower()]
    entries = found if search else list(dict.fromkeys(asked.battery_of(name) or name for name in found))
    lines, shown = [], _first(population, entries)
    leading = shown if search else _leading(population, shown)
    is_whole = page.chosen("columns", "") == "all"
    rest = phrases.count(len(population.roles) - sum(len(_names(entry)) for entry in leading), "column")
    if len(leading) < len(shown):
        label = f"{'Hide' if is_whole else 'Show'} the other {rest}"
        switch = ui.button(label, option("columns") | {"value": "" if is_whole else "all"})
        tools, shown = html.Div(switch, className="tools"), shown if is_whole else leading
    else:
        tools = None
    for entry in shown:
        if isinstance(entry, str):
            lines.append(_line(page, population, entry, preparation))
            continue
        is_open = page.chosen("battery", "") == entry.name
        lines.append(_battery_line(page, population, entry, preparation, is_open=is_open))
        if is_open:
            # An ordered battery's line has said how all of its items are treated.
            said = None if entry.order else preparation
            lines += [_line(page, population, name, said, kind="item") for name in entry.columns]
    head = html.Tr([html.Th(title) for title in _TITLES])
    more = ui.aside(f"{SHOWN} of {len(entries):,} lines; type in Find to reach the others.")
    table = html.Table([html.Thead(head), html.Tbody(lines)], className="figures column-check")
    return [table, more if len(entries) > SHOWN == len(shown) else None, tools]


def _names(entry: Battery | str) -> Sequence[str]:
    return [entry] if isinstance(entry, str) else entry.columns


def _leading(population: Population, entries: list[Battery | str]) -> list[Battery | str]:
    """Of a long survey: the batteries of ordered answers, and whatever else is in use."""
    used = {*(population.recipe.features or ()), population.recipe.label, population.recipe.row_weight}
    scales = [entry for entry in entries if isinstance(entry, Battery) and entry.order]
    if len(entries) <= LONG_SURVEY or not scales:
        return entries
    return [entry for entry in entries if entry in scales or not used.isdisjoint(_names(entry))]


def _first(population: Population, entries: Sequence[Battery | str]) -> list[Battery | str]:
    """As many as are shown. Batteries to segment on lead, and no other is left off for a lone column."""
    # By what the table itself says, so that no edit moves a line.
    found = Questionnaire.of(population.kept.dataset, Recipe()).orders
    kept = set(sorted(entries, key=lambda entry: isinstance(entry, str))[:SHOWN])
    shown = [entry for entry in entries if entry in kept]
    return sorted(shown, key=lambda entry: isinstance(entry, str) or entry.columns[0] not in found)


def _battery_line(
    page: Page, population: Population, battery: Battery, preparation: Preparation | None, *, is_open: bool
) -> Node:
    items = _usable(population, battery.columns)
    roles = Counter[str](population.roles[name].name for name in items)
    role = min(roles) if len(roles) == 1 else "mixed"
    options = {name: words for name, words in _ROLES.items() if name not in ("label", "id") or name == role}
    reason = Counter(population.roles[name].reason for name in items).most_common(1)[0][0]
    if role == "mixed":
        options = {"mixed": "Mixed"} | options
        reason = phrases.listing(
            f"{n} {r}" if r == "ignored" else phrases.count(n, r) for r, n in roles.items()
        )
    variables = [population.variable(name) for name in battery.columns]
    features = [variable for variable in variables if population.roles[variable.name].name == "feature"]
    # The item with the most blanks has all of the treatment.
    fullest = max(features, key=lambda variable: variable.blanks, default=None)
    treatment = preparation.describe(fullest) if preparation and fullest and battery.order else ""
    is_alone = set(items) == set(population.recipe.features or ())
    alone = set_battery_role.key(battery=battery.name, value="alone")
    controls = [
        None if is_alone else html.Div(ui.button("Segment on these alone", alone), className="tools"),
        orders.editor(page, population, battery=battery.name),
        ui.switch(
            settings_of(Recipe)["centre_answers"].help.rstrip("."),
            orders.centre.key(of=battery.name),
            population.recipe.centre_answers,
        )
        if battery.order and features
        else None,
    ]
    opener = html.Button(
        [ui.icon("chevron-down" if is_open else "chevron-right"), html.Strong(battery.name)],
        className="opener",
        **ui.attributes(
            data_do=json.dumps(option("battery") | {"value": "" if is_open else battery.name}),
            aria_expanded=str(is_open).lower(),
        ),
    )
    first = population.dataset.columns[battery.columns[0]]
    kind = _kind(population, first.name)
    if battery.order:
        values = _shape(np.sum([v.histogram[0] for v in variables], axis=0), battery.order.outline())
    else:
        values = _small(f"e.g. {variables[0].outline()}" if variables[0].histogram[0].any() else "")
    blank = np.mean([variable.blanks for variable in variables]) / population.dataset.n_rows
    cells = [
        [
            opener,
            _small(f"{len(variables)} columns · {kind}"),
            _question(first.question and f"e.g. {variables[0].alias}"),
        ],
        values,
        phrases.percent(blank) if blank else "–",
        ui.select(
            f"Role of {battery.name}", set_battery_role.key(battery=battery.name), options, role, hidden=True
        ),
        ui.fold(html.Span([html.Span(reason), _small(treatment)]), html.Div(controls, className="fields")),
    ]
    marks = ui.attributes(id={"battery": battery.name}, data_battery=battery.name)
    return html.Tr([html.Td(cell) for cell in cells], className=f"battery {role}", **marks)


def _line(
    page: Page, population: Population, name: str, preparation: Preparation | None, *, kind: str = ""
) -> Node:
    column, role = population.dataset.columns[name], population.roles[name]
    is_free_text = (
        role.name == "ignored" and column.kind == "text" and name not in population.questionnaire.orders
    )
    if column.kind != "empty" and (role.name == "id" or is_free_text):
        blank, values = column.text.null_count, _small(f"e.g. {str(column.text.drop_null()[0])[:24]}")
    else:
        variable = population.variable(name)
        counts = variable.histogram[0]
        blank, values = variable.blanks, _shape(counts, variable.outline()) if counts.any() else "–"
    reason = html.Span(role.reason)
    if role.name in ("feature", "descriptor"):
        feature = population.variable(name) if role.name == "feature" else None
        treatment = preparation.describe(feature) if preparation and feature else ""
        reason = ui.fold(html.Span([reason, _small(treatment)]), _choices(page, population, name))
    holds = _kind(population, name)
    odd = 0 if holds == "Ordered" else column.unreadable.size
    cells = [
        [
            html.Strong(name),
            _small(" · ".join(filter(None, [holds, column.unit]))),
            _question(column.question),
            _adjusted(population, name),
        ],
        values,
        [f"{blank:,}" if blank else "–", _small(f"{odd:,} unreadable" if odd else "")],
        ui.select(f"Role of {name}", set_role.key(column=name), _ROLES, role.name, hidden=True),
        reason,
    ]
    marks = ui.attributes(id={"column": name}, data_column=name)
    return html.Tr([html.Td(cell) for cell in cells], className=f"{role.name} {kind}".strip(), **marks)


def _kind(population: Population, name: str) -> str:
    asked = population.questionnaire
    kind = "yesno" if name in asked.boxes else population.dataset.columns[name].kind
    return "Ordered" if name in asked.orders else _KINDS[kind]


def _question(text: str) -> Node:
    return html.Span(text, className="aside clipped question", title=text) if text else None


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


def _choices(page: Page, population: Population, name: str) -> Node:
    choice, is_feature = population.recipe.choice(name), population.roles[name].name == "feature"

    def key(setting: str) -> ui.Id:
        return set_choice.key(column=name, setting=setting)

    controls = [ui.entry("Call it", key("alias"), choice.alias, placeholder=name)]
    if is_feature:
        controls.append(ui.entry("Weight", key("weight"), f"{choice.weight:g}", inputmode="decimal"))
    if is_feature and population.variable(name).is_measured and not population.variable(name).order:
        controls.append(ui.select("Log", key("log"), _LOGS, choice.log))
        controls.append(ui.select("Cap", key("cap"), _CAPS, choice.cap))
    if population.dataset.columns[name].kind == "number":
        unknown = "none" if choice.unknown == () else "; ".join(f"{v:.15g}" for v in choice.unknown or ())
        hint = "Automatic; or 0; 999, or none"
        controls.append(ui.entry("Values that mean unknown", key("unknown"), unknown, placeholder=hint))
        controls.append(ui.switch("These numbers are categories", key("categorical"), choice.categorical))
        controls.append(weight.offer(population, name))
    controls.append(orders.editor(page, population, column=name))
    return html.Div(controls, className="fields")


def _shape(counts: np.ndarray, outline: str) -> Node:
    heights = np.where(counts, np.maximum(6, 100 * counts / (counts.max() or 1)), 0)
    layers = [
        f"linear-gradient(currentcolor 0 0) {100 * i / max(1, counts.size - 1):.1f}% 100% / "
        f"{86 / counts.size:.1f}% {h:.0f}% no-repeat"
        for i, h in enumerate(heights)
    ]
    bars = html.Div(className="histogram", style={"background": ", ".join(layers)})
    return [bars, html.Span(outline, className="aside clipped", title=outline)]
