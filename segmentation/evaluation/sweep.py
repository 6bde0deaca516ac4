"""The fits of one matrix for every k, and the evidence for choosing among them."""

from typing import Literal

import numpy as np

from segmentation import engine
from segmentation.core import progress
from segmentation.core.lazy import Lazy, once
from segmentation.evaluation import choosing, restarts
from segmentation.evaluation.agreement import crosstab
from segmentation.evaluation.sampling import uniform
from segmentation.evaluation.solution import Solution
from segmentation.features.preparation import Preparation

Init = Literal["k-means++", "random"]

GLANCE_ROWS = 4_000


class Sweep(Lazy):
    """Each k is fitted once, when first needed, to a result that does not depend on when that is."""

    def __init__(
        self,
        X: np.ndarray,
        *,
        k_max: int,
        restarts: int,
        init: Init,
        seed: int,
        preparation: Preparation | None = None,
    ) -> None:
        super().__init__()
        self.preparation = preparation
        self.X, self.n_restarts, self.init, self.seed = X, restarts, init, seed
        self.ks = range(1, min(engine.distinct_rows(X, k_max), max(2, len(X) - 1)) + 1)

    @once
    def fit(self, k: int) -> engine.Fit:
        """Inside the sweep each fit sees the one before it, so that inertia never rises with k."""
        previous = self.fit(k - 1) if k - 1 in self.ks and k in self.ks else None
        return engine.fit(
            self.X, k, restarts=self.n_restarts, seed=self.seed, init=self.init, previous=previous
        )

    def solution(self, k: int) -> Solution:
        return self.around(self.fit(k).centres)

    def around(self, centres: np.ndarray) -> Solution:
        """The solution with these centres, which may come from a stored model instead of a fit."""
        return self._once(centres.tobytes(), lambda: Solution(self.X, centres, self.seed, self.preparation))

    @once
    def candidates(self) -> tuple[choosing.Candidate, ...]:
        found: list[choosing.Candidate] = []
        for k in self.ks:
            progress.report(f"Comparing k = {k} of {self.ks[-1]}", (k - 1) / len(self.ks))
            solution = self.solution(k)
            before = found[-1].inertia if found else 0
            silhouette = solution.silhouette() if k > 1 else None
            resampling = solution.resampling("bootstrap") if k > 1 else None
            found.append(
                choosing.Candidate(
                    k=k,
                    inertia=solution.inertia,
                    drop=1 - solution.inertia / before if before else None,
                    silhouette=silhouette.mean if silhouette else None,
                    calinski_harabasz=solution.calinski_harabasz(),
                    stability=resampling.stability if resampling else None,
                    smallest=int(solution.sizes.min()),
                    silhouette_error=silhouette.error if silhouette else None,
                    stability_error=resampling.error if resampling else None,
                    verdict=solution.verdict().answer if k > 1 else None,
                )
            )
        return tuple(found)

    @once
    def suggestion(self) -> choosing.Suggestion:
        return choosing.suggest(self.candidates(), [self.solution(k).verdict() for k in self.ks])

    @once
    def glance(self) -> int:
        """A k to start with at once: the suggestion, taken from a sample if the table is large."""
        if len(self.X) > 10 * GLANCE_ROWS:
            rows = uniform(len(self.X), GLANCE_ROWS, engine.generator(self.seed, "glance"))
            sample = Sweep(
                self.X[rows],
                k_max=self.ks[-1],
                restarts=3,
                init=self.init,
                seed=self.seed,
                preparation=self.preparation,
            )
            if len(sample.ks) > 1:
                return sample.suggestion().k
        return self.suggestion().k

    @once
    def restarts(self, solution: Solution, init: Init) -> restarts.Restarts:
        """The restarts behind a solution or, with the other `init`, those it would have had."""
        progress.report(f"Comparing restarts from {init} starts")
        if init == self.init:
            fit = self.fit(solution.k)
        else:
            fit = engine.fit(
                self.X, solution.k, restarts=self.n_restarts, seed=self.seed, init=init, refine=False
            )
        return restarts.compare(self.X, solution.labels, solution.inertia, fit.restarts, solution.shown())

    @once
    def flow(self, k: int) -> np.ndarray:
        """Rows counted by their cluster at k and at k + 1."""
        return crosstab(self.solution(k).labels, self.solution(k + 1).labels, (k, k + 1))
