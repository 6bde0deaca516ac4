"""A table in partitions, and the sample that settles how all of them are read. No process holds all of it."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
from dask.delayed import Delayed

from segmentation import engine, tables
from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.partitioned.sources import FolderSource, Frame, FrameSource, shared
from segmentation.tables import Dataset, ReadOptions
from segmentation.tables.column import Pattern
from segmentation.tables.reader import read_part

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 20_000_000

# `Model.read`, which adds what the model knows to the options.
Reader = Callable[[Callable[[ReadOptions], Dataset], ReadOptions], Dataset]


class PartitionedTable:
    """A folder of Parquet files or a Dask DataFrame, with a sample drawn evenly across all partitions."""

    def __init__(self, source: Any, options: ReadOptions, *, seed: int, reader: Reader | None = None) -> None:
        if isinstance(source, dd.Series | dd.Index):
            raise SegmentationError(
                "A Dask Series is not a table; give a Dask DataFrame, as .to_frame() makes."
            )
        self.source = FrameSource(source) if isinstance(source, dd.DataFrame) else FolderSource(source)
        self._options, self._seed, self._reader = options, seed, reader
        self._patterns: dict[str, Pattern] = {}

    @property
    def n_rows(self) -> int:
        return int(self.source.lengths.sum())

    @cached_property
    def sample(self) -> Dataset:
        progress.report(f"Sampling {self.source.name}")
        read = partial(tables.read, self._draw(), name=self.source.name)
        return self._reader(read, self._options) if self._reader else read(self._options)

    def reading(self, columns: Iterable[str]) -> Callable[[Frame], Dataset]:
        """What a worker calls to read these columns of a partition as the sample's were read."""
        patterns = {name: self._pattern(name) for name in columns}
        return partial(read_part, patterns=patterns, name=self.source.name)

    def map(self, function: Callable[..., Any], columns: list[str], *arguments: Any) -> list[Delayed]:
        """Delayed calls of ``function(number, dataset, *arguments)`` on these columns of each partition."""
        columns = list(dict.fromkeys(columns))
        common = [shared(value) for value in (function, self.reading(columns), *arguments)]
        partitions = enumerate(self.source.partitions(columns))
        return [dask.delayed(_call)(n, cells, *common) for n, cells in partitions if self.source.lengths[n]]

    def _pattern(self, column: str) -> Pattern:
        if column not in self._patterns:
            # Stored numbers and dates need no sample, so scoring them computes nothing ahead.
            is_written = self.source.may_be_text(column)
            self._patterns[column] = self.sample.column(column).pattern() if is_written else Pattern()
        return self._patterns[column]

    def _draw(self) -> Frame:
        source, lengths = self.source, self.source.lengths
        if not (source.columns and self.n_rows):
            raise SegmentationError(f"{source.name} is empty; give a table with data.")
        size = min(self.n_rows, SAMPLE_ROWS, SAMPLE_CELLS // len(source.columns))
        generator = engine.generator(self._seed, "partitioned sample")
        rows = np.sort(generator.choice(self.n_rows, size, replace=False))
        starts = np.cumsum(lengths) - lengths
        wanted = np.split(rows, np.searchsorted(rows, starts[1:]))
        parts = zip(source.partitions(source.columns), wanted, starts, strict=True)
        return source.joined(dask.compute(*(part.take(at - start) for part, at, start in parts if at.size)))


def _call(
    number: int, cells: Frame, function: Callable[..., Any], read: Callable[[Frame], Dataset], *arguments: Any
) -> Any:
    return function(number, read(cells), *arguments)
