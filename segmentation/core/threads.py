"""Work on all cores. Kernels, Arrow and NumPy release the GIL, so plain threads run them side by side."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from queue import Empty, SimpleQueue
from threading import Thread

from segmentation.core import progress
from segmentation.core.notices import SegmentationError

_inside_map: ContextVar[bool] = ContextVar("inside_map", default=False)


def thread_count() -> int:
    """The number of usable cores, or what ``SEGMENTATION_THREADS`` says.

    Examples
    --------
    >>> thread_count() >= 1
    True
    """
    setting = os.environ.get("SEGMENTATION_THREADS", "").strip()
    if not setting:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise SegmentationError(f"SEGMENTATION_THREADS is {setting!r}; set it to a whole number from 1 up.")
    return int(setting)


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process because threads do not survive a fork.
    return ThreadPoolExecutor(size, thread_name_prefix="segmentation")


@contextmanager
def working_ahead(*results: Callable[[], object]) -> Iterator[None]:
    """Start on lazy results that the block will ask for, while its own steps leave a core idle.

    What fails here is not remembered, so the block meets the same error itself.
    """
    watcher = progress.branch()

    def work() -> None:
        with progress.watching(watcher), suppress(Exception):
            for result in results if thread_count() > 1 else ():
                progress.checkpoint()
                result()

    thread = Thread(target=work, name="segmentation-ahead")
    thread.start()
    try:
        yield
    finally:
        watcher.stop.set()
        thread.join()


def parallel_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply ``function`` to each item on all threads, and return the results in order.

    The caller works through its own items and the pool only helps, so a short job never waits behind
    another thread's long one. A map inside a map runs inline. Context variables, and with them the
    progress watcher, are copied along. After a failure no new item starts, and the error of the
    earliest failed item is raised.

    Examples
    --------
    >>> parallel_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    todo = list(items)
    threads = 1 if len(todo) < 2 or _inside_map.get() else thread_count()
    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}
    waiting: SimpleQueue[int] = SimpleQueue()
    for index in range(len(todo)):
        waiting.put(index)

    def work() -> None:
        if threads > 1:
            _inside_map.set(True)
        while not failures:
            try:
                index = waiting.get_nowait()
            except Empty:
                return
            try:
                progress.checkpoint()
                results[index] = function(todo[index])
            except BaseException as error:
                failures[index] = error

    helpers = [
        _pool(threads - 1, os.getpid()).submit(copy_context().run, work)
        for _ in range(min(threads, len(todo)) - 1)
    ]
    copy_context().run(work)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(todo))]
