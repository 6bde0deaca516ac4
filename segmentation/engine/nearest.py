"""Each row's nearest centre: found in float32, and decided in float64 wherever rounding could matter."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from segmentation.core.threads import parallel_map
from segmentation.engine.compiling import as_int, frozen, inlined, kernel
from segmentation.engine.lanes import (
    STRIP,
    TILE,
    add,
    bits_of,
    both_bits,
    either_bits,
    from_bits,
    higher,
    if_less,
    load,
    lower,
    lowest_bit,
    multiply,
    multiply_add,
    not_above,
    spread,
    store,
    subtract,
    unequal,
)
from segmentation.engine.points import (
    ROUNDING,
    Points,
    all_points,
    exact_square,
)
from segmentation.engine.targets import (
    Targets,
    aim,
    empty_targets,
    look_up_levels,
    products_with_four,
    products_with_two,
    with_levels,
)

_FAR = 1e37  # Finite, so that rows whose squares all overflow look like ties and go to float64.
_CHUNK = 2**18  # Cells that `assign` lays out at a time: small enough to stay in the cache.


class Nearest(NamedTuple):
    """What `find_nearest` fills in, a point at a time, padded to whole tiles.

    ``near`` is the square to the nearest centre and ``margin`` how much more that to the next one is, both
    approximate and in the tiles' scale. ``moves`` lists (point, former label). The ``targets`` are scratch.
    """

    labels: np.ndarray
    near: np.ndarray
    margin: np.ndarray
    moves: np.ndarray
    targets: Targets


def empty_nearest(points: Points, k: int) -> Nearest:
    size = len(points.lengths)
    return Nearest(
        np.empty(size, np.int32),
        np.empty(size, np.float32),
        np.empty(size, np.float32),
        np.empty((size, 2), np.int32),
        empty_targets(points, k),
    )


@inlined
def _rank(ranks: tuple, targets: Targets, products: Any, c: int) -> tuple:
    """The least squares and the second least, once centre ``c`` is counted too.

    Each has its centre's number in place of its last digits, so that labels need no ranking of their own.
    """
    best, second, own, digits = ranks
    squares = with_levels(targets, c, multiply_add(products, spread(np.float32(-2)), own))
    marked = either_bits(both_bits(bits_of(squares), digits), spread(np.int32(c)))
    return lower(best, marked), lower(second, higher(best, marked)), own, digits


@inlined
def _two_nearest(tile: np.ndarray, targets: Targets, own: Any, marks: int) -> tuple:
    """For rows whose squared lengths are ``own``: the least squares, the second least and the labels."""
    count, far = len(targets.coarse), bits_of(spread(np.float32(_FAR)))
    ranks = both_bits(far, spread(np.int32(-marks))), far, own, spread(np.int32(-marks))
    for four in range(count // 4):
        c = 4 * four
        to = products_with_four(tile, targets, c)
        ranks = _rank(_rank(ranks, targets, to[0], c), targets, to[1], c + 1)
        ranks = _rank(_rank(ranks, targets, to[2], c + 2), targets, to[3], c + 3)
    if count % 4:
        rest = products_with_two(tile, targets, count - 2)
        ranks = _rank(_rank(ranks, targets, rest[0], count - 2), targets, rest[1], count - 1)
    return from_bits(ranks[0]), from_bits(ranks[1]), both_bits(ranks[0], spread(np.int32(marks - 1)))


@inlined
def _blur(length: Any, own: Any, second: Any, longest: float) -> Any:
    """A bound on the terms of a row's products with any centre that could be its nearest.

    Such a centre is no longer than the ``longest``, nor than the row and its way to the ``second``.
    """
    reach = spread(np.float32(longest))
    by_longest = multiply(reach, multiply_add(length, spread(np.float32(2)), reach))
    by_row = multiply(multiply_add(own, spread(np.float32(4)), second), spread(np.float32(2)))
    return if_less(by_longest, by_row, by_longest, by_row)


@inlined
def _decide(points: Points, k: int, found: Nearest, i: int) -> None:
    """Measure as `exact_square` does, to a strip of centres in the time of one."""
    label, best, second = 0, np.inf, np.inf
    row, fine = points.X[points.rows[i]], found.targets.fine
    width = fine.shape[1]
    for first in range(0, k, STRIP):
        squares = spread(0.0)
        for j in range(len(row)):
            step = subtract(spread(row[j]), load(fine, j * width + first))
            squares = add(squares, multiply(step, step))
        store(fine, len(row) * width + first, squares)
    for c in range(k):
        square = fine[len(row), c]
        if square < best:
            label, best, second = c, square, best
        elif square < second:
            second = square
    found.labels[i] = label
    found.near[i] = best * points.scale * points.scale
    found.margin[i] = (second - best) * points.scale * points.scale


@kernel
def find_nearest(points: Points, centres: np.ndarray, found: Nearest, list_moves: bool) -> int:
    """Label every point, ties to the lowest index. Returns the number of moves listed."""
    n, targets, marks = len(points.rows), found.targets, as_int(2)
    longest = aim(points, centres, targets) + 1e-11
    while marks < len(centres):
        marks *= 2
    per_term = spread(np.float32((len(points.levels.loose) + 6) * ROUNDING))
    kept = spread(np.float32(1 - (points.levels.codes.shape[1] + 2 * marks + 6) * ROUNDING))
    moved = 0
    for t in range(len(points.tiles)):
        first = t * TILE
        if points.levels.codes.shape[1]:
            look_up_levels(points, targets, first)
        length, former = load(points.lengths, first), load(found.labels, first)
        own = multiply(length, length)
        best, second, label = _two_nearest(points.tiles[t], targets, own, marks)
        store(found.labels, first, label)
        store(found.near, first, best)
        store(found.margin, first, subtract(second, best))
        real = (1 << min(TILE, n - first)) - 1
        blurred = multiply_add(per_term, _blur(length, own, second, longest), best)
        doubtful = real & not_above(multiply(second, kept), blurred)
        while doubtful:
            _decide(points, len(centres), found, first + lowest_bit(doubtful))
            doubtful &= doubtful - 1
        if list_moves:
            label = load(found.labels, first)
            changed = real & unequal(label, former)
            if changed:
                # A lane is read back from memory: the labels' own place is borrowed for the former ones.
                store(found.labels, first, former)
                while changed:
                    i = first + lowest_bit(changed)
                    found.moves[moved, 0], found.moves[moved, 1] = i, found.labels[i]
                    moved += 1
                    changed &= changed - 1
                store(found.labels, first, label)
    return moved


@kernel
def own_squares(points: Points, centres: np.ndarray, labels: np.ndarray, squares: np.ndarray) -> None:
    """The exact squared distance from each point to the centre that it is labelled with."""
    for i in range(len(points.rows)):
        squares[i] = exact_square(points.X, points.rows[i], centres, as_int(labels[i]))


def assign(X: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre and its squared distance, in float64, with ties to the lowest index.

    Examples
    --------
    >>> labels, squares = assign(np.array([[0.0], [2.0], [5.0]]), np.array([[0.0], [4.0]]))
    >>> labels.tolist(), squares.tolist()
    ([0, 0, 1], [0.0, 4.0, 1.0])
    """
    labels, squares = np.empty(len(X), np.int32), np.empty(len(X))

    def keep(chunk: slice, _: int, points: Points, centres: np.ndarray, found: Nearest) -> None:
        labels[chunk] = found.labels[: len(points.rows)]
        own_squares(points, centres, found.labels, squares[chunk])

    _in_chunks(X, [centres], keep)
    return labels, squares


def assign_to_each(X: np.ndarray, solutions: Sequence[np.ndarray]) -> np.ndarray:
    """The labels of `assign` for several sets of centres, one set a row, with the table laid out once.

    Examples
    --------
    >>> assign_to_each(np.array([[0.0], [3.0]]), np.array([[[0.0], [4.0]], [[9.0], [1.0]]])).tolist()
    [[0, 1], [1, 1]]
    """
    labels = np.empty((len(solutions), len(X)), np.min_scalar_type(-max(map(len, solutions))))

    def keep(chunk: slice, number: int, points: Points, _: np.ndarray, found: Nearest) -> None:
        labels[number, chunk] = found.labels[: len(points.rows)]

    _in_chunks(X, solutions, keep)
    return labels


def _in_chunks(
    X: np.ndarray,
    solutions: Sequence[np.ndarray],
    keep: Callable[[slice, int, Points, np.ndarray, Nearest], None],
) -> None:
    X, solutions = np.asarray(X), [np.array(centres, np.float64, order="C") for centres in solutions]
    for centres in solutions:
        if X.ndim != 2 or centres.shape[1:] != X.shape[1:] or not centres.size:
            raise ValueError(f"Rows of shape {X.shape} do not go with centres of shape {centres.shape}.")
    step = max(_CHUNK // X.shape[1], 8 * TILE)

    def assign_chunk(first: int) -> None:
        chunk = slice(first, first + step)
        points = all_points(frozen(X[chunk]))
        for number, centres in enumerate(solutions):
            found = empty_nearest(points, len(centres))
            find_nearest(points, centres, found, False)
            keep(chunk, number, points, centres, found)

    parallel_map(assign_chunk, range(0, len(X), step))
