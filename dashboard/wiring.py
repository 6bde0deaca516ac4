"""How views meet Dash. A view declares panels and actions; a few callbacks here serve them all.

- `Page.later` runs slow work as a job, and shows its progress until the result replaces it.
- A `Panel` is a part of a view that redraws when one of its options, or a name, changes.
- An `Action` stores one edit, then has the page or only its panels redrawn.
"""

import secrets
import time
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from dash import ALL, MATCH, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from dashboard import components as ui
from dashboard.components import Id, Node
from dashboard.desk import Desk, Shown
from dashboard.jobs import Job, explain
from dashboard.workspace import Saved
from segmentation.core.progress import Cancelled
from segmentation.result import Segmentation

# Work that ends within this time is drawn with the page, without a flash of progress.
PATIENCE = 0.3


@dataclass
class Page:
    """What one browser tab is looking at: an analysis and, once there is one, a fit."""

    desk: Desk
    analysis: str = ""
    fit: str = ""
    # By panel and option, what the controls held when this drawing was asked for.
    options: dict[tuple[str, str], Any] = field(default_factory=dict)
    deadline: float = field(default_factory=lambda: time.monotonic() + PATIENCE)

    @cached_property
    def saved(self) -> Saved:
        return self.desk.workspace.get(self.analysis)

    @cached_property
    def shown(self) -> Shown:
        return self.desk.shown(self.fit)

    @property
    def result(self) -> Segmentation:
        return self.shown.result

    def address(self, view: str) -> str:
        return f"/a/{self.analysis}/{view}"

    def store(self) -> Node:
        return dcc.Store("page", data={"analysis": self.analysis, "fit": self.fit})

    def later(
        self,
        work: Callable[[], Node],
        *,
        around: Callable[[Node], Node] = lambda node: node,
        small: bool = False,
        remedy: Node = None,
    ) -> Node:
        """The result of `work`, or its progress; `around` frames the progress and any failure."""

        def attempt() -> Node:
            try:
                return work()
            except Cancelled:
                return around(None if small else _stopped("Cancelled."))
            except Exception as error:
                return around(None if small else ui.problem(explain(error), remedy))

        job = self.desk.jobs.start(self.analysis, attempt)
        if job.done.wait(max(0.02, self.deadline - time.monotonic())):
            self.desk.jobs.forget(job)
            return job.result
        return html.Div(around(_waiting(job, small=small)), id={"job": job.token}, className="contents")


class Panel:
    """Decorates ``draw(page, **options)``. The controls made with `option` supply the options."""

    known: ClassVar[dict[str, "Panel"]] = {}

    def __init__(self, draw: Callable[..., Node]) -> None:
        self.draw, self.name = draw, draw.__name__
        self.known[self.name] = self

    def option(self, name: str) -> Id:
        return {"panel": self.name, "option": name}

    def held(self, page: Page, option: str) -> str:
        """What a control holds, while the user stays in the view."""
        return page.options.get((self.name, option)) or ""

    def kept(
        self, page: Page, option: str, default: Any, *, among: Container[Any] = (), for_fit: bool = False
    ) -> Any:
        """The user's last choice in this analysis, or only `for_fit`, if it is still `among` the options."""
        value = page.desk.choices.get(page.fit if for_fit else page.analysis, {}).get((self.name, option))
        return value if value is not None and (not among or value in among) else default

    def __call__(self, page: Page, **options: Any) -> Node:
        return self.holding(self.body(page, options))

    def holding(self, content: Node) -> Node:
        return html.Div(content, id={"panel": self.name}, className="panel")

    def body(self, page: Page, options: dict[str, Any]) -> Node:
        return page.later(lambda: self.draw(page, **options))


class Action:
    """Decorates ``act(page, of, value)``, which returns what to draw next: `PAGE`, `PANELS` or an address."""

    known: ClassVar[dict[str, "Action"]] = {}

    def __init__(self, act: Callable[[Page, str, Any], str | None]) -> None:
        self.act, self.name = act, act.__name__
        self.known[self.name] = self

    def on_change(self, of: object = "") -> Id:
        return {"change": self.name, "of": _packed(of)}

    def on_click(self, of: object = "", *, place: str = "") -> Id:
        """`place` tells apart two buttons that do the same."""
        return {"click": self.name, "of": _packed(of), "place": place}

    def on_point(self, of: object = "") -> Id:
        """For a chart: the value is the clicked point's x."""
        return {"point": self.name, "of": _packed(of)}


PAGE, PANELS = "page", "panels"
OPTIONS = State({"panel": ALL, "option": ALL}, "value")


def _meant(value: Any) -> Any:
    return "" if value == ui.NOTHING else value


def options_held() -> dict[tuple[str, str], Any]:
    """In a callback whose last state is `OPTIONS`."""
    return {(c["id"]["panel"], c["id"]["option"]): _meant(c.get("value")) for c in ctx.states_list[-1]}


def _packed(of: object) -> str:
    # Column names may hold anything, and Dash splits ids at dots.
    return str(of).encode().hex()


def _perform(desk: Desk, kind: str, value: Any, where: dict[str, Any]) -> None:
    key, message = ctx.triggered_id, None
    try:
        outcome = Action.known[key[kind]].act(Page(desk, **where), bytes.fromhex(key["of"]).decode(), value)
    except Exception as error:
        # Redrawing puts the stored value back in the control.
        outcome, message = PAGE, explain(error)
    set_props("message", {"children": message, "is_open": message is not None})
    if outcome in (PAGE, PANELS):
        set_props(f"redraw-{outcome}", {"data": secrets.token_hex(4)})
    elif outcome:
        set_props("url", {"href": outcome})


@Action
def cancel(page: Page, of: str, value: Any) -> None:
    page.desk.jobs.cancel(page.analysis)


@Action
def run_again(page: Page, of: str, value: Any) -> str:
    return PAGE


def _stopped(why: str) -> Node:
    again = ui.button("Run again", run_again.on_click(place=secrets.token_hex(4)), kind="primary")
    return html.Div([html.Span(why), again], className="waiting")


def _progress(job: Job) -> Node:
    width = {"width": f"{max(job.share, 0.04):.0%}"} if job.share is not None else None
    bar = html.Div(html.Div(style=width, className="" if width else "endless"), className="bar")
    return [html.Span(f"{job.step}…", role="status"), bar]


def _waiting(job: Job, *, small: bool) -> Node:
    parts = [
        html.Div(_progress(job), id={"job": job.token, "part": "progress"}, className="progress-text"),
        dcc.Interval({"job": job.token, "part": "tick"}, interval=20, max_intervals=1),
        None if small else ui.button("Cancel", cancel.on_click(place=job.token)),
    ]
    return html.Div(parts, className="waiting" + " small" * small)


def register(app: Dash, desk: Desk) -> None:
    where = State("page", "data")

    @app.callback(
        Output({"job": MATCH}, "children"),
        Output({"job": MATCH, "part": "progress"}, "children"),
        Output({"job": MATCH, "part": "tick"}, "max_intervals"),
        Input({"job": MATCH, "part": "tick"}, "n_intervals"),
        prevent_initial_call=True,
    )
    def poll(ticks: int) -> tuple[Node, Node, Any]:
        """Each answer allows the next tick, so polls never overtake one another."""
        job = desk.jobs.get(ctx.triggered_id["job"])
        if job is None:
            return _stopped("This was interrupted."), no_update, no_update
        if not job.done.wait(PATIENCE):
            return no_update, _progress(job), ticks + 1
        desk.jobs.forget(job)
        return job.result, no_update, no_update

    @app.callback(
        Output({"panel": MATCH}, "children"),
        Input({"panel": MATCH, "option": ALL}, "value"),
        Input("redraw-panels", "data"),
        where,
        OPTIONS,
        prevent_initial_call=True,
    )
    def redraw(values: list[Any], _: str, page: dict[str, Any], held: list[Any]) -> Node:
        name, options = ctx.outputs_list["id"]["panel"], options_held()
        own = {option: value for (panel, option), value in options.items() if panel == name}
        for owner in (page["analysis"], page["fit"]):
            desk.choices.setdefault(owner, {}).update(
                {(name, option): value for option, value in own.items()}
            )
        return Panel.known[name].body(Page(desk, **page, options=options), own)

    def listen(kind: str, prop: str, read: Callable[[Any], Any], *keys: str) -> None:
        key = dict.fromkeys((kind, "of", *keys), MATCH)

        # The output never changes. It makes each control's edits a callback of their own.
        @app.callback(Output(key, "className"), Input(key, prop), where, prevent_initial_call=True)
        def act(value: Any, page: dict[str, str]) -> Any:
            if value is not None:
                _perform(desk, kind, read(value), page)
            return no_update

    listen("change", "value", _meant)
    listen("click", "n_clicks", lambda clicks: clicks, "place")
    listen("point", "clickData", lambda click: click["points"][0]["x"])
