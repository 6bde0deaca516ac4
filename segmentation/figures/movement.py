"""Movement between segments, as a flow and as a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from segmentation.description.movement import Movement
from segmentation.figures import style
from segmentation.figures.row_lists import RowList
from segmentation.figures.tables import Cell, Table, cross_table, segment_cells

FLOW_GUIDE = "A band is as wide as the number who went that way, and has the colour of where they came from."
TABLE_GUIDE = "Each line is where they were, and each column where they are now. Choose a cell to list them."
MOST_BANDS = 120
# In pixels.
_ALL_BANDS, _GAP, _LABEL = 300, 8, 34
_BAR = 0.025
_ALONG = np.linspace(0, 1, 24)


def places(found: Movement) -> tuple[list[int], list[int]]:
    """Those before and those after that are worth a line: every segment, and any other that holds anyone."""
    before, after = (
        [place for place, n in enumerate(totals) if place < found.k or n]
        for totals in (found.counts.sum(axis=1), found.counts.sum(axis=0))
    )
    return before, after


def _headings(found: Movement, absent: str) -> list[Cell]:
    return [*segment_cells(found.named), Cell("No segment"), Cell(absent)]


def cell_title(found: Movement, cell: tuple[int, int] | None) -> str:
    if cell is None:
        return "All who changed segment"
    before, after = _headings(found, "New")[cell[0]].text, _headings(found, "Gone")[cell[1]].text
    return f"Stayed in {after}" if cell[0] == cell[1] < found.k else f"{before} → {after}"


def counts(found: Movement) -> Table:
    (before, after), down, across = places(found), _headings(found, "New"), _headings(found, "Gone")
    shown = found.counts[np.ix_(before, after)]
    return cross_table("Before ↓ now →", shown, [down[a] for a in before], [across[b] for b in after])


def listed(found: Movement, cell: tuple[int, int] | None) -> RowList:
    """Those of one cell, or all who moved, as the latest table has them."""
    dataset, rows, which = found.among(cell)
    ids = np.full(dataset.n_rows, -1)
    ids[rows] = which
    at, added = pa.array(ids, mask=ids < 0), found.added()
    titles = {"Before": "segment_name_before", "Now": "segment_name", "Note": "segment_note"}
    filled = {
        title: name for title, name in titles.items() if added[name].take(which).null_count < which.size
    }
    lead = {title: added[name].combine_chunks().take(at) for title, name in filled.items()}
    id = found.after.column if found.after.column in dataset.columns else found.before.column
    return RowList(dataset, rows, lead, (id, *(found.after.snapshot.rows.recipe.features or ())))


def flow(found: Movement) -> style.Figure:
    widths = found.counts * (_ALL_BANDS / found.counts.sum())
    shades = [*(style.colour(segment.colour) for segment in found.named), style.MUTED, style.MUTED]
    names = [f"{n}  {segment.name}" for n, segment in enumerate(found.named, 1)]
    sides = zip(places(found), (1, 0), ("New", "Gone"), strict=True)
    columns = [_Column(shown, widths.sum(axis), found.counts.sum(axis), word) for shown, axis, word in sides]
    left, right = columns
    height = max(column.height for column in columns)
    starts = left.tops[:, None] + widths.cumsum(axis=1) - widths
    ends = right.tops[None, :] + widths.cumsum(axis=0) - widths
    largest = np.argsort(-found.counts, axis=None, kind="stable")[:MOST_BANDS]
    bands = [
        _band(starts[a, b], ends[a, b], widths[a, b], shades[a], stays=a == b)
        | {"text": f"{style.safe(cell_title(found, (a, b)))}: {found.counts[a, b]:,}"}
        for a, b in (divmod(int(at), found.k + 2) for at in largest)
        if found.counts[a, b]
    ]
    titles = [style.safe(side.snapshot.title, most=30) for side in (found.before, found.after)]
    heads = [
        {
            "text": f"<b>{title}</b>",
            "x": x,
            "xanchor": anchor,
            "y": 0,
            "yanchor": "bottom",
            "showarrow": False,
        }
        for title, x, anchor in zip(titles, (0, 1), ("left", "right"), strict=True)
    ]
    return style.figure(
        bands,
        style.axis("", range=[0, 1], visible=False),
        style.axis("", range=[height, 0], visible=False),
        height=int(height) + 40,
        margin={"l": 190, "r": 190, "t": 28, "b": 12},
        shapes=[*left.bars(0, shades), *right.bars(1 - _BAR, shades)],
        annotations=[*heads, *left.labels(0, names), *right.labels(1, names)],
    )


class _Column:
    """The bars of one side, each with room for its label."""

    def __init__(self, shown: list[int], sizes: np.ndarray, totals: np.ndarray, absent: str) -> None:
        self.shown, self.sizes, self.totals, self.absent = shown, sizes, totals, absent
        room = np.zeros(sizes.size)
        room[shown] = np.maximum(sizes[shown], _LABEL) + _GAP
        self.middles, self.height = room.cumsum() - room / 2, float(room.sum())
        self.tops = self.middles - sizes / 2

    def bars(self, x: float, shades: list[str]) -> list[dict[str, Any]]:
        return [
            {
                "type": "rect",
                "x0": x,
                "x1": x + _BAR,
                "y0": self.tops[at],
                "y1": self.tops[at] + self.sizes[at],
            }
            | {"fillcolor": shades[at], "line": {"width": 0}}
            for at in self.shown
        ]

    def labels(self, x: int, names: list[str]) -> list[dict[str, Any]]:
        titles, side = [*names, "No segment", self.absent], "left" if x else "right"
        return [
            {"text": style.label(f"{style.shortened(titles[at], 42)} ({self.totals[at]:,})", lines=2)}
            | {"x": x, "xref": "paper", "xanchor": side, "align": side, "xshift": 4 if x else -4}
            | {"y": self.middles[at], "showarrow": False}
            for at in self.shown
        ]


def _band(start: float, end: float, width: float, shade: str, *, stays: bool) -> dict[str, Any]:
    top = start + (end - start) * _ALONG**2 * (3 - 2 * _ALONG)
    across = _BAR + (1 - 2 * _BAR) * _ALONG
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.concatenate([across, across[::-1]]).round(3),
        "y": np.concatenate([top, top[::-1] + max(width, 1)]).round(1),
        "fill": "toself",
        "fillcolor": style.faded(shade, 0.2 if stays else 0.55),
        "hoveron": "fills",
        "hoverinfo": "text",
    }
