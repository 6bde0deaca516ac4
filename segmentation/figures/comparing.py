"""Two segments side by side, two models, and new rows against the fitted ones."""

from collections.abc import Iterator

from segmentation.core import phrases
from segmentation.core.formats import SCORE, SHARE
from segmentation.description import findings
from segmentation.description.profiles import Profile
from segmentation.figures.profiles import MARKS, heat_table
from segmentation.figures.sections import Block, Chapter, Output, section
from segmentation.figures.tables import HIGHER, Cell, Tint, cross_table, segment_cells, table
from segmentation.model import Model, Scoring
from segmentation.result import Segmentation

COMPARED_LINES = 15


def _by_difference(result: Segmentation, a: int, b: int) -> list[Profile]:
    return sorted(result.profiles_of("feature", "descriptor"), key=lambda p: -abs(p.effect[a] - p.effect[b]))


@section("Two segments side by side", MARKS, outputs=Output.PAGE)
def pair(result: Segmentation, *, a: int, b: int) -> Iterator[Block]:
    lines = _by_difference(result, a, b)
    yield findings.comparison(lines[0], result.names, a, b)
    yield heat_table(result, lines[:COMPARED_LINES], pair=(a, b), with_sizes=True)


@section(
    "Today's rows, under the earlier model and this one",
    "A match is clear when each of two segments holds three quarters of the other. Only then are a name, "
    "note and colour carried over.",
    outputs=Output.LONG,
)
def moves(result: Segmentation) -> Iterator[Block]:
    if found := result.succession:
        yield cross_table(
            "Earlier model ↓ this one →",
            found.table,
            segment_cells(found.earlier),
            segment_cells(result.named),
        )


@section("Segment shares", outputs=Output.PAGE, narrow=True)
def new_shares(result: Segmentation, *, scoring: Scoring, model: Model | None = None) -> Iterator[Block]:
    """`model` made the scoring, if the result's own did not."""
    shares = zip(
        segment_cells((model or result.model).segments),
        scoring.drift.segments.before,
        scoring.drift.segments.now,
        strict=True,
    )
    rows = ([name, Cell(before, SHARE), Cell(now, SHARE)] for name, before, now in shares)
    yield table(["Segment", "When fitted", "New rows"], rows)


@section(
    "Drift",
    "The population stability index compares the spread of values with the fit's. A shift is an index of at "
    "least 0.1, or a large change in one segment's share, that is also unlikely to be chance.",
    outputs=Output.PAGE,
    narrow=True,
)
def shifts(result: Segmentation, *, scoring: Scoring) -> Iterator[Block]:
    drift, rows = scoring.drift, []
    for name, shift in (
        ("Segment shares", drift.segments),
        ("Distance to centres", drift.distance),
        *drift.features.items(),
    ):
        tint = Tint(HIGHER, 0.25) if shift.has_shifted else None
        reading = Cell(phrases.capitalised(shift.reading), tint=tint, strong=shift.has_shifted)
        rows.append([Cell(name), reading, Cell(shift.index, SCORE)])
    yield table(["Compared", "Reading", "Shift (PSI)"], rows, text_columns=2, look="short")


CHAPTER = Chapter("Against the earlier model", "Earlier model", ("moves",), (moves,))
