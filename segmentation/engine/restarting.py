"""Independent runs from seeds to a fixed point on all rows, by way of samples if the table is large."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from segmentation.core.threads import parallel_map
from segmentation.engine.points import Points
from segmentation.engine.results import Restart
from segmentation.engine.sampling import Sampler, tolerance_for
from segmentation.engine.seeding import seed_centres
from segmentation.engine.settling import Descent, pass_work
from segmentation.engine.streams import generator

_WORTH_THREADS = 200_000  # With less work in a pass, handing restarts to threads costs more than it saves.
_COMPARED_ROWS = 16_000
_MET = 0.99  # Two runs have met when each cluster of either shares this much of its rows with its twin.


def run_from(points: Points, start: np.ndarray) -> Restart:
    """Plain Lloyd on all rows."""
    run = Descent(points, start).settle(plain=True)
    return Restart(start, run.centres, run.inertia, run.passes)


def seeded_runs(
    points: Points, sampler: Sampler | None, k: int, count: int, uniform: bool, seed: int
) -> tuple[Restart, ...]:
    """``count`` restarts, none of which depends on those after it."""
    streams = [generator(seed, "restart", k, repeat) for repeat in range(count)]
    if sampler is None:
        each: Callable = parallel_map if pass_work(points, k) > _WORTH_THREADS else map
        return tuple(
            each(lambda rng: run_from(points, seed_centres(points, k, rng, uniform=uniform)), streams)
        )

    def warm_up(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        for size in sampler.small_sizes:
            sample = sampler.draw(size, rng)
            if size == sampler.small_sizes[0]:
                start = centres = seed_centres(sample, k, rng, uniform=uniform)
            centres = Descent(sample, centres).settle(tolerance=tolerance_for(sample)).centres
        return start, centres

    starts, warm = zip(*parallel_map(warm_up, streams), strict=True)
    ends = _carry_on(points, sampler.large, list(warm))
    return tuple(replace(end, start=start) for start, end in zip(starts, ends, strict=True))


def _carry_on(points: Points, samples: list[Points], starts: list[np.ndarray]) -> list[Restart]:
    """Settle on each sample and then on all rows. A run that meets an earlier one goes on with it."""

    def finish(start: np.ndarray) -> Restart:
        run = Descent(points, start).settle()
        return Restart(start, run.centres, run.inertia, run.passes)

    def settle(start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        run = Descent(samples[0], start).settle(tolerance=tolerance_for(samples[0]))
        return run.centres, run.labels[:: len(run.labels) // _COMPARED_ROWS + 1].copy()

    if not samples:
        return parallel_map(finish, starts)
    k = len(starts[0])
    leaders: list[tuple[np.ndarray, np.ndarray]] = []
    follows = []
    for centres, labels in parallel_map(settle, starts):
        for number, (_, theirs) in enumerate(leaders):
            if (numbers := twins(labels, theirs, k)) is not None:
                follows.append((number, numbers))
                break
        else:
            follows.append((len(leaders), np.arange(k)))
            leaders.append((centres, labels))
    ends = _carry_on(points, samples[1:], [centres for centres, _ in leaders])
    return [replace(ends[number], centres=ends[number].centres[numbers]) for number, numbers in follows]


def twins(labels: np.ndarray, others: np.ndarray, k: int) -> np.ndarray | None:
    """Each cluster's number in another labelling of the same rows, if the two have met."""
    table = np.bincount(labels * k + others, minlength=k * k).reshape(k, k)
    numbers = table.argmax(axis=1)
    sizes = np.maximum(table.sum(axis=1), table.sum(axis=0)[numbers])
    return numbers if (table.max(axis=1) > _MET * sizes).all() else None
