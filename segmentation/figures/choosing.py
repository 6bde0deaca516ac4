"""Choosing k: each index over k, the verdict, the silhouette plot, and how segments split."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from segmentation.core import phrases, weighted
from segmentation.core.formats import COUNT, FINE_SCORE, SCORE, SHARE, TEXT, Format, amounts
from segmentation.description.findings import VERDICTS
from segmentation.evaluation.choosing import elbow
from segmentation.evaluation.resampling import STABLE
from segmentation.evaluation.verdict import DEEP_VALLEY, SHALLOW_VALLEY, SURE
from segmentation.figures import style
from segmentation.figures.sections import Block, Chapter, Chart, Output, Remark, section
from segmentation.figures.style import ACCENT, MUTED, Figure, axis, faded, figure, rule, safe
from segmentation.figures.tables import LOWER, Cell, Tint, segment_cells, table
from segmentation.result import Segmentation

_TITLES = {
    "inertia": "Inertia (lower is tighter)",
    "silhouette": "Mean silhouette",
    "stability": "Stability (ARI)",
}
FLOW_COLUMNS = 4
# The share of the rows whose box in the flow holds one line of text.
_LINE_SHARE = 0.035


def k_axis(ks: list[int]) -> dict[str, Any]:
    return axis("Number of segments, k", tickvals=ks[:: -(-len(ks) // 12)], showgrid=False)


def over_k(ks: list[int], values: list[float], chosen: int) -> dict[str, Any]:
    """A line with a point for each k, the chosen one filled."""
    marker = {
        "size": [13 if k == chosen else 8 for k in ks],
        "color": [ACCENT if k == chosen else MUTED for k in ks],
        "opacity": 1,
        "line": {"width": 0},
    }
    line = {"color": MUTED, "width": 1.5}
    return {"type": "scatter", "mode": "lines+markers", "x": ks, "y": values, "marker": marker, "line": line}


def index_curve(result: Segmentation, index: Literal["inertia", "silhouette", "stability"]) -> Figure:
    sweep = result.sweep.candidates()
    rows = [row for row in sweep if getattr(row, index) is not None]
    ks, values = [row.k for row in rows], [getattr(row, index) for row in rows]
    trace = over_k(ks, values, result.model.fitted_k)
    trace |= {
        "hovertext": [f"k = {k}: {phrases.number(v)}" for k, v in zip(ks, values, strict=True)],
        "hoverinfo": "text",
    }
    extra = rule("y", STABLE, "stable") if index == "stability" else {}
    if index == "inertia" and (bend := elbow(values)):
        band = {
            "type": "rect",
            "x0": bend.low - 0.4,
            "x1": bend.high + 0.4,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
        }
        extra = rule("x", (bend.low + bend.high) / 2, "elbow")
        extra["shapes"] = [band | {"fillcolor": faded(ACCENT, 0.1), "line": {"width": 0}, "layer": "below"}]
    y = axis(_TITLES[index], rangemode="tozero" if index == "inertia" else "normal")
    chart = figure([trace], k_axis(ks), y, height=260, hovermode="x", hoverdistance=-1, **extra)
    if index == "stability":
        # In the margin, because the curve can cross the line anywhere.
        chart["layout"]["annotations"][0] |= {"x": 1, "yanchor": "middle"}
        chart["layout"]["margin"]["r"] = 46
    return chart


def silhouette_plot(result: Segmentation) -> Figure:
    """Each segment's rows, best placed first; a band's height follows its size."""
    found, shades = result.evidence.silhouette(), style.colours(result.model)
    labels = result.evidence.labels[found.sample.rows]
    heights = np.maximum(result.shares, 0.85 / result.k)
    tops = np.cumsum(heights + 0.02) - heights
    traces = []
    for c in np.unique(labels):
        own, weights = found.values[labels == c], found.sample.weights[labels == c]
        values = weighted.quantile(own, np.linspace(1, 0, 80), weights).round(4)
        y = np.linspace(tops[c], tops[c] + heights[c], values.size).round(5)
        outline = {"x": [0, *values, 0], "y": [y[0], *y, y[-1]], "fill": "toself", "fillcolor": shades[c]}
        text = f"{safe(result.names[c])}: mean {phrases.score(found.by_cluster[c])}"
        traces.append({"type": "scatter", "mode": "none", **outline, "text": text, "hoverinfo": "text"})
    y_axis = style.segment_axis(result.names, tickvals=tops + heights / 2, range=[tops[-1] + heights[-1], 0])
    x_axis = axis("Silhouette of each row")
    mean = rule("x", found.mean, f"mean {phrases.score(found.mean)}")
    return figure(traces, x_axis, y_axis, height=max(340, 80 + 44 * result.k), **mean)


def flow_ks(result: Segmentation) -> list[int]:
    """The k around the chosen one that `flow` shows."""
    k = result.model.fitted_k
    last = min(max(k + 2, FLOW_COLUMNS + 1), max(result.sweep.ks[-1], k))
    return list(range(max(min(2, k), last - FLOW_COLUMNS + 1), last + 1))


def flow(result: Segmentation, *, names: Mapping[int, Sequence[str]] | None = None) -> Figure:
    """A column of segments for each k, joined by the rows that they share.

    `names` has the analyst's own for the fits that are not shown, in the order of its segments.
    """
    own = {} if result.model.edits else {result.k: result.names}
    result = result.unedited()
    sweep, ks, known = result.sweep, flow_ks(result), {result.k: result.names, **(names or {}), **own}
    last = ks[-1]
    shades = style.colours(result.model)
    shapes, labels, tips = [], [], []
    tops = np.zeros(0)
    for k in ks:
        shares = result.shares if k == result.k else weighted.shares(sweep.at(k).masses)
        table = weighted.shares(sweep.flow(k - 1)) if k > ks[0] else np.zeros((0, k))
        order = np.argsort((tops + table.sum(axis=1) / 2) @ table / np.maximum(shares, 1e-12), kind="stable")
        room, before, tops = shares + 0.012, tops, np.zeros(k)
        tops[order] = np.cumsum(room[order]) - room[order]
        leaving, arriving = before.copy(), tops.copy()
        for old in np.argsort(before):
            for new in order:
                if table[old, new] >= 0.003:
                    shade = shades[new] if k == result.k else shades[old] if k - 1 == result.k else MUTED
                    shapes.append(
                        _ribbon(k, leaving[old], arriving[new], table[old, new], faded(shade, 0.18))
                    )
                leaving[old] += table[old, new]
                arriving[new] += table[old, new]
        for c, name in enumerate(known.get(k) or result.names_at(k)):
            box = {"type": "rect", "x0": k - 0.33, "x1": k + 0.33, "y0": tops[c], "y1": tops[c] + shares[c]}
            fill = faded(shades[c], 0.55) if k == result.k else faded(MUTED, 0.4)
            shapes.append(box | {"fillcolor": fill, "line": {"width": 0}, "layer": "below"})
            tips.append((k, tops[c] + shares[c] / 2, f"{safe(name)}: {phrases.percent(shares[c])}"))
            if lines := min(3, int(shares[c] / _LINE_SHARE)):
                text = style.label(name, width=23, lines=lines)
                labels.append(
                    {"x": k, "y": tips[-1][1], "text": text, "showarrow": False, "font": {"size": 11}}
                )
    x, y, texts = zip(*tips, strict=True)
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": {"opacity": 0},
        "hovertext": texts,
        "hoverinfo": "text",
    }
    y_axis = axis("Share of rows", range=[1 + 0.012 * last, 0], showticklabels=False, showgrid=False)
    x_axis = k_axis(ks) | {"range": [ks[0] - 0.4, last + 0.4]}
    return figure([trace], x_axis, y_axis, height=520, shapes=shapes, annotations=labels, hoverdistance=80)


def _ribbon(k: int, start: float, end: float, width: float, shade: str) -> dict[str, Any]:
    left, middle, right = k - 0.67, k - 0.5, k - 0.33
    a, b, c, d = (round(float(y), 4) for y in (start, end, end + width, start + width))
    path = (
        f"M{left},{a}C{middle},{a} {middle},{b} {right},{b}L{right},{c}C{middle},{c} {middle},{d} {left},{d}Z"
    )
    return {"type": "path", "path": path, "fillcolor": shade, "line": {"width": 0}, "layer": "below"}


@section(
    "Elbow",
    "The squared distance from rows to their centres. It always falls; look for where it stops falling fast.",
    outputs=Output.DRAWN,
    narrow=True,
)
def inertia_curve(result: Segmentation) -> Iterator[Block]:
    yield Chart("inertia", index_curve(result, "inertia"))


@section(
    "Silhouette",
    "How much nearer rows are to their own segment than to the next, from −1 to 1.",
    outputs=Output.DRAWN,
    narrow=True,
)
def silhouette_curve(result: Segmentation) -> Iterator[Block]:
    yield Chart("silhouette", index_curve(result, "silhouette"))


@section(
    "Stability",
    "How well refits on resampled rows agree with the fit: 1 is the same, 0 is chance.",
    outputs=Output.DRAWN,
    narrow=True,
)
def stability_curve(result: Segmentation) -> Iterator[Block]:
    yield Chart("stability", index_curve(result, "stability"))


@section(
    "The verdict on these segments",
    "The valley is how crowded it is between two segments, against the thinner of their centres: 1 or more "
    f"is a plain cut. Rows thin out at {SHALLOW_VALLEY} or less, and a segment stands apart if every valley "
    f"around it is {DEEP_VALLEY} or less. Either must be beyond chance: {SURE} standard errors, or fewer if "
    "rows thin out at every border.",
    outputs=Output.LONG,
)
def borders(result: Segmentation) -> Iterator[Block]:
    yield result.finding("verdict") or ""
    verdict, names, rows = result.evidence.verdict(), segment_cells(result.named), []
    for c, name in enumerate(names):
        for border in verdict.of(c)[:1]:
            reading = "Rows thin out" if verdict.is_dip(border) else "No clear thinning"
            words = (
                names[border.b if border.a == c else border.a],
                Cell("Stands apart" if verdict.is_gap(border) else reading),
            )
            rows.append([name, *words, Cell(border.valley, SCORE), Cell(max(border.sureness, 0), SCORE)])
    if rows:
        header = ["Segment", "Its least clear border is with", "Reading", "Valley", "Standard errors"]
        yield table(header, rows, text_columns=3, look="brief")


@section(
    "The figures for each k",
    "Inertia is the spread left inside the segments. Stability is their agreement with refits on resampled "
    f"rows (ARI); {STABLE} or more counts as stable.",
    outputs=Output.LONG,
)
def figures(result: Segmentation) -> Iterator[Block]:
    sweep, suggested, rows = result.sweep.candidates(), result.sweep.suggestion().k, []
    fitted, shown = result.model.fitted_k, "before edits" if result.model.edits else "shown"
    inertias = amounts((row.inertia for row in sweep), digits=4)
    indices = amounts(row.calinski_harabasz or 0 for row in sweep)
    for row in sweep:
        marks = ", ".join(mark for mark, k in ((shown, fitted), ("suggested", suggested)) if k == row.k)
        values = (
            (row.k, Format(f"{{}} ({marks})".format, f'0" ({marks})"') if marks else COUNT),
            (row.inertia, inertias),
            (row.drop, SHARE),
            (row.silhouette, FINE_SCORE),
            (row.calinski_harabasz, indices),
            (row.stability, SCORE),
            (row.smallest, COUNT),
            (row.verdict and VERDICTS[row.verdict], TEXT),
        )
        tint = Tint(LOWER, 0.12) if row.k == fitted else None
        rows.append([Cell(value, form, tint=tint, strong=row.k == suggested) for value, form in values])
    yield table(
        [
            "k",
            "Inertia",
            "Drop",
            "Silhouette",
            "Calinski-Harabasz",
            "Stability",
            "Smallest segment",
            "Verdict",
        ],
        rows,
    )
    if fitted > sweep[-1].k:
        yield Remark(f"The comparison ends at {sweep[-1].k}; raise the largest k to reach {fitted}.")


@section(
    "Silhouette plot",
    "Each band is a segment, its best-placed rows on top. Wide bands are well apart; a tail below 0 is rows "
    "on a border.",
    outputs=Output.PAGE,
)
def silhouettes(result: Segmentation) -> Iterator[Block]:
    yield Chart("silhouettes", silhouette_plot(result))


@section("How segments split as k grows", outputs=Output.PAGE)
def splits(result: Segmentation, *, names: Mapping[int, Sequence[str]] | None = None) -> Iterator[Block]:
    yield Chart("flow", flow(result, names=names))


CURVES = (inertia_curve, silhouette_curve, stability_curve)
CHAPTER = Chapter("How many segments", "Stability", ("k",), (*CURVES, borders, figures, silhouettes, splits))
