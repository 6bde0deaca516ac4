"""The other columns by segment, with their tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import COUNT, SCORE, SHARE, Format, amounts
from segmentation.description.crosstabs import Crosstab, Line, crossed, echoing, finding, heading
from segmentation.evaluation.significance import FEWEST_ROWS
from segmentation.figures.profiles import heat_cell, heat_table
from segmentation.figures.sections import Block, Chapter, Fold, Output, Remark, section
from segmentation.figures.tables import Cell, Table, segment_cells, table
from segmentation.result import Segmentation

P_VALUE = Format(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}", '[<0.001]"<0.001";0.000')
# A page and a report are read, so they give this many columns and levels; the workbook gives all.
LEADING, MOST_COLUMNS, SHOWN_LEVELS, ON_SLIDES = 12, 40, 8, 5
_REST = "The workbook has them all."
_MARKS = (
    "Shares and means, with blanks left out. ▲ and ▼ mark a segment that is surely above or below the rest."
)
GUIDE = (
    f"{_MARKS} Effect runs from 0 to 1: 0.1 is small, 0.3 medium and 0.5 large. "
    "It is Cramér's V for shares and eta for means. p is from a second-order Rao-Scott F for "
    "shares and a Wald F for means, allowing for any row weights. Of the columns and marks picked out, at "
    "most 5% are expected to be chance. Features are not tested, since the segments were made from them."
)


def crosstab_table(
    result: Segmentation,
    crosstabs: Sequence[Crosstab],
    *,
    as_index: bool = False,
    with_rows: bool = False,
    with_tests: bool = True,
) -> Table:
    """A column of one line takes one row; any other has a row for its name and test, and its lines below."""
    rows: list[list[Cell]] = []
    for crosstab in crosstabs:
        variable, first = crosstab.variable, crosstab.lines[0]
        lines = [
            [
                Cell(line.level or _mean_title(crosstab)),
                Cell(""),
                Cell(""),
                *_figures(crosstab, line, as_index),
            ]
            for line in crosstab.lines
        ]
        title = variable.title if with_tests else heading(variable)
        if len(lines) > 1:
            lines.insert(0, [Cell("")] * len(lines[0]))
        else:
            title += f": {first.level or 'mean'}"
        test = Cell(crosstab.effect, SCORE), Cell(crosstab.test.p, P_VALUE)
        lines[0][:3] = Cell(title, strong=True), *test
        # Where many did not answer, a segment's size misleads as to what its figures rest on.
        if with_rows or crosstab.rows[-1] < 0.8 * result.evidence.sizes.sum():
            lines.append(
                [Cell("Rows with a value"), Cell(""), Cell(""), *(Cell(n, COUNT) for n in crosstab.rows)]
            )
        rows += lines
    header: list[str | Cell] = ["Column", "Effect", "p", *segment_cells(result.named), "All rows"]
    if not with_tests:
        return table([header[0], *header[3:]], [[row[0], *row[3:]] for row in rows], look="heat crosstab")
    return table(header, rows, text_columns=3, look="heat crosstab")


def _mean_title(crosstab: Crosstab) -> str:
    """A mean score says nothing without the ends of its scale."""
    order = crosstab.variable.order
    if not order or order.is_bare:
        return "Mean"
    ends = [(f"{order.scores[end]:g}", order.labels[end]) for end in (0, -1)]
    if all(score in re.findall(r"-?\d+", label) for score, label in ends):
        return f"Mean ({ends[0][1]} to {ends[1][1]})"
    return f"Mean ({', '.join(map(' = '.join, ends))})"


def _figures(crosstab: Crosstab, line: Line, as_index: bool) -> list[Cell]:
    variable, values, form = crosstab.variable, line.values, SHARE
    if line.level is None:
        form = SCORE if variable.order else amounts(values, is_year=variable.is_year)
    overall = Cell(values[-1], form)
    if as_index:
        values, form = line.index, COUNT
    # A tint would draw the eye to differences that are only chance.
    effects = line.effects if crosstab.differs else np.zeros(line.effects.size)
    cells = zip(values, effects, line.marks != 0, strict=False)
    return [
        *(heat_cell(value, form, effect, is_marked=is_marked) for value, effect, is_marked in cells),
        overall,
    ]


def _short(crosstab: Crosstab, most: int = SHOWN_LEVELS) -> Crosstab:
    """A rating's mean and top two, or else the levels that tell most, in their own order."""
    order, levels = crosstab.variable.order, [line for line in crosstab.lines if line.level]
    summaries = [line for line in crosstab.lines if line.is_summary or not line.level]
    is_rating = order and (order.is_bare or crosstab.variable.battery or len(order.labels) > most)
    if not levels or (is_rating and summaries[1:]):
        return replace(crosstab, lines=tuple(summaries))
    levels = [line for line in levels if not line.is_summary]
    kept = sorted(levels, key=lambda line: (not line.marks.any(), -line.values[-1]))[:most]
    return replace(crosstab, lines=tuple(line for line in crosstab.lines if line in (*summaries, *kept)))


def _public(crosstabs: Sequence[Crosstab]) -> list[Crosstab]:
    """Those that differ, without a rare level or a figure of so few rows that it might be one person's."""
    found = []
    for crosstab in crosstabs:
        is_few = crosstab.rows < FEWEST_ROWS
        lines = [
            replace(line, values=np.where(is_few, np.nan, line.values), marks=line.marks * ~is_few[:-1])
            for line in crosstab.lines
            if not line.is_rare
        ]
        if crosstab.differs and lines:
            found.append(replace(crosstab, lines=tuple(lines)))
    return found


def _unabridged(result: Segmentation, some: Sequence[Crosstab]) -> list[Crosstab]:
    names = {crosstab.variable.name for crosstab in some}
    return [crosstab for crosstab in crossed(result) if crosstab.variable.name in names]


def _remarks(whole: Sequence[Crosstab], shown: Sequence[Crosstab]) -> Iterator[Remark]:
    parts = []
    if len(shown) < len(whole):
        parts.append(f"These are the first {len(shown)} of {len(whole):,} columns.")
    if any(len(a.lines) > len(b.lines) for a, b in zip(whole, shown, strict=False)):
        parts.append("Some levels are left out.")
    if parts:
        yield Remark(" ".join([*parts, _REST]))


def _opening(result: Segmentation) -> Iterator[Block]:
    if sentence := finding(crossed(result)):
        yield sentence
        if result.population.n_rows > (rows := result.population.dataset.n_rows):
            yield Remark(f"From a sample of {phrases.count(rows, 'row')}.")


@section("Crosstabs", GUIDE, outputs=Output.PAGE)
def on_page(result: Segmentation, *, as_index: bool = False, search: str = "") -> Iterator[Block]:
    """`search` picks the columns whose name or question holds it, with all their levels."""
    crosstabs, words = crossed(result), search.strip().casefold()
    yield from _opening(result)
    if words:
        found = [c for c in crosstabs if words in f"{c.variable.name}\n{c.variable.title}".casefold()]
        if found:
            yield crosstab_table(result, found[:LEADING], as_index=as_index, with_rows=True)
        else:
            yield Remark(f"No tested column has {phrases.excerpt(search)} in its name.")
        yield from _remarks(found, found[:LEADING])
        return
    differing = [c for c in crosstabs if c.differs]
    groups = {
        "": differing[:LEADING],
        "Smaller differences": differing[LEADING:],
        "No sure difference": [c for c in crosstabs if not c.differs],
    }
    for title, group in groups.items():
        if shown := [_short(c) for c in group[:MOST_COLUMNS]]:
            drawn = crosstab_table(result, shown, as_index=as_index)
            count = f"the first {len(shown)} of {len(group):,}" if group[MOST_COLUMNS:] else len(group)
            yield Fold(f"{title} ({count})", drawn) if title else drawn
    if lines := [line for name in echoing(result.population) for line in result.profile(name)]:
        yield Fold("Not tested, since they share a source with the features", heat_table(result, lines))
    if any(len(_short(c).lines) < len(c.lines) for c in crosstabs):
        yield Remark("Find a column by its name to see all of its levels.")


@section("", GUIDE, outputs=Output.REPORT)
def in_report(result: Segmentation) -> Iterator[Block]:
    # A report names the values of other columns only where they characterise a segment.
    yield from _opening(result)
    if public := _public(crossed(result)):
        shown = [_short(c) for c in public[: 2 * LEADING]]
        yield crosstab_table(result, shown)
        yield from _remarks(_unabridged(result, public), shown)
    alike = [c.variable.title for c in crossed(result) if not c.differs and np.isfinite(c.test.p)]
    if alike:
        yield Remark(f"No sure difference in {phrases.listing(alike, most=20)}.")


@section("Who they are", _MARKS, outputs=Output.SLIDES)
def on_slides(result: Segmentation) -> Iterator[Block]:
    if public := _public(crossed(result)):
        yield from _opening(result)
        shown = [_short(c, 4) for c in public[:ON_SLIDES]]
        yield crosstab_table(result, shown, with_tests=False)
        yield from _remarks(_unabridged(result, public), shown)


@section("Shares and means", GUIDE, outputs=Output.WORKBOOK)
def in_workbook(result: Segmentation) -> Iterator[Block]:
    yield from _opening(result)
    if crosstabs := crossed(result):
        yield crosstab_table(result, crosstabs, with_rows=True)


@section(
    "Index: all rows are 100",
    "The last column keeps the share or mean of all rows. A year, a date, a rating or a number that can be "
    "negative has no index.",
    outputs=Output.WORKBOOK,
)
def indexes(result: Segmentation) -> Iterator[Block]:
    indexed = (replace(c, lines=tuple(line for line in c.lines if line.has_index)) for c in crossed(result))
    if crosstabs := [c for c in indexed if c.lines]:
        yield crosstab_table(result, crosstabs, as_index=True)


@section("", outputs=Output.TERMINAL)
def in_terminal(result: Segmentation) -> Iterator[Block]:
    yield from _opening(result)


CHAPTER = Chapter(
    "Crosstabs", "Crosstabs", (), (on_page, in_report, on_slides, in_workbook, indexes, in_terminal)
)
