"""The terminal: results on standard output; progress and errors on standard error."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from segmentation.core import progress
from segmentation.core.notices import Notice, SegmentationError

if TYPE_CHECKING:
    from segmentation.figures import tables
    from segmentation.figures.sections import Block


def run(command: Callable[[], object]) -> None:
    """Run a command so that a problem the user can fix is one sentence and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # The engine has threads of its own, from which OpenBLAS's would take the cores by spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would search every installed package for plugins, and show them the recipe.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # The libraries make a million lasting objects as they load; collecting among them is a tenth of a run.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    try:
        command()
    except SegmentationError as error:
        say(str(error), aside=True)
        sys.exit(2)
    except MemoryError:
        say("This machine ran out of memory; use fewer rows or columns, or the dask extra.", aside=True)
        sys.exit(2)


def plain(text: object) -> Text:
    """Users' text, with no markup or terminal escapes taking effect."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)))


def say(text: str, *, aside: bool = False) -> None:
    Console(stderr=aside).print(plain(text), soft_wrap=True)


def show_blocks(blocks: "Iterable[Block]") -> None:
    from segmentation.figures import sections, tables

    for block in blocks:
        if isinstance(block, sections.Fold | tables.Table):
            show_table(block.table if isinstance(block, sections.Fold) else block)
        elif not isinstance(block, sections.Chart):
            say(block if isinstance(block, str) else block.text)


def show_table(content: "tables.Table") -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for i, title in enumerate(content.header):
        table.add_column(
            plain(title.text), justify="left" if i < content.text_columns else "right", overflow="fold"
        )
    for row in content.rows:
        table.add_row(*(plain(f"{c.badge.number} {c.text}" if c.badge else c.text) for c in row))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print("", table, "")


def show_notices(notices: Iterable[Notice], *, aside: bool = False) -> None:
    for notice in notices:
        say(f"Note: {notice.text}", aside=aside)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A spinner with the current step, on a terminal; nothing in a log."""
    status = Console(stderr=True).status("Starting")
    with status, progress.watching(progress.Watcher(lambda step, _: status.update(plain(step)))):
        yield
