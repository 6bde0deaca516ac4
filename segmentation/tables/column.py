"""One column: its cells, and what they mean."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core.notices import Wording
from segmentation.core.read_options import Codebook, DateOrder, Decimal, Notation, Tick
from segmentation.tables.cells import is_text, text_of
from segmentation.tables.codes import Declared, decoded, is_yesno, number_of, read_answers
from segmentation.tables.dates import read_dates
from segmentation.tables.durations import read_durations
from segmentation.tables.names import Heading
from segmentation.tables.numbers import read_numbers
from segmentation.tables.reading import Conventions, Form, Reading
from segmentation.tables.ticks import read_ticks
from segmentation.tables.yesno import read_yesno

Kind = Literal["number", "date", "yesno", "text", "empty"]

UNCALCULATED = (
    "formulas with no stored value: open the workbook in a spreadsheet program, recalculate and save it."
)


@dataclass(frozen=True, eq=False)
class Origin:
    """A column's cells before they are given a kind: text, or a number, boolean or date type."""

    name: str
    cells: pa.ChunkedArray
    # Among text cells, those that were fractions in a workbook or a DataFrame, and so are never ambiguous.
    fractions: np.ndarray | None = None
    heading: Heading = field(default_factory=Heading)
    has_durations: bool = False  # a workbook's, which as text look like times of day
    is_uncalculated: bool = False
    declared: Declared | None = None
    codebook: Codebook | None = None
    codes: pa.ChunkedArray | None = None  # where the cells are words that stand for these
    is_recoded: bool = False  # the codebook is a model's

    def read(self, kind: Kind, conventions: Conventions) -> Reading:
        if self.codes is not None and kind == "number":
            return replace(read_numbers(self.codes, conventions), from_digits=False)
        if self.codes is not None and self.codebook and kind == "yesno":
            return read_answers(self.cells, self.codebook)
        if kind == "number":
            return read_numbers(self._with_exponents(), conventions)
        if kind == "date":
            return read_dates(self.cells, conventions, serials=True)
        if kind == "yesno":
            return read_yesno(self.cells)
        return Reading(np.broadcast_to(np.nan, len(self.cells)))

    def needs(self, fitted: Codebook) -> bool:
        """Whether a model's codebook would change how it is read. A file's own labels outrank the model's."""
        own = self.codebook
        return own != fitted and not (own and own.labels and own.is_worded == fitted.is_worded)

    def recoded(self, fitted: Codebook) -> "Origin":
        """Read as the model's variable was, whether these cells hold its codes or its labels."""
        if not self.needs(fitted):
            return self
        own = self.codebook
        codebook = replace(own, is_worded=fitted.is_worded) if own and own.labels else fitted
        cells, codes = decoded(self.cells, codebook)
        return replace(self, cells=cells, codes=codes, codebook=codebook, is_recoded=True)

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
        If the cells could be read in two ways, or are formulas with no value, a sentence that says how to
        settle it. ``values`` then holds the likelier reading.
    decimal, date_order
        The convention that was used, where the column has one.
    tick
        For a tick box, or one option of a column of lists: where its answers come from.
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
    tick: Tick | None = None

    @classmethod
    def of(
        cls, source: Origin, kind: Kind, reading: Reading, conventions: Conventions, notation: Notation | None
    ) -> "Column":
        reading.values.flags.writeable = False
        ambiguity = f"has {UNCALCULATED}" if source.is_uncalculated else reading.ambiguity
        return cls(
            name=source.name,
            kind=kind,
            values=reading.values,
            unreadable=reading.unreadable,
            unit=reading.unit,
            # One "05" among a thousand ages is a slip, not a sign of an id.
            digits_only_code=bool(reading.code_cells) and reading.code_cells >= 0.01 * reading.n_read,
            ambiguity=ambiguity and (f'Column "{source.name}" ', ambiguity),
            decimal=reading.decimal,
            date_order=reading.date_order,
            _source=source,
            _conventions=conventions,
            _notation=notation,
            _reading=reading,
        )

    @property
    def cells(self) -> pa.ChunkedArray:
        return self._source.cells

    @property
    def heading(self) -> Heading:
        return self._source.heading

    @property
    def question(self) -> str:
        """Its variable label, or its text in a header's row of questions. No other column is called that."""
        return self.heading.question

    @property
    def declared(self) -> Declared | None:
        """The variable as an SPSS or Stata file holds it."""
        return self._source.declared

    @property
    def codebook(self) -> Codebook | None:
        return self._source.codebook

    @cached_property
    def value_labels(self) -> dict[float, str]:
        """The label of each numeric code that is not missing, in the order of the codes."""
        labels = self.codebook.labels if self.codebook else ()
        return {number: label for code, label in labels if (number := number_of(code)) is not None}

    @property
    def is_hidden(self) -> bool:
        return self.heading.is_hidden

    @property
    def is_duration(self) -> bool:
        return self._reading.is_duration

    @property
    def first_year(self) -> int:
        """The first of the hundred years that two digits mean in its dates."""
        return self._reading.style.first_year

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
        self,
        kind: Kind,
        *,
        decimal: Decimal | None = None,
        date_order: DateOrder | None = None,
        first_year: int | None = None,
    ) -> "Column":
        """The same cells read as ``kind``. The keywords are a model's, and outrank any guess."""
        if kind == self.kind and not self._reading.needs_context and first_year in (None, self.first_year):
            return self
        notation = Notation(column=self.name, decimal=decimal, date_order=date_order)
        conventions = replace(
            self._conventions.fitted(self._notation).fitted(notation), first_year=first_year
        )
        reading = self._source.read(kind, replace(conventions, style=self._styles.get(kind)))
        column = Column.of(self._source, kind, reading, self._conventions, self._notation)
        return replace(column, _styles=self._styles)

    def as_written(self) -> "Column":
        """Its text, without the meaning of a tick box or a duration, which a model may not share."""
        if not (self.tick or self.is_duration):
            return self
        return self._with(self._source, "text", self._source.read("text", self._conventions))

    def as_codes(self) -> "Column":
        """The numbers that its labels stand for; or itself, if it is not read as labels."""
        if (codes := self._source.codes) is None:
            return self
        source = Origin(self.name, codes, heading=self.heading)
        return self._with(source, "number", source.read("number", self._conventions))

    def as_duration(self) -> "Column":
        return self if self.is_duration else self._with(self._source, "number", read_durations(self.cells))

    def ticked(self, name: str, tick: Tick) -> "Column":
        """The yes/no column that this tick box is, or that one option of these lists makes."""
        reading, source = read_ticks(self.cells, tick), self._source
        if name != self.name:
            answers = pa.array(["no", "yes"]).take(pa.array(reading.values, from_pandas=True).cast(pa.int8()))
            question = self.question and f"{self.question}: {tick.option}"
            heading = replace(self.heading, written=name, question=question, other_names=())
            source = Origin(name, pa.chunked_array([answers]), heading=heading)
        return replace(self._with(source, "yesno", reading), tick=tick)

    def lacks(self, codebook: Codebook) -> bool:
        """Whether the file alone does not have it read as a model's codebook does."""
        return self._source.is_recoded or self._source.needs(codebook)

    def recoded(self, codebook: Codebook) -> "Column":
        if (source := self._source.recoded(codebook)) is self._source:
            return self
        text = replace(
            self._with(source, "text", source.read("text", self._conventions)), _styles=self._styles
        )
        if source.codes is None:
            return text.as_kind("number")
        return text.as_kind("yesno") if source.codebook and is_yesno(source.codebook) else text

    def renamed(self, name: str) -> "Column":
        heading = replace(self.heading, question="" if self.question == name else self.question)
        return replace(self, name=name, _source=replace(self._source, name=name, heading=heading))

    def _with(self, source: Origin, kind: Kind, reading: Reading) -> "Column":
        return Column.of(source, kind, reading, self._conventions, self._notation)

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
