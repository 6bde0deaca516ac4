"""Values against those of like rows: the chart, the list of suspects, and how it does against a label."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from segmentation.core import phrases
from segmentation.core.formats import COUNT, LIFT, SHARE, Format, amounts
from segmentation.description.peers import Peers
from segmentation.figures import style
from segmentation.figures.labels import flagging_title
from segmentation.figures.row_lists import RowList
from segmentation.figures.sections import Block, Chapter, Chart, Output, Remark, section
from segmentation.figures.tables import HIGHER, Cell, Table, segment_cells, table
from segmentation.result import Segmentation

GUIDE = (
    "A row's expected value is learned from the other rows and columns, never from its own value, the label, "
    "an id or its segment. A low ratio is a reason to look, not a proof."
)
MOST_POINTS = 2_000
IN_WORKBOOK, IN_TERMINAL = 1_000, 10


def ranking(result: Segmentation, found: Peers, *, only_suspects: bool) -> RowList:
    digits = 2 - int(np.floor(np.log10(np.nanquantile(found.expected, 0.05))))
    lead = {
        "Ratio, %": _rounded(100 * found.ratio, 0),
        "Like rows": found.reasons,
        # Last, so that it stands beside the value itself.
        "Expected": _rounded(found.expected, digits),
    }
    rows = found.suspects if only_suspects else found.ranked
    return RowList(result.population.dataset, rows, lead, (found.variable.name,))


def _rounded(values: np.ndarray, digits: int) -> pa.Array:
    found = pa.array(values.round(digits), from_pandas=True)
    return found if digits > 0 else found.cast(pa.int64(), safe=False)


def suspect_rows(result: Segmentation) -> pa.Table:
    """The suspects with their own cells, lowest ratio first."""
    found = result.peers()
    assert found
    cells = result.assignment(confidence=False).table().take(found.suspects)
    added = found.columns().drop_columns("suspect").take(found.suspects)
    added = added.add_column(0, "row", pa.array(found.row_numbers[found.suspects]))
    names = [f"peers_{name}" if name in cells.column_names else name for name in added.column_names]
    return pa.table([*added.columns, *cells.columns], names=[*names, *cells.column_names])


def scatter(found: Peers) -> style.Figure:
    """Both axes are logs, so that equal ratios lie on a line."""
    drawn, is_suspect = found.ranked, found.is_suspect[found.ranked]

    def points(rows: np.ndarray, name: str, shade: str, size: int) -> dict[str, object]:
        rows = rows[:: 1 + rows.size // MOST_POINTS]
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": found.expected[rows],
            "y": found.variable.values[rows],
            "marker": {"color": shade, "size": size},
            "hovertemplate": "%{y:,.4~r}, expected %{x:,.3~r}<extra></extra>",
        }

    ends = np.array([found.expected[drawn].min(), found.expected[drawn].max()])

    def line(ratio: float, name: str, shade: str, dash: str) -> dict[str, object]:
        look = {"color": shade, "width": 1.5, "dash": dash}
        where = {"x": ends, "y": ratio * ends}
        return {"type": "scatter", "mode": "lines", "name": name, **where, "line": look, "hoverinfo": "skip"}

    def axis(title: str, values: np.ndarray) -> dict[str, object]:
        decades = np.log10(values.max() / values.min())
        ticks = {
            "dtick": 1 if decades > 2.5 else "D2" if decades > 0.8 else None,
            "minorloglabels": "complete",
        }
        return style.axis(style.safe(title, most=60), type="log", **ticks)

    traces = [
        points(drawn[~is_suspect], "Other rows", style.faded(style.MUTED, 0.45), 4),
        points(drawn[is_suspect], "Suspects", HIGHER, 7),
        line(1, "As expected", style.ACCENT, "solid"),
        line(found.limit, f"{phrases.percent(found.limit)} of that", HIGHER, "dot"),
    ]
    title, legend = found.variable.title, {"orientation": "h", "y": 1, "yanchor": "bottom"}
    x, y = axis(f"{title}, as expected from like rows", ends), axis(title, found.variable.values[drawn])
    return style.figure(traces, x, y, height=360, showlegend=True, legend=legend)


@section("Value against expected value", GUIDE, outputs=Output.PAGE)
def chart(result: Segmentation) -> Iterator[Block]:
    if found := result.peers():
        yield Chart("peers", scatter(found))
        miss = phrases.percent(np.median(np.abs(found.ratio[found.ranked] - 1)))
        used = _used(result, found)
        yield Remark(f"Expected from {used}. Half of all values are within {miss} of the expected one.")


@section(
    "The list against the label",
    "Precision is the share of the rows picked that are positive, and recall the share of all positives that "
    "they hold, with 95% intervals. The list never saw the label; the segments to flag were chosen by it.",
    outputs=Output.LONG,
)
def scores(result: Segmentation) -> Iterator[Block]:
    found, check = result.peers(), result.label_check()
    if not (found and check and check.is_mixed):
        return
    methods = {"The suspects": result.label_among(found.suspects)}
    if result.k > 1 and (flagged := result.flagged_clusters()):
        size = int(result.sizes[flagged].sum())
        methods[flagging_title(flagged)] = check.score(flagged)
        methods["As many rows, lowest ratio first"] = result.label_among(found.ranked[:size])
    rows = (
        [
            Cell(name),
            Cell(score.flagged, COUNT),
            Cell(score.caught, COUNT),
            Cell(score.precision, SHARE, score.precision_interval),
            Cell(score.recall, SHARE, score.recall_interval),
            Cell(score.lift, LIFT),
        ]
        for name, score in methods.items()
        if score and score.flagged
    )
    yield table(["Method", "Rows", "Positives", "Precision", "Recall", "Lift"], rows)


def _first(found: Peers, most: int) -> Table:
    rows = found.suspects[:most]
    money, number = amounts(found.variable.values[rows]), Format(str, "0")
    lines = (
        [
            Cell(found.row_numbers[row], number),
            Cell(found.reasons[row].as_py()),
            Cell(found.variable.values[row], money),
            Cell(found.expected[row], money),
            Cell(found.ratio[row], SHARE),
        ]
        for row in rows
    )
    return table(["Row", "Like rows", found.variable.title, "Expected", "Ratio"], lines, text_columns=2)


@section("Suspects, lowest ratio first", GUIDE, outputs=Output.WORKBOOK)
def listed(result: Segmentation, *, most: int = IN_WORKBOOK) -> Iterator[Block]:
    if (found := result.peers()) and found.suspects.size:
        yield _first(found, most)
        if found.suspects.size > most:
            yield Remark(f"The first {most:,} of {found.suspects.size:,}; export suspects.csv for them all.")


@section("Suspects", outputs=Output.TERMINAL)
def briefly(result: Segmentation) -> Iterator[Block]:
    yield from listed.blocks(result, most=IN_TERMINAL)


@section("", outputs=Output.DOCUMENTS)
def in_short(result: Segmentation) -> Iterator[Block]:
    """Without the list, whose rows could be traced to people."""
    if not (found := result.peers()):
        return
    if result.k > 1 and found.suspects.size:
        counts = [np.count_nonzero(found.is_suspect[rows]) for rows in result.members()]
        rows = (
            [name, Cell(n, COUNT), Cell(n / size, SHARE)]
            for name, n, size in zip(segment_cells(result.named), counts, result.sizes, strict=True)
        )
        yield table(["Segment", "Suspects", f"Share of its {result.population.noun}s"], rows)
        if unplaced := found.suspects.size - sum(counts):
            yield Remark(f"In no segment: {unplaced:,}.")
    yield Remark(
        f"The expected {found.variable.spoken} is learned from {_used(result, found)}. "
        "A low value is a reason to look, not a proof. The list itself is in suspects.csv."
    )


def _used(result: Segmentation, found: Peers) -> str:
    return phrases.listing((result.population.variable(name).spoken for name in found.used), most=12)


CHAPTER = Chapter("Against peers", "Suspects", ("peers",), (chart, scores, listed, briefly, in_short))
