"""The report: one HTML file that needs nothing else, and holds no ids or free text from the rows."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
import orjson

from segmentation.core import phrases, progress
from segmentation.evaluation.resampling import band
from segmentation.export import about
from segmentation.figures import choosing, labels, maps, stability, style, tables
from segmentation.figures.plane import make_plane
from segmentation.figures.style import Figure
from segmentation.figures.tables import Table
from segmentation.result import Segmentation

# Columns of segments that fit across a printed page.
_ACROSS = 8
# Segments that fit in a chart no taller than a printed page.
_DOWN = 30

_DRAW = """
const {config, charts} = JSON.parse(document.getElementById("charts").textContent);
for (const [id, chart] of Object.entries(charts)) Plotly.newPlot(id, chart.data, chart.layout, config);
"""


@dataclass(frozen=True)
class Portrait:
    number: int
    name: str
    colour: str
    share: float
    description: str
    note: str
    rule: str
    precision: float
    coverage: float
    stability: str


def report(result: Segmentation) -> str:
    """The whole page as text."""
    findings, check = result.findings(), result.evidence.label_check()
    progress.report("Drawing the report")
    plane = make_plane(result.evidence)
    charts = {"map": _anonymous(maps.segment_map(result, plane)), **_charts(result)}
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text(encoding="utf-8")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": phrases.percent, "across": _across}
    return templates.get_template("report.html.jinja").render(
        source=result.analysis.dataset.name,
        headline=about.headline(result),
        findings=findings,
        portraits=list(_portraits(result)),
        flagged=check and phrases.quoted(result.names[c] for c in check.best_flagged()),
        map_note=maps.map_note(result, plane),
        tables=_tables(result),
        charts=charts,
        notices=[notice.worded(cells=False) for notice in result.notices()],
        settings=about.settings(result),
        guides=about.GUIDES,
        chart_data=_script_json({"config": style.CONFIG | {"displayModeBar": False}, "charts": charts}),
        scripts={_digest(script): script for script in (plotly, _DRAW)},
    )


def _portraits(result: Segmentation) -> Iterator[Portrait]:
    sizes, overlaps = result.evidence.sizes, result.evidence.resampling().jaccard
    rules, descriptions = result.evidence.rules(), result.descriptions()
    for c, segment in enumerate(result.model.segments):
        yield Portrait(
            number=c + 1,
            name=segment.name,
            colour=style.colour(segment.colour),
            share=float(sizes[c] / sizes.sum()),
            description=descriptions[c],
            note=segment.note,
            rule=rules[c].text,
            precision=rules[c].precision,
            coverage=rules[c].coverage,
            stability=band(overlaps[c]),
        )


def _charts(result: Segmentation) -> dict[str, Figure]:
    charts = {
        "inertia": choosing.index_curve(result, "inertia"),
        "silhouette": choosing.index_curve(result, "silhouette"),
        "stability": choosing.index_curve(result, "stability"),
        "refits": stability.ari_spread(result.evidence.resampling()),
    }
    check = result.evidence.label_check()
    if check and check.is_mixed and result.k <= _DOWN:
        charts["rates"] = labels.rates(result, check)
    return charts


def _tables(result: Segmentation) -> dict[str, Table | None]:
    evidence, check = result.evidence, result.evidence.label_check()
    # The values of other columns are named only where they characterise a segment.
    telling = [line for line in evidence.profiles(features=False) if line.marked.any() and line.is_common]
    baselines = None
    if check and check.is_mixed and result.k > 1:
        baselines = tables.baselines_table(result, check, check.best_flagged())
    return {
        "totals": tables.totals_table(result),
        "features": tables.heat_table(result, evidence.profiles(descriptors=False)),
        "others": tables.heat_table(result, telling) if telling else None,
        "sweep": tables.sweep_table(result),
        "stability": tables.stability_table(result),
        "label": tables.label_table(result, check) if check else None,
        "baselines": baselines,
        "moves": tables.moves_table(result, result.succession) if result.succession else None,
        "preparation": about.features_table(result),
    }


def _across(table: Table, last: int = 0) -> Iterator[Table]:
    """A wide table in even parts, each with the text columns and the `last` ones."""
    first, end = table.text_columns, len(table.header) - last
    parts = -(-(end - first) // _ACROSS)
    step = -(-(end - first) // parts)
    for start in range(first, end, step):
        stop = min(start + step, end)
        header, *rows = (row[:first] + row[start:stop] + row[end:] for row in (table.header, *table.rows))
        yield Table(header, rows, first)


def _anonymous(chart: Figure) -> Figure:
    """The map without each row's exact values, by which the row could be looked up."""
    for trace in chart["data"]:
        if trace.pop("customdata", None) is not None:
            trace["hovertemplate"] = f"{trace['name']}<extra></extra>"
    return chart


def _script_json(value: Any) -> str:
    """JSON in which no text can end the script element that holds it."""
    encoded = orjson.dumps(value, default=lambda array: array.tolist(), option=orjson.OPT_SERIALIZE_NUMPY)
    return encoded.decode().replace("<", r"\u003c")


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
