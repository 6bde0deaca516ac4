"""Rows as points: the segments, another grouping beside them, and a restart replayed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from segmentation import engine
from segmentation.core import phrases, weighted
from segmentation.evaluation.opinions import NOISE, Opinion
from segmentation.evaluation.restarts import aligned
from segmentation.figures import style
from segmentation.figures.density import density_image
from segmentation.figures.placing import BADGE, LARGE, SMALL, Area
from segmentation.figures.plane import COMPONENTS, Plane, make_plane
from segmentation.figures.style import MUTED, Figure, colours, faded, figure, numbered, safe
from segmentation.result import Segmentation

MOST_NAMES = 10
MOST_DOTS = 10_000
REPLAY_ROWS = 1_500
REPLAY_FRAMES = 30
MEASURED_ROWS = 50_000
_OPACITY = 0.6

Trace = dict[str, Any]


def segment_map(
    result: Segmentation, plane: Plane | None = None, *, small: bool = False, rows: np.ndarray | None = None
) -> Figure:
    """The drawn rows by segment, with numbered centres.

    Their names stand beside them if all fit. If not, or on a `small` map, it `needs_legend`.
    """
    plane, evidence = plane or make_plane(result), result.evidence
    rows = evidence.drawn().rows if rows is None else rows
    chart = _map(result, plane, rows, evidence.labels[rows], numbered(result.names), small=small)
    area, centres = _area(result, plane, SMALL if small else LARGE), _places(plane, _anchors(result))
    badges = area.apart(centres)
    chart["data"] += _tied(result, centres, badges, result.names)
    if not small:
        # Where two centres are close, nearness alone does not say whose name it is.
        names = [f"{n}  {name}" for n, name in enumerate(result.names, 1)]
        annotations = area.names_beside(badges, names) if result.k <= MOST_NAMES else []
        chart["layout"] |= {"height": 500, "annotations": annotations}
    return chart


def _anchors(result: Segmentation) -> np.ndarray:
    """The centres. That of a merged segment can lie in another, and gives way to its largest piece's."""
    evidence, anchors = result.evidence, result.evidence.centres.copy()
    for cluster in np.flatnonzero(evidence.partition.assign(anchors) != np.arange(result.k)):
        rows = evidence.drawn().rows
        if (X := evidence.X[rows[evidence.labels[rows] == cluster]]).size:
            cells = evidence.partition.cells(X)
            anchors[cluster] = X[cells == np.bincount(cells).argmax()].mean(axis=0)
    return anchors


def needs_legend(chart: Figure) -> bool:
    return not chart["layout"].get("annotations")


def whole_map(result: Segmentation, plane: Plane) -> Figure:
    """Every row as a dot or, if they are many, in an image, over which the pointer finds the drawn rows."""
    if not _is_dense(result, plane):
        return segment_map(result, plane, rows=np.flatnonzero(_has_place(result, plane)))
    chart, image = segment_map(result, plane), density_image(result, plane)
    for trace in chart["data"][: result.k]:
        trace["marker"]["color"] = faded(MUTED, 0)
    chart["layout"]["images"] = [image]
    extents = {"x": (image["x"], image["sizex"]), "y": (image["y"] - image["sizey"], image["sizey"])}
    for side, (low, span) in extents.items():
        chart["layout"][f"{side}axis"]["range"] = [low - span / 40, low + span + span / 40]
    return chart


def _has_place(result: Segmentation, plane: Plane) -> np.ndarray:
    found = np.ones(len(result.evidence.X), bool)
    for side in plane:
        if side.blank is not None:
            found &= ~side.blank
    return found


def _is_dense(result: Segmentation, plane: Plane) -> bool:
    return bool(_has_place(result, plane).sum() > MOST_DOTS)


def is_whole(result: Segmentation) -> bool:
    """Whether `segment_map` draws every row."""
    return result.evidence.drawn().is_whole


def map_note(result: Segmentation, plane: Plane, *, whole: bool = False) -> str:
    sample, rows = result.evidence.drawn(), len(result.evidence.X)
    notes = []
    has_place = _has_place(result, plane)
    placed = int(np.count_nonzero(has_place))
    if whole and _is_dense(result, plane):
        notes.append(f"All {placed:,} rows; stronger colour means more of them.")
    if not whole and not sample.is_whole:
        notes.append(f"A sample of {sample.rows.size:,} of {rows:,} rows, from every segment.")
    if placed < rows:
        notes.append(f"Not drawn, for lack of a value on these axes: {phrases.count(rows - placed, 'row')}.")
    if any(side.key in COMPONENTS for side in plane):
        # Those without a place are among the filled ones.
        filled = result.prepared.rows("filled").size - (rows - placed)
        if filled:
            notes.append(f"Placed with blanks filled in, as in the fit: {phrases.count(filled, 'row')}.")
    if any(side.jitter for side in plane):
        notes.append("Equal values are spread a little to show their number.")
    if any(capped.size for capped in result.prepared.capped.values()):
        notes.append("Capped values are drawn at the cap.")
    return " ".join(notes)


def restart_map(result: Segmentation, centres: np.ndarray) -> Figure:
    """Another solution in its nearest segments' colours; only rows that differ are in full colour."""
    evidence, plane = result.evidence, make_plane(result)
    rows = evidence.drawn().rows
    labels, partners = aligned(evidence.X, evidence.labels, centres)
    names = [f"Nearest to {name}" for name in numbered(result.names)]
    moves = labels[rows] != evidence.labels[rows]
    chart, movers = (_map(result, plane, part, labels[part], names) for part in (rows[~moves], rows[moves]))
    for traces, opacity in ((chart["data"], 0.16 if moves.any() else _OPACITY), (movers["data"], 0.9)):
        for trace, shade in zip(traces, colours(result.model), strict=True):
            trace["marker"]["color"] = faded(shade, opacity)
    places = _places(plane, centres[np.argsort(partners)])
    badges = _area(result, plane, SMALL).apart(places)
    chart["data"] += [*movers["data"], *_tied(result, places, badges, names)]
    return chart


def opinion_map(result: Segmentation, opinion: Opinion) -> Figure:
    """Another method's groups, each in the colour of the segment that it mostly overlaps, if still free."""
    groups, labels = opinion.groups, result.evidence.labels[opinion.rows]
    n, own = int(groups.max()) + 1, colours(result.model)
    overlap = weighted.crosstab(groups + 1, labels, (n + 1, result.k))[1:]
    spare = (shade for i in range(10**6) if (shade := style.colour(i)) not in own or i >= len(style.PALETTE))
    shades: list[str] = []
    for row in overlap:
        is_alike = 2 * row.max() > row.sum() and own[row.argmax()] not in shades
        shades.append(own[row.argmax()] if is_alike else next(spare))
    names = [f"Group {i + 1}" for i in range(n)]
    plane = make_plane(result)
    chart = _map(result, plane, opinion.rows, groups, names, shades=shades)
    noise = _points(result, plane, opinion.rows[groups == NOISE], "Noise", MUTED)
    noise["marker"] |= {"symbol": "x", "color": MUTED}
    chart["data"].append(noise)
    return chart


def replay(result: Segmentation, start: np.ndarray, end: np.ndarray) -> Figure:
    """Lloyd's steps from a restart's first centres, as an animation with a slider."""
    evidence, plane = result.evidence, make_plane(result)
    sample = evidence.shown()
    steps = engine.replay(evidence.X[sample.rows], start)
    partners = aligned(evidence.X[sample.rows], evidence.labels[sample.rows], end)[1]
    shades = np.array(colours(result.model))
    drawn = slice(None, None, -(-sample.rows.size // REPLAY_ROWS))
    scale = [[at / result.k, faded(shade, _OPACITY)] for c, shade in enumerate(shades) for at in (c, c + 1)]
    frames, inertia_of = [], _inertia_in_words(result)
    for i in np.unique(np.geomspace(1, len(steps), REPLAY_FRAMES).round().astype(int) - 1).tolist():
        step = steps[i]
        among = "" if sample.is_whole else f" of {sample.rows.size:,}"
        said = f"Step {i}: {phrases.count(step.moved, 'row')}{among} changed sides" if i else "Start"
        dots = {"marker": {"color": partners[step.labels[drawn]]}}
        centres = _centres(_places(plane, step.centres[np.argsort(partners)]), shades.tolist(), result.names)
        title = {"text": f"{said} · inertia {inertia_of(step.centres)}", "x": 0.5, "font": {"size": 13}}
        frames.append({"name": str(i), "data": [dots, centres], "layout": {"title": title}})
    points = _points(result, plane, sample.rows[drawn], "", MUTED)
    points |= {"hoverinfo": "skip", "hovertemplate": None}
    scaling = {"colorscale": scale, "cmin": -0.5, "cmax": result.k - 0.5}
    points["marker"] |= {"color": partners[steps[0].labels[drawn]], **scaling}
    first: dict[str, Any] = frames[0]
    x, y = (side.layout for side in plane)
    chart = figure([points, first["data"][1]], x, y, height=560, **first["layout"])
    chart["layout"] |= _player([str(frame["name"]) for frame in frames])
    chart["layout"]["margin"] |= {"t": 36, "b": 120}
    return chart | {"frames": frames}


def _inertia_in_words(result: Segmentation) -> Callable[[np.ndarray], str]:
    """Of all rows around some centres, so that it can be read beside the restarts' and the best."""
    evidence = result.evidence
    stride = -(-len(evidence.X) // MEASURED_ROWS)
    X, weights = np.ascontiguousarray(evidence.X[::stride]), evidence.rows.weights[::stride]
    # Scaled by the fit's own inertia on the same rows, so that the luck of the sample cancels.
    own = weighted.total(evidence.partition.locate(X)[1], weights)
    scale, about = evidence.inertia / own if own else stride, "about " if stride > 1 else ""
    return lambda centres: (
        about + phrases.number(scale * weighted.total(engine.assign(X, centres)[1], weights), digits=4)
    )


def _player(names: list[str]) -> dict[str, Any]:
    def animate(label: str, frames: list[str] | list[None], milliseconds: int) -> dict[str, Any]:
        how = {"mode": "immediate", "frame": {"duration": milliseconds}, "transition": {"duration": 0}}
        return {"label": label, "method": "animate", "args": [frames, how]}

    buttons = [animate("Play", names, 600), animate("Pause", [None], 0)]
    below = {"x": 0, "y": -0.2, "yanchor": "top", "xanchor": "left"}
    menu = {"type": "buttons", "direction": "right", "buttons": buttons, "showactive": False}
    slider = {"steps": [animate(name, [name], 0) for name in names], "currentvalue": {"visible": False}}
    looks = {"pad": {"l": 130}, "bgcolor": MUTED, "tickcolor": MUTED}
    return {"updatemenus": [menu | below], "sliders": [{**slider, **looks, **below}]}


def _map(
    result: Segmentation,
    plane: Plane,
    rows: np.ndarray,
    groups: np.ndarray,
    names: list[str],
    *,
    shades: list[str] | None = None,
    small: bool = True,
) -> Figure:
    shades = shades or colours(result.model)
    traces = [_points(result, plane, rows[groups == g], name, shades[g]) for g, name in enumerate(names)]
    x, y = ({**side.layout, "fixedrange": False} for side in plane)
    for side in (x, y) if small else ():
        side["title"] = {"text": side["title"]["text"].partition("<br>")[0]}
    return figure(traces, x, y, height=400)


def _points(result: Segmentation, plane: Plane, rows: np.ndarray, name: str, shade: str) -> Trace:
    n = result.evidence.drawn().rows.size
    x, y = (side.of_rows(result.prepared.X, rows) for side in plane)
    columns = [side.key.partition(":")[2] for side in plane if side.key.startswith("feature:")]
    numbers = [variable for variable in map(result.population.variable, columns) if variable.is_measured]
    formats = (".8~r" if variable.is_year else ",.8~r" for variable in numbers)
    lines = [f"{safe(numbers[i].title)}: %{{customdata[{i}]:{form}}}" for i, form in enumerate(formats)]
    shown = [v.values[result.prepared.index[rows]] for v in numbers]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": _brief(x),
        "y": _brief(y),
        **({"customdata": np.column_stack(shown)} if shown else {}),
        "hovertemplate": "<br>".join([f"<b>{name}</b>", *lines]) + "<extra></extra>",
        # In the colour, since a browser gives each point with an opacity of its own a layer to itself.
        "marker": {"color": faded(shade, _OPACITY), "size": 8 if n < 300 else 6},
    }


def _brief(values: np.ndarray) -> np.ndarray:
    """No more digits than a screen can show, to keep the chart small."""
    known = values[~np.isnan(values)]
    spread = np.ptp(known) if known.size else 0
    return values.round(5 - int(np.floor(np.log10(spread)))) if spread else values


def _area(result: Segmentation, plane: Plane, size: tuple[int, int]) -> Area:
    rows = result.evidence.drawn().rows
    return Area.around(np.column_stack([side.of_rows(result.evidence.X, rows) for side in plane]), size)


def _places(plane: Plane, centres: np.ndarray) -> np.ndarray:
    return np.column_stack([side.of(centres) for side in plane])


def _tied(result: Segmentation, centres: np.ndarray, badges: np.ndarray, names: list[str]) -> list[Trace]:
    """A badge that has to stand aside is tied to its centre by a line."""
    moved = (badges != centres).any(axis=1)
    x, y = np.stack([centres, badges, np.full(centres.shape, np.nan)], axis=1)[moved].reshape(-1, 2).T
    ties = {"type": "scatter", "mode": "lines", "x": x, "y": y, "hoverinfo": "skip", "line": {"color": MUTED}}
    marks = _centres(badges, colours(result.model), names)
    return [ties, marks] if moved.any() else [marks]


def _centres(centres: np.ndarray, shades: list[str], names: list[str]) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": centres[:, 0],
        "y": centres[:, 1],
        "text": [str(n) for n in range(1, len(centres) + 1)],
        "textfont": {"color": style.INK, "size": 11, "weight": 700},
        "hovertext": [f"Centre of {safe(name)}" for name in names],
        "hoverinfo": "text",
        "marker": {"color": "#ffffff", "size": BADGE, "opacity": 1, "line": {"color": shades, "width": 3}},
        "unselected": {"marker": {"opacity": 1}, "textfont": {"color": style.INK}},
    }
