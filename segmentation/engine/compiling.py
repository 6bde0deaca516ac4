"""How kernels are compiled: once, to disk, and with a word to whoever is waiting."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import caching, event
from numpy.typing import ArrayLike

from segmentation.core import progress

# Kernels allocate nothing, so they can do without reference counts, which slow both loops and compiling.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba notices a change only in a kernel's own file, yet kernels embed code from the others. So the
# name under which each is cached holds a digest of the whole engine.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = blake2b(b"".join(map(Path.read_bytes, _SOURCES)), digest_size=4).hexdigest()

KERNELS: list[Any] = []

# Numba compiles a function again for each constant or narrower type passed to it; these casts prevent that.
as_int: Callable[[Any], int] = cast(Any, np.int64)
as_bool: Callable[[Any], bool] = cast(Any, np.bool_)


class _Cache(caching.FunctionCache):
    """Loads a kernel without first setting up numba's compiler, which imports SciPy and takes 0.3 s.

    Machine code that allocates nothing needs none of it, and a real compile sets it up by itself.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, to run without the GIL."""
    function.__qualname__ = f"{function.__name__}_{_DIGEST}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # With no writable folder, every process compiles for itself.
        compiled._cache = _Cache(function)
    KERNELS.append(compiled)
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile as a part of the kernels that call it. Python cannot call the result."""
    options: dict[str, Any] = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, njit(**options)(function))


def frozen(values: ArrayLike) -> np.ndarray:
    """A contiguous, read-only float64 view, since numba compiles anew for each other kind of array."""
    view = np.require(values, np.float64, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


class _Announcer(event.Listener):
    """Numba calls this when it really compiles, and not when it loads from its cache."""

    def __init__(self) -> None:
        self.depth = 0  # Numba compiles under one global lock, so a plain counter is safe.

    def on_start(self, compiling: event.Event) -> None:
        self.depth += 1
        # Only the outermost: numba would take a cancellation inside another compile for a typing error.
        if self.depth == 1 and compiling.data["dispatcher"] in KERNELS:
            progress.report("Compiling the engine (first run only)")

    def on_end(self, compiling: event.Event) -> None:
        self.depth -= 1


event.register("numba:compile", _Announcer())
