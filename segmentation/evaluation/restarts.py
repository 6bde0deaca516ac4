"""Does the optimiser find the same answer from every start?"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from segmentation import engine
from segmentation.core.weighted import crosstab
from segmentation.evaluation.agreement import ari, matching
from segmentation.evaluation.sampling import Sample

# Restarts that differ by a few border rows are one solution to an analyst.
SAME_SOLUTION = 0.98


@dataclass(frozen=True, eq=False)
class Ending:
    """How one restart ended. `solution` counts distinct solutions from 1, least inertia first."""

    restart: engine.Restart
    solution: int
    gap: float
    ari: float
    is_best: bool


@dataclass(frozen=True, eq=False)
class Restarts:
    """The restarts in the order they ran, beside the final (refined) fit's inertia."""

    endings: tuple[Ending, ...]
    inertia: float
    agreement: float

    @property
    def solutions(self) -> int:
        return max(ending.solution for ending in self.endings)

    @property
    def reached_best(self) -> int:
        return sum(ending.is_best for ending in self.endings)


def compare(
    X: np.ndarray, labels: np.ndarray, inertia: float, restarts: tuple[engine.Restart, ...], sample: Sample
) -> Restarts:
    k, rows = len(restarts[0].centres), X[sample.rows]
    found = [engine.assign(rows, restart.centres)[0] for restart in restarts]

    def agreement(a: np.ndarray, b: np.ndarray) -> float:
        return ari(crosstab(a, b, (k, k), weights=sample.weights))

    leaders: list[np.ndarray] = []
    endings = {}
    for i in np.argsort([restart.inertia for restart in restarts], kind="stable"):
        same = (n for n, leader in enumerate(leaders) if agreement(leader, found[i]) >= SAME_SOLUTION)
        solution = next(same, len(leaders))
        if solution == len(leaders):
            leaders.append(found[i])
        with_best = agreement(labels[sample.rows], found[i])
        gap = max(0.0, restarts[i].inertia / inertia - 1) if inertia else 0.0
        endings[i] = Ending(restarts[i], solution + 1, gap, with_best, with_best >= SAME_SOLUTION)
    pairs = [agreement(a, b) for a, b in combinations(found[:30], 2)]
    return Restarts(tuple(endings[i] for i in sorted(endings)), inertia, float(np.mean(pairs or [1.0])))


def aligned(X: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Another solution's labels, renumbered to match `labels`, and the new number of each old cluster."""
    other = engine.assign(X, centres)[0]
    partners = matching(crosstab(labels, other, (len(centres), len(centres))))
    return partners[other], partners
