"""Stability: do the segments come back on resampled rows, and which rows waver?"""

import numpy as np

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid, with_segments
from dashboard.rows import GridRows
from dashboard.wiring import PAGE, Action, Page
from segmentation.core import phrases
from segmentation.description import checks
from segmentation.evaluation.resampling import BORDERLINE
from segmentation.figures import stability, tables

_METHODS = {"bootstrap": "Bootstrap", "drop": "Drop 10% of rows"}


@Action
def set_resampling(page: Page, of: str, method: str) -> str:
    page.desk.change_recipe(page.analysis, lambda recipe: recipe.but(resampling=method))
    return PAGE


def draw(page: Page) -> Node:
    result = page.result
    method = ui.select("Resample by", set_resampling.on_change(), _METHODS, result.analysis.recipe.resampling)
    limit = phrases.percent(BORDERLINE)
    return [
        ui.finding(result.finding("stability")),
        ui.notices([*checks.of_shapes(result.solution.dbscan()), *checks.of_estimates(result.solution)]),
        ui.side_by_side(
            ui.card(
                "Agreement of the refits",
                ui.graph(stability.ari_spread(result.evidence.resampling())),
                tools=[method],
                note="Each refit segments resampled rows from fresh starts, knowing nothing of the fit. "
                "The adjusted Rand index is 1 for the same segments and 0 for chance.",
            ),
            ui.card(
                "Each segment",
                ui.table(tables.stability_table(result)),
                note="The mean Jaccard overlap with the most similar segment of each refit: highly "
                "stable from 0.85, stable from 0.75, doubtful from 0.60.",
            ),
        ),
        ui.card(
            "Borderline rows",
            ui.aside(f"Rows that under {limit} of the refits keep in their segment, least certain first."),
            page.later(lambda: borderline_rows(page, empty="There are none.", most=10)),
        ),
    ]


@Grid
def borderline_rows(page: Page) -> GridRows:
    assignment, confidence = page.result.assignment(), page.result.evidence.confidence()
    wavering = np.flatnonzero(confidence < BORDERLINE)
    rows = assignment.prepared.index[wavering]
    return with_segments(assignment, rows[np.lexsort((rows, confidence[wavering]))])
