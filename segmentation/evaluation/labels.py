"""What the clusters say about a label that took no part in the fit."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from segmentation import engine
from segmentation.evaluation.agreement import ari
from segmentation.features.target import Label

SHUFFLES = 2_000
SIGNIFICANT = 0.01
USEFUL_LIFT = 1.2
# NumPy draws without replacement only from fewer rows than this.
_MOST_SHUFFLED = 10**9
_Z = 1.959964


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson interval of a share."""
    if not trials:
        return 0.0, 1.0
    middle = (hits + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return float(max(0, middle - half)), float(min(1, middle + half))


@dataclass(frozen=True)
class Score:
    """The confusion matrix of flagging `flagged` of `rows` rows and catching `caught` of `positives`."""

    caught: float
    flagged: float
    positives: int
    rows: int

    @property
    def false_alarms(self) -> float:
        return self.flagged - self.caught

    @property
    def missed(self) -> float:
        return self.positives - self.caught

    @property
    def cleared(self) -> float:
        return self.rows - self.flagged - self.missed

    @property
    def precision(self) -> float:
        return _ratio(self.caught, self.flagged)

    @property
    def recall(self) -> float:
        return _ratio(self.caught, self.positives)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.caught, self.flagged + self.positives)

    @property
    def lift(self) -> float:
        return _ratio(self.precision, _ratio(self.positives, self.rows))

    @property
    def error(self) -> float:
        return _ratio(self.false_alarms + self.missed, self.rows)

    @property
    def precision_interval(self) -> tuple[float, float]:
        return wilson(round(self.caught), round(self.flagged))

    @property
    def recall_interval(self) -> tuple[float, float]:
        return wilson(round(self.caught), self.positives)

    def at_random(self) -> "Score":
        """What flagging as many rows at random would be expected to do."""
        return Score(
            self.flagged * _ratio(self.positives, self.rows), self.flagged, self.positives, self.rows
        )


class LabelCheck:
    """Clusters against a label: each alone, and any set of them flagged together.

    `by_fold` counts rows by fold, cluster and class.
    """

    def __init__(self, label: Label, by_fold: np.ndarray, seed: int) -> None:
        self.label, self.table, k = label, by_fold.sum(axis=0), by_fold.shape[1]
        self.ari = ari(self.table) if np.count_nonzero(self.table.sum(axis=0)) > 1 else 0.0
        self._folds = label.rows_and_positives(by_fold)
        self._counts = self._folds.sum(axis=0)
        self.rows, self.positives = (int(total) for total in self._counts.sum(axis=0))
        self.base_rate = _ratio(self.positives, self.rows)
        self.clusters = [self.score([cluster]) for cluster in range(k)]
        self.ranking = _ranking(self._counts)
        self.p_value = self._shuffled(engine.generator(seed, "shuffled label", k))

    @classmethod
    def of(cls, label: Label, labels: np.ndarray, k: int, seed: int) -> "LabelCheck":
        return cls(label, label.tally(labels, k), seed)

    @property
    def is_mixed(self) -> bool:
        """Whether the rows have both positives and others, so that there is anything to find."""
        return 0 < self.positives < self.rows

    @property
    def best(self) -> int:
        """The cluster whose rate is surely highest: by the foot of its interval, not by a lucky few rows."""
        return int(np.argmax([s.precision_interval[0] if s.lift >= 1 else 0 for s in self.clusters]))

    @property
    def is_telling(self) -> bool:
        """Whether rates differ by more than chance, and by enough to matter."""
        if self.p_value >= SIGNIFICANT:
            return False
        rates = np.array([score.precision for score in self.clusters if score.flagged])
        # 99% against 90% is little for the positives, but tenfold for the others.
        return any(side.max() >= USEFUL_LIFT * side.min() for side in (rates, 1 - rates))

    def score(self, flagged: Collection[int]) -> Score:
        size, caught = self._counts[sorted(set(flagged))].sum(axis=0)
        return Score(int(caught), int(size), self.positives, self.rows)

    def best_flagged(self) -> list[int]:
        """The set of clusters with the best F1."""
        return _best_set(self._counts)

    def curve(self) -> list[Score]:
        """Scores as clusters are flagged one after another, highest rate first."""
        return [self.score(self.ranking[: n + 1]) for n in range(len(self.ranking))]

    def cross_validated(self, n_flagged: int | None = None) -> Score:
        """Clusters chosen on four fifths of the labels and scored on the rest, five times over.

        The choice is the `n_flagged` with the highest rates or, if None, the set with the best F1.
        """
        size, caught = 0, 0
        for held_out in self._folds:
            seen = self._counts - held_out
            chosen = _best_set(seen) if n_flagged is None else _ranking(seen)[:n_flagged]
            size, caught = size + held_out[chosen, 0].sum(), caught + held_out[chosen, 1].sum()
        return Score(int(caught), int(size), self.positives, self.rows)

    def cross_validated_like(self, flagged: Collection[int]) -> Score:
        """For the way these were chosen: by the best F1 if they are that set, otherwise by their number."""
        return self.cross_validated(None if set(flagged) == set(self.best_flagged()) else len(flagged))

    def _shuffled(self, rng: np.random.Generator) -> float:
        """The share of shuffled labels that differ as much between clusters, by chi-square."""
        sizes, hits = self._counts[self._counts[:, 0] > 0].T
        if not self.is_mixed:
            return 1.0
        if self.rows < _MOST_SHUFFLED:
            shuffled = rng.multivariate_hypergeometric(sizes, self.positives, SHUFFLES)
        else:
            shuffled = rng.multinomial(self.positives, sizes / self.rows, SHUFFLES)
        draws = np.vstack([hits, shuffled])
        chi = ((draws - sizes * self.base_rate) ** 2 / sizes).sum(axis=1)
        return float(np.mean(chi >= chi[0] * (1 - 1e-12)))


def _ranking(counts: np.ndarray) -> list[int]:
    size, caught = counts.T
    return np.lexsort((size == 0, -caught / np.maximum(size, 1))).tolist()


def _best_set(counts: np.ndarray) -> list[int]:
    order = _ranking(counts)
    size, caught = counts[order].cumsum(axis=0).T
    f1 = caught / np.maximum(size + caught[-1], 1)
    # Flagging every cluster is no choice at all, however it scores.
    return order[: int(f1[: max(1, np.count_nonzero(counts[:, 0]) - 1)].argmax()) + 1]
