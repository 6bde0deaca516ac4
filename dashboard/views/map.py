"""Segments: the map, and the rows that it selects."""

import json
from typing import Any

import numpy as np
from dash import ALL, ClientsideFunction, Dash, Input

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.wiring import Page, option
from segmentation.figures import maps, plane, row_lists, selection, style
from segmentation.result import Segmentation


def segment_options(result: Segmentation) -> dict[str, str]:
    return {str(n): f"{n}  {name}" for n, name in enumerate(result.names, 1)}


def map_and_rows(page: Page) -> tuple[Node, Node]:
    result = page.result
    choices, (x, y) = plane.choices(result), plane.default_keys(result)
    x, y = page.chosen("x", x, among=choices), page.chosen("y", y, among=choices)
    whole, search = page.chosen("whole", False) and not maps.is_whole(result), page.chosen("search", "")
    view = [None if maps.is_whole(result) else ui.switch("All rows", option("whole"), whole)]
    if len(choices) > 1:
        view += [ui.select("Across", option("x"), choices, x), ui.select("Up", option("y"), choices, y)]
    axes = [x, y] if len(choices) > 1 else None
    drawn = page.chosen("selection", {"axes": axes, "outlines": []})
    outlines = drawn["outlines"] if drawn["axes"] == axes else []
    segments = {"": "All"} | segment_options(result) | {"0": "Left out"}
    segment = page.chosen("segment", "", among=segments)
    tools = [
        ui.select("Segment", option("segment"), segments, segment),
        ui.entry("Search", option("search"), search, type="search"),
    ]
    note = (
        "Drag a box on the map to filter the rows below. Shift adds another, and a double click clears them. "
        "The toolbar zooms."
    )
    chart = page.later(lambda: _map(result, axes, outlines, whole=whole))
    rows = assigned_rows(
        page,
        segment=segment,
        search=search.strip(),
        axes=axes if outlines else None,
        outlines=outlines,
        empty="No row matches; widen the search or the selection.",
    )
    beyond = "" if whole or maps.is_whole(result) else ", with those that its sample does not draw"
    selected = ui.aside(f"Only the rows selected on the map{beyond}; double-click the map to show all.")
    return (
        ui.card("Map", chart, tools=view, note=note),
        ui.card("Rows", selected if outlines else None, rows, tools=tools, note=row_lists.GUIDES["assigned"]),
    )


def _map(result: Segmentation, axes: Any, outlines: list[selection.Outline], *, whole: bool) -> Node:
    shown = plane.make_plane(result, axes and tuple(axes))
    figure = (maps.whole_map if whole else maps.segment_map)(result, shown)
    figure["layout"] |= {
        "dragmode": "select",
        "selections": outlines,
        "selectionrevision": json.dumps(outlines),
        "meta": {"axes": axes},
    }
    # On other axes it is another chart, which starts with no box and no zoom.
    graph = ui.graph(figure, key={"map": json.dumps(axes)}, tools=True)
    legend = ui.legend(result.names, style.colours(result.model)) if maps.needs_legend(figure) else None
    return [graph, legend, ui.aside(maps.map_note(result, shown, whole=whole))]


@Grid
def assigned_rows(
    page: Page, segment: str, axes: Any, outlines: list[selection.Outline]
) -> row_lists.RowList:
    assignment = page.result.assignment()
    wanted = assignment.segment == int(segment) if segment else np.ones(assignment.dataset.n_rows, bool)
    if outlines:
        wanted &= selection.inside(page.result, plane.make_plane(page.result, axes and tuple(axes)), outlines)
    return row_lists.with_segments(assignment, np.flatnonzero(wanted))


def register(app: Dash) -> None:
    app.clientside_callback(
        ClientsideFunction("map", "box"),
        Input({"map": ALL}, "selectedData"),
        Input({"map": ALL}, "relayoutData"),
        prevent_initial_call=True,
    )
