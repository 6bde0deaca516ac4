"""The look of every chart, and the one way in for users' text."""

import html
import textwrap
from typing import Any

from segmentation.description.succession import COLOURS
from segmentation.model import Model

Figure = dict[str, Any]

# Okabe and Ito's colour-blind-safe set first, then further hues that hold up on light and dark.
PALETTE = (
    "#2f80c3", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bd1", "#b3b02a",
    "#a6713d", "#6f8596", "#44c2b0", "#ee8866", "#b8459a", "#7fb84e", "#9aa8f0", "#c23b55", "#e3c65b",
    "#2a8590", "#d9a6d9", "#7d8a2e",
)  # fmt: skip
ACCENT = PALETTE[0]
MUTED = "#8a939e"
# Text and lines for a light page; the dashboard's style sheet repaints them for its theme.
INK = "#343a40"
GRID = "rgba(138,147,158,0.2)"

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def colour(place: int) -> str:
    return PALETTE[place % COLOURS]


def colours(model: Model) -> list[str]:
    return [colour(segment.colour) for segment in model.segments]


def faded(shade: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(shade[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def safe(text: str, *, most: int = 200) -> str:
    """Users' text as Plotly must get it to show it as it is, shortened to `most` characters."""
    return html.escape(shortened(text, most), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def wrapped(name: str, *, width: int = 28, lines: int = 3) -> list[str]:
    """A name on up to so many lines, not yet safe."""
    # Its own `max_lines` drops whole words, and so all of a name that has no spaces.
    found = textwrap.wrap(name, width) or [name]
    return [*found[: lines - 1], shortened(" ".join(found[lines - 1 :]), width)] if found[lines:] else found


def label(name: str, *, width: int = 28, lines: int = 3) -> str:
    return "<br>".join(map(safe, wrapped(name, width=width, lines=lines)))


def numbered(names: list[str]) -> list[str]:
    return [label(f"{n}  {name}", width=31, lines=2) for n, name in enumerate(names, 1)]


def axis(title: str, **settings: Any) -> dict[str, Any]:
    """`title` must be safe already."""
    plain = {"automargin": True, "gridcolor": GRID, "linecolor": GRID, "zeroline": False, "fixedrange": True}
    return {
        "title": {"text": title, "standoff": 8},
        **plain,
        "exponentformat": "none",
        "separatethousands": True,
        **settings,
    }


def segment_axis(names: list[str], **settings: Any) -> dict[str, Any]:
    """A vertical axis with segment ``c`` at position ``c``, first on top."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": numbered(names), "ticklabelstandoff": 6}
    return axis("Segment", **ticks | {"range": [len(names) - 0.4, -0.6], "showgrid": False} | settings)


def rows_height(rows: int) -> int:
    return max(200, 80 + 40 * rows)


def rule(where: str, at: float, text: str) -> dict[str, Any]:
    """A dotted reference line across the chart at ``x`` or ``y`` = `at`, as layout entries."""
    other = "y" if where == "x" else "x"
    line = {f"{where}0": at, f"{where}1": at, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    place = {where: at, other: 1, f"{other}ref": "paper", "yanchor": "bottom"}
    place |= {"xanchor": "center"} if where == "x" else {"x": 0, "xanchor": "left"}
    return {
        "shapes": [{"type": "line", **line, "line": {"color": MUTED, "dash": "dot", "width": 1.5}}],
        "annotations": [{"text": text, "showarrow": False, "font": {"size": 11}, **place}],
    }


def _room(axis: dict[str, Any], ticks: float) -> int:
    """Pixels for an axis's ticks and title. Plotly draws a chart twice if it has to widen a margin."""
    return int(ticks + 38 + 16 * axis["title"]["text"].count("<br>"))


def figure(traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    lines = (line for text in y.get("ticktext", ["000,000"]) for line in text.split("<br>"))
    widest = 6.8 * max(map(len, map(html.unescape, lines)), default=0) * y.get("showticklabels", True)
    below = 16 if x.get("showticklabels", True) else 0
    base = {
        "height": 300,
        "margin": {"l": _room(y, widest), "r": 16, "t": 24, "b": _room(x, below)},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12, "color": INK},
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#22272e", "bordercolor": "#22272e", "font": {"color": "#ffffff"}},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": ACCENT},
    }
    return {"data": traces, "layout": {**base, "xaxis": x, "yaxis": y, **layout}}
