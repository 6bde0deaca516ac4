"""A feature as a question on a form: its wording, and what each way of answering it is read as."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from segmentation.features.encoders.base import Encoder
from segmentation.features.encoders.category import UNSEEN, CategoryEncoder
from segmentation.features.encoders.date import DateEncoder
from segmentation.features.encoders.ordered import OrderedEncoder
from segmentation.features.encoders.yesno import YesNoEncoder
from segmentation.features.variables import Variable
from segmentation.tables import Dataset
from segmentation.tables.cells import MISSING
from segmentation.tables.yesno import NO, YES

# What an answer is, if not a number. A category's new level sits at the average too, but counts as answered.
BLANK, INVALID, NEW = "blank", "invalid", "new"
_NONSENSE = "no such answer \u2205"
_LISTED = 7


@dataclass(frozen=True, eq=False)
class Question:
    """`hint` says what to answer. `options` are offered in a list; a number or a date has none.

    `readings` has every accepted spelling, in lower case unless `heeds_case`, with its value or `BLANK`.
    Any other text is read as `otherwise`.
    """

    encoder: Encoder
    text: str
    hint: str
    options: tuple[str, ...]
    readings: dict[str, float | str]
    otherwise: str
    heeds_case: bool

    @classmethod
    def of(cls, encoder: Encoder, variable: Variable, read: Callable[[pd.DataFrame], Dataset]) -> Self:
        """The spellings go through `read` and the encoder, so a workbook cannot take them another way."""
        encoder, text = answered_directly(encoder), variable.question or variable.alias or variable.name
        options, others = _answers(encoder)
        hint = _hint(encoder, variable, options)
        if not options:
            return cls(encoder, text, hint, (), {}, INVALID, heeds_case=False)
        heeds_case = isinstance(encoder, CategoryEncoder)
        codes = [str(code) for code in range(-9, 100)]
        spellings = list(dict.fromkeys([*options, *others, *codes, *sorted(MISSING), _NONSENSE]))
        found = encoder.read(read(pd.DataFrame({encoder.column: spellings})).column(encoder.column))
        is_known = ~np.isin(np.arange(len(spellings)), [*found.unreadable, *found.unseen])
        readings: dict[str, float | str] = {}
        for spelling, value in zip(
            np.array(spellings, object)[is_known], found.values[is_known], strict=True
        ):
            tidy = " ".join(filter(None, spelling.split(" ")))
            readings.setdefault(
                tidy if heeds_case else tidy.lower(), BLANK if np.isnan(value) else float(value)
            )
        otherwise = NEW if found.values[-1] == UNSEEN else INVALID
        return cls(encoder, text, hint, options, readings, otherwise, heeds_case)

    @property
    def name(self) -> str:
        return self.encoder.column

    @property
    def is_date(self) -> bool:
        return isinstance(self.encoder, DateEncoder)


def _hint(encoder: Encoder, variable: Variable, options: tuple[str, ...]) -> str:
    if options:
        more = len(options) - _LISTED
        return " · ".join([*options[:_LISTED], f"{more:,} more"] if more > 1 else options)
    if isinstance(encoder, DateEncoder):
        return "A date"
    # The usual range gives away a wrong unit, such as cents for euros.
    low, high = map(variable.format, np.nanquantile(variable.values, [0.05, 0.95], method="nearest"))
    return f"A plain number{f' in {variable.unit}' if variable.unit else ''}, usually {low} to {high}"


def answered_directly(encoder: Encoder) -> Encoder:
    """One option of a list is asked as a yes/no question of its own."""
    is_listed = isinstance(encoder, YesNoEncoder) and encoder.tick and encoder.tick.separator
    return encoder.but(tick=None) if is_listed else encoder


def _answers(encoder: Encoder) -> tuple[tuple[str, ...], list[str]]:
    """Those to offer, and other spellings to try."""
    match encoder:
        case CategoryEncoder():
            # A spreadsheet turns a pasted "1.50" into the number 1.5.
            levels = encoder.levels + encoder.pooled
            numbers = pd.to_numeric(pd.Series(levels), errors="coerce").dropna()
            return levels, [*(f"{number:.15g}" for number in numbers), "TRUE", "FALSE"]
        case OrderedEncoder():
            signed = [f"+{text}" for text in encoder.spellings if text.isdecimal()]
            return encoder.levels, [*encoder.spellings, *signed]
        case YesNoEncoder():
            return ("Yes", "No"), [*YES, *NO, *([encoder.tick.option] if encoder.tick else [])]
    return (), []
