"""What a parser is told about the file, and what it makes of one column."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from segmentation.core.notices import Wording
from segmentation.core.read_options import DateOrder, Decimal, Notation

FIRST_YEAR = 1950


@dataclass(frozen=True, kw_only=True)
class Form:
    """Every choice that a parser makes for a column as a whole. Given these, each cell reads by itself."""

    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    ambiguity: Wording | None = None  # the mark or the order is only the likelier one
    unit_key: str = ""
    bare_is_in_unit: bool = True
    letters_multiply: bool = False  # 1.2K is 1,200
    slips_are_outvoted: bool = False  # 3,06 among many like 12,669 is no number
    is_aligned: bool = False  # a padded dash is a blank, not a zero
    has_serials: bool = False  # 45322 is a date
    first_year: int = FIRST_YEAR  # of the hundred that two digits can mean


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """What is known from outside a column. It counts only where the column's own cells leave a choice."""

    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    is_inferred: bool = False  # the decimal mark is that of the other columns, not the user's
    is_order_stated: bool = False  # the date order is the user's or a model's, not that of the other columns
    plain_point: bool = False  # a bare 1.234 has a decimal point, as in any comma-separated file
    likelier_decimal: Decimal = "."
    first_year: int | None = None  # a model's
    style: Form | None = None  # that of the whole column, where the cells are only a part of it

    def fitted(self, notation: Notation | None) -> "Conventions":
        """With a model's notation in place of every guess. Only the user's own word outranks it."""
        if notation is None:
            return self
        found, decimal, date_order = self, notation.decimal, notation.date_order
        if decimal and (self.is_inferred or self.decimal in (None, decimal)):
            found = replace(found, decimal=decimal, is_inferred=False, plain_point=False)
        if date_order and not self.is_order_stated:
            found = replace(found, date_order=date_order, is_order_stated=True)
        return found


@dataclass(frozen=True)
class Reading:
    """A column's cells read as one kind. `Column` describes the fields that it shares."""

    values: np.ndarray
    unreadable: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    unit: str = ""
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    proven: bool = False  # the cells themselves show the decimal mark or the date order
    needs_context: bool = False  # other conventions could give other values
    ambiguity: Wording | None = None  # the end of a sentence that begins with the column's name
    remark: Wording | None = None  # likewise, for a notice
    mixed_units: tuple[str, ...] = ()
    code_cells: int = 0  # zero-padded, or too long for a float
    from_digits: bool = False  # read as numbers, not from words or dates
    is_duration: bool = False  # read from 00:01:19 or the like
    style: Form = Form()

    @cached_property
    def n_read(self) -> int:
        return len(self.values) - int(np.count_nonzero(np.isnan(self.values)))

    @property
    def share_read(self) -> float:
        """Among the cells that are not blank."""
        read = self.n_read
        return read / (read + len(self.unreadable)) if read else 0.0


# Real data that can be read in two ways shows which in more of its cells than this; a typo does not.
SLIPS = 0.05


def prevails(votes: int, against: int) -> bool:
    """Whether one convention is the column's own, allowing for a few slips."""
    return votes > 9 * against
