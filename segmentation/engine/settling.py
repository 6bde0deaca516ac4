"""Driving Lloyd's algorithm to its end in short calls, with little work on rows that will not move."""

from typing import Self

import numpy as np

from segmentation.core import progress
from segmentation.engine.compiling import kernel
from segmentation.engine.lanes import TILE, load, lowest_bit, not_above, spread
from segmentation.engine.lloyd import Division, descend, empty_division
from segmentation.engine.nearest import Nearest, empty_nearest
from segmentation.engine.points import Points, some_points
from segmentation.engine.totals import MASS, count_afresh, have_lost_digits, place_centres

CALL = 2**30  # The work in one kernel call: a few hundredths of a second.
_MOST_PASSES = 10_000  # Only a guard against rounding that sends rows to and fro.
_LIGHT = 2_500_000  # A pass with so little work is quicker than choosing a border.
_LEAST_BORDER = 2048
_BORDER_PER_MOVE = 80  # The points in a border, for each one that moved in the last pass.


def pass_work(points: Points, k: int) -> int:
    """The cost of one pass, in multiplications. The constants stand for comparing and bookkeeping."""
    return len(points.rows) * (k + 2) * (points.X.shape[1] + 4)


class Descent:
    """One run towards a local optimum. ``moved`` counts the moves of the last of its ``passes``."""

    def __init__(self, points: Points, start: np.ndarray | Division, inertia: float | None = None) -> None:
        """Begin from centres, or carry on with a partition of known ``inertia``."""
        self.points = points
        self.part = start if isinstance(start, Division) else empty_division(points, start)
        self.centres = self.part.centres
        self.labels = self.part.found.labels[: len(points.rows)]
        self.masses = self.part.totals.tallies[:, MASS]
        self.inertia = np.inf if inertia is None else inertia
        self.passes, self.moved = 0, len(points.rows)
        self._afresh = inertia is None

    def advance(
        self, passes: int, *, tolerance: float = 0.0, momentum: bool = False, target: float = np.inf
    ) -> bool:
        """Make up to ``passes`` passes over all the points, as `descend` does. Returns whether it is done."""
        at_once = CALL // pass_work(self.points, len(self.centres)) + 1
        for first in range(0, passes, at_once):
            progress.checkpoint()
            self.inertia, made, self.moved, done = descend(
                self.points,
                self.part,
                self._afresh,
                min(at_once, passes - first),
                tolerance,
                momentum,
                target,
            )
            self.passes, self._afresh = self.passes + made, False
            if done:
                return True
        return False

    def settle(self, *, tolerance: float = 0.0, plain: bool = False, target: float = np.inf) -> Self:
        """Run to the end. Unless ``plain``, take short cuts, which may lead to another local optimum."""
        for _ in range(20):
            if plain:
                self.advance(_MOST_PASSES, tolerance=tolerance, target=target)
            else:
                self._hurry(tolerance, target)
            if not have_lost_digits(self.part.totals, self.inertia):
                break
            X, rows, weights = self.points[:3]
            count_afresh(X, self.points.levels, rows, weights, self.labels, self.centres, self.part.totals)
            self.inertia = place_centres(self.part.totals, self.centres)
        return self

    def renumber(self, order: np.ndarray) -> None:
        """Make cluster ``order[c]`` cluster ``c``."""
        self.labels[:] = np.argsort(order).astype(np.int32).take(self.labels)
        for values in (self.centres, *self.part.totals):
            values[:] = values[order]

    def _hurry(self, tolerance: float, target: float) -> None:
        """Alternate a pass over all points with many over those near a border.

        The border is only a guess at who will move. The run ends with a full pass, which proves it right.
        """
        n, d = len(self.labels), self.centres.shape[1]
        if pass_work(self.points, len(self.centres)) <= _LIGHT:
            self.advance(_MOST_PASSES, tolerance=tolerance, momentum=True, target=target)
            return
        size, before = 0, n
        while self.passes < _MOST_PASSES:
            afresh = self._afresh
            if self.advance(1, tolerance=tolerance, target=target) or not 0 < self.inertia < np.inf:
                return
            squares = np.square(self.centres - self.part.last).sum(axis=1)
            shifts, moved = np.sqrt(squares) * self.points.scale, self.moved
            if afresh:
                # A first pass has no moves to count, so count the margins that its shifts could close.
                reach = (self.inertia / self.masses.sum() / d) ** 0.5 * self.points.scale
                close = self.part.found.margin[:n:16] < 0.4 * shifts.max() * reach
                moved = 16 * int(np.count_nonzero(close))
            # Moves that do not die down show centres that drift as far as each border lets them.
            is_drifting = moved > max(0.3 * before, 10)
            size = max(
                _BORDER_PER_MOVE * moved, _LEAST_BORDER, n // 50, min(2 * size, n) if is_drifting else 0
            )
            before = moved
            if size <= 1.2 * n:
                # While much still moves, the next full pass would undo any finer work on this border.
                enough = 0.02 * float((self.masses * squares).sum()) / self.inertia if moved > 10 else 0.0
                self._settle_border(min(size, n // 6), shifts, max(tolerance, enough))
            elif self.advance(6, tolerance=tolerance, momentum=True, target=target):
                return

    def _settle_border(self, size: int, shifts: np.ndarray, tolerance: float) -> None:
        """Settle about ``size`` points, with the rest held in their clusters.

        They are the points with the least margin for how fast their centre moves.
        """
        found, n, step = self.part.found, len(self.labels), size // 128 | 1
        speeds = shifts + (0.1 * shifts.max() + 1e-30)
        urgency = found.margin[:n:step] / speeds.take(self.labels[::step])
        urgency.partition(size // step)
        chosen = np.empty(2 * size + TILE, np.int64)
        limits = (speeds * urgency[size // step]).clip(0, 1e30)
        chosen = chosen[: _choose(found, n, limits, np.float32(limits.max()), chosen)]
        if not len(chosen):
            return
        points = some_points(self.points, chosen, self.points.weights.take(chosen))
        border = Descent(points, self.part._replace(found=empty_nearest(points, len(shifts))), self.inertia)
        self.labels.take(chosen, out=border.labels, mode="clip")
        border._hurry(tolerance, np.inf)
        self.labels[chosen], self.inertia = border.labels, border.inertia


@kernel
def _choose(found: Nearest, n: int, limits: np.ndarray, highest: np.float32, chosen: np.ndarray) -> int:
    """List the points whose margin is under their cluster's limit, as far as there is room."""
    count = 0
    for first in range(0, n, TILE):
        close = not_above(load(found.margin, first), spread(highest)) & ((1 << min(TILE, n - first)) - 1)
        if count + TILE > len(chosen):
            break
        while close:
            # Written every time and kept only sometimes, as a branch here would often be guessed wrong.
            i = np.uint64(first + lowest_bit(close))
            chosen[np.uint64(count)] = i
            count += found.margin[i] < limits[np.uint32(found.labels[i])]
            close &= close - 1
    return count
