"""Where each restart ended, and any of them beside the best."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import SCORE, SHARE, amounts
from segmentation.description import findings
from segmentation.engine.sampling import sample_sizes
from segmentation.evaluation.restarts import Restarts, aligned
from segmentation.figures import maps
from segmentation.figures.sections import Block, Chapter, Chart, Output, Remark, section
from segmentation.figures.style import ACCENT, MUTED, Figure, axis, figure, rule
from segmentation.figures.tables import Cell, table
from segmentation.result import Segmentation


def choices(result: Segmentation) -> tuple[dict[str, str], str]:
    """Each restart in words, by its position; and the position of the worst."""
    endings = dict(enumerate(result.restarts().endings))
    words = {
        str(i): f"{i + 1}: solution {e.solution}, {phrases.percent(e.gap)} above the best"
        for i, e in endings.items()
    }
    return words, str(max(endings, key=lambda i: endings[i].gap))


def labels_of(result: Segmentation, restart: int) -> np.ndarray:
    """A restart's clusters, under the numbers of the matching segments."""
    centres = result.restarts().endings[restart].restart.centres
    return aligned(result.evidence.X, result.evidence.labels, centres)[0]


@section(
    "Every restart",
    "Restarts test the optimiser, not the data. The best of them is then refined, and that is what you see "
    "everywhere else.",
    outputs=Output.PAGE,
    narrow=True,
)
def inertias(result: Segmentation, *, both: bool = False) -> Iterator[Block]:
    inits = [result.recipe.init, "k-means++", "random"] if both else [result.recipe.init]
    by_start: dict[str, Restarts] = {init: result.restarts(init) for init in inits}
    yield Chart("restarts", _inertias(by_start))
    if both:
        yield Remark(findings.starts(by_start))


def _inertias(by_start: dict[str, Restarts]) -> Figure:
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


@section("Distinct solutions", outputs=Output.PAGE, narrow=True)
def solutions(result: Segmentation) -> Iterator[Block]:
    restarts, rows = result.restarts(), []
    shown = min((ending.solution for ending in restarts.endings if ending.is_best), default=None)
    for solution in range(1, restarts.solutions + 1):
        runs = {n: ending for n, ending in enumerate(restarts.endings, 1) if ending.solution == solution}
        best = min(runs.values(), key=lambda ending: ending.restart.inertia)
        words = f"{solution} (the one shown)" if solution == shown else str(solution), phrases.listing(runs)
        inertia = Cell(best.restart.inertia, amounts([best.restart.inertia], digits=5))
        rows.append([*map(Cell, words), inertia, Cell(best.gap, SHARE), Cell(best.ari, SCORE)])
    yield table(
        ["Solution", "Found by restart", "Inertia", "Above the best", "ARI with it"], rows, text_columns=2
    )
    yield Remark(f"Two restarts agree at ARI {phrases.score(restarts.agreement)} on average.")


@section("The best", outputs=Output.PAGE, narrow=True)
def best_map(result: Segmentation) -> Iterator[Block]:
    yield Chart("best", maps.segment_map(result.unedited(), small=True))


@section("This restart, with the rows that move in full colour", outputs=Output.PAGE, narrow=True)
def restart_map(result: Segmentation, *, restart: int) -> Iterator[Block]:
    result = result.unedited()
    ending, labels = result.restarts().endings[restart], labels_of(result, restart)
    yield Chart("restart", maps.restart_map(result, ending.restart.centres))
    yield findings.restart(restart + 1, ending, int((labels != result.evidence.labels).sum()), labels.size)


@section(
    "Step by step",
    "Each row joins its nearest centre, and each centre moves to the mean of its rows, until none does.",
    outputs=Output.PAGE,
)
def steps(result: Segmentation, *, restart: int) -> Iterator[Block]:
    result = result.unedited()
    run, sample = result.restarts().endings[restart].restart, result.evidence.shown()
    yield Chart("replay", maps.replay(result, run.start, run.centres))
    if not sample.is_whole or sample_sizes(len(result.prepared.X), result.k):
        yield Remark(
            f"This replays its start on {sample.rows.size:,} rows, with the inertia of all rows. The "
            "restart itself began on a smaller sample, and may have ended elsewhere."
        )


CHAPTER = Chapter("Restarts", "Stability", ("restarts",), (inertias, solutions))
