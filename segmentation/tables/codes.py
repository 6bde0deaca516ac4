"""Coded answers: which codes are blanks, and whether a variable is read as its labels or its numbers."""

import math
import re
import sys
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from segmentation.core.read_options import Codebook
from segmentation.tables.cells import flags, floats, is_text, spelled, text_of
from segmentation.tables.names import tidy
from segmentation.tables.reading import Reading
from segmentation.tables.unanswered import is_no_answer
from segmentation.tables.yesno import NO, YES

Code = float | str

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
_NOT_TICKED = re.compile(r"(?i)(?:not |un)(?:selected|checked|ticked|mentioned|quoted|chosen)|no to\b.*")


@dataclass(frozen=True, eq=False, kw_only=True)
class Declared:
    """A variable in SPSS's terms, which is all that it takes to write it back as it came."""

    values: pa.ChunkedArray = field(repr=False)
    label: str = ""
    value_labels: dict[Code, str] = field(default_factory=dict)
    missing: tuple[tuple[Code, Code], ...] = ()  # from and to
    format: str = ""
    measure: str = "unknown"  # or "nominal", "ordinal" or "scale"


def number_of(code: str) -> float | None:
    return float(code) if _NUMBER.fullmatch(code) else None


def codebook_of(variable: Declared) -> Codebook | None:
    """None if the variable has neither labels nor missing codes."""
    labels = {
        spelled(code).strip(): tidy(label) for code, label in variable.value_labels.items() if tidy(label)
    }
    if not (labels or variable.missing):
        return None
    # JSON has no infinity, with which a range can begin or end.
    spans = [
        (max(float(low), -sys.float_info.max), min(float(high), sys.float_info.max))
        for low, high in variable.missing
        if low != high and not isinstance(low, str)
    ]
    single = [spelled(low).strip() for low, high in variable.missing if low == high]
    declared = Codebook(blanks=tuple(single), blank_range=spans[0] if spans else None)
    answers = {code: label for code, label in labels.items() if not _is_blank(code, declared)}
    is_worded = _are_words(variable.values, answers, declared)
    if not is_worded:
        # 99 for "Refused" is no age, whether or not it was declared missing.
        answers = {code: label for code, label in answers.items() if not is_no_answer(label)}
    blanks = [*single]
    for code, label in labels.items():
        if code not in answers:
            blanks += [code] if label in answers.values() or number_of(label) is not None else [code, label]
    times = Counter(answers.values())
    return Codebook(
        labels=tuple(
            (code, f"{label} ({code})" if times[label] > 1 else label) for code, label in answers.items()
        ),
        blanks=tuple(dict.fromkeys(blanks)),
        blank_range=declared.blank_range,
        is_worded=is_worded,
    )


def _is_blank(code: str, codebook: Codebook) -> bool:
    number, (low, high) = number_of(code), codebook.blank_range or (math.inf, -math.inf)
    return code in codebook.blanks or (number is not None and low <= number <= high)


def _are_words(values: pa.ChunkedArray, labels: dict[str, str], declared: Codebook) -> bool:
    """Whether the labels list the answers, and do not just mark some points of a scale or an amount."""
    if is_text(values) or not labels:
        return bool(labels)
    if labels.keys() <= {"0", "1"} and _NOT_TICKED.fullmatch(labels.get("0", "")):
        return False  # 0 and 1 are no and yes already
    said = [number_of(code) for code, label in labels.items() if not is_no_answer(label)]
    if len(points := [code for code in said if code is not None]) < 2:
        return False
    found, rows = np.unique(floats(values.drop_null()), return_counts=True)
    low, high = declared.blank_range or (math.inf, -math.inf)
    set_aside = [number for code in (*labels, *declared.blanks) if (number := number_of(code)) is not None]
    is_labelled = np.isin(found, points)
    is_stray = ~np.isin(found, set_aside) & ~((found >= low) & (found <= high))
    is_between = is_stray & (found > min(points)) & (found < max(points))
    # Labels with gaps between them, as on the ends of a scale, leave those gaps for answers.
    if is_between.any() and (len(points) == 2 or rows[is_between].sum() > 0.05 * rows[is_labelled].sum()):
        return False
    # A 0 or a -9 for "not asked" can fill most rows.
    is_stray &= found > 0 if (is_stray & (found <= 0)).sum() <= 3 else True
    return bool(is_stray.sum() < len(points) or rows[is_stray].sum() <= 0.1 * rows[is_labelled].sum())


def decoded(cells: pa.ChunkedArray, codebook: Codebook) -> tuple[pa.ChunkedArray, pa.ChunkedArray | None]:
    """From cells that hold codes or labels: the cells to analyse and, if those are words, their codes."""
    label_of = dict(codebook.labels)
    code_of = {label: code for code, label in codebook.labels}
    if not (is_text(cells) or codebook.is_worded):
        values, (low, high) = floats(cells), codebook.blank_range or (math.inf, -math.inf)
        blanks = [number for code in codebook.blanks if (number := number_of(code)) is not None]
        is_blank = np.isin(values, blanks) | ((values >= low) & (values <= high)) | np.isnan(values)
        return pa.chunked_array([pa.array(values, mask=is_blank)]), None
    encoded = text_of(cells).dictionary_encode()
    # pandas writes 1.0 for the code 1 in a column that has blanks.
    texts = [
        text if text in code_of or text in label_of else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)
        for text in encoded.dictionary.to_pylist()
    ]
    # The label "1" may belong to the code 2, so the whole column says which it holds.
    are_labels = is_text(cells) and sum(t in code_of for t in texts) > sum(t in label_of for t in texts)
    codes = [text if text in label_of and not are_labels else code_of.get(text, text) for text in texts]
    kept = [None if _is_blank(code, codebook) else code for code in codes]

    def spread(distinct: list[str | None]) -> pa.ChunkedArray:
        return pa.chunked_array([pa.array(distinct, pa.large_string()).take(encoded.indices)])

    if not codebook.is_worded:
        return spread(kept), None
    words = spread([code and label_of.get(code, code) for code in kept])
    # Labels that are numbers themselves, as 0 to 10 on the codes 1 to 11, are the values.
    are_numbers = all(number_of(label) is not None for label in code_of)
    return words, None if are_numbers else spread(kept)


def answer_of(label: str) -> float:
    word = re.sub(r"^\W*\d+\W+", "", label).lower()
    return 1.0 if word in YES else 0.0 if word in NO else math.nan


def is_yesno(codebook: Codebook) -> bool:
    return sorted(answer_of(label) for _, label in codebook.labels) == [0, 1]


def read_answers(words: pa.ChunkedArray, codebook: Codebook) -> Reading:
    """By the labels, since a stray 0 beside 1 for yes and 2 for no is not an answer."""
    answers = {label: answer_of(label) for _, label in codebook.labels}
    if all(map(math.isnan, answers.values())):
        answers = {label: float(code) for code, label in codebook.labels if code in ("0", "1")}
    encoded = text_of(words).dictionary_encode()
    distinct = [answers.get(text, math.nan) for text in encoded.dictionary.to_pylist()]
    values = np.array([*distinct, math.nan])[encoded.indices.fill_null(-1).to_numpy()]
    return Reading(values, np.flatnonzero(np.isnan(values) & flags(encoded.is_valid())))
