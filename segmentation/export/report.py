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
from segmentation.figures import maps, method, profiles, style
from segmentation.figures.contents import CHAPTERS
from segmentation.figures.plane import make_plane
from segmentation.figures.sections import Chart, Output, in_rows
from segmentation.figures.style import Figure
from segmentation.figures.tables import Table
from segmentation.result import Segmentation

# Columns of segments that fit across a printed page.
_ACROSS = 8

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
    findings = result.findings()
    progress.report("Drawing the report")
    plane = make_plane(result)
    chapters = {chapter: found for chapter in CHAPTERS if (found := chapter.built(result, Output.REPORT))}
    blocks = (block for sections in chapters.values() for blocks in sections.values() for block in blocks)
    charts = {"map": _anonymous(maps.segment_map(result, plane))}
    charts |= {block.key: block.figure for block in blocks if isinstance(block, Chart)}
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text(encoding="utf-8")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": phrases.percent, "across": _across, "in_rows": in_rows}
    return templates.get_template("report.html.jinja").render(
        source=result.population.dataset.name,
        headline=method.headline(result),
        findings=findings,
        portraits=list(_portraits(result)),
        map_note=maps.map_note(result, plane),
        chapters=[(chapter.title, chapter.findings(result), found) for chapter, found in chapters.items()],
        charts=charts,
        notices=[notice.worded(cells=False) for notice in result.notices()],
        rules_guide=profiles.rules.guide,
        chart_data=_script_json({"config": style.CONFIG | {"displayModeBar": False}, "charts": charts}),
        scripts={_digest(script): script for script in (plotly, _DRAW)},
    )


def _portraits(result: Segmentation) -> Iterator[Portrait]:
    overlaps = result.resampling().jaccard
    rules, descriptions = result.rules(), result.descriptions()
    for c, segment in enumerate(result.model.segments):
        yield Portrait(
            number=c + 1,
            name=segment.name,
            colour=style.colour(segment.colour),
            share=result.shares[c],
            description=descriptions[c],
            note=segment.note,
            rule=rules[c].text,
            precision=rules[c].precision,
            coverage=rules[c].coverage,
            stability=band(overlaps[c]),
        )


def _across(table: Table) -> Iterator[Table]:
    """A wide table in even parts, each with the text columns and a heat table's column of all rows."""
    first, end = table.text_columns, len(table.header) - (table.look == "heat")
    if end - first <= _ACROSS:
        yield table
        return
    parts = -(-(end - first) // _ACROSS)
    step = -(-(end - first) // parts)
    for start in range(first, end, step):
        stop = min(start + step, end)
        header, *rows = (row[:first] + row[start:stop] + row[end:] for row in (table.header, *table.rows))
        yield Table(header, rows, first, table.look)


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
