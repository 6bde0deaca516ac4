"""How the segments differ: profiles in original units, rules and totals."""

from collections.abc import Iterator, Sequence

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import COUNT, SHARE, Format, amounts
from segmentation.description.portraits import shown
from segmentation.description.profiles import Profile
from segmentation.description.summary import BySegment
from segmentation.figures.distributions import distribution
from segmentation.figures.sections import Block, Chapter, Chart, Fold, Output, Remark, section
from segmentation.figures.tables import HIGHER, LOWER, Cell, Table, Tint, of_columns, segment_cells, table
from segmentation.result import Segmentation

MOST_LINES = 120
MARKS = (
    "Medians of numbers and shares of categories, in original units, with blanks left out. Orange is above "
    "the whole and blue below; bold marks a difference that is both large and unlikely to be chance."
)


def heat_table(
    result: Segmentation,
    lines: Sequence[Profile],
    *,
    means: bool | None = None,
    pair: tuple[int, int] | None = None,
    with_sizes: bool = False,
) -> Table:
    """Medians or means, and shares, of all segments or a `pair`.

    By default a line has medians, unless they would hide its difference.
    """
    clusters, names = list(pair or range(result.k)), segment_cells(result.named)
    # Where 1 means "agree", an item's mean and top two have opposite colours, and must not alternate.
    lines = sorted(lines, key=lambda line: bool(line.variable.order) and not line.is_share)
    rows = [_heat_line(line, clusters, *_measured(line, means, pair)) for line in lines]
    if with_sizes:
        sizes = (*result.sizes[clusters], result.sizes.sum())
        rows.insert(0, [Cell("Rows"), *(Cell(n, COUNT) for n in sizes)])
    return table(["Column", *(names[c] for c in clusters), "All rows"], rows, look="heat")


def _measured(line: Profile, means: bool | None, pair: tuple[int, int] | None) -> tuple[str, np.ndarray]:
    return shown(line, pair=pair) if means is None else (line.title, line.mean if means else line.typical)


def _heat_line(line: Profile, clusters: Sequence[int], title: str, values: np.ndarray) -> list[Cell]:
    form = line.format_of(values)
    cells = (heat_cell(values[c], form, line.effect[c], is_marked=line.marked[c]) for c in clusters)
    return [Cell(title), *cells, Cell(values[-1], form)]


def heat_cell(value: float, form: Format, effect: float, *, is_marked: bool) -> Cell:
    """Tinted by its distance from the whole, in standard deviations."""
    tint = Tint(HIGHER if effect > 0 else LOWER, min(abs(effect) / 1.5, 1) * 0.5)
    if not is_marked:
        return Cell(value, form, tint=tint)
    arrow = "▲ " if effect > 0 else "▼ "
    pattern = f'"{arrow}"{form.pattern};"{arrow}"-{form.pattern}'
    return Cell(value, Format(lambda v: arrow + form.spell(v), pattern), tint=tint, strong=True)


@section("Profiles", MARKS, outputs=Output.PAGE)
def overview(result: Segmentation, *, means: bool = False) -> Iterator[Block]:
    features = result.profiles_of("feature")
    # A battery is read by its shares, and its means would double the table.
    scores = [
        line for line in features if line.variable.order and line.variable.battery and not line.is_share
    ]
    features = [line for line in features if line not in scores]
    yield heat_table(result, features[:MOST_LINES], means=means or None)
    if scores:
        yield Fold("Mean scores", heat_table(result, scores[:MOST_LINES]))
    if len(features) > MOST_LINES:
        yield Remark(f"The first {MOST_LINES} of {len(features):,} lines; the workbook has them all.")


@section("", MARKS, outputs=Output.DOCUMENTS)
def features(result: Segmentation) -> Iterator[Block]:
    yield heat_table(result, result.profiles_of("feature"))


@section("Medians and shares: the features, then the other columns", MARKS, outputs=Output.WORKBOOK)
def medians(result: Segmentation) -> Iterator[Block]:
    yield heat_table(result, result.profiles_of("feature", "descriptor"), means=False, with_sizes=True)


@section("Means in place of medians", outputs=Output.WORKBOOK)
def means(result: Segmentation) -> Iterator[Block]:
    # Ordered answers have means in the table of medians too.
    profiles = result.profiles_of("feature", "descriptor")
    if lines := [line for line in profiles if not line.is_share and not line.variable.order]:
        yield heat_table(result, lines, means=True)


@section(
    "Distribution",
    "A box holds the middle half of a segment; the whiskers reach from the 5th to the 95th percentile.",
    outputs=Output.PAGE,
    narrow=True,
)
def spread(result: Segmentation, *, column: str | None = None) -> Iterator[Block]:
    lines = result.profile(column or next(iter(result.separation())))
    if not lines:
        yield Remark("No value of this column repeats.")
    elif lines[0].level is None:
        yield Chart("distribution", distribution(result, lines[0]))
    else:
        yield heat_table(result, lines)


@section(
    "What separates them",
    "Each feature's share of the variance between the segments' centres.",
    outputs=Output.PAGE,
    narrow=True,
)
def separation(result: Segmentation) -> Iterator[Block]:
    rows = (
        [Cell(result.population.variable(name).title), Cell(share, SHARE, tint=Tint(LOWER, share / 2))]
        for name, share in result.separation().items()
    )
    yield table(["Feature", "Share in separating the segments"], rows, look="short")


@section(
    "Rules of thumb",
    "A rule is a short stand-in for its segment. Precision is the share of rows meeting the rule that are in "
    "the segment; coverage is the share of the segment that meets the rule.",
    outputs=Output.PAGE,
)
def rules(result: Segmentation) -> Iterator[Block]:
    rows = (
        [name, Cell(rule.text), Cell(rule.precision, SHARE), Cell(rule.coverage, SHARE)]
        for name, rule in zip(segment_cells(result.named), result.rules(), strict=True)
    )
    yield table(["Segment", "Rule", "Precision", "Coverage"], rows, text_columns=2)


@section("Share of a total", outputs=Output.DRAWN)
def totals(result: Segmentation) -> Iterator[Block]:
    if (worth := result.worth()) is None:
        return
    total = worth.title if "total" in worth.title.lower() else f"Total {worth.title}"
    columns = [
        BySegment("Share of rows", SHARE, result.shares),
        BySegment(total, amounts(worth.totals), worth.totals),
        BySegment("Share of the total", SHARE, worth.shares),
        BySegment("Mean for one", amounts(worth.means), worth.means),
    ]
    figures = of_columns(columns)
    rows = ([name, *row] for name, row in zip(segment_cells(result.named), figures.rows, strict=True))
    yield table(["Segment", *figures.header], rows)
    if len(worth.columns) > 1:
        yield Remark(f"The sum of {phrases.quoted(worth.columns)}.")


CHAPTER = Chapter(
    "How the segments differ",
    "Profiles",
    ("profiles",),
    (overview, features, medians, means, spread, separation, rules, totals),
)
