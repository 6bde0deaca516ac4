"""Do the segments come back on resampled rows?"""

from collections.abc import Iterator

import numpy as np

from segmentation.core.formats import SCORE
from segmentation.evaluation.resampling import STABLE, band
from segmentation.figures.sections import Block, Chapter, Chart, Output, section
from segmentation.figures.style import ACCENT, axis, figure, rule
from segmentation.figures.tables import Cell, segment_cells, table
from segmentation.result import Segmentation


@section(
    "Agreement of the refits",
    "Each refit segments resampled rows from fresh starts, knowing nothing of the fit. The adjusted Rand "
    "index is 1 for the same segments and 0 for chance.",
    outputs=Output.DRAWN,
    narrow=True,
)
def refits(result: Segmentation) -> Iterator[Block]:
    aris = np.sort(result.resampling().aris)[::-1]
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
    yield Chart("refits", figure([trace], x, y, height=260, **rule("y", STABLE, "stable")))


@section(
    "Each segment",
    "Overlap is how much of its membership a segment shares with its closest match in a refit (Jaccard): "
    "highly stable from 0.85, stable from 0.75, doubtful from 0.60.",
    outputs=Output.LONG,
    narrow=True,
)
def overlaps(result: Segmentation) -> Iterator[Block]:
    pairs = zip(segment_cells(result.named), result.resampling().jaccard, strict=True)
    rows = ([name, Cell(band(overlap).capitalize()), Cell(overlap, SCORE)] for name, overlap in pairs)
    yield table(["Segment", "Reading", "Overlap with refits"], rows, text_columns=2, look="brief")


CHAPTER = Chapter("Stability", "Stability", ("stability", "restarts"), (refits, overlaps))
