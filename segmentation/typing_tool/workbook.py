"""The typing tool as a workbook: a form for one respondent, a sheet for many, and all that they look up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from segmentation.core import progress
from segmentation.core.formats import SHARE
from segmentation.core.sheets import QUIET, RULED, WORDS, Book, Sheet, Style, Styled, tint
from segmentation.typing_tool.formulas import Places, Working, on_row, terms_of
from segmentation.typing_tool.questions import INVALID, NEW, Question
from segmentation.typing_tool.study import Scores

RESPONDENTS = 1_000
ONE, MANY = "One respondent", "Many respondents"
_OUTCOME = ("Segment", "Segment name", "Chance that it is right", "Note")
_ENTRY: Style = {"bg_color": "#fff9e5", "border": 1, "border_color": "#dde1e6", "align": "left"}
_PERCENT: Style = {"num_format": SHARE.pattern}
_SLOPE: Style = {"num_format": "0.000000"}
_BOLD: Style = {"bold": True}


class TypingBook:
    """Adds the sheets that type respondents, in the order in which they are needed."""

    def __init__(
        self, book: Book, questions: Sequence[Question], scores: Scores, names: Sequence[str]
    ) -> None:
        self.book, self.questions = book, questions
        self.terms, coefficients = terms_of(questions, scores.coefficients)
        self.one = Sheet(book, ONE, [58, 30, 76])
        self.many = Sheet(
            book, MANY, [14, *[22] * len(questions), 12, max(20, *(len(name) + 8 for name in names)), 14, 44]
        )
        self.accuracy = Sheet(book, "Accuracy", [34, *[18] * max(4, len(names) + 1)])
        scoring = Sheet(book, "Scoring", [34, 10, 14, *[24] * len(self.terms)])
        self.lists: dict[int, str] = {}
        readings = self._answers(Sheet(book, "Answers", [34, 34, 34, 12]))
        self.places = self._scoring(scoring, coefficients, scores.clusters, names, readings)

    def add_form(self, title: str, finding: str) -> None:
        sheet, questions = self.one, self.questions
        sheet.title(title)
        sheet.paragraph(finding, QUIET)
        sheet.paragraph(f'Pick or type an answer in each yellow cell. For a whole table, use "{MANY}".')
        sheet.gap()
        sheet.header(["Question", "Answer", "Possible answers"], text_columns=3)
        inputs = [f"INDEX($B:$B,{sheet.row + at + 1})" for at in range(len(questions))]
        working, row = Working(questions, self.terms, self.places, inputs, 4), sheet.row + len(questions) + 1
        for at, question in enumerate(questions):
            self._guard(sheet, at, (sheet.row, 1, sheet.row, 1), working.values[at], row)
            sheet.line(
                [question.text, Styled(None, _entry(question)), Styled(question.hint, QUIET)], RULED | WORDS
            )
        sheet.gap()
        looks: list[Style] = [{}, _BOLD | {"font_size": 14}, _PERCENT, QUIET]
        for label, formula, look in zip(_OUTCOME, working.outcome, looks, strict=True):
            if sheet.row == row:
                self._work(sheet, working)
            style = self.book.format(WORDS | {"valign": "vcenter"} | look)
            sheet.worksheet.write_formula(sheet.row, 1, on_row(formula, row), style, "")
            sheet.line([label], WORDS | _BOLD | {"font_size": look.get("font_size", 11)})
        self._tuck_away(sheet, working)
        sheet.worksheet.print_area(0, 0, sheet.row, 2)
        sheet.worksheet.set_selection(row - len(questions) - 1, 1, row - len(questions) - 1, 1)

    def add_table(self) -> None:
        sheet, questions, count = self.many, self.questions, len(self.questions)
        # By position, so that cutting and pasting answers cannot drag a formula's reference along.
        inputs = [f"INDEX(${name}:${name},ROW())" for name in map(xl_col_to_name, range(1, count + 1))]
        working = Working(questions, self.terms, self.places, inputs, len(sheet.widths) + 1)
        sheet.paragraph(
            "Paste the answers as values, one respondent a row, under these headings. One that is not "
            f"understood turns red. For over {RESPONDENTS:,} respondents, copy the whole last row down."
        )
        if any(question.text != question.name for question in questions):
            sheet.line(["", *(question.text for question in questions)], QUIET | WORDS)
        for at, (title, _) in enumerate(working.steps, working.first):
            sheet.put(at, title, self.book.format(QUIET))
        sheet.header(
            ["Respondent", *(q.name for q in questions), *_OUTCOME], text_columns=count + 5, frozen=1
        )
        first, last = sheet.row, sheet.row + RESPONDENTS - 1
        for at in range(count):
            self._guard(sheet, at, (first, at + 1, last, at + 1), working.values[at], first)
        entries = [self.book.format(look) for look in (_ENTRY, *map(_entry, questions))]
        outcomes = [self.book.format(RULED | WORDS | look) for look in ({}, _BOLD, _PERCENT, QUIET)]
        while sheet.row <= last:
            progress.report("Writing the typing tool", (sheet.row - first) / RESPONDENTS)
            for at, style in enumerate(entries):
                sheet.put(at, None, style)
            for at, (formula, style) in enumerate(zip(working.outcome, outcomes, strict=True), count + 1):
                sheet.worksheet.write_formula(sheet.row, at, on_row(formula, sheet.row), style, "")
            self._work(sheet, working)
            sheet.gap()
        self._tuck_away(sheet, working)

    def add_accuracy(self, finding: str, method: str, curve: pd.DataFrame, confusion: pd.DataFrame) -> None:
        sheet = self.accuracy
        sheet.title("How accurate it is")
        sheet.paragraph(finding)
        sheet.paragraph(method, QUIET)
        sheet.heading("Where each segment's members are put")
        sheet.header(["Own segment", *confusion.columns])
        for name, shares in zip(confusion.index, confusion.to_numpy().tolist(), strict=True):
            cells = (
                Styled(share, _PERCENT | tint("#2f80c3", 0.4 * np.nan_to_num(share))) for share in shares
            )
            sheet.line([Styled(name, WORDS), *cells])
        sheet.heading("With fewer or more questions")
        sheet.header(["Questions", "Accuracy", "95% low", "95% high"])
        for count, *shares in curve.itertuples(index=False):
            cells = (Styled(share, _PERCENT) for share in shares)
            sheet.line([Styled(count, WORDS), *cells], RULED | {"bold": count == len(self.questions)})

    def _answers(self, sheet: Sheet) -> dict[int, tuple[int, int]]:
        sheet.header(
            ["Question", "Offered in its list", "Accepted spelling", "Read as"], text_columns=4, frozen=1
        )
        readings = {}
        for at, question in enumerate(self.questions):
            if options := question.options:
                first, spellings = (
                    sheet.row + 1,
                    [("(anything else)", question.otherwise), *question.readings.items()],
                )
                for n in range(max(len(options), len(spellings))):
                    spelling = spellings[n] if n < len(spellings) else ()
                    sheet.line(["" if n else question.name, "".join(options[n : n + 1]), *spelling], WORDS)
                readings[at] = first, sheet.row
                self.lists[at] = f"=Answers!$B${first}:$B${first + len(options) - 1}"
        if not readings:
            sheet.worksheet.hide()
        return readings

    def _scoring(
        self,
        sheet: Sheet,
        coefficients: np.ndarray,
        clusters: np.ndarray,
        names: Sequence[str],
        readings: dict[int, tuple[int, int]],
    ) -> Places:
        sheet.title("How answers become a segment")
        sheet.paragraph(
            "A segment's score is its constant plus each term times its slope, and the highest score wins. A "
            'worded answer has the value given on "Answers". A merged segment has a score for each part.',
            QUIET,
        )
        sheet.gap()
        titles = (f"{self.questions[term.question].name}: {term.meaning}" for term in self.terms)
        sheet.header(["Segment name", "Segment", "Constant", *titles])
        first, end = sheet.row + 1, xl_col_to_name(len(self.terms) + 2)
        for cluster, slopes in zip(clusters.tolist(), coefficients.T.tolist(), strict=True):
            sheet.line([Styled(names[cluster], WORDS), cluster + 1, *(Styled(s, _SLOPE) for s in slopes)])
        rows = [f"Scoring!$C${row}:${end}${row}" for row in range(first, sheet.row + 1)]
        return Places(readings, rows, *(f"Scoring!${name}${first}:${name}${sheet.row}" for name in "BA"))

    def _guard(self, sheet: Sheet, at: int, area: tuple[int, int, int, int], value: str, row: int) -> None:
        """A drop-down or a check on typing, and red for whatever is pasted past it."""
        question = self.questions[at]
        check: dict[str, Any] = {"validate": "list", "source": self.lists.get(at)}
        if not question.options:
            check = {"validate": "custom", "value": f"=ISNUMBER({xl_rowcol_to_cell(*area[:2])})"}
        wanted = "in the list" if question.options else "a date" if question.is_date else "a number"
        warning = {"error_type": "warning", "error_message": f"This is not {wanted}, and may count as blank."}
        sheet.worksheet.data_validation(*area, check | warning)
        is_wrong = on_row(f'OR({value}="{INVALID}",{value}="{NEW}")', row)
        red = self.book.format({"bg_color": "#ffd6d6", "font_color": "#9c0006"})
        sheet.worksheet.conditional_format(*area, {"type": "formula", "criteria": is_wrong, "format": red})

    def _work(self, sheet: Sheet, working: Working) -> None:
        # With no stored value, every spreadsheet program works the formulas out on opening.
        for column, formula in working.formulas():
            sheet.worksheet.write_formula(sheet.row, column, on_row(formula, sheet.row), None, "")

    def _tuck_away(self, sheet: Sheet, working: Working) -> None:
        last = working.first + len(working.steps) - 1
        sheet.worksheet.set_column(working.first, last, 12, None, {"hidden": True, "level": 1})


def _entry(question: Question) -> Style:
    """As text, an answer such as "1-2" or "+3" stays as it is written."""
    pattern = "@" if question.options else "yyyy-mm-dd" if question.is_date else "General"
    return _ENTRY | {"num_format": pattern, "indent": 1}
