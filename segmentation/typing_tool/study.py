"""How well so many questions recover a result's segments. Nothing here depends on the segments' names."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from segmentation import engine
from segmentation.core import progress, weighted
from segmentation.core.lazy import Lazy, once
from segmentation.evaluation.evidence import Evidence
from segmentation.features.population import Population
from segmentation.typing_tool.learning import Learner, closeness, sharpness

# Folds that leave more rows to learn from matter only where rows are few.
_FEW_ROWS = 1_500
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
        return found, (softmax(scores, axis=1) * (self.clusters == found[:, None])).sum(axis=1)


class Study(Lazy):
    """On the segmented rows, or a sample of many. Answers are never centred, which would need them all."""

    def __init__(self, population: Population, evidence: Evidence) -> None:
        super().__init__()
        sample, preparation = evidence.shown(), population.preparation()
        X, rows = evidence.X[sample.rows], evidence.rows.index[sample.rows]
        self.features, self.k = list(preparation.spans), evidence.k
        self.rows, self.folds = rows.size, min(rows.size, 10 if rows.size <= _FEW_ROWS else 5)
        self._spans, self._weights = list(preparation.spans.values()), sample.weights
        self._labels = evidence.labels[sample.rows]
        values = [e.read(population.dataset.columns[e.column]).values[rows] for e in preparation.encoders]
        self._answers = np.hstack([e.encode(v) for e, v in zip(preparation.encoders, values, strict=True)])
        self._is_blank = np.isnan(np.column_stack(values))
        _, firsts, classes = np.unique(evidence.partition.cells(X), return_index=True, return_inverse=True)
        self._clusters, self._near = self._labels[firsts], closeness(X, classes, self._weights)
        # Dealt out segment by segment, so that every fold learns of the small ones.
        shuffled = engine.generator(evidence.seed, "typing folds").random(rows.size)
        self._fold = np.lexsort([shuffled, classes]).argsort() % self.folds

    def _learner(self, *, without: int | None) -> Learner:
        rows = self._fold != without
        return Learner(self._answers[rows], self._spans, self._near[rows], self._weights[rows])

    @once
    def _choices(self, fold: int | None) -> Learner:
        return self._learner(without=fold)

    @once
    def trial(self, count: int) -> Trial:
        """The questions are chosen afresh in each fold, so the held-out rows have no say in the choice."""
        scores, is_typed = np.empty(self._near.shape), np.empty(self.rows, bool)
        for fold in range(self.folds):
            progress.checkpoint()
            learner, held = self._choices(fold), self._fold == fold
            chosen = learner.choose(count)
            coefficients = learner.fit(chosen)
            scores[held] = (
                coefficients[0] + self._answers[held][:, learner.columns(chosen)] @ coefficients[1:]
            )
            is_typed[held] = 2 * self._is_blank[held][:, chosen].sum(axis=1) < count
        given = np.where(is_typed, self._clusters[scores.argmax(axis=1)], self.k)
        shares = weighted.shares(self._weights)
        return Trial(
            weighted.crosstab(self._labels, given, (self.k, self.k + 1), weights=shares),
            weighted.effective_n(self._weights),
            sharpness(scores, self._clusters == self._labels[:, None], shares * is_typed),
        )

    @once
    def scores(self, count: int) -> Scores:
        """Learned from all rows, with the most telling question first."""
        progress.report("Choosing the questions")
        learner = self._choices(None)
        chosen = learner.ranked(learner.choose(count))
        coefficients = learner.fit(chosen) * self.trial(count).sharpness
        return Scores(tuple(self.features[at] for at in chosen), coefficients, self._clusters)
