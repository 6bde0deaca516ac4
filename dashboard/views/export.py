"""Export: files to hand over, and the code and SQL that give the same segments."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from dash import html, set_props

from dashboard import components as ui
from dashboard.components import Node
from dashboard.views.map import segment_options
from dashboard.wiring import Action, Page, Panel
from dashboard.workspace.files import new_id
from segmentation.core import phrases
from segmentation.export import reproduce
from segmentation.export.files import FILES

_GROUPS = (
    (
        "Report",
        "file-earmark-richtext",
        "One page for a manager: findings, charts and profiles. It opens offline and holds no ids.",
        {"report.html": "HTML"},
    ),
    (
        "Workbook",
        "file-earmark-spreadsheet",
        "Summary, profiles, label check, stability, rows and settings, formatted.",
        {"segments.xlsx": "Excel"},
    ),
    (
        "Rows",
        "table",
        "Every input row, in order, with its segment, name and confidence.",
        {"rows.csv": "CSV", "rows.parquet": "Parquet"},
    ),
    (
        "Segment table",
        "pie-chart",
        "One row a segment: size, centre, medians, rule and description.",
        {"segments.csv": "CSV", "segments.parquet": "Parquet"},
    ),
    (
        "Model",
        "box",
        "Scores new rows, here or from the command line, and passes its names on to a refit.",
        {"model.json": "Model"},
    ),
    (
        "Settings and figures",
        "braces",
        "The recipe repeats these settings on any file; the summary holds every figure.",
        {"recipe.json": "Recipe", "summary.json": "Summary"},
    ),
)


def deliveries(kinds: Iterable[str]) -> list[Node]:
    """A place for each kind of file, so that one download never displaces another."""
    return [html.Div(id={"delivery": kind.replace(".", "")}, className="delivery") for kind in kinds]


def deliver(page: Page, kind: str, name: str, write: Callable[[Path], None]) -> None:
    """Write a file in the background and, once it is whole, have the browser fetch it."""

    def work() -> Node:
        token = new_id() + PurePath(name).suffix
        with page.desk.workspace.exporting(page.analysis, token) as scratch:
            write(scratch)
        link = html.A(
            name,
            href=f"/download/{page.analysis}/{token}/{quote(name)}",
            download=name,
            **ui.attributes(data_fetch=token),
        )
        return html.P([ui.icon("check-circle"), " Ready: ", link], className="delivered")

    set_props({"delivery": kind.replace(".", "")}, {"children": page.later(work)})


@Action
def download(page: Page, of: str, value: Any) -> None:
    file, _, segment = of.partition(":")
    part = f"-segment-{segment}" if segment else ""
    name = f"{PurePath(page.saved.name).stem}{part}-{file}"

    deliver(page, file, name, lambda path: FILES[file](page.result, int(segment) if segment else None, path))


def draw(page: Page) -> Node:
    result = page.result
    which = ui.select(
        "Rows of", downloads.option("segment"), {"": "All segments"} | segment_options(result), ""
    )
    read = result.population.n_rows
    placed = int(result.sizes.sum()) + result.prepared.rows("duplicate").size
    rows = phrases.count(placed, result.population.noun)
    others = f", and the {read - placed:,} left out, each with its reason" if placed < read else ""
    return [
        ui.finding(f"Take away {rows} in {result.k} named segments{others}."),
        html.Div([which, *deliveries(FILES)], className="tools lead-tools"),
        downloads(page, segment=""),
    ]


@Panel
def downloads(page: Page, segment: str) -> Node:
    def buttons(files: dict[str, str]) -> list[Node]:
        keys = {
            file: f"{file}:{segment if file.startswith('rows') or file.endswith('xlsx') else ''}"
            for file in files
        }
        return [
            ui.button(
                [ui.icon("download"), f" {files[file]}"], download.on_click(key), hint=f"Download {file}"
            )
            for file, key in keys.items()
        ]

    cards = [
        ui.card(
            None,
            html.H2([ui.icon(icon), f" {title}"]),
            ui.aside(about),
            html.Div(buttons(files), className="tools"),
            kind="download",
        )
        for title, icon, about, files in _GROUPS
    ]
    return html.Div(cards, className="downloads")


def draw_code(page: Page) -> Node:
    from segmentation.export.sql import DIALECTS

    named = re.sub(r"\W+", "_", PurePath(page.saved.name).stem).strip("_").lower() or "listings"
    table, dialect = sql.kept(page, "table", named), sql.kept(page, "dialect", "duckdb")
    tools = [
        ui.entry("Table", sql.option("table"), table, debounce=400),
        ui.select("Dialect", sql.option("dialect"), {name: name for name in DIALECTS}, dialect),
    ]
    return [
        ui.finding(
            "Repeat this result from a terminal or Python, or assign the segments inside your warehouse."
        ),
        ui.card(
            "PowerShell" if reproduce.ON_WINDOWS else "Command line", ui.code(reproduce.command(page.result))
        ),
        ui.card("Python", ui.code(reproduce.python(page.result))),
        ui.card(
            "SQL",
            sql(page, table=table, dialect=dialect),
            tools=tools,
            note="One SELECT with the preparation included. It is tested on DuckDB and PostgreSQL; other "
            "dialects are translated but not run.",
        ),
    ]


@Panel
def sql(page: Page, table: str | None, dialect: str) -> Node:
    from segmentation.export.sql import to_sql

    return ui.code(to_sql(page.result.model, table or "", dialect=dialect))
