"""Results computed on first use, once, however many threads ask at the same time."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, Concatenate, cast

from segmentation.core import progress


class Lazy:
    """Base of classes with `once` methods. A failed or cancelled computation is not remembered."""

    def __init__(self, *, shared: "Lazy | None" = None) -> None:
        self._results: dict[Hashable, Any] = shared._results if shared else {}
        self._locks: dict[Hashable, Lock] = shared._locks if shared else {}

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._results:
            lock = self._locks.setdefault(key, Lock())
            while not lock.acquire(timeout=0.1):
                progress.checkpoint()
            try:
                if key not in self._results:
                    self._results[key] = compute()
            finally:
                lock.release()
        return cast(T, self._results[key])


def once[Owner: Lazy, **P, T](
    method: Callable[Concatenate[Owner, P], T],
) -> Callable[Concatenate[Owner, P], T]:
    """Remember a method's result per instance and arguments, with a lock for each."""

    @wraps(method)
    def remembered(self: Owner, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (method.__name__, *args, *sorted(kwargs.items()))
        return self.remember(key, lambda: method(self, *args, **kwargs))

    return remembered
