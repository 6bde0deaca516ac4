"""What each row's value should be, learned from other rows by a fit that odd values cannot pull along."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # Its parts load on first use.

from segmentation.core import progress
from segmentation.core.threads import parallel_map
from segmentation.evaluation.clues import Clue

MOST_LEARNED = 60_000
# With fewer rows, trees find nothing that the sum of effects has missed.
TREES_FROM = 2_000
_ROUNDS = 4
_TIGHT = 0.1
_REPOSTS = 3
_NEARBY = 1_000


@dataclass(frozen=True, eq=False)
class Expectation:
    """`effects` has, for each clue, what each of its groups adds."""

    values: np.ndarray
    clues: Sequence[Clue]
    effects: list[np.ndarray]

    def alike(self, rows: np.ndarray, among: np.ndarray, count: int) -> list[np.ndarray]:
        """For each of `rows`, those of `among` that differ least from it in what bears on the value."""
        among = among[np.argsort(self.values[among], kind="stable")]
        found = []
        for row, at in zip(rows, np.searchsorted(self.values[among], self.values[rows]), strict=True):
            near = among[max(0, at - _NEARBY) : at + _NEARBY]
            distance = np.zeros(near.size)
            for clue, effects in zip(self.clues, self.effects, strict=True):
                own, others = clue.groups[row], clue.groups[near]
                distance += np.abs(effects[others] - effects[own])
                if not clue.is_measured:
                    # Two brands may be worth the same, and still not be alike.
                    distance += effects.std() * (others != own)
            found.append(near[np.argsort(distance, kind="stable")[:count]])
        return found


def expect(clues: Sequence[Clue], values: np.ndarray, *, seed: int) -> Expectation:
    """Each row's from the folds that it is not in. Rows whose value is NaN teach nothing."""
    known = np.count_nonzero(~np.isnan(values))
    n_folds = 10 if known < TREES_FROM else 5 if known < MOST_LEARNED else 2
    folds, order = _folds(clues, values, n_folds, seed)
    order = order[~np.isnan(values[order])]
    expected = np.empty(values.size)

    def learn(fold: int) -> list[np.ndarray]:
        progress.report("Learning what like rows are worth", fold / n_folds)
        taught, asked = order[folds[order] != fold][:MOST_LEARNED], np.flatnonzero(folds == fold)
        middle = np.median(values[taught])
        effects = _effects(clues, taught, values[taught] - middle)
        expected[asked] = middle + _summed(clues, effects, asked)
        if known >= TREES_FROM and asked.size:
            expected[asked] += _interactions(clues, effects, taught, values[taught] - middle, asked)
        return effects

    # Small fits are mostly Python, which threads would only slow.
    each: Callable = parallel_map if known >= MOST_LEARNED else map
    return Expectation(expected, clues, list(each(learn, range(n_folds)))[-1])


def _folds(
    clues: Sequence[Clue], values: np.ndarray, n_folds: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's fold, and the rows shuffled. Neither depends on the order of the table.

    Like rows are dealt to different folds, but a listing that was posted twice must not vouch for itself.
    """
    key = np.full(values.size, seed, np.uint64)
    for clue in clues:
        key = pd.util.hash_array(key + clue.groups.astype(np.uint64))
    order = np.lexsort((values, key))
    key, is_new = key[order], np.ones(values.size, bool)
    is_first = np.append(True, key[1:] != key[:-1])
    copies = np.cumsum(is_first | (np.diff(values[order], prepend=np.nan) != 0))
    times = np.bincount(copies)[copies]
    # In a price list, where most rows repeat, repeating is what tells the usual price.
    if np.mean(times > 1) < 0.3:
        is_new = (times > _REPOSTS) | (np.diff(copies, prepend=0) > 0)
    turns = np.cumsum(is_new)
    turns = (turns - np.maximum.accumulate(turns * is_first)).astype(np.uint64)
    folds = np.empty(values.size, np.int8)
    folds[order] = (key % np.uint64(n_folds) + turns) % np.uint64(n_folds)
    return folds, order[np.argsort(pd.util.hash_array(key + turns), kind="stable")]


def _effects(clues: Sequence[Clue], rows: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    """Ridge regression, with Cauchy's weights on the rows."""
    starts = np.cumsum([0, *(clue.terms.shape[0] for clue in clues)])
    groups = np.column_stack([clue.groups[rows] + at for clue, at in zip(clues, starts, strict=False)])
    seen, places = np.unique(groups, return_inverse=True)
    members = scipy.sparse.csr_array(
        (np.ones(groups.size), places.ravel(), len(clues) * np.arange(rows.size + 1))
    )
    every = scipy.sparse.block_diag([clue.terms for clue in clues], format="csr")
    terms = every[seen]
    weights, found = np.ones(rows.size), np.zeros(terms.shape[1])
    for _ in range(_ROUNDS):
        found = _ridge(members, terms, values, weights, found)
        errors = values - members @ (terms @ found)
        spread = spread_of(errors)
        # Where values hardly scatter, as in a price list, effects need little shrinking.
        weights = max(1, (_TIGHT / spread) ** 2) / (1 + (errors / (3 * spread)) ** 2)
    return np.split(every @ found, starts[1:-1])


def _ridge(
    members: scipy.sparse.csr_array,
    terms: scipy.sparse.csr_array,
    y: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """The rows' terms, ``members @ terms``, are too many to write out."""
    from scipy.sparse.linalg import LinearOperator, cg

    to_groups, to_terms, shape = members.T, terms.T, (start.size, start.size)
    normal = LinearOperator(shape, lambda b: to_terms @ (to_groups @ (weights * (members @ (terms @ b)))) + b)
    scales = scipy.sparse.diags_array(1 / (to_terms.power(2) @ (to_groups @ weights) + 1))
    return cg(normal, to_terms @ (to_groups @ (weights * y)), start, rtol=1e-4, maxiter=200, M=scales)[0]


def _summed(clues: Sequence[Clue], effects: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.sum([own[clue.groups[rows]] for clue, own in zip(clues, effects, strict=True)], axis=0)


def _interactions(
    clues: Sequence[Clue],
    effects: list[np.ndarray],
    taught: np.ndarray,
    values: np.ndarray,
    asked: np.ndarray,
) -> np.ndarray:
    """What boosted trees add, as when one brand ages faster than another."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    def inputs(rows: np.ndarray) -> np.ndarray:
        each = (
            clue.groups[rows] if clue.is_measured else own[clue.groups[rows]]
            for clue, own in zip(clues, effects, strict=True)
        )
        return np.column_stack([*each, _summed(clues, effects, rows)])

    errors = values - _summed(clues, effects, taught)
    reach = 3 * spread_of(errors)
    is_large = taught.size >= 10 * TREES_FROM
    trees = HistGradientBoostingRegressor(
        max_iter=100 if is_large else 40, max_leaf_nodes=31 if is_large else 8, early_stopping=False
    )
    # OpenMP's threads wait by spinning, which on a busy machine takes ten times as long.
    with threadpool_limits(1, "openmp"):
        return trees.fit(inputs(taught), errors.clip(-reach, reach)).predict(inputs(asked))


def spread_of(errors: np.ndarray) -> float:
    """A standard deviation that odd values do not widen. Of logs, so never less than 1%."""
    return max(0.01, 1.4826 * float(np.median(np.abs(errors - np.median(errors)))))
