"""Export: score next month's rows with this model, check them for drift, and refit on them."""

from pathlib import PurePath

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid
from dashboard.views import reading
from dashboard.views.export import deliver
from dashboard.wiring import Action, Outcome, Page
from segmentation.core.notices import SegmentationError
from segmentation.export.files import ROW_FORMATS, is_for_spss
from segmentation.figures import comparing, row_lists, style
from segmentation.model import Model, Scoring

_FORMATS = {".csv": "CSV", ".xlsx": "Excel", ".parquet": "Parquet", ".sav": "SPSS"}


def _model(page: Page) -> Model:
    other = page.saved.decisions.scored_with
    return page.workspace.fit(other).model if other else page.result.model


def _scoring(page: Page) -> Scoring:
    return page.backend.scoring(page.saved, _model(page))


@Action
def download_scored(page: Page, *, suffix: str) -> Outcome:
    name = f"{PurePath(page.saved.decisions.new_name or '').stem}-scored{suffix}"
    return deliver(page, name, lambda path: ROW_FORMATS[suffix](_scoring(page).assignment, None, path))


@Action
def set_new_reading(page: Page, *, setting: str, value: str) -> None:
    title = f"{reading.title_of(setting)} of the new rows"
    page.edit(title, lambda old: old.but(new_read=reading.changed(old.new_read, setting, value)))


@Action
def use_own_model(page: Page) -> None:
    page.edit("scoring with this analysis's model", lambda decisions: decisions.but(scored_with=None))


@Action
def refit(page: Page) -> Outcome:
    page.require_up_to_date()
    saved, model = page.saved, _model(page)
    recipe = model.recipe_for(page.backend.new_rows(saved, model), saved.decisions.new_read)
    key = page.workspace.create(
        saved.new_file or "", saved.decisions.new_name or "", recipe=recipe, k=model.fitted_k, earlier=model
    )
    return Outcome(address=f"/a/{key}/segments/compare")


def draw(page: Page) -> Node:
    to, other = f"/upload/{page.analysis}/new-rows", None
    if page.saved.decisions.scored_with:
        back = ui.button("Use this analysis's model", use_own_model.key())
        other = ui.card("Scoring with a saved model", page.later(lambda: _legend(_model(page))), tools=[back])
    if page.saved.new_file is None:
        what = "transactions" if _model(page).recipe.transactions else "rows"
        text = f"Put new {what} into these segments, and learn whether they have drifted far enough to refit."
        return [
            ui.finding(text),
            other,
            ui.drop_zone(f"Drop a file of new {what} here, or click to choose one", to=to),
            ui.aside("To score with a model that you saved earlier, drop its file here too."),
        ]
    return [
        other,
        page.later(lambda: _scored(page)),
        page.later(lambda: reading_card(page, _model(page))),
        ui.drop_zone(f"Score another file, in place of {page.saved.decisions.new_name}", to=to),
    ]


def _legend(model: Model) -> Node:
    return ui.legend(model.names, style.colours(model))


def reading_card(page: Page, model: Model) -> Node:
    read = page.saved.decisions.new_read
    try:
        return reading.card(page.backend.new_rows(page.saved, model), read, set_new_reading)
    except SegmentationError as error:
        name = page.saved.decisions.new_name or ""
        return reading.card(None, read, set_new_reading, is_open=True, named=error.settings, file=name)


def _scored(page: Page) -> list[Node]:
    scoring, name = _scoring(page), page.saved.decisions.new_name
    is_earlier = page.saved.decisions.following.is_other_earlier
    is_advised = scoring.drift.needs_refit and not is_earlier
    again = ui.button("Refit on this file", refit.key(), kind="primary" if is_advised else "quiet")
    finding = (
        f"These are the rows of {name}, the earlier file under Movement; to score new rows, drop them below."
        if is_earlier
        else scoring.finding
    )
    # Movement is between this analysis's own segments.
    moved = (
        None if page.saved.decisions.scored_with else ui.link("Who moved", page.address("segments/movement"))
    )
    buttons = [
        ui.button([ui.icon("download"), f" {title}"], download_scored.key(suffix=suffix))
        for suffix, title in _FORMATS.items()
        if suffix != ".sav" or is_for_spss(page.result)
    ]
    return [
        ui.finding(finding, html.Div([moved, again], className="tools")),
        ui.notices(notice for notice in scoring.notices if notice.code != "drift"),
        ui.side_by_side(
            chapters.card(page, comparing.new_shares, scoring=scoring, model=_model(page)),
            chapters.card(page, comparing.shifts, scoring=scoring),
        ),
        ui.card(
            f"{name}, scored",
            scored_rows(page, most=8),
            tools=buttons,
        ),
    ]


@Grid
def scored_rows(page: Page) -> row_lists.RowList:
    return row_lists.with_segments(_scoring(page).assignment)
