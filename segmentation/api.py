"""The ways in and out from Python, for a table in memory or in partitions."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from segmentation import tables
from segmentation.analysis import Analysis
from segmentation.core.documents import PathLike
from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.features.study import Study
from segmentation.model import Model, Source, model_of
from segmentation.result import Segmentation
from segmentation.tables import Dataset, ReadOptions


def analyze(
    source: Source,
    features: list[str] | None = None,
    label: str | None = None,
    *,
    recipe: Recipe | PathLike | None = None,
    **settings: Any,
) -> Analysis:
    """Read a table and get ready to segment it. Nothing is fitted until a result is asked for.

    Parameters
    ----------
    source
        A DataFrame, or the path of a CSV, workbook or Parquet file. With the `dask` extra, also a Dask
        DataFrame or a folder of Parquet files.
    features
        The columns to segment on. By default they are proposed from the data.
    label
        A column, such as fraud, to check the segments against. It never enters the fit.
    recipe
        A `Recipe`, or the path of a saved one. The other arguments override it.
    **settings
        Any field of `Recipe`, such as ``k_max=10``, ``restarts=10`` and ``seed=0``.

    Examples
    --------
    >>> import segmentation as sg
    >>> from segmentation.data import sample_path
    >>> result = sg.analyze(sample_path("phones"), ["price", "year"], "fraud").at(3)
    >>> result.segments["segment"].tolist()
    [1, 2, 3]
    """
    if "k" in settings:
        raise SegmentationError(
            "k is chosen after the analysis; leave it out, and call .at(k) on the result."
        )
    base = recipe if isinstance(recipe, Recipe) else Recipe() if recipe is None else Recipe.load(recipe)
    # A DataFrame's columns may be numbers; the table knows them as text.
    if features is not None:
        settings["features"] = [str(name) for name in ([features] if isinstance(features, str) else features)]
    if settings.get("positive") is not None:
        settings["positive"] = str(settings["positive"])
    final = (base if label is None else base.with_label(str(label))).but(**settings)
    return open_table(source, final.read, seed=final.seed)[1](final)


def refit(
    model: Model | Segmentation | PathLike,
    source: Source,
    *,
    k: int | None = None,
    read: ReadOptions | None = None,
) -> Segmentation:
    """Fit a model's recipe and k on a new table. Segments that clearly match keep their names."""
    model, read = model_of(model), read or ReadOptions()
    dataset, analyse = open_table(source, read, seed=model.recipe.seed, after=model)
    analysis = analyse(model.recipe_for(dataset, read))
    return analysis.at(model.k if k is None else k, after=model)


def save(
    result: Segmentation,
    folder: PathLike,
    *,
    format: Literal["csv", "xlsx", "parquet"] = "csv",
    segment: int | None = None,
    inputs: Iterable[PathLike] = (),
) -> list[Path]:
    """Write the rows, the segments, the summary, the model and the report into a folder.

    Parameters
    ----------
    format
        Of the two tables; "xlsx" puts both in one workbook. Partitioned rows are always Parquet.
    segment
        Keep only the rows of this segment, counted from 1.
    inputs
        Further files that must not be written over, as the table's own never is.

    Examples
    --------
    >>> import tempfile, segmentation as sg
    >>> from segmentation.data import sample_path
    >>> result = sg.analyze(sample_path("phones"), ["price", "year"], k_max=3).at(3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in sg.save(result, folder, format="xlsx")]
    ['segments.xlsx', 'summary.json', 'model.json', 'report.html']
    """
    from segmentation import export

    if table := result.analysis.table:
        from segmentation.partitioned import saving

        return saving.save(result, table, folder, segment=segment, inputs=inputs)
    return export.save(result, folder, format=format, segment=segment, inputs=inputs)


def open_table(
    source: Source, read: ReadOptions, *, seed: int = 0, after: Model | None = None
) -> tuple[Dataset, Callable[[Recipe], Analysis]]:
    """The rows in memory (all of them, or a sample of a partitioned table), and how to analyse them."""
    if tables.is_partitioned(source):
        from segmentation.partitioned.analysis import PartitionedAnalysis
        from segmentation.partitioned.table import PartitionedTable

        table = PartitionedTable(source, read, seed=seed, reader=after.read if after else None)
        return table.sample, lambda recipe: PartitionedAnalysis(table, recipe).checked()
    dataset = after.read(partial(tables.read, source), read) if after else tables.read(source, read)
    return dataset, lambda recipe: Analysis(Study(dataset, recipe)).checked()
