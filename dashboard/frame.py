"""The page around a view: the address, and the header with the tabs, undo and redo, k and the verdict."""

from collections.abc import Callable, Mapping
from typing import Any

from dash import html

from dashboard import components as ui
from dashboard.backend import Backend
from dashboard.components import Node
from dashboard.views import VIEWS, Tab, files, settings
from dashboard.wiring import Action, Outcome, Page
from dashboard.workspace import Deleted
from segmentation.core.notices import SegmentationError
from segmentation.description.findings import VERDICTS
from segmentation.features.recipe import MAX_K


@Action
def step_k(page: Page, *, by: int) -> None:
    # A tab that is behind steps from the k that it shows.
    k = None if page.is_behind and page.fit else page.saved.decisions.k
    k = min(MAX_K, max(2, (k or page.workspace.fit(page.fit).model.fitted_k) + by))
    page.edit(f"k = {k}", lambda decisions: decisions.but(k=k))


@Action
def undo(page: Page) -> Outcome | None:
    if deleted := _deleted_since_last_edit(page):
        return files.undelete.act(page, analysis=deleted.id)
    if not page.analysis:
        return None
    page.require_up_to_date()
    title = page.workspace.undo(page.analysis)
    return Outcome(done=title and f"Undid {title}.")


@Action
def redo(page: Page) -> Outcome | None:
    if not page.analysis:
        return None
    page.require_up_to_date()
    title = page.workspace.redo(page.analysis)
    return Outcome(done=title and f"Redid {title}.")


def _deleted_since_last_edit(page: Page) -> Deleted | None:
    """If that is the last thing that the user did: neither an edit nor an undo has come since."""
    last = next(iter(page.workspace.deleted()), None)
    return last if last and (not page.analysis or last.when > page.saved.changed) else None


def parse(address: str) -> tuple[str, str, str]:
    """The analysis, view and part of ``/a/<analysis>/<view>/<part>``; for any other address, nothing."""
    _, prefix, key, view, part, *_ = [*address.split("/"), "", "", "", ""]
    if prefix != "a":
        return "", "", ""
    view = view if view in VIEWS else "segments"
    return key, view, part if part in VIEWS[view].parts else ""


def draw(
    backend: Backend, address: str, options: Mapping[str, Any], *, is_visit: bool = False
) -> tuple[Page, Callable[[], Node]]:
    """Start drawing a page. The function gives it as far as it has got."""
    key, view, part = parse(address)
    page = Page(backend, key, options=options)
    try:
        saved = page.saved if view else None
    except SegmentationError as error:
        return _without_analysis(Page(backend), ui.problem(error))
    if saved is None:
        return _without_analysis(page, None)
    if is_visit:
        backend.workspace.touch(key)

    def verdict() -> Node:
        # The Data view starts no fit, but its header shows one that is already there.
        return _verdict(page) if view != "data" or backend.is_fitted(saved) else None

    body = page.later(
        lambda: VIEWS[view].parts[part].draw(page),
        remedy=lambda error: settings.way_to_mend(page, error, view),
    )
    chip, history = page.later(verdict, small=True), _history(page)
    tabs = _parts(page, view, part)

    def layout() -> Node:
        k = saved.decisions.k or (page.result.model.fitted_k if page.fit else None)
        status = html.Div([_stepper(page, k), html.Div(chip, className="verdict")], className="status")
        fit = page.fit if body.job.done.is_set() else ""
        return [
            _header(page, view, history, status if k else None),
            _main(page, f"{view}/{part}", tabs, body, fit),
        ]

    return page, layout


def title(page: Page) -> str:
    return f"{page.saved.name} · Segmentation" if page.analysis else "Segmentation"


def _without_analysis(page: Page, problem: Node) -> tuple[Page, Callable[[], Node]]:
    name = html.Div([_logo(), html.Span("Segmentation")], className="dataset me-auto")
    header = html.Header([name, _history(page), _theme_switch()])
    main = _main(page, "", None, [problem, page.later(lambda: files.draw(page))], "")
    return page, lambda: [header, main]


def _parts(page: Page, view: str, part: str) -> Node:
    def tab(key: str, found: Tab) -> Node:
        link, is_offered = _tab(page, f"{view}/{key}".rstrip("/"), found.title, key == part), found.is_offered
        if is_offered is None or key == part:
            return ui.contents([ui.contents(link), None])
        return page.later(lambda: link if is_offered(page) else None, around=lambda _: None, small=True)

    tabs = [tab(key, found) for key, found in VIEWS[view].parts.items()]
    return (
        html.Nav(tabs, className="parts", **ui.attributes(aria_label="Parts of this view"))
        if tabs[1:]
        else None
    )


def _main(page: Page, address: str, tabs: Node, content: Node, fit: str) -> Node:
    where = address.rstrip("/")
    # Under another id, nothing of the last view is kept.
    body = html.Div(content, id=f"view-{page.analysis}-{where}", className="contents")
    marks = ui.attributes(data_view=where, data_analysis=page.analysis, data_fit=fit)
    return html.Main([tabs, body], **marks)


def _tab(page: Page, view: str, title: str, is_active: bool) -> Node:
    return ui.text_link(title, page.address(view), className="active" if is_active else "")


def _logo() -> Node:
    return html.Img(src="assets/logo.svg", alt="")


def _theme_switch() -> Node:
    marks = ui.attributes(data_theme_switch="", aria_label="Switch between light and dark")
    return html.Button(
        ui.icon("circle-half"), className="btn btn-sm btn-bare", title="Light or dark", **marks
    )


def _header(page: Page, view: str, history: Node, status: Node) -> Node:
    name = ui.text_link(
        [_logo(), html.Span(page.saved.name), ui.icon("chevron-down")],
        page.address("data/open"),
        className="dataset",
        title=f"{page.saved.name}: open another",
    )
    tabs = [_tab(page, key, found.title, key == view) for key, found in VIEWS.items()]
    views = html.Nav(tabs, className="views", **ui.attributes(aria_label="Views"))
    return html.Header([name, views, status, history, _theme_switch()])


def _history(page: Page) -> Node:
    last, undone = (page.saved.undo, page.saved.redo) if page.analysis else (None, None)
    try:
        if deleted := _deleted_since_last_edit(page):
            last = f"deleting {deleted.name}"
    except SegmentationError:
        # The view itself reports a workspace that cannot be read.
        last = None
    buttons = [
        ui.button(
            ui.icon(icon), action.key(), kind="bare", hint=f"{verb} {what or ''}".strip(), disabled=not what
        )
        for verb, what, icon, action in (
            ("Undo", last, "arrow-counterclockwise", undo),
            ("Redo", undone, "arrow-clockwise", redo),
        )
    ]
    return html.Div(buttons, className="history repeating")


def _stepper(page: Page, k: int | None) -> Node:
    def step(icon: str, by: int, hint: str, *, disabled: bool) -> Node:
        return ui.button(ui.icon(icon), step_k.key(by=by), kind="bare", hint=hint, disabled=disabled)

    fewer = step("dash-lg", -1, "Fewer segments", disabled=(k or 0) <= 2)
    more = step("plus-lg", 1, "More segments", disabled=k == MAX_K)
    marks = ui.attributes(data_fit=page.fit)
    story = page.workspace.fit(page.fit).model.edits_in_words() if page.fit else ""
    shown = html.Span([f"k = {k}", html.Small(" edited") if story else None], title=story or None)
    return html.Div([fewer, shown, more], className="stepper repeating", **marks)


def _verdict(page: Page) -> Node:
    kind = page.result.verdict
    return ui.text_link(
        VERDICTS[kind], page.address("k"), className=f"chip {kind}", title=page.result.finding("verdict")
    )
