"""The rival that segments have to beat: the best rule on a single column."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from segmentation.core import progress
from segmentation.core.threads import parallel_map
from segmentation.core.weighted import Distribution, settled
from segmentation.evaluation.labels import Score
from segmentation.features.population import Population
from segmentation.features.target import FOLDS, MASS, Label
from segmentation.features.variables import Variable

THRESHOLDS = 500
_TAIL_THRESHOLDS = 100

# A column's rules: their counts as `Label.sums` gives them, and the words for one by its position.
_Rules = tuple[np.ndarray, Callable[[int], str]]


@dataclass(frozen=True)
class ColumnRule:
    """The rule with the best F1 on all rows, and how choosing a rule that way does on unseen rows."""

    text: str
    score: Score
    cross_validated: Score


def column_rule(population: Population) -> ColumnRule | None:
    """Among the features and descriptors, if there is a label."""
    if (label := population.label()) is None:
        return None
    variables, index = population.variables("feature", "descriptor").values(), population.prepared().index
    return population.remember("column rule", lambda: best_column_rule(label, variables, index))


def best_column_rule(label: Label, variables: Iterable[Variable], index: np.ndarray) -> ColumnRule:
    """Try a threshold either way on each number, and each level of each category."""
    totals = label.sums(np.zeros(index.size, np.intp), 1)
    families: list[_Rules] = [(totals * 0, lambda _: "no rule")]

    # The rows of each fold that are not positive, and those that are; each in input order, for speed.
    cell = np.full(index.max() + 1, 2 * FOLDS, np.int8)
    cell[index[label.rows]] = 2 * label.folds + (label.codes == label.positive)
    order, sizes = np.argsort(cell, kind="stable"), np.bincount(cell, minlength=2 * FOLDS + 1)
    rows, starts = order[: label.rows.size], sizes.cumsum()[: 2 * FOLDS - 1]
    weights = None if label.weights is None else np.bincount(index[label.rows], label.weights)[rows]

    def rules_on(variable: Variable) -> _Rules:
        if variable.is_measured:
            return _thresholds(variable, variable.values[rows], weights, starts)
        return _levels(label, variable, variable.values[index])

    progress.report("Looking for the best single-column rule")
    families += parallel_map(rules_on, variables)
    folds = np.concatenate([table for table, _ in families], axis=1)
    counts, whole = folds.sum(axis=0), totals.sum(axis=(0, 1))

    def best(seen: np.ndarray, among: np.ndarray) -> int:
        size, caught = seen[..., MASS].T
        return int(settled(caught / np.maximum(size + among[1, MASS], 1e-6)).argmax())

    unseen = [f[best(counts - f, whole - t[0])] for f, t in zip(folds, totals, strict=True)]
    winner = best(counts, whole)
    firsts = np.cumsum([0, *(table.shape[1] for table, _ in families)])
    family = int(np.searchsorted(firsts, winner, side="right")) - 1
    text = families[family][1](winner - firsts[family])
    return ColumnRule(text, Score.of(counts[winner], whole), Score.of(np.sum(unseen, axis=0), whole))


def _levels(label: Label, variable: Variable, values: np.ndarray) -> _Rules:
    blank = len(variable.levels)
    counts = label.sums(np.nan_to_num(values, nan=blank).astype(np.intp), blank + 1)
    return counts[:, :-1], variable.level_words


def _thresholds(
    variable: Variable, values: np.ndarray, weights: np.ndarray | None, starts: np.ndarray
) -> _Rules:
    """`starts` divides the rows into each fold's others and its positives."""
    edges = _edges(Distribution.of(values, weights))

    def reached(weights: np.ndarray | None) -> np.ndarray:
        """By fold, edge, and all rows or positives. No rule flags a blank."""
        parts = np.split(values, starts)
        own = [None] * len(parts) if weights is None else np.split(weights, starts)
        found = np.array([_up_to(Distribution.of(*part), edges) for part in zip(parts, own, strict=True)])
        return np.stack([found[::2] + found[1::2], found[1::2]], axis=-1)

    counts = reached(None)
    sums = [counts] * 3 if weights is None else [counts, reached(weights), reached(weights**2)]
    up_to = np.stack(sums, axis=-1)

    def text(rule: int) -> str:
        side, edge = divmod(rule, edges.size - 1)
        if variable.order and not variable.order.is_bare:
            low, high = (-np.inf, edges[edge], np.inf)[side : side + 2]
            return f"{variable.spoken} is {variable.order.between(low, high)}"
        return f"{variable.spoken} {('up to', 'over')[side]} {variable.format(edges[edge], digits=5)}"

    return np.concatenate([up_to[:, :-1], up_to[:, -1:] - up_to[:, :-1]], axis=1), text


def _up_to(known: Distribution, edges: np.ndarray) -> np.ndarray:
    return np.append(0, known.masses.cumsum())[known.values.searchsorted(edges, "right")]


def _edges(known: Distribution) -> np.ndarray:
    """Evenly by rank, and more finely towards both ends, where a rare label tends to sit."""
    if known.values.size <= THRESHOLDS:
        return known.values
    tail = np.geomspace(1, known.values.size, _TAIL_THRESHOLDS).astype(int)
    even = known.cuts(np.linspace(0, 1, THRESHOLDS))
    return np.unique(np.concatenate([even, known.values[tail - 1], known.values[-tail]]))
