"""Charts of stability: the spread over resamples, every restart, and Ward's tree."""

from typing import Any

import numpy as np

from segmentation.core import phrases
from segmentation.evaluation.opinions import Ward
from segmentation.evaluation.resampling import STABLE, Resampling
from segmentation.evaluation.restarts import Restarts
from segmentation.figures.style import ACCENT, MUTED, Figure, axis, figure, rule

LEAVES = 30


def ari_spread(resampling: Resampling) -> Figure:
    aris = np.sort(resampling.aris)[::-1]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": np.arange(1, aris.size + 1),
        "y": aris.round(4),
        "marker": {"color": ACCENT, "size": 8},
        "hovertemplate": "ARI %{y:.2f}<extra></extra>",
    }
    y = axis("Agreement with the fit (ARI)", range=[min(0.5, aris[-1] - 0.05), 1.03])
    x = axis("Refits, closest first", showgrid=False, showticklabels=False)
    return figure([trace], x, y, height=260, **rule("y", STABLE, "stable"))


def restart_inertias(by_start: dict[str, Restarts]) -> Figure:
    """Every restart's inertia, for one or both kinds of start, beside the final fit's."""
    traces: list[dict[str, Any]] = []
    for (init, restarts), (shade, symbol) in zip(
        by_start.items(), ((ACCENT, "circle"), (MUTED, "diamond")), strict=False
    ):
        endings = restarts.endings
        texts = [f"Restart {n}: {phrases.percent(e.gap)} above the best" for n, e in enumerate(endings, 1)]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{init} starts",
                "x": np.arange(1, len(endings) + 1) + (len(traces) - (len(by_start) - 1) / 2) * 0.24,
                "y": [ending.restart.inertia for ending in endings],
                "marker": {"color": shade, "symbol": symbol, "size": 10},
                "hovertext": texts,
                "hoverinfo": "text+name",
            }
        )
    first = next(iter(by_start.values()))
    low = min(first.inertia, *(min(trace["y"]) for trace in traces))
    # A floor on the range, so that differences of rounding size do not look like a finding.
    span = max(max(max(trace["y"]) for trace in traces) - low, 0.02 * low) or 1
    x = axis("Restart", showgrid=False, dtick=-(-len(first.endings) // 20))
    y = axis("Inertia (lower is better)", range=[low - 0.2 * span, low + 1.1 * span])
    best = rule("y", first.inertia, "best, after refining")
    best["annotations"][0] |= {"yanchor": "top", "yshift": -5, "xshift": 10}
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
    return figure(traces, x, y, height=280, showlegend=len(traces) > 1, legend=legend, **best)


def dendrogram(ward: Ward, k: int) -> Figure:
    """The top of Ward's tree, with the height at which it gives k groups."""
    from scipy.cluster import hierarchy

    tree = hierarchy.dendrogram(ward.linkage, p=max(LEAVES, k + 5), truncate_mode="lastp", no_plot=True)
    x, y = ([at for link in tree[key] for at in (*link, None)] for key in ("icoord", "dcoord"))
    trace = {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": {"color": ACCENT, "width": 1.5},
        "hoverinfo": "skip",
    }
    heights = np.concatenate([[0], ward.linkage[:, 2], ward.linkage[-1:, 2] * 1.05])
    cut = float(heights[-min(k + 1, heights.size) :][:2].mean())
    # Room on the left for the cut's label.
    width = 10 * len(tree["leaves"])
    x_axis = axis(
        "Groups of similar rows", showticklabels=False, showgrid=False, range=[-0.08 * width, width]
    )
    y_axis = axis("Cost of merging", showticklabels=False, showgrid=False)
    return figure([trace], x_axis, y_axis, height=280, **rule("y", cut, phrases.count(k, "group")))
