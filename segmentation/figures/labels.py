"""The label check: rates by segment, flagging against the baselines, and lift by k."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import COUNT, LIFT, SCORE, SHARE, Format
from segmentation.core.phrases import percent
from segmentation.description import outcomes
from segmentation.evaluation.labels import LabelCheck, Score
from segmentation.figures import style
from segmentation.figures.choosing import k_axis, over_k
from segmentation.figures.sections import Block, Chapter, Chart, Output, Remark, section
from segmentation.figures.style import MUTED, Figure, axis, figure, rule, safe
from segmentation.figures.tables import HIGHER, LOWER, Cell, Tint, cross_table, segment_cells, table
from segmentation.result import Segmentation

SHOWN_CLASSES = 12
# Segments that fit in a chart no taller than a printed page.
MOST_BARS = 30
_MEASURES = ["Rows", "Positives", "Precision", "Recall", "F1", "Lift"]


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
    title = f"{safe(outcomes.rate_title(check.label), most=50)}, with 95% interval"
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
        "textposition": "top right",
        "textfont": {"color": MUTED},
        "hovertext": [f"Adding {safe(result.names[c])}" for c in check.ranking],
        "hovertemplate": "%{hovertext}<br>precision %{y:.0%}, recall %{x:.0%}<extra></extra>",
        "cliponaxis": False,
    }
    chance = rule("y", check.base_rate, "picking at random")
    chance["annotations"][0] |= {"yanchor": "top"}
    x = axis("Recall: share of the positives found", tickformat=".0%", range=[0, 1.05])
    y = axis("Precision", tickformat=".1~%", range=[0, 1.15 * max(score.precision for score in curve)])
    return figure([trace], x, y, **chance)


def lift_by_k(result: Segmentation, check: LabelCheck) -> Figure:
    scores = result.lift_by_k()
    lifts = np.array([score.lift for score in scores.values()])
    intervals = np.array([score.precision_interval for score in scores.values()]) / check.base_rate
    trace = over_k(list(scores), lifts.tolist(), result.model.fitted_k) | {
        "error_y": _whiskers(lifts, intervals) | {"thickness": 1, "width": 0},
        "customdata": [score.recall for score in scores.values()],
        "hovertemplate": "k = %{x}: lift %{y:.1f}, recall %{customdata:.0%}<extra></extra>",
    }
    y = axis("Lift of the best segment", rangemode="tozero", ticksuffix="×")
    chance = rule("y", 1, "picking at random")
    chance["annotations"][0]["yanchor"] = "top"
    return figure([trace], k_axis(list(scores)), y, **chance)


def flagging_title(clusters: list[int]) -> str:
    """As a method in a table: "Flagging segments 1 + 3"."""
    return f"Flagging segment{'s' if clusters[1:] else ''} {' + '.join(str(c + 1) for c in clusters)}"


def _mixed(result: Segmentation) -> LabelCheck | None:
    """The check, if there are both positives and others."""
    check = result.label_check()
    return check if check and check.is_mixed else None


def _measures(score: Score, *, intervals: int = 0) -> list[Cell]:
    """With intervals on none, one or both of precision and recall."""
    counts = [Cell(score.flagged, COUNT), Cell(score.caught, COUNT)]
    if not score.flagged:
        return [*counts, *[Cell(None, SHARE)] * 4]
    precision = Cell(score.precision, SHARE, score.precision_interval if intervals else None)
    recall = Cell(score.recall, SHARE, score.recall_interval if intervals > 1 else None)
    return [*counts, precision, recall, Cell(score.f1, SCORE), Cell(score.lift, LIFT)]


@section("Rate in each segment", outputs=Output.DRAWN)
def rate_chart(result: Segmentation) -> Iterator[Block]:
    if (check := _mixed(result)) and result.k <= MOST_BARS:
        yield Chart("rates", rates(result, check))


@section(
    "Segments by label",
    "The label took no part in finding the segments. Precision is the share of a segment that is positive, "
    "with its 95% interval; recall is the share of all positives that it holds; lift is its precision over "
    "the overall rate; F1 balances precision and recall.",
    outputs=Output.LONG,
)
def by_segment(result: Segmentation) -> Iterator[Block]:
    if check := result.label_check():
        label, names = check.label, segment_cells(result.named)
        rows = [[name, *_measures(s, intervals=1)] for name, s in zip(names, check.clusters, strict=True)]
        whole = [Cell("All rows with a label"), *_measures(check.score(range(result.k)))[:3], *[Cell("")] * 3]
        yield table(["Segment", *_MEASURES], [*rows, [replace(cell, strong=True) for cell in whole]])
        weighted = (
            " Rows and positives are counts; the rates are weighted." if result.recipe.row_weight else ""
        )
        yield Remark(
            f"Positive is {label.column} = {label.classes[label.positive]}. The adjusted Rand index between "
            f"segments and label is {phrases.score(check.ari)}. For a rare label, lift says more.{weighted}"
        )


@section(
    "Rate in each segment, and how sure it is",
    "The ranges are 95% intervals. The outcome took no part in making the segments.",
    outputs=Output.SLIDES,
)
def plainly(result: Segmentation) -> Iterator[Block]:
    if not (check := _mixed(result)):
        return
    rows = []
    scores = [*check.clusters, check.score(range(result.k))]
    for name, score in zip([*segment_cells(result.named), Cell("All")], scores, strict=True):
        size, cases, rate, share, _, lift = _measures(score, intervals=1)
        rows.append([name, size, cases, rate, lift, share])
    counted, rate_title = f"{result.population.noun.capitalize()}s", outcomes.rate_title(check.label)
    yield table(["Segment", counted, "Cases", rate_title, "Against all", "Share of all cases"], rows)
    if result.population.weights is not None:
        yield Remark("Rates and shares are weighted; counts are not.")


@section("Segments by class", outputs=Output.LONG)
def by_class(result: Segmentation) -> Iterator[Block]:
    if (check := result.label_check()) and len(classes := check.label.classes) > 2:
        shown = sorted({*range(min(len(classes), SHOWN_CLASSES)), check.label.positive})
        yield cross_table(
            "Segment", check.table[:, shown], segment_cells(result.named), (classes[i] for i in shown)
        )


@section(
    "If you flagged these segments",
    "Picking the best segments and scoring them on the same rows flatters them. The cross-validated lines "
    "pick on four fifths of the labels and score on the rest.",
    outputs=Output.LONG,
)
def flagging(result: Segmentation) -> Iterator[Block]:
    if not (check := _mixed(result)) or result.k == 1:
        return
    if not (flagged := result.flagged_clusters()):
        yield Remark("No segment is flagged.")
        return
    own, rule = check.score(flagged), result.column_rule()
    yield outcomes.flagging(own, rule)
    yield Remark(f"Flagged: {phrases.quoted(result.names[c] for c in flagged)}.")
    methods = {flagging_title(flagged): (own, 2)}
    # Only the automatic choice can be made again on other labels.
    if flagged == sorted(check.best_flagged()):
        methods["The best segments, cross-validated"] = check.cross_validated(), 2
    methods |= {"As many rows at random": (own.at_random(), 0), "Flagging nobody": (check.score([]), 0)}
    if rule:
        methods[f"Best single column: {rule.text}"] = rule.score, 2
        methods["Best single column, cross-validated"] = rule.cross_validated, 2
    first, *others = (
        [Cell(name), *_measures(score, intervals=intervals), Cell(score.error, SHARE)]
        for name, (score, intervals) in methods.items()
    )
    yield table(
        ["Method", *_MEASURES, "Error rate"], [[replace(cell, strong=True) for cell in first], *others]
    )

    def cell(count: float, what: str, shade: str) -> Cell:
        return Cell(count, Format(f"{{:,.0f}} {what}".format, f'#,##0" {what}"'), tint=Tint(shade, 0.14))

    is_to_catch = outcomes.is_to_catch(check.label)
    hit, stray, rest = ("caught", "false alarms", "cleared") if is_to_catch else ("found", "others", "others")
    flagged_rows = cell(own.caught, hit, LOWER), cell(own.false_alarms, stray, HIGHER)
    other_rows = cell(own.missed, "missed", HIGHER), cell(own.cleared, rest, LOWER)
    yield table(
        ["Rows", "Positive", "Not positive"],
        [["Flagged", *flagged_rows], ["Not flagged", *other_rows]],
        look="small",
    )


@section("Precision and recall as segments are added", outputs=Output.PAGE, narrow=True)
def curve(result: Segmentation) -> Iterator[Block]:
    if check := _mixed(result):
        yield Chart("precision", precision_recall(result, check))


@section("Would another k do better?", outputs=Output.PAGE, narrow=True)
def other_ks(result: Segmentation) -> Iterator[Block]:
    if check := _mixed(result):
        yield Chart("lift", lift_by_k(result, check))


CHAPTER = Chapter(
    "Label check",
    "Label check",
    ("label",),
    (rate_chart, by_segment, plainly, by_class, flagging, curve, other_ks),
)
