"""Ordered answers, as their scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field, model_validator

from segmentation.core import phrases
from segmentation.core.notices import Notice
from segmentation.core.weighted import Distribution
from segmentation.features.answers.order import Order, is_number, key, of_user, scored, tally
from segmentation.features.encoders.base import ColumnSql, ColumnValues, Encoder
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.recipe import Recipe
from segmentation.features.variables import Variable
from segmentation.tables import Column

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages


@dataclass(frozen=True, eq=False, kw_only=True)
class OrderedVariable(Variable):
    """`values` are the scores of its `order`. `spellings` has the score of each text, None for a blank."""

    order: Order = field()
    spellings: dict[str, float | None]
    is_centred: bool = False

    @cached_property
    def positions(self) -> np.ndarray:
        """Each row's place among the labels of the order."""
        return np.where(np.isnan(self.values), np.nan, np.searchsorted(self.order.scores, self.values))

    @cached_property
    def top_two(self) -> np.ndarray:
        """1 or 0 for each row that has an answer."""
        is_top = np.isin(self.values, self.order.scores[self.order.top])
        return np.where(np.isnan(self.values), np.nan, is_top)

    @property
    def top_words(self) -> str:
        return " or ".join(self.order.labels[self.order.top])

    @cached_property
    def histogram(self) -> tuple[np.ndarray, float, float]:
        places = self.positions[~np.isnan(self.values)].astype(np.intp)
        scores = self.order.scores
        return np.bincount(places, minlength=len(scores)), scores[0], scores[-1]

    def format(self, value: float, *, digits: int = 3) -> str:
        return phrases.number(round(value, digits - 1) + 0.0 if np.isfinite(value) else value, digits=digits)

    def outline(self) -> str:
        return self.order.outline()

    def takes_side(self, values: np.ndarray, is_high: bool) -> np.ndarray:
        """Whether each score is past the middle of the scale."""
        return values > self.order.middle if is_high else values < self.order.middle

    def side(self, is_high: bool, *, compared: bool = False) -> str:
        """ "agrees", whichever way the scores run; or "agrees more" when `compared` with others."""
        is_top, poles = is_high == self.order.rises, self.order.poles
        if poles is None:
            return (("low", "high"), ("lower", "higher"))[compared or self.is_centred][is_top]
        if not (compared or self.is_centred):
            return poles[is_high]
        word, degree = poles[self.order.rises], "more" if is_top else "less"
        if word in ("good", "well", "better"):
            return "better" if is_top else "worse"
        return f"{word} {degree}" if word.endswith("s") and not word.endswith("ous") else f"{degree} {word}"


class OrderedEncoder(ScaleEncoder):
    """Each answer's score, with the average for a blank. The items of a `battery` share their spread."""

    reads_as = "text"
    kind: str = "ordered"
    levels: tuple[str, ...] = Field(min_length=2)
    scores: tuple[float, ...]
    spellings: dict[str, float | None] = Field(min_length=1)
    battery: str = ""

    @model_validator(mode="after")
    def _one_score_a_level(self) -> Self:
        if len(self.scores) != len(self.levels) or not set(self.spellings.values()) & set(self.scores):
            raise ValueError("levels and scores differ in number")
        return self

    @classmethod
    def suits(cls, column: Column, recipe: Recipe) -> bool:
        """No column shows it alone: the table's `Questionnaire` says which have an order."""
        return False

    @classmethod
    def variable(
        cls, column: Column, recipe: Recipe, *, order: Order | None = None, battery: str = ""
    ) -> OrderedVariable:
        choice = recipe.choice(column.name)
        unknown = choice.unknown or ()
        order = order or of_user(column, choice.levels or (), unknown)
        spellings: dict[str, float | None] = dict.fromkeys(map(key, tally(column)))
        spellings |= order.spellings
        spellings |= {text: None for text in spellings if is_number(text) and int(text) in unknown}
        return OrderedVariable(
            column.name,
            scored(column, spellings)[0],
            choice.alias,
            unknown=unknown,
            battery=battery,
            order=order,
            spellings=dict(sorted(spellings.items())),
            is_centred=recipe.centre_answers and bool(battery) and column.name in (recipe.features or ()),
        )

    @classmethod
    def fit(cls, column: Column, variable: Variable, weights: np.ndarray, recipe: Recipe) -> Self:
        """In steps of the scale. `scale_use.scaled_as_one` then gives it its spread."""
        assert isinstance(variable, OrderedVariable)
        mean = Distribution.of(variable.values, weights).mean
        return cls(
            column=column.name,
            levels=variable.order.labels,
            scores=variable.order.scores,
            spellings=variable.spellings,
            unknown=variable.unknown,
            battery=variable.battery,
            fill=mean,
            mean=mean,
            factor=recipe.choice(column.name).weight,
        )

    def read(self, column: Column) -> ColumnValues:
        # Fitted on bare codes, it knows nothing of the labels that an SPSS file gives them.
        column = column.as_codes() if all(map(is_number, self.levels)) else column
        values, unseen = scored(column.as_written(), self._spellings_in(column))
        return ColumnValues(values, unseen=unseen)

    def _spellings_in(self, column: Column) -> Mapping[str, float | None]:
        """A file that labels only the ends may have reversed or shifted the codes between them."""
        labels = column.value_labels.items() if column.kind == "number" else ()
        marks = {code: score for code, text in labels if (score := self.spellings.get(key(text))) is not None}
        for sign in (1, -1):
            shifts = {code - sign * score for code, score in marks.items()}
            if len(marks) > 1 and len(shifts) == 1 and (sign, *shifts) != (1, 0):
                blank = {text: None for text, score in self.spellings.items() if score is None}
                return blank | {f"{sign * score + min(shifts):g}": score for score in self.scores}
        return self.spellings

    def notices(self, column: Column) -> Iterator[Notice]:
        yield from ()

    def _parse_sql(self, stages: "Stages") -> "tuple[Sql, Sql | None]":
        return scored_sql(stages, self.column, self.spellings), None

    def to_sql(self, stages: "Stages") -> ColumnSql:
        from segmentation.sql.building import among

        # A code for "unknown" has no score already.
        found = ScaleEncoder.to_sql(self.without("unknown"), stages)
        return found._replace(
            unseen=~among(_key_sql(stages, self.column), _in_any_case(list(self.spellings)))
        )

    def describe(self, variable: Variable, *, can_fill: bool) -> str:
        assert isinstance(variable, OrderedVariable)
        applies = {
            f"scored {self.scores[0]:g} to {self.scores[-1]:g} by {variable.order.source}": True,
            f"{phrases.listing(f'{value:g}' for value in self.unknown)} read as unknown": self.unknown,
            "blanks filled with the average": can_fill and variable.blanks,
            "measured from the respondent's own average": variable.is_centred,
            "scaled as one battery" if self.battery else "scaled": self.factor != 1,
        }
        return phrases.capitalised(", ".join(words for words in applies if applies[words]))

    def resembles(self, later: Encoder) -> bool:
        return isinstance(later, OrderedEncoder) and self.scores == later.scores


def scored_sql(stages: "Stages", name: str, spellings: Mapping[str, float | None]) -> "Sql":
    """The counterpart of `scored`."""
    from segmentation.sql.building import among, case, double

    spelled, scores = _key_sql(stages, name), {score for score in spellings.values() if score is not None}
    texts = {score: [text for text in spellings if spellings[text] == score] for score in sorted(scores)}
    branches = ((among(spelled, _in_any_case(found)), score) for score, found in texts.items())
    return stages.named("score", double(case(*branches)))


def _key_sql(stages: "Stages", name: str) -> "Sql":
    """The counterpart of `key`."""
    from segmentation.sql import cells
    from segmentation.sql.building import call, exp

    lower = call(exp.Lower, cells.key(stages, name))
    return stages.named("answer", cells.removed(cells.removed(lower, "^[+]"), "[.,]0*$"))


def _in_any_case(texts: list[str]) -> list[str]:
    """A database in the C locale lowers only ASCII letters."""
    forms = (form for text in texts for form in (text, text.upper(), text.title(), text.capitalize()))
    return sorted({"".join(c.lower() if c.isascii() else c for c in form) for form in forms})
