"""Crosstabs: how the segments differ in the columns that took no part in making them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from segmentation.core import phrases, progress, weighted
from segmentation.description.facts import Facts
from segmentation.evaluation import significance
from segmentation.evaluation.evidence import Evidence
from segmentation.evaluation.significance import Counts, FTest, Means
from segmentation.features.answers.batteries import is_question
from segmentation.features.answers.codes import codes_of, is_counted
from segmentation.features.encoders.category import CategoryEncoder
from segmentation.features.encoders.ordered import OrderedVariable
from segmentation.features.headings import named_as_code
from segmentation.features.lineage import made_from
from segmentation.features.population import Population
from segmentation.features.roles import having
from segmentation.features.variables import Variable
from segmentation.tables import Column

MOST_LEVELS = 50
OTHER = "(all others)"
# Cohen's bounds for a correlation, by which Cramér's V and eta are read too.
_SIZES = ((0.5, "large"), (0.3, "medium"), (0.1, "small"), (0, "slight"))


@dataclass(frozen=True, eq=False)
class Line:
    """A mean, or the share of a `level`. `values` has one for each segment and then one for all rows.

    `effects` are the segments' distances from all rows, in standard deviations. `p` tests each against the
    rest, and `marks` is 1 or -1 where it is surely higher or lower. A level that `is_rare` might point to a
    person. `has_index` is false where 0 does not mean "none", so that a ratio would say nothing.
    """

    level: str | None
    values: np.ndarray
    effects: np.ndarray
    p: np.ndarray
    marks: np.ndarray
    has_index: bool = True
    is_rare: bool = False
    is_summary: bool = False

    @property
    def index(self) -> np.ndarray:
        """Each segment's value, where that of all rows is 100."""
        return 100 * self.values[:-1] / ((self.has_index and self.values[-1]) or np.nan)


@dataclass(frozen=True, eq=False)
class Crosstab:
    """One column by segment. `rows` counts those with a value, unweighted, and ends with their total."""

    variable: Variable
    lines: tuple[Line, ...]
    rows: np.ndarray
    test: FTest
    effect: float
    differs: bool = False

    @property
    def size(self) -> str:
        """The effect in a word."""
        return next(word for least, word in _SIZES if round(self.effect, 2) >= least)

    def marked(self, rate: float) -> "Crosstab":
        """As one that differs, with this share of false marks allowed."""
        found = significance.discoveries(np.array([line.p for line in self.lines]), rate)
        lines = (
            replace(line, marks=np.where(sure, np.sign(line.effects), 0).astype(int))
            for line, sure in zip(self.lines, found, strict=True)
        )
        return replace(self, lines=tuple(lines), differs=True)


def crossed(result: Facts) -> list[Crosstab]:
    """Those that differ come first, and then the larger effect."""
    return result.remember("crosstabs", lambda: _cross_all(result.population, result.evidence))


def _cross_all(population: Population, evidence: Evidence) -> list[Crosstab]:
    prepared, echoes = evidence.rows, echoing(population)
    names = [name for name in others(population) if name not in echoes]
    clusters = prepared.spread(evidence.labels, -1).astype(np.intp)
    weights = prepared.spread(prepared.weights, 0)
    found = []
    for done, name in enumerate(names):
        progress.report("Testing the other columns", done / len(names))
        variable = _variable(population, name)
        rows = np.flatnonzero((clusters >= 0) & ~np.isnan(variable.values))
        if rows.size and (crosstab := _cross(variable, rows, clusters[rows], weights[rows], evidence.k)):
            found.append(crosstab)
    p = np.array([crosstab.test.p for crosstab in found])
    differ = significance.discoveries(p)
    # Benjamini and Bogomolov: only the chosen columns get marks, at a rate that pays for the choice.
    rate = significance.FALSE_DISCOVERIES * differ.sum() / max(1, np.isfinite(p).sum())
    found = [c.marked(rate) if differs else c for c, differs in zip(found, differ, strict=True)]
    return sorted(found, key=lambda c: (not c.differs, -round(c.effect, 9), c.variable.name))


def others(population: Population) -> list[str]:
    return [*having("descriptor", population.roles), *having("label", population.roles)]


def echoing(population: Population) -> list[str]:
    """The descriptors that share a source with a feature or the weight, and so differ by construction."""

    def sources(name: str) -> set[str]:
        return {name, *made_from(population.dataset, [name])}

    features = having("feature", population.roles)
    used = set().union(*map(sources, filter(None, [*features, population.recipe.row_weight])))
    used |= {tick.source for tick in population.preparation().ticks.values()}
    return [name for name in others(population) if sources(name) & used]


def _variable(population: Population, name: str) -> Variable:
    """Numbers that are codes, or have only two values, are read as categories: their mean says little."""
    variable, column = population.variable(name), population.dataset.column(name)
    if not variable.is_quantity or variable.order:
        return variable
    low, high = np.fmin.reduce(variable.values), np.fmax.reduce(variable.values)
    is_code = named_as_code(column) or _is_choice(column, variable)
    if not is_code and ((variable.values > low) & (variable.values < high)).any():
        return variable
    coded = CategoryEncoder.variable(column, population.recipe)
    return replace(
        coded, values=np.where(np.isnan(variable.values), np.nan, coded.values), alias=variable.alias
    )


def _is_choice(column: Column, variable: Variable) -> bool:
    """Whether it is a question whose answers are numbered from 1, as parties or regions may be."""
    if not is_question(column) or is_counted(column) or variable.battery:
        return False
    codes = sorted(set(codes_of(column) or ()).difference(variable.unknown))
    return 0 < len(codes) < 10 and codes == list(range(1, len(codes) + 1))


def _cross(
    variable: Variable, rows: np.ndarray, clusters: np.ndarray, weights: np.ndarray, k: int
) -> Crosstab | None:
    """Of these rows, which have a value. None if nothing could be shown."""

    def counted(positions: np.ndarray, levels: int) -> Counts:
        sums = (None, weights, weights * weights)
        return Counts(*(weighted.crosstab(positions[rows], clusters, (levels, k), weights=w) for w in sums))

    sizes = np.append(np.bincount(clusters, minlength=k), rows.size)
    if not variable.is_measured:
        names, counts = _pooled(variable, counted(variable.values, len(variable.levels)))
        test, cells = significance.compare_shares(counts)
        lines = tuple(_shares(names, counts, cells))
        if all(line.level == OTHER for line in lines):
            return None
        return Crosstab(variable, lines, sizes, test, significance.cramers_v(counts))
    values = variable.values[rows]
    means = Means.of(values, clusters, weights, k)
    test, cells = significance.compare_means(means)
    effects = np.nan_to_num(means.means - means.overall) / (np.sqrt(means.spread) or 1)
    is_amount = variable.is_quantity and not (variable.is_year or variable.order) and values.min() >= 0
    lines = (Line(None, np.append(means.means, means.overall), effects, cells, np.zeros(k, int), is_amount),)
    if isinstance(variable, OrderedVariable):
        order = variable.order
        if len(order.labels) > 3 and not order.is_amount:
            top = counted(variable.top_two, 2)
            name = f"Top two: {variable.top_words}"
            lines += tuple(replace(line, is_summary=True) for line in _tested_shares([None, name], top))
        lines += tuple(_tested_shares(order.labels, counted(variable.positions, len(order.labels))))
    return Crosstab(variable, lines, sizes, test, significance.eta(means))


def _pooled(variable: Variable, counts: Counts) -> tuple[list[str | None], Counts]:
    """The commonest levels and one for all others. A level that needs no line, such as "no", has no name."""
    telling = variable.telling_levels
    names = [level if at in telling else None for at, level in enumerate(variable.levels)]
    if len(telling) < len(names):
        return names, counts
    rows = counts.rows.sum(axis=1)
    order = np.argsort(-weighted.shares(counts.weights.sum(axis=1)).round(12), kind="stable")
    # A named level of a single row might point to one person.
    own = order[rows[order] > 1][:MOST_LEVELS]
    if all(variable.levels[at].isdecimal() for at in own):
        own = own[np.argsort([float(variable.levels[at]) for at in own])]
    rest = np.setdiff1d(order, own)
    pooled = Counts(*(np.vstack([sums[own], sums[rest].sum(axis=0)]) for sums in counts))
    return [*(names[at] for at in own), OTHER if rows[rest].any() else None], pooled


def _tested_shares(names: Sequence[str | None], counts: Counts) -> Iterator[Line]:
    return _shares(names, counts, significance.share_against_rest(counts))


def _shares(names: Sequence[str | None], counts: Counts, cells: np.ndarray) -> Iterator[Line]:
    masses = np.column_stack([counts.weights, counts.weights.sum(axis=1)])
    shares = np.apply_along_axis(weighted.shares, 0, masses).clip(0, 1)
    angles = 2 * np.arcsin(np.sqrt(shares))
    effects, rows = np.nan_to_num(angles[:, :-1] - angles[:, -1:]), counts.rows.sum(axis=1)
    # The "yes" of a yes/no column, and the pool of all others, are nobody's own words.
    is_anonymous = [name == OTHER or (len(names) == 2 and names[0] is None) for name in names]
    for at, name in enumerate(names):
        if name is not None:
            is_rare = not (is_anonymous[at] or (shares[at, -1] >= 0.02 and rows[at] >= 15))
            yield Line(
                name, shares[at], effects[at], cells[at], np.zeros(cells.shape[1], int), is_rare=is_rare
            )


def finding(crosstabs: Sequence[Crosstab]) -> str | None:
    tested = [crosstab for crosstab in crosstabs if np.isfinite(crosstab.test.p)]
    if not tested:
        return None
    differing = [crosstab for crosstab in tested if crosstab.differs]
    columns = f"{phrases.count(len(tested), 'column')} that took no part in the fit"
    if not differing:
        which = f"any of the {columns}" if tested[1:] else _quoted(tested[0].variable)
        return f"The segments differ no more than chance would have them in {which}."
    top = [f"{_quoted(c.variable)} (a {c.size} difference)" for c in differing[:1]]
    top += [f"{_quoted(c.variable)} ({c.size})" for c in differing[1:3]]
    if len(tested) == 1:
        return f"The segments also differ in {top[0]}, which took no part in the fit."
    if len(differing) < len(tested):
        columns = f"{len(differing):,} of the {columns}"
    else:
        columns = f"all {columns}" if tested[2:] else columns.replace("2", "both", 1)
    most = ", most in" if differing[3:] else ":"
    return f"The segments also differ in {columns}{most} {phrases.listing(top)}."


def heading(variable: Variable) -> str:
    """In words: "Internet service" for InternetService."""
    words = phrases.capitalised(variable.spoken)
    return (
        variable.title.replace(variable.name, words, 1)
        if " " in words and not variable.alias
        else variable.title
    )


def _quoted(variable: Variable) -> str:
    return phrases.excerpt(heading(variable))


def as_frame(crosstabs: Sequence[Crosstab]) -> pd.DataFrame:
    rows = [
        (c.variable.name, line.level, at + 1, line.values[at], line.values[-1], index, c.test.p, *more)
        for c in crosstabs
        for line in c.lines
        for at, index in enumerate(line.index)
        for more in [(c.differs, line.marks[at], c.effect, c.rows[at], *c.test[:3])]
    ]
    names = ["column", "level", "segment", "value", "overall", "index", "p"]
    return pd.DataFrame(rows, columns=[*names, "differs", "mark", "effect", "rows", "f", "df", "df_error"])


def as_json(crosstabs: Sequence[Crosstab]) -> list[dict[str, Any]]:
    def plain(values: Sequence[float] | np.ndarray) -> list[float | None]:
        return [float(value) if np.isfinite(value) else None for value in values]

    def line(found: Line) -> dict[str, Any]:
        *values, overall = plain(found.values)
        return {"level": found.level, "values": values, "overall": overall, "marks": found.marks.tolist()}

    return [
        {"column": c.variable.name, "differs": c.differs, "effect": c.effect}
        | dict(zip(FTest._fields, plain(c.test), strict=True))
        | {"rows": c.rows[:-1].tolist(), "lines": [line(found) for found in c.lines]}
        for c in crosstabs
    ]
