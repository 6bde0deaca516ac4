"""Improving the best restart, with an amount of work that the table's size fixes."""

import numpy as np

from segmentation.core import progress
from segmentation.core.threads import parallel_map
from segmentation.engine.compiling import frozen, kernel
from segmentation.engine.lloyd import empty_division
from segmentation.engine.points import Points, closest
from segmentation.engine.results import Restart
from segmentation.engine.sampling import Sampler, tolerance_for
from segmentation.engine.settling import CALL, Descent, pass_work
from segmentation.engine.streams import generator
from segmentation.engine.swapping import LEFT, Search, try_swaps

# The work in one chain of swaps: some thousandths of a second a cluster, or more if passes are dear.
_WORK_PER_CLUSTER = 40_000_000
_LEAST_PASSES = 150

_CHAINS = 4  # On a large table, each with a sample of its own. Twice as many where samples weed them out.
_RIVALS_PER_CHAIN = 2
_FINALISTS = 4
_ALIKE = 0.003  # Solutions are the same if their centres differ by less than this share of a row's cost.


def refine_best(
    points: Points, sampler: Sampler | None, best: Restart, restarts: int, seed: int
) -> np.ndarray:
    """Centres at least as good as those of the ``best`` of so many ``restarts``."""
    k = len(best.centres)
    if sampler is None:
        return chain_on_all(points, [best.centres], restarts, generator(seed, "swaps", k))

    def final(start: np.ndarray) -> tuple[float, np.ndarray]:
        run = Descent(points, start).settle(target=best.inertia)
        return run.inertia, run.centres

    ends = [(best.inertia, best.centres), *parallel_map(final, _rivals(sampler, best, seed))]
    return min(ends, key=lambda end: end[0])[1]


def chain_on_all(
    points: Points, starts: list[np.ndarray], restarts: int, rng: np.random.Generator
) -> np.ndarray:
    """The best centres of one chain. Whoever asks for fewer ``restarts`` gets a less patient one."""
    k = len(starts[0])
    return _search(points, np.array(starts), k * (20 + 2 * k), restarts * (10 + 2 * k), 0.0, rng)[0][0]


def _search(
    points: Points,
    starts: np.ndarray,
    swaps: int,
    patience: float,
    tolerance: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The centres and inertia at the end of each swap, best first, as far as the best 32.

    The chain ends early once swaps that gain next to nothing have used up its ``patience``.
    """
    best = starts[0].copy()
    n, k = len(points.rows), len(best)
    cost = pass_work(points, k)
    work = max(_WORK_PER_CLUSTER * k, _LEAST_PASSES * cost)
    part = empty_division(points, best)
    ends, inertias = np.empty((0, *best.shape)), np.empty(0)
    left = np.full(2, float(patience))
    while min(swaps, left[LEFT], work) > 0:
        progress.checkpoint()
        room = min(swaps, CALL // cost + 1) + len(starts)
        search = Search(
            starts,
            best,
            rng.random((room, 2)),
            np.empty((room, *best.shape)),
            np.empty(room),
            np.empty(n),
            np.empty(k),
            left,
        )
        # Single moves can still gain about this share of the inertia once Lloyd has stopped.
        slack = min(0.05, k / n / 4)
        made, spent = try_swaps(points, part, search, slack, tolerance, min(work, CALL) / cost)
        swaps, work, starts = swaps - made + len(starts), work - int(spent * cost), np.array([best])
        inertias = np.append(inertias, search.inertias[:made])
        order = np.argsort(inertias, kind="stable")[:32]
        ends, inertias = np.concatenate([ends, search.ends[:made]])[order], inertias[order]
    return ends, inertias


def _rivals(sampler: Sampler, best: Restart, seed: int) -> list[np.ndarray]:
    """Solutions that might beat the best on all rows: found on small samples, weeded out on larger ones."""
    k = len(best.centres)
    alike = _ALIKE * best.inertia / sampler.points.weights.sum()

    chains = _CHAINS * min(len(sampler.small_sizes), 2)

    def chain(repeat: int) -> list[np.ndarray]:
        rng = generator(seed, "swaps", k, repeat)
        sample = sampler.draw(sampler.small_sizes[0], rng)
        tolerance = tolerance_for(sample)
        holder = Descent(sample, best.centres).settle(tolerance=tolerance).centres
        ends, inertias = _search(sample, holder[None], 6 * k, np.inf, tolerance, rng)
        return _unlike(list(ends[inertias <= inertias[0] * 1.02]), holder, alike, _RIVALS_PER_CHAIN)

    rivals = [rival for found in parallel_map(chain, range(chains)) for rival in found]
    small = [sampler.draw(size, generator(seed, "heat", k, size)) for size in sampler.small_sizes[1:]]
    for sample in small + sampler.large:
        if rivals:
            rivals = _heat(sample, best.centres, rivals, alike)
    return _unlike(rivals, best.centres, alike, len(rivals))


def _heat(sample: Points, holder: np.ndarray, rivals: list[np.ndarray], alike: float) -> list[np.ndarray]:
    """The best few rivals on one sample, without those that trail by more than its chance error."""
    runs = parallel_map(
        lambda start: Descent(sample, start).settle(tolerance=tolerance_for(sample)), [holder, *rivals]
    )
    cut = min(run.inertia for run in runs) * (1 + 0.5 / len(sample.rows) ** 0.5)
    ranked = [run.centres for run in sorted(runs[1:], key=lambda run: run.inertia) if run.inertia < cut]
    return _unlike(ranked, runs[0].centres, alike, _FINALISTS)


def _unlike(ranked: list[np.ndarray], holder: np.ndarray, alike: float, places: int) -> list[np.ndarray]:
    """The first few solutions that repeat neither the holder nor one another."""
    kept = [holder]
    for centres in ranked:
        if len(kept) <= places and all(_apart(frozen(centres), other) > alike for other in kept):
            kept.append(centres)
    return kept[1:]


@kernel
def _apart(centres: np.ndarray, others: np.ndarray) -> float:
    """The mean squared distance from a centre to the nearest of the others."""
    total = 0.0
    for c in range(len(centres)):
        total += closest(centres, c, others)[1]
    return total / len(centres)
