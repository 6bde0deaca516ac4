"""The page around a view: the address, the header with k and the verdict, and the tabs."""

import time
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, ctx, dcc, html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.desk import Desk
from dashboard.jobs import explain
from dashboard.views import VIEWS, files
from dashboard.wiring import OPTIONS, PAGE, PATIENCE, Action, Page, Panel, options_held
from dashboard.workspace import Unavailable
from segmentation.description.findings import VERDICTS
from segmentation.features.recipe import MAX_K


@Action
def step_k(page: Page, of: str, wanted: str) -> str:
    """The page's script sends the k that it shows, its tab and the click's number: requests can overtake."""
    k, tab, click = wanted.split()
    with page.desk.stepping:
        if int(click) > page.desk.last_step.get(tab, 0):
            page.desk.last_step[tab] = int(click)
            page.desk.workspace.set_k(page.analysis, min(MAX_K, max(2, int(k))))
    return PAGE


def draw(desk: Desk, address: str, options: dict[tuple[str, str], Any]) -> Node:
    """The page for ``/a/<analysis>/<view>/<part>``; any other address offers what can be opened."""
    _, prefix, key, view, part, *_ = [*address.split("/"), "", "", "", ""]
    if prefix != "a":
        return _framed(Page(desk), "", "", files.draw(Page(desk)))
    page = Page(desk, key, deadline=time.monotonic() + 2 * PATIENCE)
    try:
        saved = page.saved
    except Unavailable as error:
        return _framed(Page(desk), "", "", [ui.problem(error), files.draw(Page(desk))])
    desk.workspace.touch(key)
    view = view if view in VIEWS else "segments"
    part = part if part in VIEWS[view].parts else ""

    def whole() -> Node:
        # The Data view starts no fit, but its header shows one that is already there.
        fit = desk.workspace.find_fit(key, saved.recipe, saved.k) if view == "data" else desk.current(saved)
        ready = Page(desk, key, fit.id if fit else "", options)
        return _framed(ready, view, part, VIEWS[view].parts[part].draw(ready))

    remedy = ui.link("Check the data", page.address("data")) if view != "data" else None
    return page.later(whole, around=lambda waiting: _framed(page, view, part, waiting), remedy=remedy)


def _framed(page: Page, view: str, part: str, content: Node) -> Node:
    parts = VIEWS[view].parts if view else {}
    tabs = [_tab(page, f"{view}/{key}".rstrip("/"), found.title, key == part) for key, found in parts.items()]
    nav = (
        html.Nav(tabs, className="parts", **ui.attributes(aria_label="Parts of this view"))
        if len(tabs) > 1
        else None
    )
    body = [nav, *(content if isinstance(content, list) else [content])]
    main = html.Main(body, **ui.attributes(data_view=f"{view}/{part}".rstrip("/"), data_fit=page.fit))
    return html.Div([page.store(), _header(page, view), main])


def _tab(page: Page, view: str, title: str, is_active: bool) -> Node:
    return dcc.Link(title, href=page.address(view), className="active" if is_active else "")


def _header(page: Page, view: str) -> Node:
    theme = html.Button(
        ui.icon("circle-half"),
        className="btn btn-sm btn-bare",
        title="Light or dark",
        **ui.attributes(data_theme_switch="", aria_label="Switch between light and dark"),
    )
    logo = html.Img(src="/assets/logo.svg", alt="")
    if not page.analysis:
        return html.Header([html.Div([logo, html.Span("Segmentation")], className="dataset me-auto"), theme])
    name = [logo, html.Span(page.saved.name), ui.icon("chevron-down")]
    tabs = [_tab(page, key, found.title, key == view) for key, found in VIEWS.items()]
    return html.Header(
        [
            dcc.Link(
                name,
                href=page.address("data/open"),
                className="dataset",
                title=f"{page.saved.name}: open another",
            ),
            html.Nav(tabs, className="views", **ui.attributes(aria_label="Views")),
            fit_status.holding(fit_status.draw(page)),
            theme,
        ]
    )


@Panel
def fit_status(page: Page) -> Node:
    """The stepper and the verdict, unless the recipe has changed since this page's fit."""
    saved = page.saved
    model = page.desk.workspace.fit(page.fit).model if page.fit else None
    if model and model.recipe.fit_key() == saved.recipe.fit_key():
        return [_stepper(model.k), page.later(lambda: _verdict(page), small=True)]
    return [_stepper(saved.k), html.Span(className="chip")] if saved.k else None


def wanted_k() -> Node:
    """Carries `step_k`'s value. It belongs outside the page, where no redraw can overwrite it."""
    return html.Div(dbc.Input(id=step_k.on_change(), type="hidden"), id="wanted-k")


def _stepper(k: int) -> Node:
    """The page's script counts the clicks, which may outrun the redraws."""
    fewer = ui.button(ui.icon("dash-lg"), "fewer", kind="bare", hint="Fewer segments", disabled=k <= 2)
    more = ui.button(ui.icon("plus-lg"), "more", kind="bare", hint="More segments", disabled=k >= MAX_K)
    return html.Div([fewer, html.Span(f"k = {k}"), more], className="stepper")


def _verdict(page: Page) -> Node:
    kind = page.result.verdict
    return dcc.Link(
        VERDICTS[kind], href=page.address("k"), className=f"chip {kind}", title=page.result.finding("verdict")
    )


def register(app: Dash, desk: Desk) -> None:
    @app.callback(Output("root", "children"), Input("url", "pathname"), Input("redraw-page", "data"), OPTIONS)
    def show(address: str | None, _: str | None, held: list[Any]) -> Node:
        try:
            return draw(desk, address or "/", options_held() if ctx.triggered_id == "redraw-page" else {})
        except Exception as error:
            return _framed(Page(desk), "", "", ui.problem(explain(error)))
