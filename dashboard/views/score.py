"""Export: score next month's rows with this model, check them for drift, and refit on them."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views import reading
from dashboard.views.export import deliver, deliveries
from dashboard.wiring import PAGE, Action, Page
from segmentation.core.notices import SegmentationError
from segmentation.export.files import ROW_FORMATS
from segmentation.figures import comparing, row_lists
from segmentation.model import Scoring

_FORMATS = {".csv": "CSV", ".xlsx": "Excel", ".parquet": "Parquet"}


def _scoring(page: Page) -> Scoring:
    return page.desk.scoring(page.saved, page.result.model)


@Action
def download_scored(page: Page, suffix: str, value: Any) -> None:
    name = f"{PurePath(page.saved.new_name or '').stem}-scored{suffix}"
    deliver(page, suffix, name, lambda path: ROW_FORMATS[suffix](_scoring(page).assignment, None, path))


@Action
def set_new_reading(page: Page, setting: str, text: str) -> str:
    page.desk.workspace.set_new_read(page.analysis, reading.changed(page.saved.new_read, setting, text))
    return PAGE


@Action
def refit(page: Page, of: str, clicks: int) -> str | None:
    model, workspace = page.result.model, page.desk.workspace
    file, name = page.saved.new_file or "", page.saved.new_name or ""
    dataset = page.desk.new_rows(page.saved, model)
    recipe = model.recipe_for(dataset, page.saved.new_read)
    # The second click of a double click finds the analysis that the first one made.
    others = (saved for saved in workspace.all()[:1] if clicks > 1 and saved.id != page.analysis)
    made = (saved.id for saved in others if (saved.file, saved.recipe) == (file, recipe))
    key = next(made, None) or workspace.create(file, name, recipe=recipe, k=model.k, inherited=model)
    return f"/a/{key}/segments/compare"


def draw(page: Page) -> Node:
    to = f"/upload/{page.analysis}/new-rows"
    if page.saved.new_file is None:
        what = "transactions" if page.result.model.recipe.transactions else "rows"
        text = f"Put new {what} into these segments, and learn whether they have drifted far enough to refit."
        return [
            ui.finding(text),
            ui.drop_zone(f"Drop a file of new {what} here, or click to choose one", to=to),
        ]
    return [
        page.later(lambda: html.Div(_scored(page), className="contents")),
        page.later(lambda: _reading(page)),
        ui.drop_zone("Score another file", to=to),
    ]


def _reading(page: Page) -> Node:
    dataset = None
    with suppress(SegmentationError):
        dataset = page.desk.new_rows(page.saved, page.result.model)
    return reading.card(dataset, page.saved.new_read, set_new_reading, is_open=dataset is None)


def _scored(page: Page) -> list[Node]:
    scoring = _scoring(page)
    again = ui.button(
        "Refit on this file", refit.on_click(), kind="primary" if scoring.drift.needs_refit else "quiet"
    )
    buttons = [
        ui.button([ui.icon("download"), f" {title}"], download_scored.on_click(suffix))
        for suffix, title in _FORMATS.items()
    ]
    return [
        ui.finding(scoring.finding, again),
        ui.notices(notice for notice in scoring.notices if notice.code != "drift"),
        ui.side_by_side(
            *(chapters.card(page, s, scoring=scoring) for s in (comparing.new_shares, comparing.shifts))
        ),
        ui.card(
            f"{page.saved.new_name}, scored",
            *deliveries(_FORMATS),
            scored_rows(page, most=8),
            tools=buttons,
        ),
    ]


@Grid
def scored_rows(page: Page) -> row_lists.RowList:
    return row_lists.with_segments(_scoring(page).assignment)
