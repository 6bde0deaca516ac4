"""The largest input that is read."""

from segmentation.core.notices import SegmentationError

MAX_BYTES = 4 * 1024**3
MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 1_000_000_000

# A sheet is unpacked whole, with room for every cell of the rectangle that its values span.
MAX_UNPACKED_BYTES = 1024**3
MAX_SHEET_CELLS = 50_000_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise SegmentationError(
            f"{name} holds more than the limit of {MAX_BYTES / 1024**3:g} GB: "
            "keep only the columns that you need, or a sample of the rows."
        )


def check_shape(name: str, *, rows: int = 0, columns: int = 0) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise SegmentationError(
                f"{name} has more than the limit of {limit:,} {what}: "
                "keep only the columns that you need, or a sample of the rows."
            )
