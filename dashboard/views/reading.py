"""How a file was read, and the controls that change it."""

from dataclasses import replace
from typing import Any

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action
from segmentation.core.notices import SegmentationError
from segmentation.tables import Dataset, Layout, ReadOptions

_DETECT = {"": "Detect"}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe", " ": "Space"}


def changed(read: ReadOptions, setting: str, text: str) -> ReadOptions:
    """The options after one control of `card` has reported `text`."""
    value: Any = text if setting in ("separator", "sheet") else text.strip()
    if setting == "header_row" and value:
        if not value.isdecimal():
            raise SegmentationError("The header row is a number, or 0 for none; type one, or leave it empty.")
        value = int(value)
    return replace(read, **{setting: None if value == "" else value})


def card(dataset: Dataset | None, read: ReadOptions, action: Action, *, is_open: bool = False) -> Node:
    """`dataset` is None if the file could not be read."""
    layout = dataset.layout if dataset else Layout("text")
    separator = _SEPARATORS.get(layout.separator or "", layout.separator)
    found = {
        "separator": separator and separator.lower(),
        "encoding": layout.encoding,
        "sheet": layout.sheet,
        "header in row": layout.header_row,
    }
    said = ", ".join(f"{name} {value}" for name, value in found.items() if value) or (
        layout.format if dataset else ""
    )
    key, controls = action.on_change, []
    if layout.format == "text":
        controls.append(ui.select("Separator", key("separator"), _DETECT | _SEPARATORS, read.separator))
        controls.append(
            ui.entry("Encoding", key("encoding"), read.encoding, placeholder="Detect; or utf-8, cp1251…")
        )
    if layout.sheets:
        controls.append(
            ui.select("Sheet", key("sheet"), _DETECT | {name: name for name in layout.sheets}, read.sheet)
        )
    if layout.format != "parquet":
        controls.append(
            ui.entry("Header row", key("header_row"), read.header_row, placeholder="Detect; 0 for none")
        )
    controls += [
        ui.select(
            "Decimal mark, if ambiguous",
            key("decimal"),
            _DETECT | {".": "Point: 1,234.5", ",": "Comma: 1.234,5"},
            read.decimal,
        ),
        ui.select(
            "Date order, if ambiguous",
            key("date_order"),
            _DETECT | {"dmy": "Day first", "mdy": "Month first"},
            read.date_order,
        ),
    ]
    is_open = is_open or any(column.ambiguity for column in (dataset.columns.values() if dataset else ()))
    title = html.Span([html.Strong("How the file was read "), html.Span(said, className="aside")])
    return ui.card(None, ui.fold("reading", title, html.Div(controls, className="fields"), is_open=is_open))
