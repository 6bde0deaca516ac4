"""Background work with progress and cancel, on threads of the one process."""

import logging
import secrets
import time
import traceback
from collections.abc import Callable
from threading import Event, Lock, Thread
from typing import Any

from segmentation.core import progress
from segmentation.core.notices import SegmentationError

# What a browser tab has not collected in this time belongs to one that was closed.
KEPT_SECONDS = 120


def explain(error: Exception) -> str:
    """One sentence for the page. A fault is logged without its message, which may quote a cell."""
    if isinstance(error, SegmentationError):
        return error.worded(options=False)
    if isinstance(error, MemoryError):
        return "This machine ran out of memory; close other programs, or use fewer rows or columns."
    where = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("dashboard").error("Unexpected %s\n%s", type(error).__name__, where)
    return "Something went wrong in the program; nothing was lost, and the terminal has details to report."


class Job:
    """Runs `work`, which turns its own failure or cancellation into a result."""

    def __init__(self, owner: str, work: Callable[[], Any], *, keep: bool, stop: Event) -> None:
        self.token, self.owner, self._keep = secrets.token_hex(8), owner, keep
        self.step, self.result = "Working", None
        self.share: float | None = None
        self.done, self.expires = Event(), float("inf")
        self.stop = stop
        Thread(target=self._run, args=[work], daemon=True).start()

    def _hear(self, step: str, share: float | None) -> None:
        self.step, self.share = step, share

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with progress.watching(progress.Watcher(self._hear, self.stop)):
                self.result = work()
        finally:
            self.expires = time.monotonic() + (KEPT_SECONDS if self._keep else 0)
            self.done.set()


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = Lock()

    def start(
        self, owner: str, work: Callable[[], Any], *, keep: bool = False, stop: Event | None = None
    ) -> Job:
        """Only with `keep` can `get` still find the job once it has ended. Jobs may share a `stop`."""
        job = Job(owner, work, keep=keep, stop=stop or Event())
        with self._lock:
            now = time.monotonic()
            self._jobs = {t: j for t, j in self._jobs.items() if now < j.expires}
            self._jobs[job.token] = job
        return job

    def get(self, token: str) -> Job | None:
        return self._jobs.get(token)

    def cancel(self, owner: str) -> None:
        """Stop everything that is running for one analysis."""
        with self._lock:
            for job in self._jobs.values():
                if job.owner == owner:
                    job.stop.set()
