"""What the kinds with one coordinate share: filling, capping, the log and scaling."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field

from segmentation.core import phrases
from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.read_options import DateOrder, Decimal
from segmentation.core.weighted import ROUNDING, Distribution
from segmentation.features.encoders.base import GRID, ColumnSql, ColumnValues, Encoder
from segmentation.features.recipe import Log, Recipe
from segmentation.features.variables import Variable, without
from segmentation.tables import Column

if TYPE_CHECKING:
    from segmentation.sql.building import Sql, Stages

CAP_SD = 4
LARGEST_VALUE = 1e100
# A value with this many times the weight of so many around it is a floor or a ceiling, and no typo.
_PILE, _AROUND = 4, 100


class ScaleEncoder(Encoder):
    """Fill, cap, log, then ``(x - mean) * factor``. `fill`, `low` and `high` are in original units."""

    # A model's JSON has all of these for every such kind, though each kind uses only some.
    unit: str = ""
    unknown: tuple[float, ...] = ()
    reference: date | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    fill: float
    low: float | None = None
    high: float | None = None
    log: Log = "none"
    log_unit: float = Field(default=1, gt=0)
    mean: float = 0
    factor: float = Field(default=1, gt=0)

    @classmethod
    def fit(cls, column: Column, variable: Variable, weights: np.ndarray, recipe: Recipe) -> Self:
        known = Distribution.of(variable.values, weights)
        if abs(extreme := max(known.values[[0, -1]], key=abs)) > LARGEST_VALUE:
            raise SegmentationError(
                f'"{column.name}" holds {phrases.number(extreme)}, too large to compute with; '
                "correct the cell or name that value as unknown."
            )
        # Whatever the variable was read with, such as its unit, is kept for reading later tables.
        reading = {name: value for name, value in vars(variable).items() if name in cls.model_fields}
        notation = ("decimal", "date_order", "first_year", "is_duration", "tick")
        reading |= {name: getattr(column, name) for name in notation if name in cls.model_fields}
        encoder = cls(column=column.name, fill=known.median, **reading)._shaped(known, recipe)
        filled = known
        if (blank := np.sort(weights[np.isnan(variable.values)]).sum()) > 0:
            at = known.values.searchsorted(encoder.fill)
            filled = Distribution(
                np.insert(known.values, at, encoder.fill), np.insert(known.masses, at, blank)
            )
        coordinates = filled.at(encoder.encode(filled.values)[:, 0])
        spread = coordinates.sd if recipe.scale and coordinates.values[0] < coordinates.values[-1] else 1
        return encoder.but(mean=coordinates.mean, factor=recipe.choice(column.name).weight / (spread or 1))

    def _shaped(self, known: Distribution, recipe: Recipe) -> Self:
        """With the log and the caps that these values call for."""
        choice = recipe.choice(self.column)
        # Without scaling the user asks for the numbers as they are, so nothing is reshaped unasked.
        log = choice.log or ("scaled" if recipe.scale and _is_skewed(known) else "none")
        logging = self.but(log=log, log_unit=_log_unit(self.column, known, log))
        should_cap = recipe.cap and recipe.scale if choice.cap is None else choice.cap
        typical = _trimmed(known, 0.005, logging.logged(known.values))
        if not should_cap or typical.values[0] == typical.values[-1]:
            return logging
        with np.errstate(over="ignore"):
            limits = logging.unlogged(typical.mean + np.array([-CAP_SD, CAP_SD]) * typical.sd)
        low, high = limits.clip(-LARGEST_VALUE, LARGEST_VALUE)
        return logging.but(low=low, high=high)

    def read(self, column: Column) -> ColumnValues:
        values, unreadable = self._parse(column)
        values, (low, high) = without(self.unknown, values), self._limits
        return ColumnValues(values, unreadable, capped=np.flatnonzero((values < low) | (values > high)))

    def _parse(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """The values in original units, and the rows whose cell could not be read."""
        column = self._typed(column)
        if column.ambiguity:
            raise SegmentationError(column.ambiguity)
        return column.values, column.unreadable

    def _typed(self, column: Column) -> Column:
        return column.as_written().as_kind(self.reads_as, decimal=self.decimal, date_order=self.date_order)

    def notices(self, column: Column) -> Iterator[Notice]:
        """A unit that is merely left off is a matter of style, except that 12% may then be written 0.12."""
        then, now = self.unit, column.unit
        if then != now and ((then and now) or "%" in (then, now)):
            text = (
                f'"{self.column}" was in {then or "plain numbers"} when the model was fitted and is in '
                f"{now or 'plain numbers'} now; nothing is converted, so make sure that they mean the same."
            )
            yield Notice("unit_changed", text)

    def _parse_sql(self, stages: "Stages") -> "tuple[Sql, Sql | None]":
        from segmentation.sql.cells import as_kind

        mark, order = self.decimal, self.date_order
        return as_kind(stages, self.column, self.reads_as, decimal=mark, unit=self.unit, order=order)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self.scaled(np.where(np.isnan(values), self.fill, values).clip(*self._limits))[:, None]

    def to_sql(self, stages: "Stages") -> ColumnSql:
        from segmentation.sql.building import among, call, case, divided, exp, sql

        value, unreadable = self._parse_sql(stages)
        if self.unknown:
            value = stages.named("known", case((~among(value, self.unknown), value)))
        x = call(exp.Coalesce, value, self.fill)
        for bound, limit in ((exp.Greatest, self.low), (exp.Least, self.high)):
            if limit is not None:
                x = call(bound, x, limit)
        if self.log == "plain":
            x = call(exp.Ln, call(exp.Greatest, x, self.log_unit))
        elif self.log == "scaled":
            x = stages.named("capped", x)
            x = call(exp.Sign, x) * call(exp.Ln, divided(call(exp.Abs, x), self.log_unit) + 1)
        x = divided(call(exp.Round, (x - sql(self.mean)) * sql(self.factor) * sql(GRID)), GRID)
        return ColumnSql(value, [x], unreadable)

    def describe(self, variable: Variable, *, can_fill: bool) -> str:
        (low, high), (_, least, greatest) = self._limits, variable.histogram
        applies = {
            f"{phrases.listing(f'{value:g}' for value in self.unknown)} read as unknown": self.unknown,
            f"blanks filled with {variable.format(self.fill)}": can_fill and variable.blanks,
            f"capped below {variable.format(low)}": least < low,
            f"capped above {variable.format(high)}": greatest > high,
            "logged for its long tail" if self.log == "scaled" else "logged": self.log != "none",
            "as it is" if self.factor == 1 else "scaled": True,
        }
        return phrases.capitalised(", ".join(words for words in applies if applies[words]))

    def position(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates[:, 0] / self.factor + self.mean

    def resembles(self, later: Encoder) -> bool:
        """The typical value has no more than halved or doubled, or else has hardly moved."""
        if not isinstance(later, ScaleEncoder):
            return False
        moved = np.ptp(self.scaled(np.array([self.fill, later.fill])))
        return bool(self.fill / 2 <= later.fill <= 2 * self.fill or moved <= 0.5)

    def evened(self, coordinates: np.ndarray) -> np.ndarray:
        """The log of both signs is steepest at zero, and parts them there; a rounded curve does not."""
        if self.log != "scaled":
            return coordinates
        values = self.original(coordinates)
        losses = -values[values < -1e-6 * self.log_unit]
        if not losses.size:
            return coordinates
        rounded = np.arcsinh(values / max(2 * float(np.median(losses)), self.log_unit))
        return rounded * coordinates.std() / (rounded.std() or 1)

    def logged(self, values: np.ndarray) -> np.ndarray:
        if self.log == "scaled":
            return np.copysign(np.log1p(np.abs(values) / self.log_unit), values)
        return np.log(np.maximum(values, self.log_unit)) if self.log == "plain" else values

    def unlogged(self, logged: np.ndarray) -> np.ndarray:
        if self.log == "scaled":
            return np.copysign(np.expm1(np.abs(logged)) * self.log_unit, logged)
        return np.exp(logged) if self.log == "plain" else logged

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Coordinates of values as they are, neither filled nor capped."""
        return (self.logged(values) - self.mean) * self.factor

    def original(self, coordinates: np.ndarray) -> np.ndarray:
        return self.unlogged(coordinates / self.factor + self.mean)

    @property
    def _limits(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high


def _is_skewed(known: Distribution) -> bool:
    """Whether the values have a long right tail, ten times as far from zero as their low end."""
    typical = _trimmed(known, 0.01, known.values)
    low, high = typical.values[[0, -1]]
    if low == high or high < 10 * abs(low):
        return False
    z = (typical.values - typical.mean) / (typical.sd or 1)
    return typical.average(z * z * z) > 1


def _trimmed(known: Distribution, share: float, values: np.ndarray) -> Distribution:
    """`values` for its own, with that share of the weight clipped in each tail, or else any likely typos."""
    below, up_to = known.reached.searchsorted([share + ROUNDING, 1 - share - ROUNDING])
    low = max(below, _strays(values, known.masses[:_AROUND] / known.mass))
    high = min(up_to, values.size - 1 - _strays(values[::-1], known.masses[::-1][:_AROUND] / known.mass))
    return known.at(values.clip(values[low], values[high]))


def _strays(values: np.ndarray, shares: np.ndarray) -> int:
    """How many of the first distinct values may be typos. In a small table one row outweighs any tail.

    Weights leave no number of rows to go by, so a stray is told by being rare: one value among many and not
    much commoner than the next ones, or else far beyond the few that there are.
    """
    for count, many, most in ((2, 30, 1 / 15), (1, 10, 1 / 10)):
        share, rest = shares[:count].sum() - ROUNDING, values[count:]
        if values.size >= many:
            is_stray = share <= min(most, _PILE * count * np.median(shares))
        else:
            is_rare = rest.size >= 4 and share <= most / 2 * count
            is_stray = is_rare and abs(values[count - 1] - rest[0]) > 2 * abs(rest[-1] - rest[0])
        if is_stray:
            return count
    return 0


def _log_unit(name: str, known: Distribution, log: Log) -> float:
    if log == "plain":
        if (least := known.values[0]) <= 0:
            raise SegmentationError(
                f'A plain log needs positive values, but "{name}" holds {phrases.number(least)}; '
                "use the scaled log or name that value as unknown."
            )
        return float(least)
    first = known.values.searchsorted(0, "right")
    if log != "scaled" or first == known.values.size:
        return 1.0
    not_positive = known.reached[first - 1] if first else 0
    return float(known.cuts(not_positive + 0.1 * (1 - not_positive)))
