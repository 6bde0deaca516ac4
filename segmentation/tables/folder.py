"""Which files of a folder hold its table, and in what order."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from segmentation.core.notices import SegmentationError
from segmentation.tables.reader import name_of

# In these, a log says which files count. The others hold deleted, replaced or unfinished rows.
_LOGS = {
    "_delta_log": "a Delta table",
    "metadata/[v0-9]*.metadata.json*": "an Iceberg table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "the output of a Spark stream",
}
# Written by Windows, macOS and Hadoop's S3 clients, without the dot or underscore that marks the rest.
_LITTER = re.compile(r"(?i)thumbs\.db|desktop\.ini|icon\r|.*\.crc|.*_\$folder\$")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def list_parts(folder: Path) -> list[Path]:
    """Every file that should hold rows, whatever its extension, with part-2 before part-10."""
    try:
        # The folder may be one partition of a table, or an Iceberg table's `data`.
        for above in folder.resolve().parents:
            _refuse_logged(above)
        parts = list(_walk(folder))
    except OSError as error:
        raise SegmentationError(
            f"{error.filename} cannot be opened ({error.strerror}): check that you may read it."
        ) from error
    if not parts:
        raise SegmentationError(
            f"{folder} is a folder with no Parquet files; give a file, or a folder of them."
        )
    return parts


def keys_of(part: Path) -> dict[str, str | None]:
    """The values that folders such as store=007 give to every row. `part` is relative to the table.

    >>> keys_of(Path("store=007/city=New%20York/part-0.parquet"))
    {'store': '007', 'city': 'New York'}
    """
    pairs = (name_of(Path(name)).split("=", 1) for name in part.parent.parts if "=" in name[1:])
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, value in pairs}


def _walk(folder: Path) -> Iterator[Path]:
    _refuse_logged(folder)
    for path in sorted(folder.iterdir(), key=_natural):
        is_folder = path.is_dir()
        is_hidden = path.name.startswith(".") or (
            path.name.startswith("_") and not (is_folder and "=" in path.name)
        )
        if is_hidden or _LITTER.fullmatch(path.name):
            continue
        yield from _walk(path) if is_folder else [path]


def _natural(path: Path) -> tuple[list[str | int], str]:
    runs = re.split(r"([0-9]+)", path.name)
    return [int(run) if at % 2 else run for at, run in enumerate(runs)], path.name


def _refuse_logged(folder: Path) -> None:
    for pattern, what in _LOGS.items():
        if any(folder.glob(pattern)):
            raise SegmentationError(
                f"{folder} is {what}, whose files can hold rows that are no longer in it; "
                "export its current rows as plain Parquet files to another folder, and give that."
            )
