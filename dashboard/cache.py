"""Recently used results, within a budget of memory."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock

from segmentation.core.lazy import Lazy


class _Slot[T](Lazy):
    value: T | None = None
    weight = 0

    def get(self, compute: Callable[[], T]) -> T:
        self.value = self.remember(None, compute)
        return self.value


class Cache[T]:
    """Each value is computed once. The two newest always stay, so two tabs do not evict each other."""

    def __init__(self, *, entries: int, budget: int, weigh: Callable[[T], int]) -> None:
        self._entries, self._budget, self._weigh = entries, budget, weigh
        self._slots: OrderedDict[Hashable, _Slot[T]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
        value = slot.get(compute)
        slot.weight = slot.weight or self._weigh(value)
        with self._lock:
            while len(self._slots) > 2 and (
                len(self._slots) > self._entries or sum(s.weight for s in self._slots.values()) > self._budget
            ):
                self._slots.popitem(last=False)
        return value

    def values(self) -> list[T]:
        """Newest first."""
        with self._lock:
            return [slot.value for slot in reversed(self._slots.values()) if slot.value is not None]

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()
