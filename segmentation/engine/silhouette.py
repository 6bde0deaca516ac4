"""The exact silhouette, in memory that grows with the rows and not with their pairs."""

import math

import numpy as np
from numpy.typing import ArrayLike

from segmentation.core.notices import SegmentationError
from segmentation.core.threads import parallel_map
from segmentation.engine.compiling import frozen, kernel
from segmentation.engine.lanes import TILE, add, root, spread, store
from segmentation.engine.points import empty_tiles, fill_tile, squares_to_four
from segmentation.engine.totals import cluster_sums

_CALL = 2**28  # Multiplications in one kernel call: about a hundredth of a second.
_CHUNK = 2**17  # Cells converted at a time.
_RUN = 64  # Distances added up in float32 before the sum goes into float64.


def silhouette_samples(X: ArrayLike, labels: ArrayLike, *, rows: ArrayLike | None = None) -> np.ndarray:
    """The silhouette of each row, from its Euclidean distance to every other row.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
        Finite numbers.
    labels : array-like of shape (n_rows,)
        Each row's segment, of any type. There must be at least two segments.
    rows : array-like of int, optional
        Positions of the rows whose values are wanted. They are still measured against all rows.

    Returns
    -------
    ndarray
        Values from -1 to 1, good to about 1e-6. A row alone in its segment has 0.

    Examples
    --------
    >>> silhouette_samples([[0], [1], [5]], ["low", "low", "high"]).round(3).tolist()
    [0.8, 0.75, 0.0]
    """
    table = _checked_table(X)
    codes = _checked_codes(labels, len(table))
    wanted = _checked_rows(rows, len(table))
    sums, sizes = cluster_sums(table, codes, codes.max() + 1)
    means, bounds = sums / sizes[:, None], np.append(0, sizes.cumsum()).astype(np.int64)
    # The largest value lands near 2**40, which leaves float32 squares the most room on both sides.
    scale = 2.0 ** min(40 - math.frexp(max(table.max(), -table.min()))[1], 1000)
    members = _members(table, codes, means, scale)
    values = np.empty(len(wanted))
    step = TILE * (_CALL // (TILE * len(table) * (table.shape[1] + 4)) + 1)

    def measure(first: int) -> None:
        part = slice(first, first + step)
        tile, partial, scratch = (
            empty_tiles(1, table.shape[1])[0],
            np.empty(TILE, np.float32),
            np.empty((3, TILE)),
        )
        _measure(
            table,
            wanted[part],
            np.arange(table.shape[1]),
            codes,
            members,
            bounds,
            means,
            scale,
            tile,
            partial,
            scratch,
            values[part],
        )

    parallel_map(measure, range(0, len(wanted), step))
    return values


def _members(X: np.ndarray, codes: np.ndarray, means: np.ndarray, scale: float) -> np.ndarray:
    """The rows in float32, cluster by cluster, each measured from its own cluster's mean.

    A row's mean distance to a cluster is at least its distance to that mean, and at least half the
    cluster's spread. So from that origin rounding is always small beside the result.
    """
    order = np.argsort(codes.astype(np.min_scalar_type(len(means))), kind="stable")
    members, step = np.zeros((len(X) + 3, X.shape[1]), np.float32), _CHUNK // X.shape[1] + 1

    def convert(first: int) -> None:
        rows = order[first : first + step]
        members[first : first + len(rows)] = (X.take(rows, axis=0) - means.take(codes[rows], axis=0)) * scale

    parallel_map(convert, range(0, len(X), step))
    return members


@kernel
def _measure(
    X: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    means: np.ndarray,
    scale: float,
    tile: np.ndarray,
    partial: np.ndarray,
    scratch: np.ndarray,
    values: np.ndarray,
) -> None:
    total, within, beside = scratch[0], scratch[1], scratch[2]
    for first in range(0, len(rows), TILE):
        lanes = min(TILE, len(rows) - first)
        for c in range(len(means)):
            fill_tile(X, rows, first, columns, means[c], scale, tile)
            for lane in range(lanes):
                total[lane] = 0.0
                if c == 0:
                    beside[lane] = np.inf
            for begin in range(bounds[c], bounds[c + 1], _RUN):
                length = min(_RUN, bounds[c + 1] - begin)
                distances = spread(np.float32(0))
                for four in range((length + 3) // 4):
                    # The last four may reach into the next cluster or the padding; those are left out.
                    to, left = squares_to_four(tile, members, begin + 4 * four), length - 4 * four
                    distances = add(distances, root(to[0]))
                    if left > 1:
                        distances = add(distances, root(to[1]))
                    if left > 2:
                        distances = add(distances, root(to[2]))
                    if left > 3:
                        distances = add(distances, root(to[3]))
                store(partial, 0, distances)
                for lane in range(lanes):
                    total[lane] += partial[lane]
            size = bounds[c + 1] - bounds[c]
            for lane in range(lanes):
                if codes[rows[first + lane]] == c:
                    within[lane] = total[lane] / (size - 1)  # NaN for a row on its own.
                elif total[lane] / size < beside[lane]:
                    beside[lane] = total[lane] / size
        for lane in range(lanes):
            a, b = within[lane], beside[lane]
            values[first + lane] = 1 - a / b if a < b else b / a - 1 if a > b else 0.0


def _checked_table(X: ArrayLike) -> np.ndarray:
    try:
        table = frozen(X)
    except (TypeError, ValueError) as error:
        raise SegmentationError("X must be a table of numbers; leave out text columns and blanks.") from error
    if table.ndim != 2 or not table.size:
        raise SegmentationError(f"X has shape {table.shape}; give a table with rows and columns.")
    if not np.isfinite(table).all():
        row = np.argmin(np.isfinite(table).all(axis=1))
        raise SegmentationError(
            f"X has a blank or infinite value in the row at position {row}; fill or drop it."
        )
    return table


def _checked_codes(labels: ArrayLike, n: int) -> np.ndarray:
    """The labels as 0, 1, 2 and so on."""
    given = np.asarray(labels)
    if given.shape != (n,):
        raise SegmentationError(f"X has {n} rows but labels has shape {given.shape}; give one label a row.")
    if given.dtype.kind in "iu" and given.min() >= 0 and given.max() < n:
        names, codes = (
            np.flatnonzero(used := np.bincount(given.astype(np.intp)) > 0),
            (used.cumsum() - 1)[given],
        )
    elif given.dtype == object:  # Mixed types cannot be sorted.
        seen: dict[object, int] = {}
        codes = np.array([seen.setdefault(label, len(seen)) for label in given])
        names = np.fromiter(seen, object)
    else:
        names, codes = np.unique(given, return_inverse=True)
    # Only a blank differs from itself; pandas' own blank answers the question with a blank.
    if any(name is None or str(name == name) != "True" for name in names):
        raise SegmentationError("Some labels are blank; drop those rows or give them a segment.")
    if len(names) < 2:
        raise SegmentationError("A silhouette compares segments, so the labels must hold at least two.")
    return codes.astype(np.int32)


def _checked_rows(rows: ArrayLike | None, n: int) -> np.ndarray:
    given = np.arange(n) if rows is None else np.asarray(rows)
    if given.ndim != 1 or (
        given.size and not (given.dtype.kind in "iu" and 0 <= given.min() <= given.max() < n)
    ):
        raise SegmentationError(f"rows must be a list of row positions, each from 0 to {n - 1}.")
    return given.astype(np.int64)
