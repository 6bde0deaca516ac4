"""Segments: the map, a card for each segment, and their rows."""

import json
from typing import Any

import dash_bootstrap_components as dbc
import numpy as np
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, html, set_props

from dashboard import components as ui
from dashboard.components import Node
from dashboard.desk import Desk
from dashboard.grid import Grid, with_segments
from dashboard.rows import GridRows
from dashboard.wiring import PANELS, Action, Page, Panel
from segmentation.core import phrases
from segmentation.core.notices import Notice
from segmentation.description import checks
from segmentation.description.portraits import standing_out
from segmentation.description.profiles import Profile
from segmentation.evaluation.resampling import band
from segmentation.figures import maps, plane, style
from segmentation.model import LONGEST_NAME, LONGEST_NOTE
from segmentation.result import Segmentation


@Action
def rename(page: Page, segment: str, name: str) -> str:
    page.desk.workspace.change_model(page.fit, lambda model: model.renamed(int(segment), name), by_user=True)
    set_props(segment_rows.option("segment"), {"options": ui.listed(_filter_options(page))})
    return PANELS


@Action
def write_note(page: Page, segment: str, note: str) -> None:
    page.desk.workspace.change_model(page.fit, lambda model: model.noted(int(segment), note), by_user=True)


def segment_options(result: Segmentation) -> dict[str, str]:
    return {str(n): f"{n}  {name}" for n, name in enumerate(result.names, 1)}


def draw(page: Page) -> Node:
    result = page.result
    choices, (x, y) = plane.choices(result.evidence), plane.default_keys(result.evidence)
    x, y = segment_map.kept(page, "x", x, among=choices), segment_map.kept(page, "y", y, among=choices)
    whole, search = segment_map.kept(page, "whole", False), segment_rows.held(page, "search")
    view = (
        []
        if result.solution.drawn().is_whole
        else [ui.switch("All rows", segment_map.option("whole"), whole)]
    )
    if len(choices) > 1:
        view += [
            ui.select("Across", segment_map.option("x"), choices, x),
            ui.select("Up", segment_map.option("y"), choices, y),
        ]
    box = segment_rows.held(page, "box") if _selected(page, x, y) else ""
    tools = [
        ui.select("Segment", segment_rows.option("segment"), _filter_options(page), ""),
        ui.entry("Search", segment_rows.option("search"), search, debounce=300, type="search"),
        dbc.Input(id=segment_rows.option("box"), value=box, type="hidden"),
    ]
    note = "Drag a box on the map to filter the rows below; double-click to clear it. The toolbar zooms."
    return [
        overview(page),
        ui.side_by_side(
            ui.card("Map", segment_map(page, x=x, y=y, whole=whole), tools=view, note=note),
            page.later(lambda: _cards(result)),
            kind="map-and-cards",
        ),
        ui.card(
            "Rows",
            segment_rows(page, search=search, box=box),
            tools=tools,
            note="Confidence is the share of refits on resampled rows that keep the row in its segment.",
        ),
    ]


@Panel
def overview(page: Page) -> Node:
    result = page.result
    unscaled = (
        [notice for notice in result.analysis.notices() if notice.code == "unscaled"]
        if not result.analysis.recipe.scale
        else []
    )
    shapes = page.later(lambda: ui.notices(checks.of_shapes(result.solution.dbscan())), small=True)
    return [
        ui.finding(result.finding("segments")),
        ui.notices([*_names_left_behind(page), *unscaled, *result.segment_notices()]),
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


def _filter_options(page: Page) -> dict[str, str]:
    return {"": "All"} | segment_options(page.result) | {"0": "Left out"}


def _selected(page: Page, x: str | None, y: str | None) -> dict[str, list[float]] | None:
    """The box that the user has drawn, if it was on these axes."""
    keys, ranges = json.loads(segment_rows.held(page, "box") or "[[], []]")
    return dict(zip("xy", ranges, strict=True)) if ranges and keys in ([x, y], [None, None]) else None


@Panel
def segment_map(page: Page, x: str | None = None, y: str | None = None, whole: bool = False) -> Node:
    result = page.result
    axes = plane.make_plane(result.evidence, (x, y) if x and y else None)
    figure = (maps.whole_map if whole else maps.segment_map)(result, axes)
    figure["layout"]["dragmode"] = "select"
    # On other axes it is another chart, which starts with no box and no zoom.
    graph = ui.graph(figure, key={"map": json.dumps([x, y]).encode().hex()}, tools=True)
    if box := _selected(page, x, y):
        corners = {f"{side}{end}": at for side, ends in box.items() for end, at in enumerate(ends)}
        figure["layout"]["selections"], graph.selectedData = [corners], {"range": box}
    legend = ui.legend(result.names, style.colours(result.model)) if result.k > maps.MOST_NAMES else None
    return [graph, legend, ui.aside(maps.map_note(result, axes, whole=whole))]


def _cards(result: Segmentation) -> Node:
    lines, descriptions = result.evidence.profiles(descriptors=False), result.descriptions()
    order = list(result.evidence.separation())
    cards = []
    for c, overlap in enumerate(result.evidence.resampling().jaccard):
        shown = sorted(
            standing_out(c, lines, most=3 if result.k < 4 else 2),
            key=lambda line: order.index(line.variable.name),
        )
        cards.append(_card(result, c, shown, descriptions[c], overlap))
    about = ui.aside(
        f"Values are medians, or shares.{f' Scroll for all {result.k} segments.' * (result.k > 4)}"
    )
    return html.Div([html.Div(cards, className="cards"), about], className="segments")


def _card(result: Segmentation, c: int, lines: list[Profile], description: str, overlap: float) -> Node:
    segment, sizes = result.model.segments[c], result.solution.sizes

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
    size = (
        f"{phrases.count(int(sizes[c]), result.evidence.study.noun)} · "
        f"{phrases.percent(sizes[c] / sizes.sum())}"
    )
    hint = f"Overlap with refits on resampled rows: {overlap:.2f}"
    badge = html.Span(phrases.capitalised(band(overlap)), className=f"chip {band(overlap)}", title=hint)
    values = [
        part
        for line in lines
        for part in (
            html.Dt(line.title, title=line.title),
            html.Dd(line.format(line.typical[c])),
            html.Dd(f"all: {line.format(line.typical[-1])}", className="aside"),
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


@Grid
def assigned_rows(page: Page, segment: str, search: str, box: str) -> GridRows:
    result = page.result
    assignment = result.assignment()
    wanted = assignment.segment == int(segment) if segment else np.ones(assignment.dataset.n_rows, bool)
    if box:
        keys, ranges = json.loads(box)
        X, inside = result.solution.X, np.ones(len(result.solution.X), bool)
        for side, (low, high) in zip(
            plane.make_plane(result.evidence, keys if all(keys) else None), ranges, strict=True
        ):
            at = side.of_rows(X, slice(None))
            inside &= (at >= low) & (at <= high)
        wanted &= assignment.prepared.spread(inside, False)
    return with_segments(assignment, np.flatnonzero(wanted), search=search.strip())


@Panel
def segment_rows(page: Page, segment: str = "", search: str | None = "", box: str = "") -> Node:
    grid = assigned_rows(
        page,
        segment=segment,
        search=search or "",
        box=box,
        empty="No row matches; widen the search or the selection.",
    )
    return [
        ui.aside("Only the rows selected on the map; double-click the map to show all.") if box else None,
        grid,
    ]


def register(app: Dash, desk: Desk) -> None:
    app.clientside_callback(
        ClientsideFunction("map", "box"),
        Output(segment_rows.option("box"), "value"),
        Input({"map": ALL}, "selectedData"),
        Input({"panel": segment_map.name, "option": ALL}, "value"),
        State(segment_rows.option("box"), "value"),
        prevent_initial_call=True,
    )
