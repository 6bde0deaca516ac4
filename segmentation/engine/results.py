"""What the engine returns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Restart:
    """One independent run as it ended, before refinement and in the order of its ``start``.

    ``iterations`` counts its passes over all rows. On a table under 4,096 rows, or from given centres, it is
    plain Lloyd, which `replay` retraces from ``start``. Otherwise it warmed up on samples first, and if it
    met an earlier run on a large one, the two share their end.
    """

    start: np.ndarray
    centres: np.ndarray
    inertia: float
    iterations: int


@dataclass(frozen=True, eq=False)
class Fit:
    """The best partition found, numbered largest first, and every restart before refinement."""

    centres: np.ndarray
    labels: np.ndarray
    inertia: float
    restarts: tuple[Restart, ...]


@dataclass(frozen=True, eq=False)
class Step:
    """One step of Lloyd's algorithm. ``moved`` counts the rows that changed cluster in it."""

    centres: np.ndarray
    labels: np.ndarray
    inertia: float
    moved: int
