"""A short rule in original units for each segment, from a shallow tree, measured on all rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from segmentation.core import progress, weighted
from segmentation.description.questions import said
from segmentation.evaluation.evidence import Evidence
from segmentation.features.variables import Variable

DEPTH = 3
MOST_LEVELS = 20
# Another condition has to earn its place: this much F1.
WORTH_A_CONDITION = 0.02


@dataclass(frozen=True, eq=False)
class Condition:
    """``low < value <= high``, which no blank satisfies; for a category, of being (1) or not (0) `level`."""

    variable: Variable
    subject: str
    level: int | None = None
    low: float = -np.inf
    high: float = np.inf

    def values(self, rows: np.ndarray) -> np.ndarray:
        values = self.variable.values[rows]
        return values if self.level is None else np.where(np.isnan(values), np.nan, values == self.level)

    def holds(self, rows: np.ndarray) -> np.ndarray:
        values = self.values(rows)
        return (values > self.low) & (values <= self.high)

    @cached_property
    def text(self) -> str:
        variable = self.variable
        if self.level is not None:
            return variable.level_words(self.level, holds=self.low > -np.inf, subject=self.subject)
        if variable.order and not variable.order.is_bare:
            return f"{self.subject} is {variable.order.between(self.low, self.high)}"
        known = variable.values.compress((variable.values > self.low) & (variable.values <= self.high))
        first, last = (known.min(), known.max()) if known.size else (self.low, self.high)
        bounds = [(word, at) for word, at in (("over", self.low), ("up to", self.high)) if np.isfinite(at)]
        span = " ".join(f"{word} {variable.format(at, digits=12)}" for word, at in bounds)
        is_run = len(bounds) == 2 and (first, last) == (self.low + 1, self.high)
        if first == last:
            span = f"is {variable.format(first, digits=12)}"
        elif is_run and (variable.is_year or last < 100):
            span = f"from {variable.format(first)} to {variable.format(last)}"
        return f"{self.subject} {span} {variable.counted_from}".rstrip()


@dataclass(frozen=True)
class Rule:
    """`precision`: of rows that meet the rule, the share in the segment. `coverage`: the reverse."""

    conditions: tuple[Condition, ...]
    precision: float
    coverage: float

    @property
    def text(self) -> str:
        return " and ".join(condition.text for condition in self.conditions) or "any row"


def find_rules(evidence: Evidence, features: list[Variable]) -> list[Rule]:
    sample, index = evidence.shown(), evidence.rows.index
    tree, rules = _Tree(features, index[sample.rows], sample.weights), []
    for cluster in range(evidence.k):
        progress.report("Finding a rule for each segment", cluster / evidence.k)
        best = tree.best_node(evidence.labels[sample.rows] == cluster)
        met = np.logical_and.reduce([np.ones(index.size, bool), *(c.holds(index) for c in best)])
        masses = np.bincount(evidence.labels[met], evidence.rows.weights[met], evidence.k)
        hits, size = float(masses[cluster]), float(evidence.masses[cluster])
        rules.append(Rule(best, hits / float(masses.sum() or 1), hits / (size or 1)))
    return rules


class _Tree:
    """A Gini tree of one cluster against the rest. Unlike scikit-learn's, it splits at round numbers, and
    sends a blank down neither side, so that a node holds just the rows that meet its words.
    """

    def __init__(self, features: list[Variable], rows: np.ndarray, weights: np.ndarray) -> None:
        self.rows, self.weights = rows, weighted.shares(weights)
        self.candidates: list[Condition] = []
        for variable in features:
            levels = [None] if variable.is_measured else list(variable.telling_levels)[:MOST_LEVELS]
            subject = said(variable, among=features) if " " in variable.spoken else variable.spoken
            self.candidates += [Condition(variable, subject, level) for level in levels]
        values = [candidate.values(rows) for candidate in self.candidates]
        self.distinct = [np.unique(column[~np.isnan(column)]) for column in values]
        self.ranked = [(np.searchsorted(d, v), d) for d, v in zip(self.distinct, values, strict=True)]

    def best_node(self, inside: np.ndarray) -> tuple[Condition, ...]:
        wanted = self.weights * inside

        def merit(node: _Node) -> float:
            f1 = 2 * wanted[node.at].sum() / (self.weights[node.at].sum() + wanted.sum())
            return float(weighted.settled(f1 - WORTH_A_CONDITION * len(node.path)))

        level, nodes = [_Node({}, np.arange(inside.size))], []
        for _ in range(DEPTH):
            level = [child for node in level for child in self._children(node, wanted)]
            nodes += level
        return tuple(max(nodes, key=merit).path.values()) if nodes else ()

    def _children(self, node: "_Node", wanted: np.ndarray) -> list["_Node"]:
        weights, wanted = self.weights[node.at], wanted[node.at]
        if not 0 < np.count_nonzero(wanted) < wanted.size:
            return []
        splits = [_best_split(r[node.at], d.size, weights, wanted) for r, d in self.ranked]
        j = max(range(len(splits)), key=lambda j: splits[j][0])
        if not splits[j][0]:
            return []
        cut, so_far = _round_between(self.distinct[j], splits[j][1]), node.path.get(j, self.candidates[j])
        sides = replace(so_far, high=min(cut, so_far.high)), replace(so_far, low=max(cut, so_far.low))
        return [_Node(node.path | {j: side}, node.at[side.holds(self.rows[node.at])]) for side in sides]


class _Node(NamedTuple):
    path: dict[int, Condition]
    at: np.ndarray


def _best_split(ranks: np.ndarray, most: int, weights: np.ndarray, wanted: np.ndarray) -> tuple[float, int]:
    """The purest split's merit, and the last rank on its low side. Blanks have the rank `most`."""
    size, hits = (np.bincount(ranks, w, most + 1)[:most].cumsum() for w in (weights, wanted))
    at = np.flatnonzero((size > 0) & (size < size[-1:]))
    if not at.size:
        return 0.0, 0
    purity = weighted.settled(hits[at] ** 2 / size[at] + (hits[-1] - hits[at]) ** 2 / (size[-1] - size[at]))
    return float(purity.max()), int(at[purity.argmax()])


def _round_between(values: np.ndarray, at: int) -> float:
    """The roundest number that cuts after ``values[at]``, give or take a few of many values."""
    slack = values.size // 200
    low, high = values[max(0, at - slack)], values[min(values.size - 1, at + 1 + slack)]
    if low <= 0 < high:
        return 0.0
    for digits in range(1, 13):
        for near in ((values[at] + values[at + 1]) / 2, values[at]):
            rounded = float(f"{near:.{digits}g}")
            if low <= rounded < high and (slack or near == values[at] or low % 1):
                return rounded
    return float(values[at])
