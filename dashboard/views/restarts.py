"""Stability: where each restart ended, any of them beside the best, and its steps replayed."""

import numpy as np
import pyarrow as pa
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.rows import GridRows
from dashboard.wiring import Page, Panel
from segmentation.core import phrases
from segmentation.description import findings
from segmentation.engine.sampling import sample_sizes
from segmentation.evaluation.restarts import Ending, Restarts, aligned
from segmentation.figures import maps, stability, style, tables


def _restarts(page: Page) -> Restarts:
    sweep = page.result.evidence.sweep
    return sweep.restarts(page.result.solution, sweep.init)


def draw(page: Page) -> Node:
    result, restarts = page.result, _restarts(page)
    endings = dict(enumerate(restarts.endings))
    options = {
        str(i): f"{i + 1}: solution {e.solution}, {phrases.percent(e.gap)} above the best"
        for i, e in endings.items()
    }
    worst = str(max(endings, key=lambda i: endings[i].gap))
    both = inertias.kept(page, "both", False)
    return [
        ui.finding(result.finding("restarts")),
        ui.side_by_side(
            ui.card(
                "Every restart",
                inertias(page, both=both),
                tools=[ui.switch("Compare k-means++ with random starts", inertias.option("both"), both)],
                note="Restarts test the optimiser, not the data. The best of them is then refined, "
                "and that is what you see everywhere else.",
            ),
            ui.card(
                "Distinct solutions",
                ui.table(tables.solutions_table(restarts)),
                ui.aside(f"Two restarts agree at ARI {phrases.score(restarts.agreement)} on average."),
            ),
        ),
        ui.card(
            "A restart beside the best",
            one_restart(page, restart=worst),
            tools=[ui.select("Restart", one_restart.option("restart"), options, worst)],
        ),
    ]


@Panel
def inertias(page: Page, both: bool) -> Node:
    sweep, solution = page.result.evidence.sweep, page.result.solution
    by_start: dict[str, Restarts] = {sweep.init: _restarts(page)}
    if both:
        by_start |= {init: sweep.restarts(solution, init) for init in ("k-means++", "random")}
    return [
        ui.graph(stability.restart_inertias(by_start)),
        ui.aside(findings.starts(by_start)) if both else None,
    ]


def _ending(page: Page, restart: str) -> tuple[Ending, np.ndarray]:
    """A restart, and its clusters under the numbers of the matching segments."""
    solution, ending = page.result.solution, _restarts(page).endings[int(restart)]
    return ending, aligned(solution.X, solution.labels, ending.restart.centres)[0]


@Panel
def one_restart(page: Page, restart: str) -> Node:
    result, (ending, labels) = page.result, _ending(page, restart)
    moved, sample = int((labels != result.solution.labels).sum()), result.solution.shown()
    sampled = (
        ""
        if sample.is_whole and not sample_sizes(labels.size, result.k)
        else f" This replays its start on {sample.rows.size:,} rows; the restart itself began on a smaller "
        f"sample, and may have ended elsewhere."
    )
    return [
        html.P(findings.restart(int(restart) + 1, ending, moved, labels.size)),
        ui.legend(result.names, style.colours(result.model)),
        ui.side_by_side(
            html.Div([html.H3("The best"), ui.graph(maps.segment_map(result, small=True))]),
            html.Div(
                [
                    html.H3(f"Restart {int(restart) + 1}, with the rows that move in full colour"),
                    ui.graph(maps.restart_map(result, ending.restart.centres)),
                ]
            ),
        ),
        html.H3("Step by step"),
        ui.aside(
            f"Each row joins its nearest centre, each centre moves to the mean of its rows, until nothing "
            f"changes.{sampled}"
        ),
        ui.graph(maps.replay(result, ending.restart.start, ending.restart.centres)),
        html.H3("The rows that move"),
        moved_rows(page, restart=restart, empty="None.", most=6),
    ]


@Grid
def moved_rows(page: Page, restart: str) -> GridRows:
    result, labels = page.result, _ending(page, restart)[1]
    prepared, names = result.evidence.prepared, pa.array(result.names)
    lead = {
        title: names.take(prepared.spread(found, 0))
        for title, found in (("In the best", result.solution.labels), ("In this restart, nearest to", labels))
    }
    return GridRows(
        result.analysis.dataset, np.sort(prepared.index[labels != result.solution.labels]), lead=lead
    )
