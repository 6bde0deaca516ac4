"""How one column is spread within each segment."""

from typing import Any

import numpy as np
import pandas as pd

from segmentation.core import weighted
from segmentation.description.profiles import Profile
from segmentation.figures import style
from segmentation.figures.plane import log_ticks
from segmentation.figures.style import MUTED, Figure, axis, faded, figure, safe
from segmentation.result import Segmentation

# Greys from low to high, since the colours belong to the segments.
_GREYS = ("#d3d9e0", "#b9c2cc", "#9fabb8", "#8794a3", "#707e8f", "#5b6979", "#475464")


def distribution(result: Segmentation, line: Profile) -> Figure:
    """Boxes (5th, 25th, 50th, 75th and 95th percentiles) for a number; bars for a share or a few values."""
    shades = [*style.colours(result.model), MUTED]
    y = style.segment_axis([*result.names, ""], ticktext=[*style.numbered(result.names), "All rows"])
    title, height = safe(line.title, most=50), style.rows_height(len(shades))
    if line.quantiles is None:
        bars = _bars(line.mean, marker={"color": shades}, hovertemplate="%{x:.1%}<extra></extra>")
        return figure([bars], axis(title, tickformat=".1~%", rangemode="tozero"), y, height=height)
    if stack := _by_value(result, line):
        order = line.variable.order
        x = axis(
            f"Share of rows with each value of<br>{safe(line.variable.title, most=50)}",
            tickformat=".0%",
            range=[0, 1],
        )
        above = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
        legend = above | {"itemclick": False, "itemdoubleclick": False}
        return figure(
            stack,
            x,
            y,
            height=height + (20 * ((len(stack) + 1) // 2) + 16 if order and not order.is_bare else 36),
            barmode="stack",
            showlegend=True,
            legend=legend,
        )
    drawn, x = line.quantiles, axis(title, separatethousands=not line.variable.is_year)
    scale = result.model.preparation.scales.get(line.variable.name)
    if scale and scale.log != "none":
        drawn = scale.logged(drawn)
        x = axis(f"{title}, log scale", **log_ticks(scale, np.nanmin(drawn), np.nanmax(drawn)))
    boxes = [_box(line, c, drawn[c], shade) for c, shade in enumerate(shades) if line.count[c]]
    return figure([trace for box in boxes for trace in box], x, y, height=height)


def _bars(shares: np.ndarray, **looks: Any) -> dict[str, Any]:
    rows = list(range(len(shares)))
    return {"type": "bar", "orientation": "h", "x": shares, "y": rows, "width": 0.6, **looks}


def _by_value(result: Segmentation, line: Profile) -> list[dict[str, Any]]:
    """Stacked shares, if the column has so few values that its boxes would collapse into lines."""
    values, members, weights = line.variable.values, result.members(), result.population.weights
    distinct = np.sort(pd.unique(values[~np.isnan(values)]))
    if len(distinct) > len(_GREYS):
        return []
    # Blanks sort past the last value.
    codes, bins = distinct.searchsorted(values), len(distinct) + 1
    own = [
        np.bincount(codes[rows], None if weights is None else weights[rows], bins)[:-1] for rows in members
    ]
    shares = np.nan_to_num([weighted.shares(masses) for masses in (*own, np.sum(own, axis=0))])
    places = np.linspace(0, len(_GREYS) - 1, len(distinct)).round().astype(int)
    order = line.variable.order
    answers = dict(zip(order.scores, order.labels, strict=True)) if order else {}
    names = [safe(answers.get(v) or line.variable.format(v, digits=6), most=30) for v in distinct]
    return [
        _bars(share, name=name, marker={"color": _GREYS[place]}, hovertemplate="%{x:.1%}")
        for name, share, place in zip(names, shares.T, places, strict=True)
    ]


def _box(line: Profile, c: int, drawn: np.ndarray, shade: str) -> list[dict[str, Any]]:
    assert line.quantiles is not None
    marks = dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), drawn[:, None], strict=True))
    box = {"type": "box", "orientation": "h", "y": [c], **marks, "width": 0.55, "hoverinfo": "skip"}
    _, low, median, high, _ = (line.format(value) for value in line.quantiles[c])
    tip = {"type": "scatter", "mode": "markers", "x": drawn[1:4], "y": [c] * 3, "marker": {"opacity": 0}}
    return [
        box | {"line": {"color": shade, "width": 1.5}, "fillcolor": faded(shade, 0.35)},
        tip | {"hovertext": f"median {median}; the middle half from {low} to {high}", "hoverinfo": "text"},
    ]
