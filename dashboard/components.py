"""The pieces that views are made of. Users' text only ever becomes a text node."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import dash_bootstrap_components as dbc
from dash import dcc, html

from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.settings import Setting
from segmentation.figures import style
from segmentation.figures.tables import Cell, Table

type Node = Any
type Id = dict[str, Any]

# Stands in for a select's value "", which the component keeps for its own placeholder.
NOTHING = "\u2205\u2205"


def attributes(**values: object) -> dict[str, Any]:
    """``aria_label="x"`` as ``aria-label``, to unpack into an html component."""
    return {name.replace("_", "-"): value for name, value in values.items()}


def _classes(*always: str, **wanted: bool) -> str:
    return " ".join([*always, *(name for name, is_wanted in wanted.items() if is_wanted)])


def icon(name: str) -> Node:
    return html.I(className=f"bi bi-{name}", **attributes(aria_hidden="true"))


def ring(number: int, colour: str) -> Node:
    """A segment's number as its card and the maps show it."""
    return html.Span(className="ring", style={"--segment": colour}, **attributes(data_number=number))


def legend(names: list[str], colours: list[str]) -> Node:
    pairs = enumerate(zip(names, colours, strict=True), 1)
    return html.Div(
        [html.Span([ring(n, colour), name]) for n, (name, colour) in pairs], className="tools legend"
    )


def finding(text: str | None, *more: Node) -> Node:
    """The sentence that a view opens with."""
    return html.Div([html.H1(text), *more], className="finding")


def aside(*children: Node) -> Node:
    return html.P(list(children), className="aside")


def info(text: str) -> Node:
    """A method note behind an icon, shown on hover or focus."""
    tip = html.Span(text, className="tip")
    return html.Span(
        [icon("info-circle"), tip], className="info", tabIndex=0, role="note", **attributes(aria_label=text)
    )


def card(
    title: str | None, *children: Node, note: str = "", tools: Iterable[Node] = (), kind: str = ""
) -> Node:
    head = [html.H2(title), info(note) if note else None, html.Div(list(tools), className="tools")]
    return html.Section(
        [html.Div(head, className="box-head") if title else None, *children], className=f"box {kind}"
    )


def side_by_side(*children: Node, kind: str = "") -> Node:
    return html.Div(list(children), className=f"columns {kind}")


def contents(children: Node) -> Node:
    """Several nodes as one, which takes no part in the layout."""
    return html.Div(children, className="contents")


def fold(title: Node, *children: Node, is_open: bool = False) -> Node:
    return html.Details([html.Summary(title), *children], open=is_open)


def problem(what: str | SegmentationError, *more: Node) -> Node:
    text = what if isinstance(what, str) else what.worded(options=False)
    return html.Div([icon("exclamation-octagon"), html.Span(text), *more], className="problem", role="alert")


def notices(found: Iterable[Notice]) -> Node:
    items = [html.Li([icon("info-circle-fill"), html.Span(notice.worded(options=False))]) for notice in found]
    return html.Ul(items, className="notices") if items else None


def graph(figure: style.Figure, *, key: Id | None = None, tools: bool = False) -> Node:
    config: Any = style.CONFIG | {"displayModeBar": "hover" if tools else False}
    layout, size = figure["layout"], {"height": figure["layout"]["height"]}
    # Plotly keeps the user's zoom for as long as this is the same.
    axes = json.dumps([layout.get(axis, {}).get("title") for axis in ("xaxis", "yaxis")])
    figure = figure | {"layout": layout | {"uirevision": axes}}
    return dcc.Graph(figure=figure, config=config, style=size, **attributes(id=key) if key else {})


class Pick(NamedTuple):
    """What choosing a cell of a table does, and the cell's name."""

    key: Id
    title: str
    is_chosen: bool


def table(content: Table, *, pick: Callable[[int, int], Pick | None] = lambda row, column: None) -> Node:
    def shown(cell: Cell, found: Pick | None) -> Node:
        if found:
            marks = attributes(data_do=json.dumps(found.key), aria_pressed=str(found.is_chosen).lower())
            return html.Button(cell.text, className="pick", title=found.title, **marks)
        return [ring(*cell.badge), html.Span(cell.text)] if cell.badge else cell.text

    def row(cells: list[Cell], make: Any, at: int | None = None) -> Node:
        return html.Tr(
            [
                make(
                    shown(cell, None if at is None else pick(at, i)),
                    title=cell.text if cell.badge else None,
                    className=_classes(figure=i >= content.text_columns, strong=cell.strong),
                    style={"background": cell.tint.css} if cell.tint else None,
                )
                for i, cell in enumerate(cells)
            ]
        )

    parts = [
        html.Thead(row(content.header, html.Th)),
        html.Tbody([row(cells, html.Td, at) for at, cells in enumerate(content.rows)]),
    ]
    across = {cell.badge: cell.text for cell in content.header if cell.badge}
    is_crowded = len(across) > 12
    figures = html.Table(parts, className=_classes("figures", content.look, crowded=is_crowded))
    scroller = html.Div(figures, className="scroller", tabIndex=0)
    if not is_crowded:
        return scroller
    return html.Div([legend(list(across.values()), [badge.colour for badge in across]), scroller])


def field(label: str, control: Node, *, hidden: bool = False) -> Node:
    """A control with its label, which screen readers get even when it is hidden."""
    return html.Label(
        [html.Span(label, className="visually-hidden" if hidden else "caption"), control], className="field"
    )


def listed(options: dict[str, str]) -> Any:
    return [{"label": words, "value": option or NOTHING} for option, words in options.items()]


def select(label: str, key: Id, options: dict[str, str], value: object, *, hidden: bool = False) -> Node:
    """Options map values to their words; the value "" stands for none."""
    return field(
        label,
        dbc.Select(listed(options), NOTHING if value in (None, "") else str(value), id=key, size="sm"),
        hidden=hidden,
    )


def entry(label: str, key: Id, value: object, *, hidden: bool = False, **settings: Any) -> Node:
    """A text box that reports on Enter or when it is left; for an option, also at a pause in the typing."""
    text = "" if value is None else str(value)
    box = dbc.Input(id=key, value=text, size="sm", autocomplete="off", **settings)
    return field(label, box, hidden=hidden)


def switch(label: str, key: Id, value: bool) -> Node:
    return dbc.Switch(id=key, label=label, value=value)


def control(setting: Setting, key: Id, value: Any, *, options: dict[str, str] | None = None) -> Node:
    """The control that a setting's type calls for. `options` are those that its declaration cannot know."""
    if setting.kind is bool:
        return switch(setting.help.rstrip("."), key, value)
    if options := (options or {}) | setting.words:
        return select(setting.title, key, options, value)
    keyboard = "numeric" if setting.kind is int else None
    return entry(setting.title, key, value, placeholder=setting.hint, inputmode=keyboard)


def button(
    label: Node, key: Id, *, kind: str = "quiet", hint: str | None = None, disabled: bool = False
) -> Node:
    """`key` is an action's, an option's with its `value`, or else the id for a callback.

    A disabled button keeps the keyboard's focus.
    """
    marks = attributes(data_do=json.dumps(key)) if key.keys() & {"do", "option"} else {"id": key}
    if hint:
        marks |= attributes(aria_label=hint, title=hint)
    if disabled:
        marks |= attributes(aria_disabled="true")
    return html.Button(label, className=f"btn btn-sm btn-{kind}", **marks)


def text_link(label: Node, address: str, **looks: Any) -> Node:
    """Relative to the page's base, since a proxy may serve the app under a path."""
    return dcc.Link(label, href=f".{address}", **looks)


def link(label: Node, address: str, *, kind: str = "quiet") -> Node:
    return text_link(label, address, className=f"btn btn-sm btn-{kind}")


def upload(label: Node, *, to: str = "/upload", kind: str = "btn btn-sm btn-quiet") -> Node:
    """Opens the file chooser and takes drops; the page's script streams the file to `to`."""
    return html.Button(label, className=kind, **attributes(data_upload=to))


def drop_zone(text: str, *, to: str = "/upload") -> Node:
    hint = html.Small("CSV, Excel, ODS, Parquet, SPSS or Stata. It stays on this machine.")
    return upload([icon("file-earmark-arrow-up"), html.Strong(text), hint], to=to, kind="drop-zone")


def code(text: str) -> Node:
    copy = html.Button([icon("copy"), " Copy"], className="btn btn-sm btn-quiet", **attributes(data_copy=""))
    return html.Div([html.Pre(text, tabIndex=0), copy], className="code")
