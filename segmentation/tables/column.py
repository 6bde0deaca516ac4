"""One column: its cells, and what they mean."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Wording
from segmentation.core.read_options import DateOrder, Decimal, Notation
from segmentation.tables.cells import is_text, text_of
from segmentation.tables.dates import read_dates
from segmentation.tables.numbers import read_numbers
from segmentation.tables.reading import Conventions, Form, Reading
from segmentation.tables.yesno import read_yesno

Kind = Literal["number", "date", "yesno", "text", "empty"]


@dataclass(frozen=True, eq=False)
class Origin:
    """A column's cells before they are given a kind: text, or a number, boolean or date type."""

    name: str
    cells: pa.ChunkedArray
    # Among text cells, those that were fractions in a workbook or a DataFrame, and so are never ambiguous.
    fractions: np.ndarray | None = None

    def read(self, kind: Kind, conventions: Conventions) -> Reading:
        if kind == "number":
            return read_numbers(self._with_exponents(), conventions)
        if kind == "date":
            return read_dates(self.cells, conventions, serials=True)
        if kind == "yesno":
            return read_yesno(self.cells)
        return Reading(np.broadcast_to(np.nan, len(self.cells)))

    def _with_exponents(self) -> pa.ChunkedArray:
        """1.234e0 can be read only one way."""
        if self.fractions is None or not self.fractions.any():
            return self.cells
        marked = pc.replace_substring_regex(self.cells, r"^-?\d+\.\d+$", r"\0e0")
        return pc.if_else(self.fractions, marked, self.cells)


@dataclass(frozen=True, eq=False)
class Column:
    """A typed column.

    Attributes
    ----------
    values
        Read-only float64, NaN where blank or unreadable: numbers, days since 1970-01-01, or 1 for yes and
        0 for no. All NaN for text.
    unreadable
        The positions of the cells that are neither blank nor of the column's kind.
    unit
        The currency or unit written in the cells, or "". "12%" has the value 12 and the unit "%".
    digits_only_code
        Whether the digits are zero-padded or more than 15, as an id's are.
    ambiguity
        If the cells could be read in two ways, a sentence that says how to settle it. ``values`` then
        holds the likelier reading.
    decimal, date_order
        The convention that was used, where the column has one.
    """

    name: str
    kind: Kind
    values: np.ndarray = field(repr=False)
    unreadable: np.ndarray = field(repr=False)
    unit: str
    digits_only_code: bool
    ambiguity: Wording | None
    decimal: Decimal | None
    date_order: DateOrder | None
    _source: Origin = field(repr=False)
    _conventions: Conventions = field(repr=False)
    _notation: Notation | None = field(repr=False)
    _reading: Reading = field(repr=False)
    _styles: dict[Kind, Form] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls, source: Origin, kind: Kind, reading: Reading, conventions: Conventions, notation: Notation | None
    ) -> "Column":
        reading.values.flags.writeable = False
        return cls(
            name=source.name,
            kind=kind,
            values=reading.values,
            unreadable=reading.unreadable,
            unit=reading.unit,
            # One "05" among a thousand ages is a slip, not a sign of an id.
            digits_only_code=bool(reading.code_cells) and reading.code_cells >= 0.01 * reading.n_read,
            ambiguity=reading.ambiguity and (f'Column "{source.name}" ', reading.ambiguity),
            decimal=reading.decimal,
            date_order=reading.date_order,
            _source=source,
            _conventions=conventions,
            _notation=notation,
            _reading=reading,
        )

    @cached_property
    def text(self) -> pa.Array:
        """The cells as trimmed text, null where blank."""
        return text_of(self._source.cells)

    @cached_property
    def tally(self) -> tuple[pa.DictionaryArray, np.ndarray]:
        """``text`` as positions among its distinct values, and the number of rows with each."""
        encoded = self.text.dictionary_encode()
        return encoded, np.bincount(encoded.indices.drop_null().to_numpy(), minlength=len(encoded.dictionary))

    @property
    def is_plain_number(self) -> bool:
        """Whether ``values`` says all that the cells do, so that it can stand in for them."""
        reading = self._reading
        lossless = not (reading.unit or reading.code_cells or reading.ambiguity or len(reading.unreadable))
        return lossless and reading.from_digits

    def as_kind(
        self, kind: Kind, *, decimal: Decimal | None = None, date_order: DateOrder | None = None
    ) -> "Column":
        """The same cells read as ``kind``. The keywords are a model's, and outrank any guess."""
        if kind == self.kind and not self._reading.needs_context:
            return self
        notation = Notation(column=self.name, decimal=decimal, date_order=date_order)
        conventions = self._conventions.fitted(self._notation).fitted(notation)
        reading = self._source.read(kind, replace(conventions, style=self._styles.get(kind)))
        column = Column.of(self._source, kind, reading, self._conventions, self._notation)
        return replace(column, _styles=self._styles)

    def pattern(self) -> "Pattern":
        """What it takes to read more cells of this column as these were read."""
        kinds: tuple[Kind, ...] = ("number", "date") if is_text(self._source.cells) else ()
        styles = {kind: self.as_kind(kind)._reading.style for kind in kinds}
        return Pattern(self._conventions.fitted(self._notation), styles)

    def depends_on(self, notation: Notation) -> bool:
        """Whether the column reads differently with a model's notation than it does without."""
        kind: Kind = "date" if notation.date_order else "number"
        if kind == self.kind and not self._reading.needs_context:
            return False
        alone = self._source.read(kind, self._conventions)
        told = self._source.read(kind, self._conventions.fitted(notation))
        return (alone.ambiguity, alone.decimal, alone.date_order) != (
            told.ambiguity,
            told.decimal,
            told.date_order,
        )


@dataclass(frozen=True)
class Pattern:
    """How a whole column is written, so that no part of it decides that for itself."""

    conventions: Conventions = field(default_factory=Conventions)
    styles: dict[Kind, Form] = field(default_factory=dict)

    def column(self, source: Origin) -> Column:
        """The cells of one part. They stay text until `as_kind` is asked for their values."""
        column = Column.of(source, "text", source.read("text", self.conventions), self.conventions, None)
        return replace(column, _styles=self.styles)
