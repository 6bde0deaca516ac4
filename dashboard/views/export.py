"""Export: files to hand over, and the code and SQL that give the same segments."""

import re
from collections.abc import Callable
from pathlib import Path, PurePath
from urllib.parse import quote

import pyarrow as pa
from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.views.map import segment_options
from dashboard.wiring import Action, Outcome, Page, option
from dashboard.workspace.files import new_id
from segmentation.core import phrases
from segmentation.core.progress import Cancelled
from segmentation.export import reproduce
from segmentation.export.files import FILES, TABLE_FORMATS, is_for_spss
from segmentation.export.rows import Rows
from segmentation.figures import brief

SPREADSHEETS = {".csv": "CSV", ".xlsx": "Excel"}
_EARLIER_MODEL = "earlier-model.json"
_GROUPS = (
    (
        "Report",
        "file-earmark-richtext",
        "One page for a manager, then the detail and an appendix. It opens offline and holds no ids.",
        {"report.html": "HTML"},
    ),
    (
        "Slides",
        "easel",
        "An overview, each segment, the profile and the method, with charts and tables that you can edit.",
        {"slides.pptx": "PowerPoint"},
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
        {"rows.csv": "CSV", "rows.parquet": "Parquet", "rows.sav": "SPSS"},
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


def deliver(page: Page, name: str, write: Callable[[Path], None]) -> Outcome:
    """Write a file in the background. Once it is whole, the browser fetches it, from any view."""
    page.require_up_to_date()

    def work() -> str | Exception | None:
        token = new_id() + PurePath(name).suffix
        try:
            with page.workspace.exporting(page.analysis, token) as scratch:
                write(scratch)
        except Cancelled:
            return None
        except Exception as error:
            return error
        return f"/download/{page.analysis}/{token}/{quote(name)}"

    # Not the analysis's own job, or cancelling a view's work would cancel this too.
    job = page.backend.jobs.start("downloads", work, keep=True)
    return Outcome(downloads={job.token: name}, redraws=False)


def deliver_table(page: Page, what: str, suffix: str, table: Callable[[], pa.Table]) -> Outcome:
    """`deliver` for a table that is built in the background too; `suffix` is one of `SPREADSHEETS`."""
    name = f"{PurePath(page.saved.name).stem}-{what}{suffix}"
    return deliver(page, name, lambda path: TABLE_FORMATS[suffix](Rows(table()), path))


@Action
def download(page: Page, *, file: str) -> Outcome:
    stem, segment = PurePath(page.saved.name).stem, None
    if file.startswith("rows") or file.endswith("xlsx"):
        segment = int(_segment(page) or 0) or None
    name = f"{stem}-segment-{segment}-{file}" if segment else f"{stem}-{file}"
    return deliver(page, name, lambda path: FILES[file](page.result, segment, path))


@Action
def download_earlier(page: Page) -> Outcome:
    model = page.workspace.fit(page.saved.decisions.compared_with or "").model
    return deliver(page, _EARLIER_MODEL, model.save)


@Action
def set_title(page: Page, *, value: str) -> None:
    page.edit_recipe("the title", lambda recipe: recipe.but(title=value.strip() or None))


def _segment(page: Page) -> str:
    return page.chosen("rows of", "", among=segment_options(page.result))


def draw(page: Page) -> Node:
    result = page.result
    options = {"": "All segments"} | segment_options(result)
    which = ui.select("Rows of", option("rows of"), options, _segment(page))
    title = ui.entry(
        "Title of the report and slides",
        set_title.key(),
        result.recipe.title,
        placeholder=brief.title(result),
    )
    read = result.population.n_rows
    placed = int((result.assignment(confidence=False).segment > 0).sum())
    rows = phrases.count(placed, result.population.noun)
    others = f", and the {read - placed:,} left out, each with its reason" if placed < read else ""
    return [
        ui.finding(f"Take away {rows} in {result.k} named segments{others}."),
        html.Div([title, which], className="tools lead-tools"),
        _downloads(hidden=() if is_for_spss(result) else ("rows.sav",)),
    ]


def _downloads(*, hidden: tuple[str, ...]) -> Node:
    def buttons(files: dict[str, str]) -> list[Node]:
        return [
            ui.button(
                [ui.icon("download"), f" {title}"], download.key(file=file), hint=f"Download {file}, {title}"
            )
            for file, title in files.items()
            if file not in hidden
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
    from segmentation.export.sql import DIALECTS, to_sql

    named = re.sub(r"\W+", "_", PurePath(page.saved.name).stem).strip("_").lower() or "listings"
    table, dialect = page.chosen("table", named), page.chosen("dialect", "duckdb", among=DIALECTS)
    tools = [
        ui.entry("Table", option("table"), table),
        ui.select("Dialect", option("dialect"), {name: name for name in DIALECTS}, dialect),
    ]
    compared = _EARLIER_MODEL if page.result.succession else None
    earlier = ui.button([ui.icon("download"), f" {compared}"], download_earlier.key()) if compared else None
    return [
        ui.finding(
            "Repeat this result from a terminal or Python, or assign the segments inside your warehouse.",
            earlier,
        ),
        ui.card(
            "PowerShell" if reproduce.ON_WINDOWS else "Command line",
            ui.code(reproduce.command(page.result, compare_with=compared)),
        ),
        ui.card("Python", ui.code(reproduce.python(page.result, compare_with=compared))),
        ui.card(
            "SQL",
            page.later(lambda: ui.code(to_sql(page.result.model, table, dialect=dialect))),
            tools=tools,
            note="One SELECT with the preparation included. It is tested on DuckDB and PostgreSQL; other "
            "dialects are translated but not run.",
        ),
    ]
