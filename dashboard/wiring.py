"""What a view is written with. A view is a function of a `Page`, and is drawn whole after every edit;
the page's script then changes only what differs, so that no control is ever replaced.

- `Page.later` runs slow work as a job, and shows its progress until the result takes its place.
- An `Action` is what a control does. `Action.key` gives the control's id.
- An option, such as the map's axes, belongs to a browser tab and is not stored. `option` gives its id.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Any, ClassVar

from dash import html

from dashboard import components as ui
from dashboard.backend import Backend, Shown
from dashboard.components import Id, Node
from dashboard.jobs import Job, explain
from dashboard.workspace import Decisions, Saved
from segmentation.core.lazy import Lazy, once
from segmentation.core.notices import SegmentationError
from segmentation.core.progress import Cancelled
from segmentation.features.recipe import Recipe
from segmentation.result import Segmentation


def option(name: str) -> Id:
    return {"option": name}


def qualified_name(function: Callable[..., Any]) -> str:
    """By which the browser refers to a function, across restarts of the server."""
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


class Page(Lazy):
    """One revision of an analysis, as one browser tab looks at it.

    For an action, `fit` is the one that its control was drawn for, and `is_behind` tells that another tab
    has made an edit which this one does not show yet.
    """

    def __init__(
        self,
        backend: Backend,
        analysis: str = "",
        *,
        options: Mapping[str, Any] | None = None,
        revision: int | None = None,
        fit: str = "",
        is_behind: bool = False,
    ) -> None:
        super().__init__()
        self.backend, self.workspace, self.analysis = backend, backend.workspace, analysis
        self.fit, self.is_behind = fit, is_behind
        self._options, self._revision = options or {}, revision
        self.parts: list[Later] = []
        self._stop = Event()  # One for all parts, so that a part which starts after Cancel stops too.

    @property
    def saved(self) -> Saved:
        return self.remember("saved", lambda: self.workspace.get(self.analysis, revision=self._revision))

    @once
    def shown(self) -> Shown:
        shown = self.backend.shown(self.saved)
        self.fit = self.fit or shown.fit
        return shown

    @property
    def result(self) -> Segmentation:
        return self.shown().result

    def address(self, view: str) -> str:
        return f"/a/{self.analysis}/{view}"

    def chosen(self, name: str, default: Any, *, among: Container[Any] | None = None) -> Any:
        """The value of an option, if it is still `among` the choices."""
        value = self._options.get(name)
        return default if value is None or (among is not None and value not in among) else value

    def edit(self, title: str, change: Callable[[Decisions], Decisions]) -> None:
        """`title` follows "Undo", as in "the weight of price"."""
        self.backend.edit(self.saved, title, change)

    def edit_recipe(self, title: str, change: Callable[[Recipe], Recipe]) -> None:
        self.edit(title, lambda decisions: decisions.but(chosen=change(decisions.chosen)))

    def require_up_to_date(self) -> None:
        if self.is_behind:
            raise SegmentationError(
                "This analysis was changed in another tab; check what this page now shows, and try again."
            )

    def later(
        self,
        work: Callable[[], Node],
        *,
        around: Callable[[Node], Node] = lambda node: node,
        small: bool = False,
        remedy: Callable[[Exception], Node] = lambda error: None,
    ) -> Node:
        """`around` frames the progress and any failure. A `small` part fails quietly, and delays nothing."""

        def attempt() -> Node:
            try:
                return work()
            except Cancelled:
                again = ui.button("Run again", run_again.key(), kind="primary")
                return (
                    None if small else around(html.Div([html.Span("Cancelled."), again], className="waiting"))
                )
            except Exception as error:
                return None if small else around(ui.problem(explain(error), remedy(error)))

        part = Later(self, self.backend.jobs.start(self.analysis, attempt, stop=self._stop), around, small)
        self.parts.append(part)
        return part


@dataclass(frozen=True, eq=False)
class Later:
    """A part of a page that a job is drawing."""

    page: Page
    job: Job
    around: Callable[[Node], Node]
    is_small: bool

    def as_node(self, *, is_done: bool) -> Node:
        if is_done and self.job.result is None:
            return None
        if is_done:
            fit = ui.attributes(data_fit=self.page.fit)
            return html.Div([ui.contents(self.job.result), None], className="contents", **fit)
        if self.is_small:
            return self.around(waiting(self.job, None))
        # The page's script keeps whatever was in the first place until the new content comes.
        placeholder = html.Div(self.around(waiting(self.job, cancel.key())), className="placeholder-of")
        return html.Div([None, placeholder], className="contents pending")


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What follows an action, if that is more or less than drawing the page again."""

    address: str | None = None
    done: str | None = None
    downloads: dict[str, str] = field(default_factory=dict)  # file names, by the tokens of their jobs
    options: dict[str, Any] = field(default_factory=dict)  # new values for the tab's own options
    redraws: bool = True


class Action:
    """Decorates ``act(page, **arguments)``. A control that holds a value passes it as `value`."""

    known: ClassVar[dict[str, "Action"]] = {}

    def __init__(self, act: Callable[..., Outcome | None]) -> None:
        self.act, self.name = act, qualified_name(act)
        self.known[self.name] = self

    def key(self, **arguments: str | int) -> Id:
        return {"do": self.name, **arguments}


@Action
def cancel(page: Page, *, download: str = "") -> Outcome:
    if job := page.backend.jobs.get(download):
        job.stop.set()
    elif not download:
        page.backend.jobs.cancel(page.analysis)
    # Drawing again would start the work again.
    return Outcome(redraws=False)


@Action
def run_again(page: Page) -> None:
    pass


def waiting(job: Job, stop: Id | None, *, title: str = "") -> Node:
    width = {"width": f"{max(job.share, 0.04):.0%}"} if job.share is not None else None
    bar = html.Div(html.Div(style=width, className="" if width else "endless"), className="bar")
    text = html.Span(f"{title}: {job.step.lower()}…" if title else f"{job.step}…", role="status")
    parts = [html.Div([text, bar], className="progress-text"), ui.button("Cancel", stop) if stop else None]
    return html.Div(parts, className="waiting" if stop else "waiting small")
