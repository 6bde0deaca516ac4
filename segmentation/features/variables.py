"""A column as the analyst means it: in original units, unknowns blank, dates as days before a day."""

from dataclasses import KW_ONLY, dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.features.answers.order import Order
from segmentation.tables import Column

EPOCH = date(1970, 1, 1)
BARS = 16


@dataclass(frozen=True, eq=False)
class Variable:
    """One value per input row, NaN where blank; with `levels`, a position in them. Each kind extends it."""

    is_measured: ClassVar[bool] = True  # told by medians and thresholds, not by the shares of its levels
    is_quantity: ClassVar[bool] = False  # says how much, so it can be "very high" or "cheap"
    has_total: ClassVar[bool] = False

    name: str
    values: np.ndarray
    alias: str = ""
    unit: str = ""
    unknown: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    _: KW_ONLY
    question: str = ""  # in full, where the alias is cut from it
    battery: str = ""
    order: Order | None = None
    set_aside: int = 0  # rows that have no value only because they are set aside

    @property
    def title(self) -> str:
        """For a heading or an axis."""
        name, unit = self.alias or self.name, self.counted_from or self.unit
        return f"{name} ({unit})" if unit else name

    @property
    def spoken(self) -> str:
        """For a sentence."""
        return self.alias or phrases.spoken(self.name)

    @property
    def counted_from(self) -> str:
        """Words without which a value would mean nothing: "days before 2024-03-01"."""
        return ""

    @property
    def is_year(self) -> bool:
        return False

    @property
    def telling_levels(self) -> dict[int, str | None]:
        """The levels worth a share or a rule of their own, by position; None where one needs no name."""
        return dict(enumerate(self.levels))

    @cached_property
    def blanks(self) -> int:
        return int(np.isnan(self.values).sum()) - self.set_aside

    @cached_property
    def histogram(self) -> tuple[np.ndarray, float, float]:
        """Counts, and the extremes. The end bars hold the tails, so that a typo flattens nothing."""
        known = self.values[~np.isnan(self.values)]
        if not known.size:
            return np.zeros(1, int), np.nan, np.nan
        if self.levels:
            counts = np.bincount(known.astype(np.intp), minlength=2)[:BARS]
        else:
            sample = known[:: max(1, known.size // 50_000)]
            low, high = np.quantile(sample, [0.01, 0.99], method="nearest")
            sample = sample.clip(low, high)
            bars = min(BARS, np.unique(sample).size)
            places = (sample - low) / ((high - low) or 1) * bars
            counts = np.bincount(np.minimum(places, bars - 1).astype(int))
        return counts, float(known.min()), float(known.max())

    def format(self, value: float, *, digits: int = 3) -> str:
        """A value or an average of this variable."""
        return phrases.number(value, digits=digits)

    def outline(self) -> str:
        """Its values in a few words."""
        return " · ".join(self.levels[:4]) or " to ".join(map(self.format, self.histogram[1:]))

    def level_words(self, level: int, *, holds: bool = True, subject: str = "") -> str:
        return f"{subject or self.spoken} is {'' if holds else 'not '}{self.levels[level]}"


def categories(column: Column) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's level (NaN if blank) and the levels, commonest first, so row order does not matter."""
    encoded, counts = column.tally
    order = np.lexsort([pc.rank(encoded.dictionary).to_numpy(), -counts])
    places = np.append(order.argsort(), np.nan)
    return places[encoded.indices.fill_null(-1).to_numpy()], tuple(encoded.dictionary.take(order).to_pylist())


def without(unknown: tuple[float, ...], values: np.ndarray) -> np.ndarray:
    return np.where(np.isin(values, unknown), np.nan, values) if unknown else values


def last_day(days: np.ndarray) -> date:
    return EPOCH + timedelta(days=int(np.floor(np.nanmax(days))))


def days_before(reference: date, days: np.ndarray) -> np.ndarray:
    return (reference - EPOCH).days - np.floor(days)
