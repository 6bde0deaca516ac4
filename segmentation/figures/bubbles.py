"""Whom to target: the segments as bubbles on two measures, sized by share."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import SHARE
from segmentation.figures import lettering, style
from segmentation.figures.brief import by_segment
from segmentation.figures.measures import Measure, axes, measures, size
from segmentation.figures.placing import Area
from segmentation.figures.sections import Block, Chart, Fold, Output, section
from segmentation.figures.style import Figure
from segmentation.figures.tables import Table
from segmentation.result import Segmentation

# The largest bubble's radius, as a share of the plot's height. It is the one that slide programs draw.
LARGEST = 0.125
MOST_BUBBLES = 30
AREA = "Each bubble is a segment, and its area is the segment's share."
# The plot in pixels, at its narrowest and widest. Labels stay clear of each other at any width between.
_HEIGHT, _NARROWEST, _WIDEST = 340, 780, 1440
_MARGIN = {"l": 100, "r": 16, "t": 12, "b": 62, "autoexpand": False}
_TURNS = np.radians([0, 180, 90, 270, 35, 145, 325, 215, 62, 118, 298, 242, 15, 165, 345, 195])


class Span(NamedTuple):
    """An axis's ends, and the step between its ticks."""

    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: np.ndarray, margins: np.ndarray) -> "Span":
        """With each value at least its margin, a share of the axis, from either end."""
        low, high = values.min(), values.max()
        for _ in range(20):
            room = (margins + 0.03) * (high - low)
            low, high = (values - room).min(), (values + room).max()
        power = 10.0 ** math.floor(math.log10((high - low) / 7))
        return cls(
            float(low), float(high), next(n * power for n in (1, 2, 5, 10) if high - low <= 7.01 * n * power)
        )

    def on_ticks(self) -> "Span":
        """Starting on a whole step, for a program that counts its ticks from the low end."""
        return self._replace(low=float(f"{math.floor(self.low / self.step) * self.step:.12g}"))

    def ticks(self) -> np.ndarray:
        return np.arange(math.ceil(self.low / self.step), math.floor(self.high / self.step) + 1) * self.step


def radii(shares: np.ndarray, height: float) -> np.ndarray:
    return LARGEST * height * np.sqrt(shares / shares.max())


def area(x: Span, y: Span, pixels: tuple[float, float]) -> Area:
    spans = np.array([x.high - x.low, y.high - y.low])
    return Area(np.array(pixels), np.array([x.low, y.low]), np.array(pixels) / spans)


def bubble_chart(result: Segmentation, across: Measure, up: Measure) -> Figure:
    sizes, centres = radii(result.shares, _HEIGHT), np.column_stack([across.values, up.values])
    x, y = Span.around(across.values, sizes / _NARROWEST), Span.around(up.values, sizes / _HEIGHT)
    plot = area(x, y, (_NARROWEST, _HEIGHT))
    badges, shades, order = plot.apart(centres), style.colours(result.model), np.argsort(-result.shares)
    said = [
        f"<b>{c + 1} {style.safe(result.names[c], most=60)}</b> ({SHARE.spell(result.shares[c])})"
        + "".join(
            f"<br>{style.safe(m.title, most=60)}: {style.safe(m.format.spell(m.values[c]))}"
            for m in (across, up)
        )
        for c in order
    ]
    marker = {
        "size": 2 * sizes[order],
        "color": [style.faded(shades[c], 0.55) for c in order],
        "opacity": 1,
        "line": {"color": [shades[c] for c in order], "width": 1.5},
    }
    trace = {"type": "scatter", "mode": "markers", "x": across.values[order], "y": up.values[order]}
    trace |= {"marker": marker, "hovertext": said, "hoverinfo": "text"}
    numbers = [
        _note(f"<b>{c + 1}</b>", centre, shift, standoff=0, has_line=bool(shift.any()))
        for c, (centre, shift) in enumerate(
            zip(centres, plot.pixels(badges) - plot.pixels(centres), strict=True)
        )
    ]
    tried = (_names(result.names, plot, centres, badges, sizes, most=lines) for lines in (3, 2))
    dotted = {"type": "line", "layer": "below", "line": {"color": style.MUTED, "dash": "dot", "width": 1.5}}
    wholes = [
        dotted | {"x0": across.whole, "x1": across.whole, "yref": "paper", "y0": 0, "y1": 1},
        dotted | {"y0": up.whole, "y1": up.whole, "xref": "paper", "x0": 0, "x1": 1},
    ]
    return style.figure(
        [trace],
        _axis(across, x, letters=110),
        _axis(up, y, letters=42),
        height=_HEIGHT + _MARGIN["t"] + _MARGIN["b"],
        margin=_MARGIN,
        shapes=wholes,
        annotations=numbers + next(filter(None, tried), []),
    )


def _axis(measure: Measure, span: Span, *, letters: int) -> dict[str, Any]:
    # The room made for a bubble may reach values that the measure cannot have.
    least, most = -np.inf if measure.values.min() < 0 else 0, 1 if "%" in measure.format.pattern else np.inf
    ticks = [tick for tick in span.ticks().round(12).tolist() if least <= tick <= most]
    texts = [style.safe(measure.format.spell(tick)) for tick in ticks]
    title = lettering.fitted(measure.title, letters / 2, 2)
    title = "<br>".join(map(style.safe, lettering.lines(title, letters / 2)))
    return style.axis(title, range=[span.low, span.high], tickvals=ticks, ticktext=texts, automargin=False)


def _note(text: str, at: np.ndarray, shift: np.ndarray, *, standoff: float, has_line: bool) -> dict[str, Any]:
    where = {"text": text, "x": at[0], "y": at[1], "xanchor": "center", "yanchor": "middle", "borderpad": 0}
    if not has_line:
        return where | {"showarrow": False, "xshift": shift[0], "yshift": shift[1]}
    line = {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": style.MUTED, "standoff": standoff}
    return where | line | {"showarrow": True, "ax": shift[0], "ay": -shift[1]}


def _names(
    names: list[str], plot: Area, centres: np.ndarray, badges: np.ndarray, sizes: np.ndarray, *, most: int
) -> list[dict[str, Any]]:
    """Each name by its bubble, clear of all bubbles, numbers and names. If one cannot be, none is shown."""
    at, stretch = plot.pixels(centres), np.array([[1, 1], [_WIDEST / _NARROWEST, 1]])
    anchors = at[:, None] * stretch
    # A box is its middle in the narrowest and in the widest plot, and half its size.
    boxes = [(anchor, np.full(2, radius + 1)) for anchor, radius in zip(anchors, sizes, strict=True)]
    boxes += [(a + shift, np.full(2, 9)) for a, shift in zip(anchors, plot.pixels(badges) - at, strict=True)]
    directions, notes = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]), []
    for c, name in enumerate(names):
        lines = lettering.name_lines(f"{c + 1} {name}", 15, most)
        half = np.array([6.6 * max(map(lettering.width, lines)) + 3, 8 * len(lines) + 1])
        reach = (half / np.maximum(np.abs(directions), 1e-9)).min(axis=1, keepdims=True)
        tried = (
            (gap, s) for gap in (4, 16, 30, 48, 70, 100, 135) for s in directions * (sizes[c] + gap + reach)
        )
        for gap, shift in tried:
            middle = anchors[c] + shift
            is_inside = (middle >= half).all() and (middle <= plot.size * stretch - half).all()
            if is_inside and all(_are_clear(middle - other, half + room) for other, room in boxes):
                boxes.append((middle, half))
                text = "<br>".join(map(style.safe, lines))
                note = _note(text, centres[c], shift, standoff=sizes[c], has_line=gap > 4)
                notes.append(note | {"bgcolor": "#ffffff"})
                break
        else:
            return []
    return notes


def _are_clear(offsets: np.ndarray, needed: np.ndarray) -> bool:
    """Boxes that are on the same side of each other at both widths are so at every width between."""
    return bool(((offsets >= needed).all(axis=0) | (offsets <= -needed).all(axis=0)).any())


def finding(plotted: Table) -> str:
    """Which segments lead on the two measures."""

    def leaders(column: int) -> tuple[str, str]:
        best = max((row[column] for row in plotted.rows), key=lambda cell: cell.value)
        names = [row[0].text for row in plotted.rows if row[column].value == best.value]
        who = (
            f"{phrases.quoted(names)} {'are' if names[1:] else 'is'}"
            if len(names) < 3
            else f"{len(names)} segments are"
        )
        return who, f"{_in_a_sentence(plotted.header[column].text)}, at {best.text}"

    (top, up), (right, across) = leaders(2), leaders(1)
    also = (
        f"It is also highest in {across}."
        if top == right and top.endswith("is")
        else f"{right} highest in {across}."
    )
    return f"{top} highest in {up}." + ("" if across == up else f" {also}")


def _in_a_sentence(title: str) -> str:
    is_a_noun = title[1:2].islower() and ": " not in title and "?" not in title
    return title[0].lower() + title[1:] if is_a_noun else f'"{title}"'


def plotted(result: Segmentation, across: Measure, up: Measure) -> Table:
    return by_segment(result, across, up, size(result)._replace(title="Share"))


@section(
    "Whom to target",
    f"{AREA} Dotted lines mark the figures of all together.",
    outputs=Output.PAGE | Output.DOCUMENTS,
)
def targets(result: Segmentation) -> Iterator[Block]:
    if result.k > MOST_BUBBLES or len(found := measures(result)) < 2:
        return
    across, up = (found[key] for key in axes(result, found))
    figure = bubble_chart(result, across, up)
    yield Chart("targets", figure, values := plotted(result, across, up))
    yield Fold("The figures", values, is_open=len(figure["layout"]["annotations"]) == result.k)
