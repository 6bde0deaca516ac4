"""Progress and cancellation, for whoever is watching the current piece of work.

Results are lazy, so the caller who waits is often far from the code that works. The watcher travels
in a context variable; code that hands work to a thread pool copies the context along.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event


class Cancelled(Exception):
    """The watcher asked for the work to stop."""


@dataclass(frozen=True)
class Watcher:
    """Hears each step (a phrase, and the share done if known) and can ask the work to stop."""

    on_step: Callable[[str, float | None], None]
    stop: Event = field(default_factory=Event)


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send the progress of everything run inside the block to ``watcher``."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def branch() -> Watcher:
    """For work on the side: the same watcher hears its steps, but it is stopped by itself."""
    watcher = _watcher.get()
    return Watcher(watcher.on_step if watcher else lambda step, done: None)


def checkpoint() -> None:
    """Raise `Cancelled` if the watcher wants the work to stop. Cheap: call it between kernels."""
    watcher = _watcher.get()
    if watcher is not None and watcher.stop.is_set():
        raise Cancelled


def report(step: str, done: float | None = None) -> None:
    """Tell the watcher what is happening now. Also a checkpoint."""
    checkpoint()
    watcher = _watcher.get()
    if watcher is not None:
        watcher.on_step(step, done)
