"""Rows with fewer cells than the sheet has columns, which Arrow's parser can only refuse or skip."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pyarrow.csv import InvalidRow

_PIECE = 2**16


class ShortRows:
    """Takes them from a parser on one thread, as only that knows their numbers, and puts them back."""

    def __init__(self) -> None:
        self._texts: dict[int, list[str]] = defaultdict(list)
        self._numbers: dict[int, list[int]] = defaultdict(list)

    def __call__(self, row: InvalidRow) -> str:
        expected, width, number, text = row
        if width > expected:
            return "error"
        self._texts[width].append(text)
        self._numbers[width].append(number)
        return "skip"

    def among(self, full: pa.Table, parse: Callable[[pa.Buffer, int], pa.Table]) -> pa.Table:
        """Each in its place, with null for the cells that it lacks. `parse` reads rows of one width."""
        if not self._texts:
            return full
        tables = [parse(owned("\n".join(texts).encode()), width) for width, texts in self._texts.items()]
        places = np.concatenate(list(self._numbers.values())) - 1
        order = np.argsort(places)
        short = pa.concat_tables([full.slice(0, 0), *tables], promote_options="default").take(order)
        places, pieces = places[order], []
        # In pieces, so that a title or a footer does not cost a copy of the whole sheet.
        for start in range(0, full.num_rows + short.num_rows, _PIECE):
            first, last = np.searchsorted(places, [start, start + _PIECE])
            piece = full.slice(start - first, _PIECE - (last - first))
            if last > first:
                own = np.arange(last - first)
                rows = np.insert(np.arange(len(piece)), places[first:last] - start - own, len(piece) + own)
                piece = pa.concat_tables([piece, short[first:last]]).take(rows)
            pieces.append(piece)
        return pa.concat_tables(pieces)


def owned(content: bytes | memoryview) -> pa.Buffer:
    """Arrow's threads may let go of a buffer while Python exits, so it must not be one that Python owns."""
    copy = pa.BufferOutputStream()
    copy.write(content)
    return copy.getvalue()
