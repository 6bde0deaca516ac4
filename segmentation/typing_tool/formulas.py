"""The typing tool in spreadsheet formulas, with only functions that Excel 2007 and LibreOffice have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from segmentation.features.encoders.category import CategoryEncoder
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.typing_tool.questions import BLANK, INVALID, NEW, Question

# Stands for the row's number, so that a row of formulas is built once and written many times.
ROW = "\0"
_DAY_ZERO = date(1899, 12, 30)


class ScoreTerm(NamedTuple):
    """What a slope multiplies. `formula` has {0} for the answer's value."""

    question: int
    meaning: str
    formula: str


def terms_of(questions: Sequence[Question], coefficients: np.ndarray) -> tuple[list[ScoreTerm], np.ndarray]:
    """The terms, and the constants and slopes for answers in their own units instead of coordinates."""
    terms: list[ScoreTerm] = []
    means: list[float] = []
    factors: list[float] = []
    for at, question in enumerate(questions):
        encoder = question.encoder
        if isinstance(encoder, CategoryEncoder):
            for position, (level, share) in enumerate(
                zip(encoder.coordinate_levels, encoder.shares, strict=True)
            ):
                formula = f"IF(ISNUMBER({{0}}),IF({{0}}={position},1,0),{_number(share)})"
                terms.append(ScoreTerm(at, f"1 if {level}, else 0; blank is {share:.3g}", formula))
            means += encoder.shares
            factors += [encoder.factor] * encoder.width
        else:
            assert isinstance(encoder, ScaleEncoder)
            terms.append(ScoreTerm(at, *_scale(encoder, is_date=question.is_date)))
            means.append(encoder.mean)
            factors.append(encoder.factor)
    slopes = coefficients[1:] * np.array(factors)[:, None]
    return terms, np.vstack([coefficients[0] - np.array(means) @ slopes, slopes])


def _scale(encoder: ScaleEncoder, *, is_date: bool) -> tuple[str, str]:
    """The counterpart of its `encode`, before the mean and the factor."""
    x = f"IF(ISNUMBER({{0}}),{{0}},{_number(encoder.fill)})"
    words = [f"Days before {encoder.reference}" if is_date else "The value", f"blank is {encoder.fill:.6g}"]
    for function, side, limit in (("MAX", "least", encoder.low), ("MIN", "most", encoder.high)):
        if limit is not None:
            x = f"{function}({x},{_number(limit)})"
            words.append(f"at {side} {limit:.6g}")
    if encoder.log == "plain":
        x = f"LN(MAX({x},{_number(encoder.log_unit)}))"
        words.append("then ln(x)")
    elif encoder.log == "scaled":
        x = f"SIGN({x})*LN(1+ABS({x})/{_number(encoder.log_unit)})"
        words.append(f"then ln(1 + x / {encoder.log_unit:.6g})")
    return "; ".join(words), x


@dataclass(frozen=True)
class Places:
    """Where the other sheets hold what the formulas look up, as absolute references.

    `readings` has, for each question with options, the first and last row of its spellings on "Answers".
    The first is for any other text.
    """

    readings: dict[int, tuple[int, int]]
    slopes: list[str]
    segments: str
    names: str


class Working:
    """One respondent's steps along a row, from column `first`: text, value, terms, scores and the best.

    `outcome` has the formulas of the segment's number, its name, the chance that it is right, and a note.
    """

    def __init__(
        self,
        questions: Sequence[Question],
        terms: Sequence[ScoreTerm],
        places: Places,
        inputs: Sequence[str],
        first: int,
    ) -> None:
        self.first, self.steps = first, list[tuple[str, str]]()
        count = len(questions)
        texts = [
            self._add(f"Text {n}", _text(q, cell))
            for n, (q, cell) in enumerate(zip(questions, inputs, strict=True), 1)
        ]
        self.values = [
            self._add(f"Value {at + 1}", _value(question, texts[at], places.readings.get(at)))
            for at, question in enumerate(questions)
        ]
        cells = [self._add("Constant", "1")]
        cells += [
            self._add(f"Term {n}", t.formula.format(self.values[t.question])) for n, t in enumerate(terms, 1)
        ]
        scores = [
            self._add(f"Score {n}", f"SUMPRODUCT({_span(cells)},{slopes})")
            for n, slopes in enumerate(places.slopes, 1)
        ]
        values, every = _span(self.values), _span(scores)
        new, invalid = (f'COUNTIF({values},"{word}")' for word in (NEW, INVALID))
        answered = self._add("Answered", f"COUNT({values})+{new}")
        doubtful = self._add("Not understood", f"{new}+{invalid}")
        is_empty = self._add("Empty", f"SUMPRODUCT(LEN({_span(texts)}))=0")
        best = self._add("Best", f'IF(OR({is_empty},2*{answered}<={count}),"",MATCH(MAX({every}),{every},0))')
        segment = f"INDEX({places.segments},{best})"
        # The scores run across and their segments down, so each score's segment is copied beside it.
        owners = _span(
            [self._add(f"Segment {n}", f"INDEX({places.segments},{n})") for n in range(1, len(scores) + 1)]
        )
        odds = f"EXP({every}-MAX({every}))"
        filled = f"{count}-COUNT({values})"
        said = (
            f'IF({best}="","Answer at least {count // 2 + 1} of the {count}. ",'
            f'IF({filled}>0,"Typical answer used for "&({filled})&". ",""))'
            f'&IF({doubtful}>0,{doubtful}&" not understood.","")'
        )
        self.outcome = [
            f'IF({best}="","",{segment})',
            f'IF({best}="","",INDEX({places.names},{best}))',
            f'IF({best}="","",SUMPRODUCT({odds}*({owners}={segment}))/SUMPRODUCT({odds}))',
            f'IF({is_empty},"",TRIM({said}))',
        ]

    def _add(self, title: str, formula: str) -> str:
        self.steps.append((title, formula))
        return f"${xl_col_to_name(self.first + len(self.steps) - 1)}{ROW}"

    def formulas(self) -> Iterator[tuple[int, str]]:
        return ((self.first + at, formula) for at, (_, formula) in enumerate(self.steps))


def on_row(formula: str, row: int) -> str:
    """`row` counts from 0."""
    return "=" + formula.replace(ROW, str(row + 1))


def _text(question: Question, cell: str) -> str:
    text = f'TRIM(SUBSTITUTE({cell}&"","\xa0"," "))'
    return f'IFERROR({text if question.heeds_case or not question.options else f"LOWER({text})"},"#error")'


def _value(question: Question, text: str, rows: tuple[int, int] | None) -> str:
    """A number, or one of the words for an answer that has none."""
    if rows:
        spellings, values = (f"Answers!${column}${rows[0]}:${column}${rows[1]}" for column in "CD")
        # MATCH would ignore case, and take * and ? in an answer for wildcards.
        return f"INDEX({values},1+SUMPRODUCT(EXACT({spellings},{text})*(ROW({spellings})-{rows[0]})))"
    encoder = question.encoder
    assert isinstance(encoder, ScaleEncoder)
    unit = encoder.unit.replace('"', '""')
    bare = f'TRIM(SUBSTITUTE({text},"{unit}",""))' if unit else text
    x = f"VALUE({bare})"
    if encoder.decimal != "," and not question.is_date:
        # A spreadsheet knows only its own country's groups of digits, and so not 4,25,000.
        x = f'IFERROR({x},VALUE(IF(LEFT(RIGHT({bare},4))=",",SUBSTITUTE({bare},",",""),"?")))'
    if question.is_date and encoder.reference:
        x = f"{(encoder.reference - _DAY_ZERO).days}-INT({x})"
    elif getattr(encoder, "is_duration", False):
        x = f'ROUND({x}*IF(ISNUMBER(FIND(":",{text})),86400,1),6)'
    if encoder.unknown:
        x = f'IF(OR({",".join(f"{x}={_number(code)}" for code in encoder.unknown)}),"{BLANK}",{x})'
    return f'IF({text}="","{BLANK}",IFERROR({x},"{INVALID}"))'


def _span(cells: Sequence[str]) -> str:
    return f"{cells[0]}:{cells[-1]}"


def _number(value: float) -> str:
    return repr(float(value)).upper().removesuffix(".0")
