"""Charts for choosing k: an index over k, the silhouette plot, and how segments split."""

from typing import Any, Literal

import numpy as np

from segmentation.core import phrases
from segmentation.evaluation.choosing import elbow
from segmentation.evaluation.resampling import STABLE
from segmentation.figures import style
from segmentation.figures.style import ACCENT, MUTED, Figure, axis, faded, figure, rule, safe
from segmentation.result import Segmentation

_TITLES = {
    "inertia": "Inertia (lower is tighter)",
    "silhouette": "Mean silhouette",
    "stability": "Stability (ARI)",
}
FLOW_COLUMNS = 4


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
    sweep = result.evidence.sweep.candidates()
    rows = [row for row in sweep if getattr(row, index) is not None]
    ks, values = [row.k for row in rows], [getattr(row, index) for row in rows]
    trace = over_k(ks, values, result.k)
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
    return figure([trace], k_axis(ks), y, height=260, hovermode="x", hoverdistance=-1, **extra)


def silhouette_plot(result: Segmentation) -> Figure:
    """Each segment's rows, best placed first; a band's height follows its size."""
    found, shades = result.solution.silhouette(), style.colours(result.model)
    labels = result.solution.labels[found.sample.rows]
    heights = np.maximum(result.solution.sizes / result.solution.sizes.sum(), 0.85 / result.k)
    tops = np.cumsum(heights + 0.02) - heights
    traces = []
    for c in np.unique(labels):
        values = np.quantile(found.values[labels == c], np.linspace(1, 0, 80)).round(4)
        y = np.linspace(tops[c], tops[c] + heights[c], values.size).round(5)
        outline = {"x": [0, *values, 0], "y": [y[0], *y, y[-1]], "fill": "toself", "fillcolor": shades[c]}
        text = f"{safe(result.names[c])}: mean {phrases.score(found.by_cluster[c])}"
        traces.append({"type": "scatter", "mode": "none", **outline, "text": text, "hoverinfo": "text"})
    y_axis = style.segment_axis(result.names, tickvals=tops + heights / 2, range=[tops[-1] + heights[-1], 0])
    x_axis = axis("Silhouette of each row")
    mean = rule("x", found.mean, f"mean {phrases.score(found.mean)}")
    return figure(traces, x_axis, y_axis, height=max(340, 80 + 44 * result.k), **mean)


def flow(result: Segmentation) -> Figure:
    """Columns of segments for the k around the chosen one, joined by the rows that they share."""
    sweep = result.evidence.sweep
    last = min(max(result.k + 2, FLOW_COLUMNS + 1), max(sweep.ks[-1], result.k))
    ks = list(range(max(min(2, result.k), last - FLOW_COLUMNS + 1), last + 1))
    shades = style.colours(result.model)
    shapes, labels, tips = [], [], []
    tops = np.zeros(0)
    for k in ks:
        named = result if k == result.k else result.analysis.at(k)
        shares = named.solution.sizes / named.solution.sizes.sum()
        table = sweep.flow(k - 1) / named.solution.sizes.sum() if k > ks[0] else np.zeros((0, k))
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
        for c, name in enumerate(named.names):
            box = {"type": "rect", "x0": k - 0.33, "x1": k + 0.33, "y0": tops[c], "y1": tops[c] + shares[c]}
            fill = faded(shades[c], 0.55) if k == result.k else faded(MUTED, 0.4)
            shapes.append(box | {"fillcolor": fill, "line": {"width": 0}, "layer": "below"})
            tips.append((k, tops[c] + shares[c] / 2, f"{safe(name)}: {phrases.percent(shares[c])}"))
            if shares[c] >= 0.035:
                text = style.label(name, 23) if shares[c] >= 0.08 else safe(name, most=22)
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
    return figure([trace], x_axis, y_axis, height=460, shapes=shapes, annotations=labels, hoverdistance=80)


def _ribbon(k: int, start: float, end: float, width: float, shade: str) -> dict[str, Any]:
    left, middle, right = k - 0.67, k - 0.5, k - 0.33
    a, b, c, d = (round(float(y), 4) for y in (start, end, end + width, start + width))
    path = (
        f"M{left},{a}C{middle},{a} {middle},{b} {right},{b}L{right},{c}C{middle},{c} {middle},{d} {left},{d}Z"
    )
    return {"type": "path", "path": path, "fillcolor": shade, "line": {"width": 0}, "layer": "below"}
