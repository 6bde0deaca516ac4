"""Options that several commands share, and NAME=VALUE pairs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from segmentation.core.notices import SegmentationError


def option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


READING = "Reading the file (detected if not given)"

File = Annotated[
    str,
    typer.Argument(help="A CSV, Excel, ODS or Parquet file, or a folder of Parquet files.", metavar="FILE"),
]
ModelFile = Annotated[str, typer.Argument(help="A model.json written by fit.", metavar="MODEL")]
SeparatorOption = Annotated[str | None, option(READING, "The character between cells.")]
EncodingOption = Annotated[str | None, option(READING, "The text encoding, such as cp1251.")]
SheetOption = Annotated[str | None, option(READING, "The sheet of a workbook.")]
HeaderRowOption = Annotated[int | None, option(READING, "The row with the column names; 0 for none.")]
DecimalOption = Annotated[
    Literal[".", ","] | None, option(READING, "The decimal mark, where it is ambiguous.")
]
DateOrderOption = Annotated[
    Literal["dmy", "mdy"] | None, option(READING, "The date order, where it is ambiguous.")
]
SchedulerOption = Annotated[str | None, option("Dask", 'For a folder: an address, or "local" (the default).')]


def cluster(file: str, scheduler: str | None) -> AbstractContextManager[object]:
    """The Dask cluster to work on; none for a single file."""
    if not Path(file).is_dir():
        if scheduler:
            raise SegmentationError(
                f"{file} is not a folder of Parquet files; give one, or leave out --scheduler."
            )
        return nullcontext()
    from segmentation.tables.folder import list_parts

    # Refusing a wrong folder should take neither Dask nor the time to start its workers.
    list_parts(Path(file))
    from segmentation.partitioned.cluster import connected

    return connected(scheduler or "local")


def given(**values: Any) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in values.items() if value is not None}


def pairs(flag: str, texts: list[str] | None, *, free_value: bool = False) -> Iterator[tuple[str, str]]:
    """Split NAME=VALUE. A name may hold "=", unless the value is free text and may do so itself."""
    for text in texts or ():
        name, sign, value = text.partition("=") if free_value else text.rpartition("=")
        if not (name and sign):
            raise SegmentationError(
                f'{flag} got "{text}" without a name and a value; write it as NAME=VALUE.'
            )
        yield name, value
