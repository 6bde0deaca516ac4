"""Recognising a run's files in a folder that has no record of them, as release 0.1.0 left it.

A file counts only if it has the form that was written, and its time fits the order of writing: tables,
summary, model, report. An edit puts a file out of that order.
"""

import codecs
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from segmentation.model import Model

# Seconds from the first table to the summary, and from the summary to the report.
_LONGEST_BEFORE, _LONGEST_AFTER = 600, 60


def unrecorded_files(folder: Path, command: str) -> list[Path]:
    if command == "assign":
        return _parts(folder)
    summary, model, report = (folder / name for name in ("summary.json", "model.json", "report.html"))
    if not _passes(summary, lambda path: _describes(path, model)):
        return []
    at = summary.stat().st_mtime
    if not 0 <= model.stat().st_mtime - at <= _LONGEST_AFTER:
        return []
    found = [summary, model, *_parts(folder / "rows")]
    if _passes(report, _is_report) and 0 <= report.stat().st_mtime - at <= _LONGEST_AFTER:
        found.append(report)
    for name, test in _TABLES.items():
        if _passes(folder / name, test) and 0 <= at - (folder / name).stat().st_mtime <= _LONGEST_BEFORE:
            found.append(folder / name)
    return found


def _passes(path: Path, test: Callable[[Path], object]) -> bool:
    try:
        return path.is_file() and not path.is_symlink() and bool(test(path))
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile, pa.ArrowException):
        return False


def _parts(folder: Path) -> list[Path]:
    return [path for path in folder.glob("rows-*.parquet") if _passes(path, _TABLES["rows.parquet"])]


def _describes(summary: Path, model: Path) -> bool:
    words = [(segment["name"], segment["note"]) for segment in json.loads(summary.read_bytes())["segments"]]
    return words == [(segment.name, segment.note) for segment in Model.load(model).segments]


def _is_report(path: Path) -> bool:
    text = path.read_bytes().strip()
    return b'<p class="kicker">Segmentation report</p>' in text and text.endswith(b"</body>\n</html>")


def _is_workbook(path: Path) -> bool:
    with zipfile.ZipFile(path) as book:
        about = book.read("docProps/app.xml") + book.read("docProps/core.xml")
    return b">Profiles<" in about and b"<cp:lastModifiedBy></cp:lastModifiedBy>" in about


def _csv_header(path: Path) -> str:
    """As written, with the mark and the quotes that a spreadsheet drops when it saves."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
    header = start.partition(b'"\n')[0] if start.startswith(codecs.BOM_UTF8 + b'"') else b""
    return header.decode("utf-8-sig").replace('"', "")


def _parquet_header(path: Path) -> str:
    from pyarrow import parquet

    return ",".join(parquet.read_schema(path).names)


_ROWS = re.compile(r",(segment\d*),\1_name,(\1_confidence,)?\1_note\b")
_SEGMENTS = "segment,name,size,share,stability,"
_TABLES: dict[str, Callable[[Path], object]] = {
    "rows.csv": lambda path: _ROWS.search(_csv_header(path)),
    "rows.parquet": lambda path: _ROWS.search(_parquet_header(path)),
    "segments.csv": lambda path: _csv_header(path).startswith(_SEGMENTS),
    "segments.parquet": lambda path: _parquet_header(path).startswith(_SEGMENTS),
    "segments.xlsx": _is_workbook,
    "sample.parquet": lambda path: _parts(path.parent / "rows") and _parquet_header(path),
}
