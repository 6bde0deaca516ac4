"""What the clusters say about a label that took no part in the fit."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from segmentation import engine
from segmentation.core.weighted import ROUNDING, settled
from segmentation.evaluation.agreement import ari
from segmentation.features.target import MASS, ROWS, SQUARES, Label

SHUFFLES = 2_000
SIGNIFICANT = 0.01
USEFUL_LIFT = 1.2
# NumPy draws without replacement only from fewer rows than this.
_MOST_SHUFFLED = 10**9
_Z = 1.959964


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """The 95% Wilson interval of a share."""
    if not trials:
        return 0.0, 1.0
    middle = (hits + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(max(0, hits * (trials - hits)) / trials + _Z**2 / 4) / (trials + _Z**2)
    return float(max(0, middle - half)), float(min(1, middle + half))


def _effective(sums: np.ndarray) -> np.ndarray:
    """Kish's n, from the last axis of a tally."""
    return sums[..., MASS] * (sums[..., MASS] / np.where(sums[..., SQUARES] > 0, sums[..., SQUARES], 1))


@dataclass(frozen=True)
class Score:
    """The confusion matrix of flagging `flagged` of `rows` rows and catching `caught` of `positives`.

    Those count rows. If rows are weighted, every ratio comes from `by_weight`, the same matrix in weights,
    and the intervals from `effective`: Kish's n of the flagged rows and of the positives.
    """

    caught: float
    flagged: float
    positives: float
    rows: float
    by_weight: "Score | None" = None
    effective: tuple[float, float] | None = None

    @classmethod
    def of(cls, flagged: np.ndarray, whole: np.ndarray) -> "Score":
        """From what `Label.sums` gives for the flagged rows and for all."""
        sums = np.array([flagged[1], flagged[0], whole[1], whole[0]])
        (caught, size, positives, rows), masses = map(round, sums[:, ROWS].tolist()), sums[:, MASS].tolist()
        if (sums == sums[:, :1]).all():
            return cls(caught, size, positives, rows)
        return cls(caught, size, positives, rows, cls(*masses), tuple(_effective(sums[1:3]).tolist()))

    @property
    def _masses(self) -> "Score":
        return self.by_weight or self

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
    def base_rate(self) -> float:
        return _ratio(self._masses.positives, self._masses.rows)

    @property
    def precision(self) -> float:
        return _ratio(self._masses.caught, self._masses.flagged)

    @property
    def recall(self) -> float:
        return _ratio(self._masses.caught, self._masses.positives)

    @property
    def f1(self) -> float:
        return _ratio(2 * self._masses.caught, self._masses.flagged + self._masses.positives)

    @property
    def lift(self) -> float:
        return _ratio(self.precision, self.base_rate)

    @property
    def error(self) -> float:
        return _ratio(self._masses.false_alarms + self._masses.missed, self._masses.rows)

    @property
    def precision_interval(self) -> tuple[float, float]:
        trials = self.effective[0] if self.effective else self.flagged
        return wilson(self.precision * trials, trials)

    @property
    def recall_interval(self) -> tuple[float, float]:
        trials = self.effective[1] if self.effective else self.positives
        return wilson(self.recall * trials, trials)

    def at_random(self) -> "Score":
        """What flagging as many rows at random would be expected to do."""
        caught = self.flagged * _ratio(self.positives, self.rows)
        return replace(self, caught=caught, by_weight=self.by_weight and self.by_weight.at_random())


class LabelCheck:
    """Clusters against a label: each alone, and any set of them flagged together.

    `by_fold` is as `Label.tally` gives it. `table` counts rows by cluster and class.
    """

    def __init__(self, label: Label, by_fold: np.ndarray, seed: int) -> None:
        tally, k = by_fold.sum(axis=0), by_fold.shape[1]
        self.label, self.table = label, tally[..., ROWS].astype(np.int64)
        self.ari = ari(tally[..., MASS]) if np.count_nonzero(self.table.sum(axis=0)) > 1 else 0.0
        self._folds = label.rows_and_positives(by_fold)
        self._counts = self._folds.sum(axis=0)
        self._whole = self._counts.sum(axis=0)
        self.rows, self.positives = (int(total) for total in self._whole[:, ROWS])
        self.base_rate = self.score([]).base_rate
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
        return int(
            np.argmax([s.precision_interval[0] if s.lift >= 1 - ROUNDING else 0 for s in self.clusters])
        )

    @property
    def is_telling(self) -> bool:
        """Whether rates differ by more than chance, and by enough to matter."""
        if self.p_value >= SIGNIFICANT:
            return False
        rates = np.array([score.precision for score in self.clusters if score.flagged])
        # 99% against 90% is little for the positives, but tenfold for the others.
        return any(side.max() >= USEFUL_LIFT * side.min() for side in (rates, 1 - rates))

    def score(self, flagged: Collection[int]) -> Score:
        return Score.of(self._counts[sorted(set(flagged))].sum(axis=0), self._whole)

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
        flagged = np.zeros_like(self._whole)
        for fold, held_out in enumerate(self._folds):
            seen = np.delete(self._folds, fold, axis=0).sum(axis=0)
            chosen = _best_set(seen) if n_flagged is None else _ranking(seen)[:n_flagged]
            flagged += held_out[chosen].sum(axis=0)
        return Score.of(flagged, self._whole)

    def cross_validated_like(self, flagged: Collection[int]) -> Score:
        """For the way these were chosen: by the best F1 if they are that set, otherwise by their number."""
        return self.cross_validated(None if set(flagged) == set(self.best_flagged()) else len(flagged))

    def _shuffled(self, rng: np.random.Generator) -> float:
        """The share of shuffled labels that differ as much between clusters, by chi-square."""
        if not self.is_mixed:
            return 1.0
        sizes, hits = self._effective_table()
        rows = int(sizes.sum())
        positives = int(np.clip(round(hits.sum()), 1, rows))
        if rows < _MOST_SHUFFLED:
            shuffled = rng.multivariate_hypergeometric(sizes, positives, SHUFFLES)
        else:
            shuffled = rng.multinomial(positives, sizes / rows, SHUFFLES)
        draws = np.vstack([hits, shuffled])
        chi = ((draws - sizes * draws.sum(axis=1, keepdims=True) / rows) ** 2 / sizes).sum(axis=1)
        return float(np.mean(chi >= chi[0] * (1 - 1e-10)))

    def _effective_table(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's rows and positives in an unweighted table with the same rates and precision."""
        own, caught = self._counts[self._counts[:, 0, ROWS] > 0].swapaxes(0, 1)
        # Kish's n takes the weights to be unrelated to the label. This corrects for heavy or light positives.
        rate, squares = self.base_rate, self._whole[1, SQUARES] / self._whole[0, SQUARES]
        effect = (squares * (1 - rate) ** 2 + (1 - squares) * rate**2) / (rate * (1 - rate))
        sizes = np.clip(np.rint((_effective(own) / effect).round(6)), 1, own[:, ROWS]).astype(np.int64)
        return sizes, (sizes * (caught[:, MASS] / own[:, MASS])).round(9)


def _ranking(counts: np.ndarray) -> list[int]:
    size, caught = counts[..., MASS].T
    return np.lexsort((size == 0, -settled(caught / np.where(size > 0, size, 1)))).tolist()


def _best_set(counts: np.ndarray) -> list[int]:
    order = _ranking(counts)
    size, caught = counts[order, :, MASS].cumsum(axis=0).T
    f1 = settled(caught / np.maximum(size + caught[-1], 1e-300))
    # Flagging every cluster is no choice at all, however it scores.
    return order[: int(f1[: max(1, np.count_nonzero(counts[:, 0, ROWS]) - 1)].argmax()) + 1]
