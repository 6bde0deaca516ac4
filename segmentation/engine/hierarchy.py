"""Merging the closest clusters until one is left.

SciPy gives the same merges, but holds the GIL for them, and takes longer to load than to run.
"""

import numpy as np

from segmentation.engine.compiling import frozen, inlined, kernel
from segmentation.engine.points import quick_square


def square_distances(X: np.ndarray) -> np.ndarray:
    """Between every two rows."""
    squares = np.empty((len(X), len(X)))
    _measure(frozen(X), squares)
    return squares


def linkage(squares: np.ndarray, *, is_ward: bool) -> np.ndarray:
    """Ward's merges, or else those of single linkage, in SciPy's format. The `squares` are used up.

    Examples
    --------
    >>> linkage(square_distances(np.array([[0.0], [1.0], [5.0]])), is_ward=False).tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.0, 3.0]]
    """
    n = len(squares)
    merges = np.empty((n - 1, 4))
    _merge(squares, is_ward, np.ones(n), np.zeros(n), np.arange(n), np.empty(n, np.int64), merges)
    merges, numbers = merges[np.argsort(merges[:, 2], kind="stable")], list(range(n))
    for step, (gone, kept) in enumerate(merges[:, :2].astype(int).tolist()):
        merges[step, :2] = sorted([numbers[gone], numbers[kept]])
        numbers[kept] = n + step
    merges[:, 2] **= 0.5
    return merges


def groups_at(merges: np.ndarray, height: float) -> np.ndarray:
    """Each row's group after the merges up to that height. The groups' numbers have gaps."""
    n, made = len(merges) + 1, np.flatnonzero(merges[:, 2] <= height)
    above = np.arange(2 * n - 1)
    above[merges[made, :2].astype(int)] = n + made[:, None]
    for _ in range(n.bit_length()):
        above = above[above]
    return above[:n]


@kernel
def _measure(X: np.ndarray, squares: np.ndarray) -> None:
    for a in range(len(X)):
        for b in range(a + 1):
            squares[a, b] = squares[b, a] = quick_square(X, a, X, b)


@kernel
def _merge(
    squares: np.ndarray,
    is_ward: bool,
    sizes: np.ndarray,
    heights: np.ndarray,
    left: np.ndarray,
    chain: np.ndarray,
    merges: np.ndarray,
) -> None:
    """Follow nearest neighbours until two are each other's. A cluster goes by one of its rows."""
    length = 0
    for step in range(len(merges)):
        count = len(left) - step
        if not length:
            chain[0], length = left[0], 1
        while True:
            gone, kept = chain[length - 1], chain[max(length - 2, 0)]
            nearest = _nearest(squares[gone], left[:count], gone, kept)
            if nearest == kept:
                break
            chain[length], length = nearest, length + 1
        length, square, size = length - 2, squares[gone, kept], sizes[gone] + sizes[kept]
        # Rounding must not put a merge below those that made its clusters.
        heights[kept] = max(square, heights[gone], heights[kept])
        merges[step, 0], merges[step, 1], merges[step, 2], merges[step, 3] = gone, kept, heights[kept], size
        place = 0
        for other in left[:count]:
            to_gone, to_kept, own = squares[gone, other], squares[kept, other], sizes[other]
            ward = ((sizes[gone] + own) * to_gone + (sizes[kept] + own) * to_kept - own * square) / (
                size + own
            )
            squares[kept, other] = squares[other, kept] = ward if is_ward else min(to_gone, to_kept)
            left[place] = other
            place += other != gone
        sizes[kept] = size


@inlined
def _nearest(squares: np.ndarray, among: np.ndarray, own: int, favoured: int) -> int:
    """A tie goes to the `favoured`, so that a chain cannot run in a circle."""
    nearest, least = favoured, squares[favoured]
    for other in among:
        if other != own and (squares[other] < least or nearest == own):
            nearest, least = other, squares[other]
    return nearest
