"""Segments: a card for each, beside the map and above the rows."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html, set_props

from dashboard import components as ui
from dashboard.components import Node
from dashboard.views.map import filter_options, map_and_rows, segment_rows
from dashboard.wiring import PANELS, Action, Page, Panel
from segmentation.core import phrases
from segmentation.core.notices import Notice
from segmentation.description.portraits import Highlight, highlights
from segmentation.description.succession import LONGEST_NAME, LONGEST_NOTE
from segmentation.evaluation.resampling import band
from segmentation.figures import style
from segmentation.result import Segmentation


@Action
def rename(page: Page, segment: str, name: str) -> str:
    page.desk.workspace.change_model(page.fit, lambda model: model.renamed(int(segment), name), by_user=True)
    set_props(segment_rows.option("segment"), {"options": ui.listed(filter_options(page))})
    return PANELS


@Action
def write_note(page: Page, segment: str, note: str) -> None:
    page.desk.workspace.change_model(page.fit, lambda model: model.noted(int(segment), note), by_user=True)


def draw(page: Page) -> Node:
    chart, rows = map_and_rows(page)
    return [
        overview(page),
        ui.side_by_side(chart, page.later(lambda: _cards(page.result)), kind="map-and-cards"),
        rows,
    ]


@Panel
def overview(page: Page) -> Node:
    result = page.result
    unscaled = (
        [notice for notice in result.notices("data") if notice.code == "unscaled"]
        if not result.recipe.scale
        else []
    )
    shapes = page.later(lambda: ui.notices(result.notices("shapes")), small=True)
    return [
        ui.finding(result.finding("segments")),
        ui.notices([*_names_left_behind(page), *unscaled, *result.notices("segments")]),
        html.Div(shapes, className="quietly"),
    ]


def _names_left_behind(page: Page) -> list[Notice]:
    """Until the user names anything here."""
    fit = page.shown.fit
    earlier = None if fit.edited else fit.earlier
    if earlier is None or not (
        lost := [s.own_name for s in earlier.segments if s.own_name and s.own_name not in fit.model.names]
    ):
        return []
    text = (
        f"No segment here clearly matches {phrases.quoted(lost, last='or')} of the fit before (k = "
        f"{earlier.k}), "
        "where your names are kept. Compare shows who moved."
    )
    return [Notice("names_left_behind", text)]


def _cards(result: Segmentation) -> Node:
    lines, descriptions = result.profiles_of("feature"), result.descriptions()
    most = 3 if result.k < 4 else 2
    cards = [
        _card(result, c, highlights(c, lines, most=most), descriptions[c], overlap)
        for c, overlap in enumerate(result.resampling().jaccard)
    ]
    about = ui.aside(
        f"Values are medians, or shares.{f' Scroll for all {result.k} segments.' * (result.k > 4)}"
    )
    return html.Div([html.Div(cards, className="cards"), about], className="segments")


def _card(result: Segmentation, c: int, lines: list[Highlight], description: str, overlap: float) -> Node:
    segment, sizes = result.model.segments[c], result.sizes

    def text_box(key: ui.Id, value: str, **settings: Any) -> Node:
        return dbc.Textarea(id=key, value=value, debounce=True, size="sm", **settings)

    # A text area, so that a long name wraps; the page's script makes Enter finish it.
    name = text_box(
        rename.on_change(c + 1),
        segment.name,
        rows=1 + len(segment.name) // 34,
        placeholder=segment.automatic_name,
        maxlength=LONGEST_NAME,
        spellcheck="false",
    )
    head = [html.Span(c + 1, className="number"), ui.field(f"Name of segment {c + 1}", name, hidden=True)]
    size = f"{phrases.count(int(sizes[c]), result.population.noun)} · {phrases.percent(result.shares[c])}"
    hint = f"Overlap with refits on resampled rows: {overlap:.2f}"
    badge = html.Span(phrases.capitalised(band(overlap)), className=f"chip {band(overlap)}", title=hint)
    values = [
        part
        for line in lines
        for part in (
            html.Dt(line.title, title=line.title),
            html.Dd(line.own),
            html.Dd(f"all: {line.whole}", className="aside"),
        )
    ]
    note = ui.field("Your note", text_box(write_note.on_change(c + 1), segment.note, maxlength=LONGEST_NOTE))
    body = [
        html.Div(head, className="name"),
        html.Div([html.Span(size, className="size"), badge], className="facts"),
        html.Dl(values),
        ui.fold(
            f"segment:{c}", "Description and note", html.P(description), note, is_open=bool(segment.note)
        ),
    ]
    return html.Div(body, className="segment", style={"--segment": style.colour(segment.colour)})
