"""What the analyst should know of the filter and the derived columns, once they have run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from difflib import get_close_matches

import numpy as np
import pyarrow.compute as pc

from segmentation.core import phrases
from segmentation.core.notices import Notice, Option, Quote, Wording
from segmentation.features.expressions.formulas import Formula
from segmentation.features.expressions.operations import is_blank
from segmentation.features.recipe import Recipe
from segmentation.tables import Dataset
from segmentation.tables.reshaping import not_aside

_MOST_LEVELS = 2000  # to search for one that is spelled alike


def rows_kept(dataset: Dataset) -> int:
    return int(not_aside(dataset).sum())


def added(
    formulas: Sequence[Formula], dataset: Dataset, recipe: Recipe, *, noun: str, is_later: bool = False
) -> Dataset:
    """The dataset with the notices. A later table need not have every text that is sought."""
    notices = [
        *_of_filter(formulas, dataset, noun),
        *_of_blanks(formulas, dataset, noun),
        *_of_readings(formulas, dataset, recipe),
        *(() if is_later else (Notice("text_not_found", s, ".") for s in _not_found(formulas, dataset))),
    ]
    if recipe.today != date.today() and any(formula.uses_today for formula in formulas):
        remedy = ", as in the fit; refit to count from today." if is_later else (Option("today"), ".")
        notices.append(Notice("fixed_today", f"CURRENT_DATE stands for {recipe.today}", remedy))
    return replace(dataset, notices=(*dataset.notices, *notices))


def nothing_kept(formulas: Sequence[Formula], dataset: Dataset) -> Wording:
    conditions = [formula for formula in formulas if formula.name is None]
    start = "The filter", Option("where"), f" keeps no row of {dataset.name}"
    if absent := next(_not_found(conditions, dataset), None):
        return *start, ". ", absent, "."
    return *start, "; loosen it." if len(conditions) < 2 else "; loosen it, or take out a condition."


def _of_filter(formulas: Sequence[Formula], dataset: Dataset, noun: str) -> Iterator[Notice]:
    conditions = {formula.reason: formula for formula in formulas if formula.name is None}
    failed = {f: dataset.aside[reason] for reason, f in conditions.items() if reason in dataset.aside}
    if not failed:
        return
    rows = np.concatenate(list(failed.values()))
    undecided = np.concatenate([at[is_blank(f.values(dataset))[at]] for f, at in failed.items()])
    text = f"The filter leaves out {rows.size:,} of {phrases.count(dataset.n_rows, noun)}"
    blanks = f", {undecided.size:,} of them because a value that it tests is blank" if undecided.size else ""
    yield Notice("filtered", f"{text} ({phrases.percent(rows.size / dataset.n_rows)}){blanks}.")


def _of_blanks(formulas: Sequence[Formula], dataset: Dataset, noun: str) -> Iterator[Notice]:
    """Those that no blank in its columns explains."""
    for formula in formulas:
        if formula.name is None or formula.term.kind != "number":
            continue
        blank = np.isnan(dataset.columns[formula.name].values) & not_aside(dataset)
        for part in formula.term.columns() if blank.any() else ():
            name = str(part.column)
            blank &= ~is_blank(formula.reads[name].read(dataset.columns[name], part.kind))
        if blank.any():
            text = (
                f'"{formula.name}" is blank in {phrases.count(int(blank.sum()), noun)} for which its '
                "expression has no answer, as when dividing by zero."
            )
            yield Notice("no_answer", text)


def _of_readings(formulas: Sequence[Formula], dataset: Dataset, recipe: Recipe) -> Iterator[Notice]:
    for name, operand in {name: o for formula in formulas for name, o in formula.reads.items()}.items():
        if operand.unknown and recipe.choice(name).unknown is None:
            codes = phrases.listing(f"{code:g}" for code in operand.unknown)
            text = f'Expressions read {codes} in "{name}" as unknown, and so as a blank'
            yield Notice("unknown_in_expression", text, Option("unknown"), ".")
        then, now = operand.unit, dataset.columns[name].unit
        if then != now and ((then and now) or "%" in (then, now)) and name not in recipe.derive:
            text = (
                f'An expression reads "{name}", which was in {then or "plain numbers"} in the fit and is in '
                f"{now or 'plain numbers'} now; nothing is converted."
            )
            yield Notice("unit_changed", text)


def _not_found(formulas: Sequence[Formula], dataset: Dataset) -> Iterator[Wording]:
    """A slip in 'Frnace' would otherwise pass for a country without customers."""
    for name, text in dict.fromkeys(pair for formula in formulas for pair in formula.sought):
        levels = dataset.columns[name].tally[0].dictionary
        if pc.any(pc.equal(levels, text)).as_py():
            continue
        by_lower = {level.casefold(): level for level in levels[:_MOST_LEVELS].to_pylist()}
        close = [by_lower[found] for found in get_close_matches(text.casefold(), by_lower, 1, 0.7)]
        absent = Quote("{}", [text], instead="a text that an expression looks for")
        yield "No row has ", absent, f' in "{name}"', Quote(", though some have {}", close) if close else ""
