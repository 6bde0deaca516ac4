"""Cells of any type as text, and the views of that text which the parsers work on."""

import datetime as dt
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# What people and programs write for "no value". In a column of text these are categories like any other.
MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan"}
    | {"nat", "null", "(null)", "\\n", "none", "nil", "(blank)", "н/д", "#н/д", "н.д."}
)
_MISSING = pa.array(sorted(MISSING))
# A spreadsheet's errors in any language: #DIV/0!, #NAME?, #ЗНАЧ!, #¡REF!.
ERROR = "#[^ #]{3,14}[!?]"
_PLAIN_BLANKS = pa.array(["", " ", "NA", "N/A", "NULL", "null"])
PADDING = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
SAMPLE_SIZE = 250
_SHORT = 1_000  # a column that is not worth sampling

type Cells = pa.ChunkedArray | pa.Array


def is_text(cells: Cells) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def spelled(cell: object) -> str:
    """One Python value as a spreadsheet would show it, with no digit lost."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else str(cell)
    if isinstance(cell, dt.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, bytes):
        return cell.hex()
    return "" if cell is None else str(cell)


def python_values(cells: pa.ChunkedArray) -> list[Any]:
    """A date beyond Python's years, 1 to 9999, comes as text."""
    try:
        return cells.to_pylist()
    except (OverflowError, ValueError):
        if len(cells) == 1:
            return cells.cast(pa.string()).to_pylist()
        return [python_values(cells[at : at + 1])[0] for at in range(len(cells))]


def bytes_of(text: pa.Array) -> np.ndarray:
    """All the cells end to end, without a copy."""
    if not len(text):
        return np.empty(0, np.uint8)
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32 if text.type == pa.string() else np.int64)
    return np.frombuffer(data or b"", np.uint8)[starts[text.offset] : starts[text.offset + len(text)]]


def trimmed(cells: Cells) -> Cells:
    if isinstance(cells, pa.ChunkedArray) and len(cells) > _SHORT:
        return pa.chunked_array(map(trimmed, cells.chunks), cells.type)
    # As signed bytes, spaces, control characters and all that is not ASCII come before "!".
    is_bare = isinstance(cells, pa.Array) and bytes_of(cells).view(np.int8).min(initial=127) >= ord("!")
    return cells if is_bare else pc.utf8_trim(cells, PADDING)


def has_text(cells: Cells) -> np.ndarray:
    return flags(pc.binary_length(trimmed(cells)).cast(pa.bool_()))


def flags(condition: Cells) -> np.ndarray:
    """An Arrow condition as a NumPy mask, false where it is null."""
    return (condition.fill_null(False) if condition.null_count else condition).to_numpy(zero_copy_only=False)


def matches(cells: Cells, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, pattern))


def floats(cells: Cells) -> np.ndarray:
    """Numbers, or their plain spellings, as float64 with NaN for null."""
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def text_of(cells: pa.ChunkedArray) -> pa.Array:
    """The cells as one array of trimmed text, null where blank."""
    text = one_array(trimmed(_untrimmed(cells)))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        # The same word must compare equal whether it came from macOS, a web page or a keyboard.
        text = pc.replace_substring(_composed(text, "NFC"), "\xa0", " ")
    return blanked(text, pc.equal(text, ""))


def _composed(text: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    """In that normal form. Asked for it, older releases of Arrow take the letters apart instead."""
    if unicodedata.is_normalized(form, str(text.buffers()[2] or b"", errors="replace")):
        return text
    encoded = text.dictionary_encode()
    distinct = [unicodedata.normalize(form, cell) for cell in encoded.dictionary.to_pylist()]
    return pa.array(distinct, text.type).take(encoded.indices)


def blanked(cells: Cells, where: Cells | np.ndarray) -> Cells:
    """Null where the condition holds. In older releases of Arrow, `if_else` with None garbles sliced text."""
    return cells.filter(pc.if_else(where, None, True), null_selection_behavior="emit_null")


def one_array(text: pa.ChunkedArray) -> pa.Array:
    # 32-bit offsets end at 2 GB, and normalising can lengthen text.
    return text.cast(
        pa.large_string() if text.get_total_buffer_size() > 2**29 else pa.string()
    ).combine_chunks()


def _untrimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_text(cells):
        return cells
    if pa.types.is_floating(cells.type):
        values = floats(cells)
        whole = (np.abs(values) < 2**63) & (values == np.trunc(values))
        digits = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole).cast(pa.string())
        return blanked(pc.coalesce(digits, cells.cast(pa.string())), np.isnan(values))
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    if pa.types.is_primitive(cells.type) and not pa.types.is_duration(cells.type):
        return cells.cast(pa.string())
    return pa.chunked_array([[spelled(cell) for cell in cells.to_pylist()]], pa.large_string())


def sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells from all over the column. They choose what to try, and never decide the result."""
    if len(cells) <= _SHORT:
        return cells
    return pa.chunked_array([cells.filter(_sample_mask(len(cells))).combine_chunks()])


@lru_cache(maxsize=1)
def _sample_mask(length: int) -> pa.Array:
    mask = np.zeros(length, bool)
    mask[np.random.default_rng(0).choice(length, SAMPLE_SIZE, replace=False)] = True
    return pa.array(mask)


def cast_whole(cells: pa.ChunkedArray, few: pa.ChunkedArray, target: pa.DataType) -> pa.ChunkedArray | None:
    """The column cast by Arrow, if every cell is blank or in the plain form that Arrow reads."""
    # Arrow takes far longer to fail on a column than to convert one, so the sample, `few`, goes first.
    with suppress(pa.ArrowInvalid):
        blank = pc.is_in(few, _PLAIN_BLANKS)
        converted = blanked(few, blank).cast(target)
        if few is cells:
            return converted
        if len(seen := few.filter(blank).unique()) < 2:
            with suppress(pa.ArrowInvalid):
                return (blanked(cells, pc.equal(cells, seen[0])) if seen else cells).cast(target)
        return blanked(cells, pc.is_in(cells, _PLAIN_BLANKS)).cast(target)
    return None


def may_hold(cells: pa.ChunkedArray, *characters: bytes) -> bool:
    """False only if no cell holds any of them. Many times faster than searching cell by cell."""
    highest = max(map(min, characters))
    # Quotes and line breaks come before digits and letters, so the lowest byte often spares the search.
    texts = (codes.tobytes() for codes in map(bytes_of, cells.chunks) if codes.min(initial=255) <= highest)
    return any(character in text for text in texts for character in characters)


@dataclass(frozen=True)
class Distinct:
    """Each spelling in a column once, so that it is parsed once."""

    written: pa.Array
    text: pa.Array  # trimmed, with full-width forms and odd spaces made ordinary
    of_row: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Distinct":
        encoded = one_array(_untrimmed(cells)).dictionary_encode(null_encoding="encode")
        written = encoded.dictionary.fill_null("")
        return cls(written, trimmed(_composed(written, "NFKC")), encoded.indices.to_numpy().astype(np.intp))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.of_row, minlength=len(self.text))

    @cached_property
    def missing(self) -> np.ndarray:
        return flags(pc.is_in(pc.utf8_lower(self.text), _MISSING))

    def count(self, chosen: np.ndarray) -> int:
        """The number of rows that hold one of the chosen spellings."""
        return int(self.counts[chosen].sum())

    def first(self, chosen: np.ndarray) -> str:
        return self.text[int(chosen.argmax())].as_py()

    def spread(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From a value for each spelling: a value for each row, and the rows that are unreadable."""
        failed = ~np.isfinite(values)
        return np.where(failed, np.nan, values)[self.of_row], self.unreadable(failed)

    def unreadable(self, failed: np.ndarray) -> np.ndarray:
        """The rows that hold a spelling that failed and is not a blank."""
        failed = failed & ~self.missing
        return np.flatnonzero(failed[self.of_row] if failed.any() else [])
