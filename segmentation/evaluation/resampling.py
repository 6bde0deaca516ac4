"""Would other rows from the same population have given the same segments?"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from segmentation import engine
from segmentation.core import progress
from segmentation.core.threads import parallel_map
from segmentation.core.weighted import crosstab
from segmentation.evaluation.agreement import ari, best_jaccard, matching
from segmentation.evaluation.sampling import FLOOR, Sample, standard_error, stratified
from segmentation.features.partition import Partition, assign_to_each
from segmentation.features.preparation import Prepared

REFITS = 20
MOST_REFITS = 160
MOST_REFITS_SAMPLED = 40
# The standard error of the stability at which refitting stops.
PRECISION = 0.02
WHOLE_ROWS = 8_000
SAMPLE_ROWS = 3_000
DROPPED = 0.1
STABLE = 0.8
BORDERLINE = 0.7

_BANDS = ((0.85, "highly stable"), (0.75, "stable"), (0.60, "doubtful"), (-np.inf, "unreliable"))

# Draws the rows of one refit: their numbers, and how many times each counts.
_Draw = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Resampling:
    """Per refit: its ARI with the fit, its partition, and its cross-table with the fit on `sample`."""

    aris: np.ndarray
    refitted: tuple[Partition, ...]
    tables: np.ndarray
    sample: Sample

    @property
    def stability(self) -> float:
        return float(self.aris.mean())

    @property
    def error(self) -> float:
        """The standard error of `stability`."""
        return standard_error(self.aris)

    @property
    def is_stable(self) -> bool:
        return self.stability >= STABLE

    @property
    def jaccard(self) -> np.ndarray:
        """Each cluster's mean overlap with its most similar cluster of a refit."""
        return best_jaccard(self.tables).mean(axis=0)

    @property
    def matched(self) -> list[tuple[Partition, np.ndarray]]:
        """The first `REFITS` refits, each with the numbers of the fit's clusters that match its own."""
        pairs = zip(self.refitted[:REFITS], self.tables[:REFITS], strict=True)
        return [(partition, matching(table)) for partition, table in pairs]


def band(jaccard: float) -> str:
    """Hennig's reading of a cluster's mean Jaccard overlap."""
    return next(name for least, name in _BANDS if jaccard >= least)


def resample(
    prepared: Prepared, partition: Partition, labels: np.ndarray, seed: int, method: str
) -> Resampling:
    """Refit on other rows, `REFITS` times at a go. A refit's search knows nothing of the fit but its k."""
    X, k, is_whole = prepared.X, partition.k, labels.size <= WHOLE_ROWS
    size = len(X) if is_whole else SAMPLE_ROWS
    sample = stratified(labels, prepared.weights, size, engine.generator(seed, "resampling rows"))
    rows, own = X[sample.rows], labels[sample.rows]
    # A merge that finds no match leaves a refit with more clusters.
    widest = len(partition.fitted) + sum(len(edit.centres) - 1 for edit in partition.edits)
    draw = _from_all(len(X), method) if is_whole else _from_clusters(labels, method)
    categories = prepared.preparation.categories

    def refit(repeat: int) -> Partition:
        rng = engine.generator(seed, "resampling", k, repeat)
        drawn, times = draw(rng)
        weights = times * prepared.weights[drawn]
        return partition.refit(X.take(drawn, axis=0), weights, rng, categories=categories)

    most = MOST_REFITS if is_whole else MOST_REFITS_SAMPLED
    refitted: list[Partition] = []
    tables: list[np.ndarray] = []
    aris: list[float] = []
    while not aris or (len(aris) < most and not is_settled(aris)):
        more = parallel_map(refit, range(len(tables), len(tables) + REFITS))
        refitted += more
        tables += (
            crosstab(own, found, (k, widest), weights=sample.weights) for found in assign_to_each(more, rows)
        )
        aris += map(ari, tables[-REFITS:])
    return Resampling(np.array(aris), tuple(refitted), np.array(tables), sample)


def is_settled(aris: list[float]) -> bool:
    """Whether their mean is precise, and clearly on one side of `STABLE`."""
    return standard_error(aris) <= min(PRECISION, abs(np.mean(aris) - STABLE) / 2.5)


def _from_all(n: int, method: str) -> _Draw:
    def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if method == "bootstrap":
            times = np.bincount(rng.integers(n, size=n), minlength=n)
        else:
            times = (rng.permutation(n) >= DROPPED * n).astype(int)
        return np.flatnonzero(times), times[times > 0]

    return draw


def _from_clusters(labels: np.ndarray, method: str) -> _Draw:
    """Each refit draws its own sample, so that no one unlucky sample is behind them all."""
    sizes = np.bincount(labels)
    order, starts = np.argsort(labels, kind="stable"), np.cumsum(sizes) - sizes
    quotas = np.minimum(sizes, np.maximum(np.round(sizes * SAMPLE_ROWS / labels.size), FLOOR))
    quotas = np.ceil(quotas if method == "bootstrap" else quotas * (1 - DROPPED)).astype(int)
    weights = np.repeat(sizes / np.maximum(quotas, 1), quotas)

    firsts, spans = np.repeat(starts, quotas), np.repeat(sizes, quotas)

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if method == "bootstrap":
            places = (rng.random(spans.size) * spans).astype(np.intp)
        else:
            places = np.concatenate(
                [rng.choice(n, q, replace=False) for n, q in zip(sizes, quotas, strict=True)]
            )
        return order[firsts + places], weights

    return draw


def confidence(X: np.ndarray, labels: np.ndarray, resampling: Resampling) -> np.ndarray:
    """For every row, the share of refits that keep it in its cluster."""
    progress.report("Measuring each row's confidence")
    kept, (partitions, matches) = np.zeros(len(X), np.int16), zip(*resampling.matched, strict=True)
    for numbers, found in zip(matches, assign_to_each(partitions, X), strict=True):
        progress.checkpoint()
        kept += numbers.astype(np.int16).take(found) == labels
    return kept / len(partitions)
