"""Choose k: the evidence side by side, the suggestion, and the verdict on the chosen k."""

from typing import Any, Literal

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import PAGE, Action, Page
from segmentation.description import checks
from segmentation.description.findings import VERDICTS
from segmentation.evaluation.verdict import DEEP_VALLEY, SHALLOW_VALLEY, SURE
from segmentation.figures import choosing, tables

_CURVES: dict[Literal["inertia", "silhouette", "stability"], tuple[str, str]] = {
    "inertia": (
        "Elbow",
        "The squared distance from rows to their centres. It always falls; look for where it stops "
        "falling fast.",
    ),
    "silhouette": (
        "Silhouette",
        "How much nearer rows are to their own segment than to the next, from -1 to 1.",
    ),
    "stability": (
        "Stability",
        "How well refits on resampled rows agree with the fit: 1 is the same, 0 is chance.",
    ),
}


@Action
def choose_k(page: Page, of: str, value: Any) -> str:
    """`of` is the k of a button, or the name of a curve whose clicked point gives it."""
    page.desk.workspace.set_k(page.analysis, max(2, int(of if of.isdecimal() else value)))
    return PAGE


def draw(page: Page) -> Node:
    return page.later(lambda: html.Div(_evidence(page), className="contents"))


def _evidence(page: Page) -> list[Node]:
    result, sweep = page.result, page.result.evidence.sweep
    suggested = result.analysis.suggested_k
    use = (
        ui.button(f"Use k = {suggested}", choose_k.on_click(suggested), kind="primary")
        if suggested != result.k
        else None
    )
    curves = [
        ui.card(
            title,
            ui.graph(choosing.index_curve(result, index), key=choose_k.on_point(index)),
            note=note,
            kind="clickable",
        )
        for index, (title, note) in _CURVES.items()
    ]
    estimates = [notice.text for notice in checks.of_estimates(result.solution)]
    if result.k > sweep.ks[-1]:
        estimates.insert(
            0,
            f"The curves end at {sweep.ks[-1]}; to reach k = {result.k}, raise the largest k under "
            f"Data, Settings. ",
        )
    return [
        ui.finding(result.finding("k"), use),
        ui.notices(
            [
                *checks.of_shapes(result.solution.dbscan()),
                *checks.of_sweep(sweep.candidates(), sweep.suggestion(), result.analysis.recipe.k_max),
            ]
        ),
        ui.side_by_side(*curves),
        ui.aside("Click a point to choose that k. ", *estimates),
        page.later(lambda: _verdict(page)),
        ui.side_by_side(
            ui.card("The figures behind the curves", ui.table(tables.sweep_table(result))),
            ui.card(
                f"Silhouette plot for k = {result.k}",
                ui.graph(choosing.silhouette_plot(result)),
                note="Each band is a segment, its best-placed rows on top. Wide bands are well apart; a tail "
                "below 0 is rows on a border.",
            ),
            kind="roomy",
        ),
        ui.card("How segments split as k grows", page.later(lambda: ui.graph(choosing.flow(result)))),
    ]


def _verdict(page: Page) -> Node:
    result = page.result
    note = (
        "The valley is how crowded it is between two segments, against the thinner of their centres: 1 or "
        f"more is a plain cut. Rows thin out at {SHALLOW_VALLEY} or less, and a segment stands apart if "
        f"every valley around it is {DEEP_VALLEY} or less. Either must be beyond chance: {SURE} standard "
        "errors, or fewer if rows thin out at every border."
    )
    chip = html.Span(VERDICTS[result.verdict], className=f"chip {result.verdict}")
    said = html.P([chip, result.finding("verdict")], className="verdict")
    return ui.card(f"Verdict for k = {result.k}", said, ui.table(tables.borders_table(result)), note=note)
