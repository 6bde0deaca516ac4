"""Categories as one code each, so that a row's work on one is a look-up and not a walk over its columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segmentation.engine.compiling import kernel
from segmentation.engine.lanes import STRIP

# The cost of looking up one category, and of looking up at all, in columns measured.
_LOOK_UP, _OVERHEAD = 3, 8


class Levels(NamedTuple):
    """A second account of a table. ``codes[row, category]`` is a level, numbered through all categories.

    A level has its ``values``, padded with zeros to whole strips, and its ``spans``: the first of its
    columns and their number. The ``loose`` columns belong to no category.
    """

    codes: np.ndarray
    values: np.ndarray
    spans: np.ndarray
    loose: np.ndarray

    def of_rows(self, rows: np.ndarray) -> "Levels":
        return self._replace(codes=self.codes.take(rows, axis=0))


def find_levels(X: np.ndarray, categories: Sequence[slice]) -> Levels:
    """Code the ``categories`` of a `frozen` table that repay it, or none if one is not one-hot."""
    if not categories:
        return uncoded(X)
    bounds = np.array([span.indices(X.shape[1])[:2] for span in categories], np.int64).reshape(-1, 2)
    bounds = bounds[bounds[:, 1] - bounds[:, 0] > _LOOK_UP]
    widths = bounds[:, 1] - bounds[:, 0]
    # Beside categories, loose columns are added to the totals one by one, at about twice the cost.
    if (widths - _LOOK_UP).sum() < X.shape[1] - widths.sum() + _OVERHEAD:
        return uncoded(X)
    is_loose = np.ones(X.shape[1], bool)
    for first, stop in bounds:
        is_loose[first:stop] = False
    if is_loose.sum() + widths.sum() != X.shape[1]:
        raise ValueError("No column may be in two categories.")
    # Each category has a level for each of its columns, and one more for a blank.
    spans = np.repeat(np.column_stack([bounds[:, 0], widths]), widths + 1, axis=0)
    values = np.zeros((len(spans), -(-widths.max() // STRIP) * STRIP))
    levels = Levels(np.empty((len(X), len(bounds)), np.uint32), values, spans, np.flatnonzero(is_loose))
    return levels if _code(X, levels, np.zeros(len(spans), bool)) else uncoded(X)


def uncoded(X: np.ndarray) -> Levels:
    """With every column loose."""
    return Levels(
        np.empty((len(X), 0), np.uint32), np.empty((0, 0)), np.empty((0, 2), np.int64), np.arange(X.shape[1])
    )


@kernel
def _code(X: np.ndarray, levels: Levels, is_met: np.ndarray) -> bool:
    """A row's level is the column of its highest value, or the last if that has other values already."""
    for i in range(len(X)):
        base = 0
        for category in range(levels.codes.shape[1]):
            first, width = levels.spans[base, 0], levels.spans[base, 1]
            hot, highest = 0, -np.inf
            for j in range(width):
                hot, highest = (j, X[i, first + j]) if X[i, first + j] > highest else (hot, highest)
            for level in (base + hot, base + width):
                if not is_met[level]:
                    is_met[level] = True
                    for j in range(width):
                        levels.values[level, j] = X[i, first + j]
                unlike = 0
                for j in range(width):
                    unlike += levels.values[level, j] != X[i, first + j]
                if not unlike:
                    levels.codes[i, category] = level
                    break
            else:
                return False
            base += width + 1
    return True
