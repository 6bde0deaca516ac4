"""SPSS and Stata files, whose variables come with question texts, value labels and missing codes."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation.core import progress
from segmentation.core.notices import Notice, Option, SegmentationError
from segmentation.tables import limits
from segmentation.tables.cells import floats, is_text, sample, text_of
from segmentation.tables.codes import Code, Declared, codebook_of, decoded
from segmentation.tables.column import Origin
from segmentation.tables.dataset import Layout
from segmentation.tables.delimited import LEAST_CONFIDENCE
from segmentation.tables.names import Heading, tidy, unique_names

Format = Literal["spss", "stata"]

SPSS_EPOCH = -12_219_379_200  # 14 October 1582, in seconds since 1970
_STATA_EPOCH = -315_619_200  # 1 January 1960
_PROGRAMS = {"spss": "SPSS", "stata": "Stata"}
# Before version 13, Stata began with its release, byte order, 1 and 0.
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")
_DAYS = re.compile(r"(?:[AEJS]?DATE|[MQ]O?YR|WKYR)\d*")
_MOMENTS = re.compile(r"(?:DATETIME|YMDHMS)[\d.]*")
_TIMES = re.compile(r"[DM]?TIME[\d.]*")
_MONTHS_IN = {"m": 1, "q": 3, "h": 6}


def labelled_format(start: bytes, name: str) -> Format | None:
    """The format that a file's first bytes show, if it is one of the two."""
    if start[8:17] == b"ENCRYPTED" and start[0] < ord(" "):
        raise SegmentationError(f"{name} is encrypted: open it in SPSS and save a copy without a password.")
    if start.startswith((b"$FL2", b"$FL3")):
        return "spss"
    return "stata" if _STATA.match(start) else None


def read_labelled(
    path: Path, name: str, format: Format, encoding: str | None
) -> tuple[pa.Table, list[Origin], Layout, list[Notice]]:
    """The cells to export, which keep the file's codes, and the cells to analyse."""
    table, about = _parsed(path, name, format, encoding)
    if not (encoding or about["file_encoding"]) and (encoding := _likelier_encoding(table, about)):
        table, about = _parsed(path, name, format, encoding)
    names, notices = unique_names(table.column_names)
    variables = [_declared(table[own], own, about, format) for own in table.column_names]
    questions = _questions(names, [variable.label for variable in variables])
    exported, sources = [], []
    for own, column, variable, question in zip(table.column_names, names, variables, questions, strict=True):
        progress.checkpoint()
        codebook = codebook_of(variable)
        cells, codes = decoded(variable.values, codebook) if codebook else (variable.values, None)
        tags = about["tags"].get(own, {})
        if codebook and tags:
            # The numbers that stand in for the tags could be values in a later file.
            words = [blank for blank in codebook.blanks if not re.fullmatch(r"-10*\d\d", blank)]
            codebook = replace(
                codebook, blanks=tuple(sorted({*words, *(f".{tag}" for tag in tags)})), blank_range=None
            )
        if (dated := _dated(cells, variable.format)) is not None:
            cells, codebook = dated, None
        exported.append(_as_stored(table[own], tags) if dated is None else dated)
        # A model fitted on a CSV file may know the variable by its label.
        heading = Heading(written=column, question=question, other_names=(question,) if question else ())
        sources.append(
            Origin(column, cells, heading=heading, declared=variable, codebook=codebook, codes=codes)
        )
    layout = Layout(format, encoding=(encoding or about["file_encoding"] or "").lower() or None)
    return pa.table(exported, names=names), sources, layout, notices


def _parsed(path: Path, name: str, format: Format, encoding: str | None) -> tuple[pa.Table, dict[str, Any]]:
    program = _PROGRAMS[format]
    damaged = SegmentationError(
        f"{name} is a damaged or incomplete {program} file: get a new copy, or save it from {program} again."
    )
    try:
        table = pa.ipc.open_stream(_output_of(path, format, encoding)).read_all()
    except (pa.ArrowException, OSError) as error:
        raise damaged from error
    about = json.loads(table.schema.metadata[b"about"])
    if failure := about.get("error"):
        if failure.startswith("MemoryError"):
            raise MemoryError
        if re.search("Unicode|encoding|character set", failure):
            raise SegmentationError(
                f"The text in {name} is not in {encoding or 'the encoding it states'}: set the encoding",
                Option("encoding"),
                " to the one it was written in, such as windows-1252, windows-1251 or utf-8.",
            )
        raise damaged
    limits.check_shape(name, rows=about["number_rows"] or 0, columns=about["number_columns"])
    if not table.num_rows:
        raise SegmentationError(f"{name} has no rows: give a table with data.")
    return table, about


def _likelier_encoding(table: pa.Table, about: dict[str, Any]) -> str | None:
    """Old files state none and are parsed as Western text. This is another, if their letters show one."""
    texts = [label for label in about["column_names_to_labels"].values() if label]
    texts += [label for pairs in about["labels"].values() for _, label in pairs]
    texts += [t for cells in table.columns if is_text(cells) for t in sample(cells).drop_null().to_pylist()]
    try:
        written = " ".join(text for text in texts if not text.isascii()).encode("cp1252")
    except UnicodeError:
        return None  # it was Unicode
    with suppress(UnicodeError):
        return "utf-8" if written.decode() else None
    # Western words have an accent here and there; other alphabets leave few letters in ASCII.
    if 2 * sum(byte > 127 for byte in written) < len(written):
        return None
    import chardet

    guess = chardet.detect(written, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=False)
    return guess["encoding"] if guess["confidence"] >= LEAST_CONFIDENCE else None


def _output_of(path: Path, format: Format, encoding: str | None) -> bytes:
    """The file is handed over open, so the parser never sees a path that it might not be able to spell."""
    script = Path(__file__).with_name("readstat_process.py")
    # -P keeps this folder, whose numbers.py would hide Python's own, off the path.
    command = [sys.executable, "-P", str(script), format, encoding or "", str(limits.MAX_CELLS)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with path.open("rb") as file, subprocess.Popen(command, stdin=file, env=environment, **pipes) as child:
        try:
            while True:
                progress.report("Reading the file")
                with suppress(subprocess.TimeoutExpired):
                    output, complaint = child.communicate(timeout=0.2)
                    break
        finally:
            child.kill()
    if re.search(rb"(?m)^(?:Import|ModuleNotFound)Error", complaint):
        raise SegmentationError(
            f"The reader of {_PROGRAMS[format]} files cannot start: install the package pyreadstat again."
        )
    return b"" if child.returncode else output


def _declared(values: pa.ChunkedArray, name: str, about: dict[str, Any], format: Format) -> Declared:
    labels = dict(about["labels"].get(name, ()))
    missing = [(span["lo"], span["hi"]) for span in about["missing_ranges"].get(name, ())]
    shown_as = about["original_variable_types"].get(name) or ""
    if format == "stata":
        values, shown_as = _in_spss_time(values, shown_as)
        if not is_text(values):
            values, labels, missing = _untagged(values, labels, about["tags"][name])
    # A damaged file can give a variable the labels or the missing codes of the other type.
    kind = str if is_text(values) else float
    fitting = {kind(code): label for code, label in labels.items() if isinstance(code, str) == (kind is str)}
    measure = about["variable_measure"].get(name)
    return Declared(
        values=values,
        label=about["column_names_to_labels"].get(name) or "",
        value_labels=dict(sorted(fitting.items())),
        missing=tuple(span for span in missing if isinstance(span[0], str) == (kind is str)),
        format=shown_as,
        measure=measure if measure in ("nominal", "ordinal", "scale") else "unknown",
    )


def _untagged(
    values: pa.ChunkedArray, labels: dict[Code, str], tags: dict[str, list[int]]
) -> tuple[pa.ChunkedArray, dict[Code, str], list[tuple[Code, Code]]]:
    """SPSS has no .a to .z, so they become missing codes below every value, such as -101 to -126."""
    numbered: dict[Code, str] = {code: label for code, label in labels.items() if not isinstance(code, str)}
    if not tags:
        return values, numbered, []
    numbers = floats(values).copy()
    lowest = np.nanmin([-99.0, *map(float, numbered), np.nanmin(numbers, initial=0)])
    start = -(10.0 ** len(f"{-lowest:.0f}"))
    for tag, rows in tags.items():
        numbers[rows] = code = start - (ord(tag) - ord("a") + 1)
        numbered[code] = labels.get(tag, f".{tag}")
    return pa.chunked_array([pa.array(numbers, from_pandas=True)]), numbered, [(start - 26, start - 1)]


def _in_spss_time(values: pa.ChunkedArray, shown_as: str) -> tuple[pa.ChunkedArray, str]:
    """Stata counts milliseconds, days, weeks or months from 1960, where SPSS counts seconds from 1582."""
    found = re.match(r"%-?(?:t([cCdwmqh])|d)(.*)", shown_as)
    if not found or is_text(values):
        return values, ""
    unit, counts = (found[1] or "d").lower(), floats(values).clip(-1e18, 1e18)
    if unit == "c":
        if found[2] and not re.search("[YyDdNn]", found[2]) and not (np.abs(counts) >= 86_400_000).any():
            return pc.divide(values, 1000.0), "TIME8"
        seconds = counts / 1000 + _STATA_EPOCH
    elif unit == "d":
        seconds = counts * 86_400 + _STATA_EPOCH
    else:
        whole = np.nan_to_num(counts).clip(-1e6, 1e6).astype(np.int64)
        months, days = (whole // 52 * 12, whole % 52 * 7) if unit == "w" else (whole * _MONTHS_IN[unit], 0)
        first = (np.datetime64("1960-01") + months.astype("m8[M]")).astype("M8[s]").astype(np.int64)
        seconds = np.where(np.isnan(counts), np.nan, first + days * 86_400)
    converted = pa.chunked_array([pa.array(seconds - SPSS_EPOCH, from_pandas=True)])
    return converted, "DATETIME20" if unit == "c" else "DATE11"


def _dated(cells: pa.ChunkedArray, shown_as: str) -> pa.ChunkedArray | None:
    """Dates and moments in their own types, and times as a spreadsheet writes them. Otherwise None."""
    if is_text(cells) or not any(form.fullmatch(shown_as) for form in (_DAYS, _MOMENTS, _TIMES)):
        return None
    seconds = floats(cells)
    if _TIMES.fullmatch(shown_as):
        distinct, of_row = np.unique(seconds, return_inverse=True)
        return pa.chunked_array([pa.array(map(_clock, distinct.tolist()), pa.large_string()).take(of_row)])
    is_blank = ~((seconds > 0) & (seconds < 253_402_300_800 - SPSS_EPOCH))  # SPSS's dates end with 9999
    since_1970 = np.where(is_blank, 0, seconds + SPSS_EPOCH)
    if _DAYS.fullmatch(shown_as):
        return pa.chunked_array([pa.array((since_1970 // 86_400).astype("M8[D]"), mask=is_blank)])
    return pa.chunked_array([pa.array(np.round(since_1970 * 1000).astype("M8[ms]"), mask=is_blank)])


def _clock(seconds: float) -> str | None:
    if not np.isfinite(seconds):
        return None
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    text = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:06.3f}".rstrip("0").rstrip(".")
    return f"-{text}" if seconds < 0 else text


def _as_stored(values: pa.ChunkedArray, tags: dict[str, list[int]]) -> pa.ChunkedArray:
    """Whole numbers as integers, and Stata's tagged missings as it writes them."""
    if tags:
        text = text_of(values).to_numpy(zero_copy_only=False)
        for tag, rows in tags.items():
            text[rows] = f".{tag}"
        return pa.chunked_array([pa.array(text, pa.large_string())])
    if not is_text(values):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
    return values


def _questions(names: list[str], labels: list[str]) -> list[str]:
    """A label that several variables share, or that is another's name, is told apart by its own name."""
    texts = [" ".join(tidy(label).split()) for label in labels]
    texts = [
        "" if text.casefold() == name.casefold() else text for name, text in zip(names, texts, strict=True)
    ]
    times = Counter(text.casefold() for text in (*names, *texts))
    return [
        f"{text} ({name})" if text and times[text.casefold()] > 1 else text
        for name, text in zip(names, texts, strict=True)
    ]
