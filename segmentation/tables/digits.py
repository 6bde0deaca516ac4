"""Numbers that differ only in their digits, read together.

A million prices have a few thousand shapes, such as $9,919.09. Whether a cell is a number, its unit and its
decimal mark all follow from its shape, so the parser sees each shape once, and arithmetic does the rest.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.tables.cells import Distinct, bytes_of, floats, matches, one_array

# An exponent, a unit such as m2, or more digits than a float holds exactly.
_IRREGULAR = r"[\pL)][-+]?\d|(?:\d\D*){16}"


@dataclass(frozen=True)
class Shapes:
    """A column's shapes. A cell that arithmetic cannot read is a shape of its own, with its own digits."""

    distinct: Distinct
    regular: np.ndarray
    cells: pa.Array

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Shapes":
        text = one_array(cells.fill_null(""))
        shapes = _masked(text)
        distinct = Distinct.of(pa.chunked_array([shapes]))
        if not (regular := _is_regular(distinct)).all():
            distinct = Distinct.of(pa.chunked_array([pc.if_else(regular[distinct.of_row], shapes, text)]))
        return cls(distinct, _is_regular(distinct), text)

    def sizes(self, of_shapes: np.ndarray) -> np.ndarray:
        """Each row's number without its sign or multiplier, given each shape's."""
        written, of_row = self.distinct.written, self.distinct.of_row
        lengths = _digit_counts(written)
        scaled = self.regular & (of_shapes > 0)
        # A whole number of up to 15 digits over a power of ten gives the very float that parsing would.
        divisors = np.ones(len(written))
        divisors[scaled] = 10 ** np.rint(np.log10(_digits(written, lengths)[scaled] / of_shapes[scaled]))
        sizes = _digits(self.cells, lengths[of_row]) / divisors[of_row]
        return sizes if scaled.all() else np.where(scaled[of_row], sizes, of_shapes[of_row])


def _masked(text: pa.Array) -> pa.Array:
    """Every digit above 1 as a 9. Zeros and ones stay, for 007, 0.500 and 1.00 say how to read a column."""
    _, offsets, data = text.buffers()
    codes = np.frombuffer(data or b"", np.uint8)
    nines = (codes - ord("2") < 8) * np.uint8(ord("9"))
    return pa.Array.from_buffers(
        text.type, len(text), [None, offsets, pa.py_buffer(np.maximum(codes, nines))], offset=text.offset
    )


def _is_regular(shapes: Distinct) -> np.ndarray:
    # Normalising turns ２ and ² into digits, which the cell's own bytes do not have.
    return ~matches(shapes.text, _IRREGULAR) & (_digit_counts(shapes.text) == _digit_counts(shapes.written))


def _digit_counts(text: pa.Array) -> np.ndarray:
    return pc.count_substring_regex(text, r"\d").to_numpy().astype(np.int64)


def _digits(text: pa.Array, lengths: np.ndarray) -> np.ndarray:
    """Each cell's digits, of which it has ``lengths``, as one whole number."""
    codes = bytes_of(text)
    digits = codes.compress(codes - ord("0") < 10)
    offsets = np.concatenate([[0], lengths.cumsum()])
    buffers = [np.packbits(lengths > 0, bitorder="little"), offsets, digits]
    return floats(pa.Array.from_buffers(pa.large_string(), len(text), list(map(pa.py_buffer, buffers))))
