"""The fits of one matrix for every k, and the evidence for choosing among them."""

from dataclasses import replace
from functools import partial

import numpy as np

from segmentation import engine
from segmentation.core import progress
from segmentation.core.lazy import Lazy, once
from segmentation.core.threads import working_ahead
from segmentation.core.weighted import crosstab
from segmentation.evaluation import choosing, restarts
from segmentation.evaluation.evidence import Evidence, Ground
from segmentation.evaluation.sampling import uniform
from segmentation.features.partition import Partition
from segmentation.features.preparation import Prepared
from segmentation.features.recipe import Recipe

QUICK_ROWS = 4_000


class Sweep(Lazy):
    """Each k is fitted once, when first needed, to a result that does not depend on when that is."""

    def __init__(self, rows: Prepared, recipe: Recipe) -> None:
        super().__init__()
        self._rows, self._recipe = rows, recipe
        self.ground = Ground(rows, recipe.seed)
        self.ks = range(1, min(engine.distinct_rows(rows.X, recipe.k_max), max(2, len(rows.X) - 1)) + 1)

    @once
    def fit(self, k: int, init: str) -> engine.Fit:
        """Inside the sweep each fit sees the one before it, so that inertia never rises with k.

        With another `init` than the recipe's, only the restarts are wanted, and nothing is refined.
        """
        rows, recipe, is_own = self._rows, self._recipe, init == self._recipe.init
        previous = self.fit(k - 1, init) if is_own and k - 1 in self.ks and k in self.ks else None
        found = engine.fit(
            rows.X,
            k,
            restarts=recipe.restarts,
            seed=recipe.seed,
            init=init,
            weights=rows.weights,
            refine=is_own,
            previous=previous,
            categories=rows.preparation.categories,
        )
        return replace(found, labels=found.labels.astype(np.int8))  # A quarter of the memory, for every k.

    def partition(self, k: int) -> Partition:
        return Partition.around(self.fit(k, self._recipe.init).centres)

    def at(self, k: int) -> Evidence:
        return self.evidence(self.partition(k))

    def search(self, X: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
        """The centres that the recipe finds among some of the rows, as for a split."""
        recipe, categories = self._recipe, self._rows.preparation.categories
        return engine.fit(
            X,
            k,
            restarts=recipe.restarts,
            seed=recipe.seed,
            init=recipe.init,
            weights=weights,
            categories=categories,
        ).centres

    @once
    def evidence(self, partition: Partition) -> Evidence:
        """For a partition that may come from a stored model instead of a fit."""
        return Evidence(self.ground, partition)

    @once
    def candidates(self) -> tuple[choosing.Candidate, ...]:
        # Once all are fitted, the thread that works ahead judges them from the other end.
        fits = (partial(self.at, k) for k in self.ks)
        with working_ahead(*fits, *(partial(self._judge, k) for k in self.ks[:0:-1])):
            return self._candidates()

    def _judge(self, k: int) -> None:
        self.at(k).silhouette()
        self.at(k).verdict()

    def _candidates(self) -> tuple[choosing.Candidate, ...]:
        whole = self.at(1)
        found = [choosing.Candidate(1, whole.inertia, None, None, None, None, len(whole.X))]
        for k in self.ks[1:]:
            progress.report(f"Comparing k = {k} of {self.ks[-1]}", (k - 1) / len(self.ks))
            evidence, before = self.at(k), found[-1].inertia
            silhouette, resampling = evidence.silhouette(), evidence.resampling("bootstrap")
            found.append(
                choosing.Candidate(
                    k=k,
                    inertia=evidence.inertia,
                    drop=1 - evidence.inertia / before if before else None,
                    silhouette=silhouette.mean,
                    calinski_harabasz=evidence.calinski_harabasz(),
                    stability=resampling.stability,
                    smallest=int(evidence.sizes.min()),
                    silhouette_error=silhouette.error,
                    stability_error=resampling.error,
                    verdict=evidence.verdict().answer,
                )
            )
        return tuple(found)

    @once
    def suggestion(self) -> choosing.Suggestion:
        return choosing.suggest(self.candidates(), [self.at(k).verdict() for k in self.ks[1:]])

    @once
    def quick_suggestion(self) -> int:
        """A k to start with at once: the suggestion, taken from a sample if the table is large."""
        rows = self._rows
        if len(rows.X) > 10 * QUICK_ROWS:
            taken = uniform(len(rows.X), QUICK_ROWS, engine.generator(self._recipe.seed, "glance"))
            rows = replace(rows, X=rows.X[taken], index=rows.index[taken], weights=rows.weights[taken])
            sample = Sweep(rows, self._recipe.but(restarts=3))
            if len(sample.ks) > 1:
                return sample.suggestion().k
        return self.suggestion().k

    @once
    def restarts(self, evidence: Evidence, init: str) -> restarts.Restarts:
        """The restarts behind a partition's fit or, with the other `init`, those it would have had."""
        if evidence.partition.edits:
            return self.restarts(self.evidence(evidence.partition.unedited), init)
        progress.report(f"Comparing restarts from {init} starts")
        runs = self.fit(evidence.k, init).restarts
        return restarts.compare(evidence.X, evidence.labels, evidence.inertia, runs, evidence.shown())

    @once
    def flow(self, k: int) -> np.ndarray:
        """The weight of the rows in each cluster at k and each at k + 1."""
        return crosstab(self.at(k).labels, self.at(k + 1).labels, (k, k + 1), weights=self._rows.weights)
