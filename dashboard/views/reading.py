"""How a file was read, and the controls that change it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action
from segmentation.core.settings import settings_of
from segmentation.tables import Dataset, Layout, ReadOptions

_SETTINGS = settings_of(ReadOptions)
# No setting mends a damaged file of these kinds.
_SELF_DESCRIBING = (".sav", ".zsav", ".dta", ".parquet")
_PROGRAMS = {"spss": "SPSS", "stata": "Stata"}


def title_of(setting: str) -> str:
    return f'"{_SETTINGS[setting].title}"'


def changed(read: ReadOptions, setting: str, text: str) -> ReadOptions:
    """The options after one control of `card` has reported `text`."""
    value: Any = text if setting in ("separator", "sheet") else text.strip()
    if _SETTINGS[setting].kind is int and value:
        if not value.removeprefix("-").isdecimal():
            raise _SETTINGS[setting].refusal(value)
        value = int(value)
    return replace(read, **{setting: None if value == "" else value})


def card(
    dataset: Dataset | None,
    read: ReadOptions,
    action: Action,
    *,
    is_open: bool = False,
    named: Collection[str] = (),
    file: str = "",
) -> Node:
    """`dataset` is None if the `file` could not be read. `named` are the settings that an error speaks of."""
    if dataset is None and file.lower().endswith(_SELF_DESCRIBING) and not named and read == ReadOptions():
        return None
    layout = dataset.layout if dataset else Layout("text")
    separator = _SETTINGS["separator"].choices.get(layout.separator or "", layout.separator)
    found = {
        "separator": separator and separator.lower(),
        "encoding": layout.encoding,
        "sheet": layout.sheet,
        "header in row": layout.header_row,
    }
    program = _PROGRAMS.get(layout.format)
    parts = [program, *(f"{name} {value}" for name, value in found.items() if value)]
    said = ", ".join(filter(None, parts)) or (layout.format if dataset else "")
    has_header = layout.format != "parquet" and not program
    applies = {
        "separator": layout.format == "text",
        "encoding": layout.format == "text" or bool(program),
        "sheet": bool(layout.sheets),
        "header_row": has_header,
        "header_height": has_header,
    }
    controls = []
    for name, setting in _SETTINGS.items():
        listed = {sheet: sheet for sheet in layout.sheets} if name == "sheet" else setting.words
        if applies.get(name, True) or name in named or getattr(read, name) is not None:
            options = {"": "Detect"} | listed if listed else None
            controls.append(
                ui.control(setting, action.key(setting=name), getattr(read, name), options=options)
            )
    is_open = is_open or any(column.ambiguity for column in (dataset.columns.values() if dataset else ()))
    title = html.Span([html.Strong("How the file was read "), html.Span(said, className="aside")])
    return ui.card(None, ui.fold(title, html.Div(controls, className="fields"), is_open=is_open))
