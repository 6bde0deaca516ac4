"""How well so many questions recover a result's segments. Nothing here depends on the segments' names."""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # Its parts load on first use.

from segmentation import engine
from segmentation.core import progress, weighted
from segmentation.core.lazy import Lazy, once
from segmentation.evaluation.evidence import Evidence
from segmentation.features.partition import Partition
from segmentation.features.population import Population
from segmentation.typing_tool.learning import Learner, closeness, sharpness

# Folds that leave more rows to learn from matter only where rows are few.
_FEW_ROWS = 1_500
# With fewer, the centres have adapted to the rows, which are then up to six points easier to place than new
# ones. So each fold settles the centres anew.
_ROWS_A_COORDINATE = 50
_Z = 1.959964


@dataclass(frozen=True, eq=False)
class Trial:
    """Held-out rows by their own segment (down) and the one that they were given, or last, none."""

    confusion: np.ndarray  # shares of all the weight
    effective_n: float
    sharpness: float

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        share, added = min(1, self.accuracy), _Z**2 / self.effective_n
        half = np.sqrt(added * share * (1 - share) + added**2 / 4)
        return float((share + added / 2 - half) / (1 + added)), float(
            (share + added / 2 + half) / (1 + added)
        )


@dataclass(frozen=True, eq=False)
class Scores:
    """A constant and a slope for each coordinate of `questions` (down), for each class (across).

    A class is a segment, or one of the pieces that were merged into it, since no straight border need enclose
    them together. `clusters` has the segment of each.
    """

    questions: tuple[str, ...]
    coefficients: np.ndarray
    clusters: np.ndarray

    def best(self, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster, and the chance that it is right."""
        scores = self.coefficients[0] + answers @ self.coefficients[1:]
        found = self.clusters[scores.argmax(axis=1)]
        return found, (scipy.special.softmax(scores, axis=1) * (self.clusters == found[:, None])).sum(axis=1)


class Study(Lazy):
    """On the segmented rows, or a sample of many. Answers are never centred, which would need them all."""

    def __init__(self, population: Population, evidence: Evidence) -> None:
        super().__init__()
        sample, preparation = evidence.shown(), population.preparation()
        X, rows = evidence.X[sample.rows], evidence.rows.index[sample.rows]
        self.features, self.k = list(preparation.spans), evidence.k
        self.rows, self.folds = rows.size, min(rows.size, 10 if rows.size <= _FEW_ROWS else 5)
        self._spans, self._weights = list(preparation.spans.values()), sample.weights
        values = [e.read(population.dataset.columns[e.column]).values[rows] for e in preparation.encoders]
        self._answers = np.hstack([e.encode(v) for e, v in zip(preparation.encoders, values, strict=True)])
        self._is_blank = np.isnan(np.column_stack(values))
        self._X, self._partition, self._shares = X, evidence.partition, weighted.shares(evidence.masses)
        self._is_overfitted = len(evidence.X) < _ROWS_A_COORDINATE * X.shape[1]
        self._cells, firsts, self._classes = np.unique(
            evidence.partition.cells(X), return_index=True, return_inverse=True
        )
        self._clusters = evidence.labels[sample.rows][firsts]
        # Dealt out segment by segment, so that every fold learns of the small ones.
        shuffled = engine.generator(evidence.seed, "typing folds").random(rows.size)
        self._fold = np.lexsort([shuffled, self._classes]).argsort() % self.folds

    @once
    def _without(self, fold: int | None) -> tuple[Learner, np.ndarray]:
        """A learner that has not seen this fold, and each row's class had the fold not been there."""
        rows, classes = self._fold != fold, self._classes
        X, weights = self._X[rows], self._weights[rows]
        if fold is not None and self._is_overfitted:
            cells = self._settled(X, weights).cells(self._X)
            classes = np.where(np.isin(cells, self._cells), np.searchsorted(self._cells, cells), classes)
        near = closeness(X, classes[rows], weights, self._cells.size)
        return Learner(self._answers[rows], self._spans, near, weights), classes

    def _settled(self, X: np.ndarray, weights: np.ndarray) -> Partition:
        """The same segments, with their centres settled on these rows alone."""
        fitted, k = self._partition.fitted, len(self._partition.fitted)
        if engine.distinct_rows(X, k) < k:
            return self._partition
        moved = engine.fit(X, k, init=fitted, weights=weights).centres
        order = scipy.optimize.linear_sum_assignment(np.square(fitted[:, None] - moved).sum(axis=2))[1]
        return replace(self._partition, fitted=moved[order])

    @once
    def trial(self, count: int) -> Trial:
        """The questions are chosen afresh in each fold, so the held-out rows have no say in the choice."""
        scores, is_typed = np.empty((self.rows, self._cells.size)), np.empty(self.rows, bool)
        own = np.empty(self.rows, np.intp)
        for fold in range(self.folds):
            progress.checkpoint()
            (learner, classes), held = self._without(fold), self._fold == fold
            own[held] = self._clusters[classes[held]]
            chosen = learner.choose(count)
            coefficients = learner.fit(chosen)
            scores[held] = (
                coefficients[0] + self._answers[held][:, learner.columns(chosen)] @ coefficients[1:]
            )
            is_typed[held] = 2 * self._is_blank[held][:, chosen].sum(axis=1) < count
        given = np.where(is_typed, self._clusters[scores.argmax(axis=1)], self.k)
        shares = weighted.shares(self._weights)
        confusion = weighted.crosstab(own, given, (self.k, self.k + 1), weights=shares)
        return Trial(
            confusion / confusion.sum(axis=1, keepdims=True).clip(1e-300) * self._shares[:, None],
            weighted.effective_n(self._weights),
            sharpness(scores, self._clusters == own[:, None], shares * is_typed),
        )

    @once
    def scores(self, count: int) -> Scores:
        """Learned from all rows, with the most telling question first."""
        progress.report("Choosing the questions")
        learner = self._without(None)[0]
        chosen = learner.ranked(learner.choose(count))
        coefficients = learner.fit(chosen) * self.trial(count).sharpness
        return Scores(tuple(self.features[at] for at in chosen), coefficients, self._clusters)
