"""Which files a result gives, and writing them safely."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Literal

import pyarrow as pa

from segmentation.core import phrases, progress
from segmentation.core.documents import PathLike, refuse_to_overwrite, replacing
from segmentation.core.notices import SegmentationError
from segmentation.core.threads import working_ahead
from segmentation.export import rows
from segmentation.export.delimited import write_csv
from segmentation.export.folder import OutputFolder
from segmentation.export.slides import write_slides
from segmentation.features.assignment import Assignment, check_segment
from segmentation.model import Scoring
from segmentation.result import Segmentation


def _parquet(table: rows.Rows, path: Path) -> None:
    from pyarrow import parquet

    # Measurements seldom repeat, so trying a dictionary on them only costs time.
    repeating = [field.name for field in table.table.schema if field.type != pa.float64()]
    with parquet.ParquetWriter(path, table.table.schema, use_dictionary=repeating) as writer:
        for block in table.blocks():
            writer.write_table(block)


def _sheet(table: rows.Rows, path: Path) -> None:
    from segmentation.export.row_sheets import write_rows

    write_rows(table, path)


def _sav(assignment: Assignment, segment: int | None, path: Path) -> None:
    from segmentation.export.spss import write_sav

    write_sav(assignment, segment, path)


def _workbook(result: Segmentation, segment: int | None, path: Path) -> None:
    from segmentation.export.workbook import write_workbook

    check_segment(segment, result.k)
    write_workbook(result, segment, path)


def _parts(result: Segmentation, segment: int | None, folder: Path) -> None:
    assert result.population.all_rows
    result.model.place_partitions(result.population.all_rows.table).write(folder, segment=segment)


def _sample(result: Segmentation, segment: int | None, path: Path) -> None:
    """On which the dashboard can open a partitioned table's model."""
    from pyarrow import parquet

    parquet.write_table(result.population.source.cells, path)


def _suspects(result: Segmentation, segment: int | None, path: Path) -> None:
    from segmentation.figures.peers import suspect_rows

    write_csv(rows.Rows(suspect_rows(result)), path)


def _report(result: Segmentation) -> str:
    from segmentation.export.report import report

    return report(result)


def _summary(result: Segmentation) -> str:
    return json.dumps(result.summary(), ensure_ascii=False, indent=2, allow_nan=False)


Writer = Callable[[Segmentation, int | None, Path], None]

TABLE_FORMATS: dict[str, Callable[[rows.Rows, Path], None]] = {
    ".csv": write_csv,
    ".xlsx": _sheet,
    ".parquet": _parquet,
}
ROW_FORMATS: dict[str, Callable[[Assignment, int | None, Path], None]] = {
    ".csv": lambda assignment, segment, path: write_csv(rows.as_read(assignment, segment), path),
    ".xlsx": lambda assignment, segment, path: _sheet(rows.typed(assignment, segment), path),
    ".parquet": lambda assignment, segment, path: _parquet(rows.typed(assignment, segment), path),
    ".sav": _sav,
}


def _rows_file(suffix: str) -> Writer:
    def write(result: Segmentation, segment: int | None, path: Path) -> None:
        check_segment(segment, result.k)
        ROW_FORMATS[suffix](result.assignment(), segment, path)

    return write


def _text_file(text: Callable[[Segmentation], str]) -> Writer:
    def write(result: Segmentation, segment: int | None, path: Path) -> None:
        progress.checkpoint()
        path.write_bytes(text(result).encode())

    return write


# Each writes straight to the path given, whatever its suffix. The segment limits only the rows.
FILES: dict[str, Writer] = {
    "rows.csv": _rows_file(".csv"),
    "rows.parquet": _rows_file(".parquet"),
    "rows.sav": _rows_file(".sav"),
    "segments.csv": lambda result, _, path: write_csv(rows.of_frame(result.segments), path),
    "segments.parquet": lambda result, _, path: _parquet(rows.of_frame(result.segments), path),
    "segments.xlsx": _workbook,
    "suspects.csv": _suspects,
    "summary.json": _text_file(_summary),
    "model.json": _text_file(lambda result: result.model.to_json()),
    "recipe.json": _text_file(lambda result: result.recipe.to_json()),
    "report.html": _text_file(_report),
    "slides.pptx": write_slides,
}

_TABLES = {
    "csv": ("rows.csv", "segments.csv"),
    "xlsx": ("segments.xlsx",),
    "parquet": ("rows.parquet", "segments.parquet"),
    "sav": ("rows.sav", "segments.csv"),
}
_PARTITIONED_FILES: dict[str, Writer] = {"rows": _parts, "sample.parquet": _sample}


def is_for_spss(result: Segmentation) -> bool:
    """Whether the rows came from SPSS or Stata, or are a survey's, so that a .sav file is worth offering."""
    is_survey = result.recipe.row_weight or any(
        e.kind == "ordered" for e in result.model.preparation.encoders
    )
    return bool(is_survey) or result.population.source.layout.format in ("spss", "stata")


def fit_folder(
    folder: PathLike,
    *,
    format: str = "csv",
    partitioned: bool = False,
    extras: Iterable[str] = (),
    inputs: Iterable[PathLike | None] = (),
) -> OutputFolder:
    """The folder with the names that a fit writes in it. They are known before the fit."""
    if format not in _TABLES:
        raise SegmentationError(f'"{format}" is not a format; choose {phrases.listing(_TABLES, last="or")}.')
    tables = (*_PARTITIONED_FILES, "segments.csv") if partitioned else _TABLES[format]
    return OutputFolder(
        folder, [*tables, "summary.json", "model.json", "report.html", *extras], inputs=inputs
    )


def save(
    result: Segmentation,
    folder: PathLike,
    *,
    format: Literal["csv", "xlsx", "parquet", "sav"] = "csv",
    segment: int | None = None,
    extras: Mapping[str, Writer] | None = None,
    inputs: Iterable[PathLike] = (),
) -> list[Path]:
    """Write the rows, the segments, the summary, the model and the report into a folder.

    Parameters
    ----------
    format
        Of the two tables; "xlsx" puts both in one workbook, and "sav" writes the rows for SPSS and the
        segments as CSV. Partitioned rows are always Parquet.
    segment
        Keep only the rows of this segment, counted from 1.
    extras
        Further files, by name, each with the function that writes it. All files are written or none.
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
    all_rows = result.population.all_rows
    source = all_rows.table.source.folder if all_rows else result.population.dataset.path
    extras = {**({"suspects.csv": _suspects} if result.recipe.peers else {}), **(extras or {})}
    output = fit_folder(
        folder, format=format, partitioned=bool(all_rows), extras=extras, inputs=[*inputs, source]
    )
    check_segment(segment, result.k)
    with output.replacing() as staged, working_ahead(result.summary, result.rules):
        for path in output.paths:
            {**FILES, **_PARTITIONED_FILES, **extras}[path.name](result, segment, staged / path.name)
    return output.paths


def save_rows(
    result: Segmentation | Scoring | Assignment, path: PathLike, *, segment: int | None = None
) -> None:
    """Write rows with their segments to one file, atomically.

    Parameters
    ----------
    result
        From `Analysis.at`, or from `Model.score` for new rows.
    path
        Ends in .csv, .xlsx, .parquet or .sav, which sets the format.
    segment
        Keep only the rows of this segment, counted from 1.

    Examples
    --------
    >>> import tempfile, pandas as pd, segmentation as sg
    >>> shoppers = pd.DataFrame({"visits": [1, 2, 1, 2, 9, 9], "basket": [10, 12, 14, 11, 90, 85]})
    >>> result = sg.analyze(shoppers).at(2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sg.save_rows(result, f"{folder}/big.csv", segment=2)
    ...     pd.read_csv(f"{folder}/big.csv")["basket"].tolist()
    [90, 85]
    """
    write = ROW_FORMATS[suffix_of(path, ROW_FORMATS)]
    if isinstance(result, Segmentation):
        if result.population.n_rows > result.population.dataset.n_rows:
            raise SegmentationError(
                f"Only a sample of {result.population.dataset.name} is in memory, so its rows cannot go "
                "into one file; use sg.save, which writes them all as Parquet files."
            )
        result = result.assignment()
    assignment = result.assignment if isinstance(result, Scoring) else result
    if not isinstance(assignment, Assignment):
        raise SegmentationError(
            f"A {type(result).__name__} has no segments to write; give analysis.at(k) or model.score(rows)."
        )
    check_segment(segment, len(assignment.names))
    refuse_to_overwrite(path, assignment.dataset.path)
    with replacing(path) as scratch:
        write(assignment, segment, scratch)


def save_table(table: rows.Rows, path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Write any table to one file, atomically, in the format that its name ends in."""
    write = TABLE_FORMATS[suffix_of(path, TABLE_FORMATS)]
    refuse_to_overwrite(path, *inputs)
    with replacing(path) as scratch:
        write(table, scratch)


def suffix_of(path: PathLike, formats: Collection[str]) -> str:
    """Which of these suffixes the path has."""
    if (suffix := Path(path).suffix.lower()) not in formats:
        endings = phrases.listing(formats, last="or")
        raise SegmentationError(f"The name {path} does not say which format to write; end it in {endings}.")
    return suffix
