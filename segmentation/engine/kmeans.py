"""k-means from end to end: independent restarts, refinement of the best, and the final numbering."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from segmentation.core.notices import SegmentationError
from segmentation.engine.compiling import frozen
from segmentation.engine.distinct import distinct_rows
from segmentation.engine.levels import find_levels
from segmentation.engine.nearest import assign
from segmentation.engine.points import Points, all_points
from segmentation.engine.refining import chain_on_all, refine_best
from segmentation.engine.restarting import run_from, seeded_runs
from segmentation.engine.results import Fit, Restart
from segmentation.engine.sampling import Sampler, sample_sizes
from segmentation.engine.seeding import seed_centres
from segmentation.engine.settling import Descent
from segmentation.engine.streams import generator


def fit(
    X: np.ndarray,
    k: int,
    *,
    restarts: int = 10,
    seed: int = 0,
    init: str | np.ndarray = "k-means++",
    weights: np.ndarray | None = None,
    refine: bool = True,
    previous: Fit | None = None,
    categories: Sequence[slice] = (),
) -> Fit:
    """Split the rows of ``X`` into ``k`` clusters with the least inertia that can be found.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        Finite numbers.
    k : int
        From 1 to the number of distinct rows.
    restarts : int
        The number of independent runs.
    seed : int
        The same seed gives the same result, on any number of threads.
    init : "k-means++", "random" or ndarray of shape (k, d)
        Where the runs begin. Given centres make one run, of plain Lloyd.
    weights : ndarray of shape (n,), optional
        How many times each row counts. A row of weight 0 is labelled but has no say.
    refine : bool
        Whether to improve the best run by moving single rows and swapping centres.
    previous : Fit, optional
        The fit of the same rows at ``k - 1``, whose inertia the result will not exceed.
    categories : sequence of slice
        The columns of each one-hot category. Naming them only makes the fit quicker.

    Returns
    -------
    Fit
        No cluster is empty, every row is at its nearest centre, and every centre is the mean of its rows.

    Examples
    --------
    >>> result = fit(np.array([[0.0], [10.0], [11.0], [12.0]]), 2)
    >>> result.centres.tolist(), result.labels.tolist(), result.inertia
    ([[11.0], [0.0]], [1, 0, 0, 0], 2.0)
    """
    X = frozen(X)
    _check_options(X, k, restarts, init, previous)
    k = int(k)
    points = _counted_points(X, weights, k, categories)
    sampled = k > 1 and sample_sizes(len(points.rows), k) and (refine or isinstance(init, str))
    sampler = Sampler(points, k, generator(seed, "sampler", k)) if sampled else None
    if not isinstance(init, str):
        runs: tuple[Restart, ...] = (run_from(points, np.array(init, np.float64, order="C")),)
    elif k == 1:  # Every run would end alike.
        runs = seeded_runs(points, None, k, 1, init == "random", seed) * restarts
    else:
        runs = seeded_runs(points, sampler, k, restarts, init == "random", seed)
    best = min(runs, key=lambda run: run.inertia)
    centres = best.centres
    if refine and k > 1 and best.inertia > 0:
        centres = refine_best(points, sampler, best, restarts, seed)
    run = _finish(points, centres)
    if previous is not None and run.inertia > previous.inertia:
        # The twin of a centre wins no row, so it is re-seeded at the worst served one, which can only gain.
        run = _finish(points, np.vstack([previous.centres, previous.centres[:1]]))
    labels = run.labels if len(points.rows) == len(X) and not run.moved else assign(X, run.centres)[0]
    # Summed in another order, the same partition must not look worse than the restart that found it.
    return Fit(run.centres, labels, min(run.inertia, best.inertia), runs)


def search(
    X: np.ndarray,
    k: int,
    rng: np.random.Generator,
    *,
    restarts: int,
    weights: np.ndarray,
    categories: Sequence[slice] = (),
) -> np.ndarray:
    """Only the centres that `fit` would look for, in any order, for a table of some thousand rows.

    The restarts open the chain of swaps, so nearly all the work is one call that holds up no other thread.

    Examples
    --------
    >>> X = np.array([[0.0], [10.0], [11.0], [12.0]])
    >>> sorted(search(X, 2, generator(0, "example"), restarts=2, weights=np.ones(4)).tolist())
    [[0.0], [11.0]]
    """
    points = _counted_points(frozen(X), weights, k, categories)
    return chain_on_all(points, [seed_centres(points, k, rng) for _ in range(restarts)], restarts, rng)


def _finish(points: Points, centres: np.ndarray) -> Descent:
    """Settle exactly and number the clusters largest first, and equal ones by their centres."""
    run = Descent(points, centres).settle(plain=True)  # Plain passes never raise the inertia.
    # A new order sends tied rows elsewhere, which can change the sizes and so the order again.
    for _ in range(50):
        if not (np.isfinite(run.inertia) and run.masses.all()):
            raise SegmentationError(
                "The values are too large or too small to be squared; rescale the columns."
            )
        order = np.lexsort((*run.centres.T[::-1], -run.masses))
        if not run.moved and (np.diff(order) > 0).all():
            break
        run.renumber(order)
        run.settle(plain=True)
    return run


def _check_options(
    X: np.ndarray, k: int, restarts: int, init: str | np.ndarray, previous: Fit | None
) -> None:
    if X.ndim != 2 or not X.size:
        raise SegmentationError(f"The table has shape {X.shape}; give at least one row and one column.")
    for name, value in (("segments", k), ("restarts", restarts)):
        if not isinstance(value, Integral) or value < 1:
            raise SegmentationError(f"The number of {name} is {value}; give a whole number from 1 up.")
    if isinstance(init, str):
        if init not in ("k-means++", "random"):
            raise SegmentationError(
                f"There is no start called {init!r}; use 'k-means++', 'random' or centres."
            )
    elif np.shape(init) != (k, X.shape[1]) or not np.isfinite(init).all():
        raise SegmentationError(f"The starting centres must be {k} rows of {X.shape[1]} finite numbers.")
    if previous is not None and previous.centres.shape != (k - 1, X.shape[1]):
        raise ValueError(f"previous must be a fit of the same table with {k - 1} clusters.")


def _counted_points(X: np.ndarray, weights: np.ndarray | None, k: int, categories: Sequence[slice]) -> Points:
    """The rows that have any weight, once it is sure that ``k`` of them differ."""
    if weights is not None:
        weights = np.asarray(weights, np.float64)
        if weights.shape != (len(X),) or not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise SegmentationError(
                f"Give {len(X)} weights, one a row, that are finite, not negative and not all zero."
            )
        counted = np.flatnonzero(weights)
        X, weights = X if len(counted) == len(X) else frozen(X.take(counted, axis=0)), weights[counted]
    most = distinct_rows(X, k)
    if most < k:
        rows, segments = (
            ("1 distinct row", "1 segment") if most == 1 else (f"{most} distinct rows", f"{most} segments")
        )
        raise SegmentationError(
            f"The data has only {rows}, too few for {k} segments; ask for at most {segments}."
        )
    return all_points(X, weights, find_levels(X, categories))
