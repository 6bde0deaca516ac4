"""What the user can say about a file. It is outside `tables`, whose import would slow `--help`."""

import codecs
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from segmentation.core.notices import Option, SegmentationError
from segmentation.core.settings import Setting

Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]

_IF_SET = Field(exclude_if=lambda given: not given)
_READING = "Reading the file (detected if not given)"
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe", " ": "Space"}
_MARKS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_ORDERS = {"dmy": "Day first", "mdy": "Month first"}
SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


@dataclass(frozen=True, kw_only=True)
class Tick:
    """Yes where the column `source` holds the option: alone, or in a list that `separator` parts."""

    source: str
    option: str
    separator: str = ""


@dataclass(frozen=True, kw_only=True)
class Codebook:
    """What the codes of an SPSS or Stata variable mean. A code is spelled as a CSV file would hold it.

    `labels` are the answers, in the order of their codes. `blanks` are the codes and the labels that mean no
    answer, as does any number within `blank_range`. With `is_worded`, the column is read as its labels.
    """

    labels: tuple[tuple[str, str], ...] = ()
    blanks: tuple[str, ...] = ()
    blank_range: tuple[float, float] | None = None
    is_worded: bool = False


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How one column was written in the table that a model was fitted on."""

    column: str
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    tick: Annotated[Tick | None, _IF_SET] = None
    codebook: Annotated[Codebook | None, _IF_SET] = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left as None is detected.

    A separator may be given by name, as "tab". Rows count from 1, as a spreadsheet shows them. `decimal` and
    `date_order` settle only the columns whose own cells leave them open. `fitted` is set by a model that
    reads a new table, and kept in a refit's recipe; it settles them in place of any guess, unless those two
    say otherwise.

    Examples
    --------
    >>> ReadOptions(separator=";", decimal=",").decimal
    ','
    """

    separator: Annotated[
        str | None, Setting("Separator", "The character between cells.", _READING, choices=_SEPARATORS)
    ] = None
    encoding: Annotated[
        str | None,
        Setting("Encoding", "The text encoding, such as cp1251.", _READING, hint="Detect; or utf-8, cp1251…"),
    ] = None
    sheet: Annotated[str | None, Setting("Sheet", "The sheet of a workbook.", _READING)] = None
    header_row: Annotated[
        int | None,
        Setting("Header row", "The row of column names; 0 for none.", _READING, hint="Detect; 0 for none"),
    ] = None
    header_height: Annotated[
        int | None,
        Setting("Rows in the header", "How many rows the header has.", _READING, hint="Detect"),
        _IF_SET,
    ] = None
    decimal: Annotated[
        Decimal | None,
        Setting("Decimal mark, if ambiguous", "The mark in numbers like 1,234.", _READING, choices=_MARKS),
    ] = None
    date_order: Annotated[
        DateOrder | None,
        Setting("Date order, if ambiguous", "The order in dates like 03/04/2024.", _READING, choices=_ORDERS),
    ] = None
    # Stored only when set, because saved fits are found by their recipe's fields.
    fitted: Annotated[tuple[Notation, ...] | None, _IF_SET] = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            mark = SEPARATOR_NAMES.get(str(self.separator).lower(), str(self.separator))
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
                raise SegmentationError(
                    f"{self.separator!r} cannot separate columns: set the separator",
                    Option("separator"),
                    " to one punctuation mark, or to comma, semicolon, tab, pipe or space.",
                )
            object.__setattr__(self, "separator", mark)
        if self.encoding is not None:
            try:
                codecs.getincrementaldecoder(self.encoding)
                "".encode(self.encoding)  # refuses codecs such as zlib, which do not make text
            except (LookupError, TypeError, ValueError):
                raise SegmentationError(
                    f"{self.encoding!r} is not a known encoding: set the encoding",
                    Option("encoding"),
                    " to a name such as utf-8, utf-16 or windows-1251.",
                ) from None
        if self.header_row is not None and (type(self.header_row) is not int or self.header_row < 0):
            raise SegmentationError(
                f"{self.header_row!r} is not a row number: set the header row",
                Option("header_row"),
                " to 1 or more, or to 0 if the table has no header.",
            )
        if self.header_height is not None and (type(self.header_height) is not int or self.header_height < 1):
            raise SegmentationError(
                f"A header cannot have {self.header_height!r} rows: set its height",
                Option("header_height"),
                " to 1 or more.",
            )
        if self.decimal not in (None, ".", ","):
            raise SegmentationError(
                f"{self.decimal!r} is not a decimal mark: set the decimal mark",
                Option("decimal"),
                " to '.' or ','.",
            )
        if self.date_order not in (None, "dmy", "mdy"):
            raise SegmentationError(
                f"{self.date_order!r} is not a date order: set the date order",
                Option("date_order"),
                " to dmy or mdy.",
            )
