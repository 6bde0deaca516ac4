"""Charts of the label check: rates by segment, precision against recall, and lift by k."""

import numpy as np

from segmentation.core.phrases import percent
from segmentation.description.findings import positives
from segmentation.evaluation.labels import LabelCheck
from segmentation.figures import style
from segmentation.figures.choosing import k_axis, over_k
from segmentation.figures.style import MUTED, Figure, axis, figure, rule, safe
from segmentation.result import Segmentation


def _whiskers(values: np.ndarray, intervals: np.ndarray) -> dict[str, object]:
    reach = {"array": intervals[:, 1] - values, "arrayminus": values - intervals[:, 0]}
    return {"type": "data", **reach, "color": style.INK, "thickness": 1.5, "width": 4}


def rates(result: Segmentation, check: LabelCheck) -> Figure:
    values = np.array([score.precision for score in check.clusters])
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(result.k)),
        "width": 0.6,
        "marker": {"color": style.colours(result.model), "opacity": 0.8},
        "error_x": _whiskers(values, np.array([score.precision_interval for score in check.clusters])),
        "hovertext": [
            f"{safe(name)}: {percent(value)}" for name, value in zip(result.names, values, strict=True)
        ],
        "hoverinfo": "text",
    }
    title = f'Share of the segment that is "{safe(positives(check.label), most=30)}", with 95% interval'
    overall = rule("x", check.base_rate, f"overall {percent(check.base_rate)}")
    x = axis(title, tickformat=".1~%", rangemode="tozero")
    return figure([trace], x, style.segment_axis(result.names), height=style.rows_height(result.k), **overall)


def precision_recall(result: Segmentation, check: LabelCheck) -> Figure:
    """Segments added one at a time, highest rate first."""
    curve, shades = check.curve(), style.colours(result.model)
    recalls = [score.recall for score in curve]
    is_clear = np.diff(recalls, prepend=-1) > 0.04
    trace = {
        "type": "scatter",
        "mode": "lines+markers+text",
        "x": recalls,
        "y": [score.precision for score in curve],
        "line": {"color": MUTED, "width": 1.5},
        "marker": {"color": [shades[c] for c in check.ranking], "size": 11},
        "text": [f"{'+' * bool(i)}{c + 1}" if is_clear[i] else "" for i, c in enumerate(check.ranking)],
        "textposition": "top center",
        "textfont": {"color": MUTED},
        "hovertext": [f"Adding {safe(result.names[c])}" for c in check.ranking],
        "hovertemplate": "%{hovertext}<br>precision %{y:.0%}, recall %{x:.0%}<extra></extra>",
        "cliponaxis": False,
    }
    chance = rule("y", check.base_rate, "picking at random")
    chance["annotations"][0] |= {"yanchor": "top"}
    x = axis("Recall: share of the positives caught", tickformat=".0%", range=[0, 1.05])
    y = axis("Precision", tickformat=".1~%", range=[0, 1.15 * max(score.precision for score in curve)])
    return figure([trace], x, y, **chance)


def lift_by_k(result: Segmentation, check: LabelCheck) -> Figure:
    scores = result.evidence.lift_by_k()
    lifts = np.array([score.lift for score in scores.values()])
    intervals = np.array([score.precision_interval for score in scores.values()]) / check.base_rate
    trace = over_k(list(scores), lifts.tolist(), result.k) | {
        "error_y": _whiskers(lifts, intervals) | {"thickness": 1, "width": 0},
        "customdata": [score.recall for score in scores.values()],
        "hovertemplate": "k = %{x}: lift %{y:.1f}, recall %{customdata:.0%}<extra></extra>",
    }
    y = axis("Lift of the best segment", rangemode="tozero", ticksuffix="×")
    chance = rule("y", 1, "picking at random")
    chance["annotations"][0]["yanchor"] = "top"
    return figure([trace], k_axis(list(scores)), y, **chance)
