"""What the user can say about a file, and what the reader found."""

import codecs
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from segmentation.core.notices import Option, SegmentationError

Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How one column was written in the table that a model was fitted on."""

    column: str
    decimal: Decimal | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left as None is detected.

    Parameters
    ----------
    separator
        One character, or "comma", "semicolon", "tab", "pipe" or "space".
    encoding
        Any name that Python knows, such as "utf-8" or "windows-1251".
    sheet
        The name of a workbook's sheet.
    header_row
        The row that holds the column names, counted from 1 as a spreadsheet shows it; 0 if there is none.
    decimal, date_order
        Settle the columns whose own cells leave 1,234 or 03/04/2024 open. Other columns are not affected.
    fitted
        Set by a model that reads a new table, and kept in a refit's recipe. It settles those columns in
        place of any guess, unless `decimal` or `date_order` says otherwise.

    Examples
    --------
    >>> ReadOptions(separator=";", decimal=",").decimal
    ','
    """

    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    # Stored only when set, because saved fits are found by their recipe's fields.
    fitted: Annotated[tuple[Notation, ...] | None, Field(exclude_if=lambda given: not given)] = None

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


@dataclass(frozen=True)
class Layout:
    """What was read. A field that does not apply to the format is None or empty."""

    format: Literal["text", "workbook", "parquet", "frame"]
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None
