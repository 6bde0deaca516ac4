"""Each row's value against that of like rows, and the suspects that fall far short of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation.core import phrases
from segmentation.core.lexicon import word_set
from segmentation.core.notices import Option, SegmentationError
from segmentation.evaluation.clues import Clue
from segmentation.evaluation.expected import Expectation, expect, spread_of
from segmentation.evaluation.labels import Score
from segmentation.features import circumstances
from segmentation.features.headings import is_personal, named_as_id
from segmentation.features.lineage import made_from
from segmentation.features.money import PRICE
from segmentation.features.people import are_names
from segmentation.features.population import Population
from segmentation.features.roles import Role
from segmentation.features.variables import Variable, categories
from segmentation.tables import Column
from segmentation.tables.reshaping import not_aside

FEWEST_ROWS, _FEWEST_BLANKS = 30, 10
HIGHEST_RATIO = 0.9
LIKE_ROWS, MOST_EXPLAINED = 3, 2_000
TELLS_LITTLE = 0.8
_PRICE_WORDS = PRICE | {"rent", "fare"}
# Amounts that are worked out from a price would vouch for a wrong one.
_FROM_PRICE = word_set(
    "discount saving savings commission fee fees tax vat margin profit total subtotal amount"
)
_BESIDE = word_set("pct percent rate line order sales net gross usd eur gbp")
_GOODS = word_set("sku product item article part model stock ean upc asin isbn")
_TITLES = (["name"], ["title"], ["listing", "name"])
_RESTATED = {"per", "log", "ln", "band", "range", "bucket", "bin", "tier", "class", "group", "rank", "ratio"}


class _Code(Variable):
    is_measured = False


@dataclass(frozen=True, eq=False)
class Peers:
    """The arrays are in input order, and NaN for a row that was set aside.

    `used` are the clues' columns, and `blanks` marks the rows without a value in each that has any.
    """

    variable: Variable
    used: list[str]
    expectation: Expectation
    row_numbers: np.ndarray
    is_aside: np.ndarray
    blanks: list[np.ndarray]

    @cached_property
    def expected(self) -> np.ndarray:
        return np.where(self.is_aside, np.nan, np.exp(self.expectation.values))

    @cached_property
    def ratio(self) -> np.ndarray:
        """A value of zero is more often "ask the seller" than a bargain, and has none."""
        return np.where(self.variable.values > 0, self.variable.values / self.expected, np.nan)

    @cached_property
    def ranked(self) -> np.ndarray:
        """The rows that have a ratio, lowest first."""
        return np.argsort(self.ratio, kind="stable")[: np.count_nonzero(~np.isnan(self.ratio))]

    @cached_property
    def spread(self) -> float:
        return spread_of(np.log(self.ratio[self.ratio > 0]))

    @property
    def limit(self) -> float:
        return _limit(self.spread)

    @cached_property
    def _limits(self) -> np.ndarray:
        """For each row. Those that lack a telling column scatter more, and have a lower one."""
        limits = np.full(self.ratio.size, self.limit)
        for is_blank in self.blanks:
            if np.count_nonzero(rows := is_blank & (self.ratio > 0)) >= _FEWEST_BLANKS:
                limits[rows] = limits[rows].clip(max=_limit(spread_of(np.log(self.ratio[rows]))))
        return limits

    @cached_property
    def is_suspect(self) -> np.ndarray:
        return self.ratio < self._limits

    @property
    def suspects(self) -> np.ndarray:
        return self.ranked[self.is_suspect[self.ranked]]

    @cached_property
    def reasons(self) -> pa.Array:
        """For the rows that rank first: a few ordinary rows like each, with their values."""
        low = np.count_nonzero(self.ratio < self.limit)
        rows = self.ranked[: min(MOST_EXPLAINED, max(100, low), self.ranked.size // 3)]
        is_ordinary = (self.ratio >= self.limit**0.5) & (self.ratio <= self.limit**-0.5)
        found = self.expectation.alike(rows, np.flatnonzero(is_ordinary), LIKE_ROWS + 1)
        texts = [
            ", ".join(
                f"{self.variable.format(self.variable.values[other])} (row {self.row_numbers[other]})"
                for other in others[others != row][:LIKE_ROWS]
            )
            for row, others in zip(rows, found, strict=True)
        ]
        places = np.full(self.ratio.size, -1)
        places[rows] = np.arange(rows.size)
        return pa.array(texts, pa.large_string()).take(pa.array(places, mask=places < 0))

    def columns(self) -> pa.Table:
        """For every input row."""
        rank = np.zeros(self.ratio.size, np.int64)
        rank[self.ranked] = np.arange(1, self.ranked.size + 1)
        return pa.table(
            {
                "expected": pa.array(self.expected, from_pandas=True),
                "ratio": pa.array(self.ratio, from_pandas=True),
                "rank": pa.array(rank, mask=rank == 0),
                "suspect": self.is_suspect,
                "like_rows": self.reasons,
            }
        )

    def frame(self, index: pd.Index) -> pd.DataFrame:
        return self.columns().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis(index)

    def finding(self, noun: str) -> str:
        name, count = self.variable.spoken, self.suspects.size
        short = f"under {phrases.percent(self.limit)} of the {name} expected from like {noun}s"
        text = f"No {noun} is {short}."
        if count:
            share = phrases.percent(count / self.ranked.size)
            text = f"{phrases.count(count, noun)} ({share}) {'is' if count == 1 else 'are'} {short}."
            if (above := np.count_nonzero(self.ratio > 1 / self._limits)) >= count:
                text += f" That may be ordinary scatter, with {above:,} as far above."
        if unsure := np.count_nonzero(self.ratio < self.limit) - count:
            text += f" That leaves out {unsure:,} with too many blanks to judge."
        if unranked := int(np.count_nonzero(self.variable.values <= 0)):
            text += f" Not ranked: {phrases.count(unranked, noun)} at zero or below."
        values = self.variable.values[self.ratio > 0]
        if self.spread > TELLS_LITTLE * spread_of(np.log(values)):
            return f"{text} The other columns say little about {name}, so the list is much the lowest values."
        return text


def _limit(spread: float) -> float:
    """A suspect is under half of its expected value, but from two to three standard deviations under."""
    return min(HIGHEST_RATIO, float(np.clip(0.5, np.exp(-3 * spread), np.exp(-2 * spread))))


def against_label(listed: Score, segments: Score | None, positives: str) -> str:
    """`segments` is the score of flagging the chosen segments instead."""
    if not listed.flagged:
        return "With nobody listed, there is nothing to check against the label."
    base = listed.positives / listed.rows
    text = (
        f'{phrases.percent(listed.precision)} of the suspects are "{positives}", against '
        f"{phrases.percent(base)} of all, and they hold {phrases.percent(listed.recall)} of the cases."
    )
    if listed.precision_interval[0] <= base:
        return f"{text} Picking at random could do as well."
    if segments is None or not segments.flagged:
        return text
    rate, held = phrases.percent(segments.precision), phrases.percent(segments.recall)
    theirs = f"a rate of {rate}, and {held} of the cases"
    is_surer = listed.precision_interval[0] > segments.precision
    if is_surer and listed.recall >= segments.recall:
        return f"{text} That beats the flagged segments ({theirs})."
    if is_surer:
        return f"{text} The list is surer than the flagged segments ({theirs}), but finds fewer."
    return f"{text} That is no surer than the flagged segments ({theirs})."


def possible_values(population: Population) -> list[str]:
    """The amounts that have a ratio to others, prices first."""
    amounts = population.variables("feature", "descriptor").values()
    found = [v.name for v in amounts if v.is_quantity and not v.is_year and not _refusal(v)]
    return sorted(found, key=lambda name: not is_price(name))


def is_price(name: str) -> bool:
    return not _PRICE_WORDS.isdisjoint(phrases.words(name))


def _refusal(variable: Variable) -> str | None:
    if not variable.is_quantity:
        return "is not an amount"
    positive = np.count_nonzero(variable.values > 0)
    if np.count_nonzero(variable.values <= 0) > 0.1 * positive:
        return "is often zero or negative, so its ratios mean nothing"
    return f"has under {FEWEST_ROWS} values to learn from" if positive < FEWEST_ROWS else None


def check(population: Population, name: str) -> Variable:
    variable = population.variable(name)
    if population.all_rows:
        raise SegmentationError("Peers are not found across partitions; give one file", Option("peers"), ".")
    if cause := _refusal(variable):
        raise SegmentationError(f'"{name}" {cause}; choose a column such as a price', Option("peers"), ".")
    return variable


def find(population: Population, name: str) -> Peers:
    """The same at every k."""
    return population.remember(("peers", name), lambda: _find(population, check(population, name)))


def _find(population: Population, variable: Variable) -> Peers:
    dataset = population.dataset
    is_aside = ~not_aside(dataset)
    teaches = (variable.values > 0) & ~is_aside & ~dataset.repeats
    logs = np.log(np.where(teaches, variable.values, np.nan))
    variables = dict(sorted((other.name, other) for other in _telling(population, variable)))
    clues = {name: clue for name in variables if (clue := Clue.of(variables[name])).terms.shape[1]}
    if not clues or teaches.sum() < FEWEST_ROWS:
        raise SegmentationError(
            f'{dataset.name} has too little besides "{variable.name}" to tell which rows are alike; bring '
            "more rows, or columns such as a brand or an age."
        )
    expectation = expect(list(clues.values()), logs, seed=population.recipe.seed)
    used = [name for name in dataset.columns if name in clues]
    blanks = [np.isnan(variables[name].values) for name in used if variables[name].blanks]
    return Peers(variable, used, expectation, dataset.row_numbers, is_aside, blanks)


def _telling(population: Population, value: Variable) -> Iterator[Variable]:
    """Never the label or its scores, anyone's id, an earlier segment, or the value in another form."""
    dataset, recipe = population.dataset, population.recipe
    barred = {value.name, recipe.label, recipe.row_weight, *circumstances.scores(dataset, recipe.label)}
    sources = {value.name, *made_from(dataset, [value.name])}
    barred |= {name for name in dataset.columns if sources & {name, *made_from(dataset, [name])}}
    by_value = np.argsort(value.values, kind="stable")[: value.values.size - value.blanks]
    for name, role in population.roles.items():
        column = dataset.columns[name]
        is_own_output = name.lower().startswith("segment") and f"{name.split('_')[0]}_name" in dataset.columns
        if name in barred or is_own_output or column.is_hidden:
            continue
        if _is_product_code(column, role) and not recipe.choice(name).role:
            codes, levels = categories(column)
            yield _Code(name, codes, levels=levels)
            continue
        if role.name in ("id", "ignored"):
            # A listing's title is no category and may be headed "name", yet nothing tells its price better.
            is_title = phrases.words(name) in _TITLES or (role.name == "ignored" and not is_personal(column))
            if recipe.choice(name).role or column.kind != "text" or not is_title or are_names(column):
                continue
        variable = population.variable(name)
        if variable.blanks < variable.values.size and not _restates(variable, value, by_value):
            yield variable


def _is_product_code(column: Column, role: Role) -> bool:
    """It is an id, but one that repeats: rows with the same one are the closest peers there are."""
    is_id = role.name == "id" or named_as_id(column)
    is_shared = 2 * len(column.tally[1]) <= len(column.text)
    return bool(is_id and _GOODS & set(phrases.words(column.name)) and is_shared)


def _restates(other: Variable, value: Variable, by_value: np.ndarray) -> bool:
    """As "price per m2" and "price band" do, or the price in another currency."""
    own, words = set(phrases.words(value.name)), set(phrases.words(other.name))
    if own <= words and (words - own) & _RESTATED:
        return True
    if not other.is_measured:
        return False
    if is_price(value.name) and words & _FROM_PRICE and words <= _FROM_PRICE | _PRICE_WORDS | _BESIDE:
        return True
    ordered = other.values[by_value]
    steps = np.diff(ordered[~np.isnan(ordered)])
    return bool(np.count_nonzero(steps) >= 10 and ((steps >= 0).all() or (steps <= 0).all()))
