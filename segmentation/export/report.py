"""The report: one HTML file that needs nothing else, and holds no ids or free text from the rows."""

import base64
import hashlib
from functools import cache, partial
from importlib.resources import files
from typing import Any

import jinja2
import orjson

from segmentation.core import phrases, progress
from segmentation.figures import brief, bubbles, maps, stability, style
from segmentation.figures.contents import CHAPTERS
from segmentation.figures.plane import make_plane
from segmentation.figures.sections import Chapter, Chart, Output, in_rows
from segmentation.figures.style import Figure
from segmentation.result import Segmentation

# Columns of segments that fit across a printed page.
_ACROSS = 8

_DRAW = """
const {config, charts} = JSON.parse(document.getElementById("charts").textContent);
for (const [id, chart] of Object.entries(charts)) Plotly.newPlot(id, chart.data, chart.layout, config);

// Whether the summary fits one printed page depends on the reader's fonts. It sheds detail until it does.
const summary = document.getElementById("summary");
const page = parseFloat(getComputedStyle(summary).getPropertyValue("--page"));
summary.classList.add("as-printed");
for (const step of ["two-traits", "compact", "one-trait", "no-bars", "no-traits"]) {
  if (summary.offsetHeight > page) summary.classList.add(step);
}
summary.classList.remove("as-printed");
"""


def report(result: Segmentation) -> str:
    """The whole page as text."""
    summary = {part: part.blocks(result) for part in (brief.glance, brief.trust, bubbles.targets)}
    progress.report("Drawing the report")
    plane = make_plane(result)
    chapters = {chapter: found for chapter in CHAPTERS if (found := chapter.built(result, Output.REPORT))}
    blocks = (
        block
        for sections in (summary, *chapters.values())
        for blocks in sections.values()
        for block in blocks
    )
    charts = {"map": _anonymous(maps.segment_map(result, plane))}
    charts |= {block.key: block.figure for block in blocks if isinstance(block, Chart)}
    parts = [(chapter.title, chapter.findings(result), found) for chapter, found in chapters.items()]
    appendix = sum(map(_is_technical, chapters))
    return template().render(
        for_readers=partial(brief.for_readers, result),
        title=brief.title(result),
        basis=brief.basis(result),
        lead=result.finding("segments"),
        glance=summary[brief.glance],
        trust=summary[brief.trust],
        suspects=result.finding("peers"),
        targets=(bubbles.targets, summary[bubbles.targets]),
        portraits=list(brief.portraits(result)),
        map_note=maps.map_note(result, plane),
        chapters=parts[:-appendix],
        appendix=parts[-appendix:],
        charts=charts,
        notes=brief.notes(result),
        chart_data=_script_json({"config": style.CONFIG | {"displayModeBar": False}, "charts": charts}),
    )


@cache
def template() -> jinja2.Template:
    """With the scripts, which are the same in every report."""
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text(encoding="utf-8")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": phrases.percent,
        "across": lambda table: table.across(_ACROSS),
        "in_rows": in_rows,
    }
    scripts = {_digest(script): script for script in (plotly, _DRAW)}
    return templates.get_template("report.html.jinja", globals={"scripts": scripts})


def _is_technical(chapter: Chapter) -> bool:
    return CHAPTERS.index(chapter) >= CHAPTERS.index(stability.CHAPTER)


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
