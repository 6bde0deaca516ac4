"""The one exchange with a browser tab: it sends its edits in order, and gets the page as it then is."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel

from dashboard import components as ui
from dashboard import frame
from dashboard.backend import Backend
from dashboard.components import Node
from dashboard.jobs import KEPT_SECONDS, Job, explain
from dashboard.wiring import Action, Later, Outcome, Page, cancel, waiting
from segmentation.core.notices import SegmentationError

# Work that ends within this time is drawn with the page, without a flash of progress.
PATIENCE = 0.3
_PATIENCE_WITH_SMALL_PARTS = 0.03


class Use(BaseModel):
    """One use of a control. `key` is from `Action.key`, with the control's `value` if it has one."""

    key: dict[str, Any]
    analysis: str = ""
    fit: str = ""


class TabRequest(BaseModel):
    """`revision` is the one that the tab shows. Unless it wants a page `anew`, it gets only what is news.

    `turn` counts the tab's requests. It gives up one that is only waiting as soon as it has more to ask.
    """

    tab: str
    turn: int = 0
    address: str
    anew: bool = False
    pending: bool = False
    revision: int | None = None
    uses: list[Use] = []
    options: dict[str, Any] = {}
    downloads: dict[str, str] = {}


@dataclass
class _Drawing:
    """A page whose slow parts the tab has yet to get. `layout` gives the tree around them."""

    page: Page
    layout: Callable[[], Node]


@dataclass
class _Tab:
    turn: int = 0
    asked: float = 0
    drawing: _Drawing | None = None


class Tabs:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock = backend, Lock()
        self._tabs: dict[str, _Tab] = {}

    def answer(self, question: TabRequest) -> bytes:
        """As JSON. While it says `pending`, or lists downloads, the tab asks again."""
        with self._lock:
            now = time.monotonic()
            self._tabs = {key: tab for key, tab in self._tabs.items() if now - tab.asked < KEPT_SECONDS}
            tab = self._tabs.setdefault(question.tab, _Tab())
            if question.turn < tab.turn:
                return b"{}"
            tab.turn, tab.asked, drawing = question.turn, now, tab.drawing
        answer: dict[str, Any] = {"downloads": dict(question.downloads)}
        is_behind = self._revision(frame.parse(question.address)[0]) != question.revision
        # As after a restart, or when the answer with its last part never arrived.
        is_lost = question.pending and drawing is None
        is_new = self._perform(question, answer, is_behind=is_behind) or question.anew or is_behind or is_lost
        if "address" in answer:
            drawing = None
        elif is_new:
            drawing = self._draw(question)
        if not is_new:
            jobs = [self._backend.jobs.get(token) for token in question.downloads]
            parts = drawing.page.parts if drawing else []
            _wait_for_one([job for job in jobs if job] + [p.job for p in parts if not p.job.done.is_set()])
        self._deliver(answer)
        if drawing:
            tree, is_pending = _rendered(drawing)
            revision = drawing.page.saved.revision.id if drawing.page.analysis else None
            answer |= {"tree": orjson.Fragment(tree), "pending": is_pending, "revision": revision}
            answer["title"] = frame.title(drawing.page)
            with self._lock:
                # Otherwise the tab has given this request up, and will not read the answer.
                if tab.turn == question.turn:
                    tab.drawing = drawing if is_pending else None
        return orjson.dumps(answer, default=_plain)

    def _revision(self, analysis: str) -> int | None:
        with suppress(SegmentationError):
            return self._backend.workspace.get(analysis).revision.id
        return None

    def _perform(self, question: TabRequest, answer: dict[str, Any], *, is_behind: bool) -> bool:
        """Tells whether to draw the page again, which also puts a refused control back."""
        redraws = False
        for use in question.uses:
            page = Page(
                self._backend, use.analysis, options=question.options, fit=use.fit, is_behind=is_behind
            )
            arguments = {name: "" if value == ui.NOTHING else value for name, value in use.key.items()}
            try:
                outcome = Action.known[arguments.pop("do")].act(page, **arguments) or Outcome()
            except Exception as error:
                outcome, answer["problem"] = Outcome(), explain(error)
            redraws |= outcome.redraws
            answer["downloads"] |= outcome.downloads
            question.options |= outcome.options
            answer["options"] = answer.get("options", {}) | outcome.options
            answer |= {name: text for name in ("address", "done") if (text := getattr(outcome, name))}
        return redraws

    def _draw(self, question: TabRequest) -> _Drawing:
        options = {name: "" if v == ui.NOTHING else v for name, v in question.options.items()}
        drawing = _Drawing(*frame.draw(self._backend, question.address, options, is_visit=question.anew))
        if question.uses and question.uses[-1].key == cancel.key():
            cancel.act(drawing.page)  # Drawing has started the work again.
        _wait_for_all(drawing.page.parts)
        return drawing

    def _deliver(self, answer: dict[str, Any]) -> None:
        """Hand over the downloads that have ended, whatever view the tab has gone on to."""
        answer["files"], answer["tray"] = [], []
        for token, name in list(answer["downloads"].items()):
            job = self._backend.jobs.get(token)
            if job and not job.done.is_set():
                answer["tray"].append(waiting(job, cancel.key(download=token), title=name))
                continue
            del answer["downloads"][token]
            if job is None:
                answer["problem"] = f"Writing {name} was interrupted; download it again."
            elif isinstance(job.result, Exception):
                answer["problem"] = f"{name} was not written. {explain(job.result)}"
            elif job.result:
                answer["files"].append({"name": name, "address": job.result})


def _wait_for_all(parts: list[Later]) -> None:
    """The list grows meanwhile, as parts start parts of their own."""
    deadline = time.monotonic() + PATIENCE
    for part in parts:
        if not part.is_small:
            part.job.done.wait(deadline - time.monotonic())
    deadline = time.monotonic() + _PATIENCE_WITH_SMALL_PARTS
    for part in parts:
        part.job.done.wait(deadline - time.monotonic())


def _wait_for_one(jobs: list[Job]) -> None:
    deadline = time.monotonic() + PATIENCE
    while jobs and time.monotonic() < deadline and not any(job.done.is_set() for job in jobs):
        jobs[0].done.wait(0.02)


def _rendered(drawing: _Drawing) -> tuple[bytes, bool]:
    """The tree, and whether any part of it is still to come."""
    done = {part for part in drawing.page.parts if part.job.done.is_set()}

    def plain(value: Any) -> Any:
        return value.as_node(is_done=value in done) if isinstance(value, Later) else _plain(value)

    ways = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS
    tree = orjson.dumps(drawing.layout(), default=plain, option=ways)
    return tree, len(done) < len(drawing.page.parts)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value.to_plotly_json()
