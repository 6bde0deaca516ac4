"""Results as tables of finished text, for the dashboard and the report to lay out."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from segmentation.core import phrases
from segmentation.core.phrases import number, percent, score
from segmentation.description.findings import VERDICTS
from segmentation.description.profiles import Profile
from segmentation.evaluation.drift import Drift
from segmentation.evaluation.labels import LabelCheck, Score
from segmentation.evaluation.resampling import band
from segmentation.evaluation.restarts import Restarts
from segmentation.figures.style import colours, faded
from segmentation.model import Model
from segmentation.result import Segmentation
from segmentation.succession import Succession

HIGHER, LOWER = "#e66a1f", "#2f80c3"
SHOWN_CLASSES = 12


@dataclass(frozen=True)
class Cell:
    """Plain text, with a segment's colour as a `dot` before it, or a background `tint`."""

    text: str
    dot: str | None = None
    tint: str | None = None
    strong: bool = False
    number: int = 0  # of the segment with the dot


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words and are set left; the others hold figures."""

    header: list[Cell]
    rows: list[list[Cell]]
    text_columns: int = 1


def table(header: list[str | Cell], rows: list[list[str | Cell]], *, text_columns: int = 1) -> Table:
    def cells(row: list[str | Cell]) -> list[Cell]:
        return [Cell(cell) if isinstance(cell, str) else cell for cell in row]

    return Table(cells(header), [cells(row) for row in rows], text_columns)


def segment_cells(model: Model) -> list[Cell]:
    pairs = enumerate(zip(model.names, colours(model), strict=True), 1)
    return [Cell(name, dot=shade, number=n) for n, (name, shade) in pairs]


def sweep_table(result: Segmentation) -> Table:
    suggested, rows = result.analysis.suggested_k, []
    for row in result.evidence.sweep.candidates():
        marks = ["shown"] * (row.k == result.k) + ["suggested"] * (row.k == suggested)
        texts = [
            f"{row.k} ({', '.join(marks)})" if marks else str(row.k),
            number(row.inertia, digits=4),
            percent(np.nan if row.drop is None else row.drop),
            "–" if row.silhouette is None else f"{row.silhouette:.3f}",
            number(np.nan if row.calinski_harabasz is None else row.calinski_harabasz),
            score(row.stability),
            f"{row.smallest:,}",
            VERDICTS[row.verdict] if row.verdict else "–",
        ]
        tint = faded(LOWER, 0.12) if row.k == result.k else None
        rows.append([Cell(text, tint=tint, strong=row.k == suggested) for text in texts])
    header = ["k", "Inertia", "Drop", "Silhouette", "Calinski-Harabasz", "Stability", "Smallest", "Verdict"]
    return Table([Cell(text) for text in header], rows)


def heat_table(result: Segmentation, lines: list[Profile], *, means: bool = False) -> Table:
    """Medians (or means) and shares, tinted by difference from the whole; bold where it stands out."""
    rows = [_heat_line(line, list(range(result.k)), means=means) for line in lines]
    return table(["Column", *segment_cells(result.model), "All rows"], rows)


def _heat_line(line: Profile, clusters: list[int], *, means: bool = False) -> list[str | Cell]:
    title, values = line.title, line.mean if means else line.typical
    if not means and not line.is_share and (line.marked & (values[:-1] == values[-1])).any():
        # Medians would show an arrow beside the very value that the whole has.
        title, values = (
            f"{title} (mean)",
            line.mean.round(2) if np.nanmax(np.abs(line.mean)) >= 0.1 else line.mean,
        )
    return [title, *(_heat(line, c, values[c]) for c in clusters), line.format(values[-1])]


def _heat(line: Profile, cluster: int, value: float) -> Cell:
    effect, is_marked = line.effect[cluster], bool(line.marked[cluster])
    tint = faded(HIGHER if effect > 0 else LOWER, min(abs(effect) / 1.5, 1) * 0.5)
    arrow = ("▲ " if effect > 0 else "▼ ") if is_marked else ""
    return Cell(arrow + line.format(value), tint=tint, strong=is_marked)


def comparison_table(result: Segmentation, a: int, b: int) -> Table:
    """Two clusters side by side, the lines on which they differ most first."""
    lines = sorted(result.evidence.profiles(), key=lambda line: -abs(line.effect[a] - line.effect[b]))[:15]
    names = segment_cells(result.model)
    rows: list[list[str | Cell]] = [
        ["Rows", *(f"{result.evidence.sizes[c]:,}" for c in (a, b)), f"{result.evidence.sizes.sum():,}"]
    ]
    rows += [_heat_line(line, [a, b]) for line in lines]
    return table(["Column", names[a], names[b], "All rows"], rows)


def separation_table(result: Segmentation) -> Table:
    shares = result.evidence.separation().items()
    titles = result.evidence.study.variables("feature")
    rows: list[list[str | Cell]] = [
        [titles[name].title, Cell(percent(s), tint=faded(LOWER, s / 2))] for name, s in shares
    ]
    return table(["Feature", "Share in separating the segments"], rows)


def totals_table(result: Segmentation) -> Table | None:
    totals, sizes = result.evidence.totals(), result.evidence.sizes
    if totals is None:
        return None
    rows: list[list[str | Cell]] = [
        [name, percent(size / sizes.sum()), number(total), percent(total / (totals.sum() or np.nan))]
        for name, size, total in zip(segment_cells(result.model), sizes, totals, strict=True)
    ]
    return table(
        ["Segment", "Share of rows", f"Total {result.analysis.recipe.total}", "Share of the total"], rows
    )


def rules_table(result: Segmentation) -> Table:
    pairs = zip(segment_cells(result.model), result.evidence.rules(), strict=True)
    rows: list[list[str | Cell]] = [
        [name, r.text, percent(r.precision), percent(r.coverage)] for name, r in pairs
    ]
    return table(["Segment", "Rule", "Precision", "Coverage"], rows, text_columns=2)


def stability_table(result: Segmentation) -> Table:
    pairs = zip(segment_cells(result.model), result.evidence.resampling().jaccard, strict=True)
    rows: list[list[str | Cell]] = [[name, phrases.capitalised(band(j)), score(j)] for name, j in pairs]
    return table(["Segment", "Reading", "Overlap with refits"], rows, text_columns=2)


def borders_table(result: Segmentation) -> Table:
    """For each segment, the border at which it is least apart from a neighbour."""
    verdict, names = result.solution.verdict(), segment_cells(result.model)
    rows: list[list[str | Cell]] = []
    for c, name in enumerate(names):
        for border in verdict.of(c)[:1]:
            reading = "Rows thin out" if verdict.is_dip(border) else "A plain cut"
            if verdict.is_gap(border):
                reading = "Stands apart"
            neighbour = names[border.b if border.a == c else border.a]
            rows.append([name, neighbour, reading, score(border.valley), f"{max(border.sureness, 0):.1f}"])
    header: list[str | Cell] = ["Segment", "Least clear border, with", "Reading", "Valley", "Standard errors"]
    return table(header, rows, text_columns=3)


def solutions_table(restarts: Restarts) -> Table:
    rows: list[list[str | Cell]] = []
    for solution in range(1, restarts.solutions + 1):
        runs = {n: ending for n, ending in enumerate(restarts.endings, 1) if ending.solution == solution}
        best = min(runs.values(), key=lambda ending: ending.restart.inertia)
        name = f"{solution} (the one shown)" if best.is_best else str(solution)
        rows.append(
            [
                name,
                phrases.listing(runs),
                number(best.restart.inertia, digits=5),
                percent(best.gap),
                score(best.ari),
            ]
        )
    return table(
        ["Solution", "Found by restart", "Inertia", "Above the best", "ARI with it"], rows, text_columns=2
    )


def _with_interval(share: float, interval: tuple[float, float]) -> str:
    return f"{percent(share)} ({percent(interval[0]).rstrip('%')} to {percent(interval[1])})"


def label_table(result: Segmentation, check: LabelCheck) -> Table:
    """The segment-by-label counts, and each segment as a detector of the positive class."""
    label = check.label
    shown = sorted({*range(min(len(label.classes), SHOWN_CLASSES)), label.positive})
    rows: list[list[str | Cell]] = []
    for name, counts, s in zip(segment_cells(result.model), check.table, check.clusters, strict=True):
        figures = [
            _with_interval(s.precision, s.precision_interval),
            percent(s.recall),
            score(s.f1),
            f"{s.lift:.1f}×",
        ]
        rows.append([name, *(f"{n:,}" for n in counts[shown]), *(figures if s.flagged else ["–"] * 4)])
    totals = [f"{n:,}" for n in check.table.sum(axis=0)[shown]]
    rows.append(
        [Cell(text, strong=True) for text in ("All rows", *totals, percent(check.base_rate), "", "", "")]
    )
    classes = [f"{label.column} = {label.classes[i]}" for i in shown]
    return table(["Segment", *classes, "Precision (95% interval)", "Recall", "F1", "Lift"], rows)


def confusion_table(found: Score) -> Table:
    def cell(count: float, what: str, shade: str) -> Cell:
        return Cell(f"{count:,.0f} {what}", tint=faded(shade, 0.14))

    return table(
        ["Rows", "Positive", "Not positive"],
        [
            [
                "Flagged",
                cell(found.caught, "caught", LOWER),
                cell(found.false_alarms, "false alarms", HIGHER),
            ],
            ["Not flagged", cell(found.missed, "missed", HIGHER), cell(found.cleared, "cleared", LOWER)],
        ],
    )


def baselines_table(result: Segmentation, check: LabelCheck, flagged: Collection[int]) -> Table:
    """Flagging these clusters, beside the cross-validated figure and the three baselines."""

    def row(name: str, s: Score, *, intervals: bool = True, strong: bool = False) -> list[str | Cell]:
        shares = (s.precision, s.precision_interval), (s.recall, s.recall_interval)
        precision, recall = (_with_interval(*pair) if intervals else percent(pair[0]) for pair in shares)
        texts = (
            name,
            f"{s.flagged:,.0f}",
            precision if s.flagged else "–",
            recall,
            score(s.f1),
            percent(s.error),
        )
        return [Cell(text, strong=strong) for text in texts]

    own, rule = check.score(flagged), result.evidence.column_rule()
    is_automatic = set(flagged) == set(check.best_flagged())
    unseen = check.cross_validated_like(flagged)
    rows = [
        row("The flagged segments", own, strong=True),
        row(
            f"The best {'segments' if is_automatic else phrases.count(len(flagged), 'segment')}, "
            f"cross-validated",
            unseen,
        ),
        row("As many rows at random", own.at_random(), intervals=False),
        row("Flagging nobody", check.score([]), intervals=False),
    ]
    if rule:
        rows += [
            row(f"Best single column: {rule.text}", rule.score),
            row("Best single column, cross-validated", rule.cross_validated),
        ]
    return table(["Method", "Flagged", "Precision", "Recall", "F1", "Error rate"], rows)


def cross_table(corner: str, counts: np.ndarray, down: list[Cell], across: list[Cell]) -> Table:
    """Rows counted by two groupings, tinted by their share of the row."""
    rows = [
        [name, *(Cell(f"{n:,}" if n else "·", tint=faded(LOWER, 0.4 * n / max(1, row.sum()))) for n in row)]
        for name, row in zip(down, counts, strict=True)
    ]
    return Table([Cell(corner), *across], rows)


def moves_table(result: Segmentation, succession: Succession) -> Table:
    return cross_table(
        "Earlier ↓ now →", succession.table, segment_cells(succession.earlier), segment_cells(result.model)
    )


def drift_tables(model: Model, drift: Drift) -> tuple[Table, Table]:
    """Segment shares then and now; and each comparison's index."""
    shares = zip(segment_cells(model), drift.segments.before, drift.segments.now, strict=True)
    shifts = [
        ("Segment shares", drift.segments),
        ("Distance to centres", drift.distance),
        *drift.features.items(),
    ]
    readings: list[list[str | Cell]] = [
        [
            name,
            Cell("Shifted", tint=faded(HIGHER, 0.25), strong=True)
            if s.has_shifted
            else phrases.capitalised(s.reading),
            score(s.index),
        ]
        for name, s in shifts
    ]
    return (
        table(
            ["Segment", "When fitted", "New rows"], [[name, percent(a), percent(b)] for name, a, b in shares]
        ),
        table(["Compared", "Reading", "Shift (PSI)"], readings, text_columns=2),
    )
