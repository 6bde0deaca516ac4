"""Segments: the map, and the rows that it selects."""

import json

import dash_bootstrap_components as dbc
import numpy as np
from dash import ALL, ClientsideFunction, Dash, Input, Output, State

from dashboard import components as ui
from dashboard.components import Node
from dashboard.desk import Desk
from dashboard.grid import Grid
from dashboard.wiring import Page, Panel
from segmentation.figures import maps, plane, row_lists, selection, style
from segmentation.result import Segmentation


def segment_options(result: Segmentation) -> dict[str, str]:
    return {str(n): f"{n}  {name}" for n, name in enumerate(result.names, 1)}


def map_and_rows(page: Page) -> tuple[Node, Node]:
    result = page.result
    choices, (x, y) = plane.choices(result), plane.default_keys(result)
    x, y = segment_map.kept(page, "x", x, among=choices), segment_map.kept(page, "y", y, among=choices)
    whole, search = segment_map.kept(page, "whole", False), segment_rows.held(page, "search")
    view = [] if maps.is_whole(result) else [ui.switch("All rows", segment_map.option("whole"), whole)]
    if len(choices) > 1:
        view += [
            ui.select("Across", segment_map.option("x"), choices, x),
            ui.select("Up", segment_map.option("y"), choices, y),
        ]
    box = segment_rows.held(page, "box") if _selected(page, x, y) else ""
    tools = [
        ui.select("Segment", segment_rows.option("segment"), filter_options(page), ""),
        ui.entry("Search", segment_rows.option("search"), search, debounce=300, type="search"),
        dbc.Input(id=segment_rows.option("box"), value=box, type="hidden"),
    ]
    note = (
        "Drag a box on the map to filter the rows below. Shift adds another, and a double click clears them. "
        "The toolbar zooms."
    )
    rows = segment_rows(page, search=search, box=box)
    return (
        ui.card("Map", segment_map(page, x=x, y=y, whole=whole), tools=view, note=note),
        ui.card("Rows", rows, tools=tools, note=row_lists.GUIDES["assigned"]),
    )


def filter_options(page: Page) -> dict[str, str]:
    return {"": "All"} | segment_options(page.result) | {"0": "Left out"}


def _selected(page: Page, x: str | None, y: str | None) -> list[selection.Outline]:
    """What the user has drawn, if it was on these axes."""
    keys, outlines = json.loads(segment_rows.held(page, "box") or "[[], []]")
    return outlines if keys in ([x, y], [None, None]) else []


@Panel
def segment_map(page: Page, x: str | None = None, y: str | None = None, whole: bool = False) -> Node:
    result = page.result
    axes = plane.make_plane(result, (x, y) if x and y else None)
    figure = (maps.whole_map if whole else maps.segment_map)(result, axes)
    figure["layout"] |= {"dragmode": "select", "selections": _selected(page, x, y)}
    # On other axes it is another chart, which starts with no box and no zoom.
    graph = ui.graph(figure, key={"map": json.dumps([x, y]).encode().hex()}, tools=True)
    legend = ui.legend(result.names, style.colours(result.model)) if maps.needs_legend(figure) else None
    return [graph, legend, ui.aside(maps.map_note(result, axes, whole=whole))]


@Grid
def assigned_rows(page: Page, segment: str, box: str) -> row_lists.RowList:
    assignment = page.result.assignment()
    wanted = assignment.segment == int(segment) if segment else np.ones(assignment.dataset.n_rows, bool)
    if box:
        keys, outlines = json.loads(box)
        axes = plane.make_plane(page.result, keys if all(keys) else None)
        wanted &= selection.inside(page.result, axes, outlines)
    return row_lists.with_segments(assignment, np.flatnonzero(wanted))


@Panel
def segment_rows(page: Page, segment: str = "", search: str | None = "", box: str = "") -> Node:
    grid = assigned_rows(
        page,
        segment=segment,
        search=(search or "").strip(),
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
        Input({"map": ALL}, "relayoutData"),
        Input({"panel": segment_map.name, "option": ALL}, "value"),
        State(segment_rows.option("box"), "value"),
        prevent_initial_call=True,
    )
