"""Data: open a file, a sample or a saved analysis."""

from typing import Any

from dash import dcc, html
from segmentation.data import SAMPLES

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import PAGE, Action, Page
from dashboard.workspace import Saved
from segmentation.core import phrases


@Action
def open_sample(page: Page, name: str, clicks: int) -> str | None:
    # The second click of a double click finds the analysis that the first one made.
    made = (saved.id for saved in page.desk.workspace.all()[:1] if clicks > 1 and saved.name == f"{name}.csv")
    return f"/a/{next(made, None) or page.desk.open_sample(name)}/segments"


@Action
def delete(page: Page, key: str, value: Any) -> str:
    page.desk.delete(key)
    return "/open" if key == page.analysis else PAGE


def draw(page: Page) -> Node:
    samples = [
        html.Li(
            [ui.button(sample.title, open_sample.on_click(name)), html.Span(sample.about, className="aside")]
        )
        for name, sample in SAMPLES.items()
    ]
    saved = [_saved(page, found) for found in page.desk.workspace.all()]
    saved += [_line(damage.key, ui.problem(str(damage))) for damage in page.desk.workspace.damaged()]
    return html.Div(
        [
            ui.finding("Bring a table with one row for each listing, customer or transaction."),
            ui.side_by_side(
                ui.drop_zone("Drop a file here, or click to choose one"),
                ui.card("Or try a sample", html.Ul(samples, className="listing samples")),
            ),
            ui.card(
                "Saved analyses",
                html.Ul(saved, className="listing saved")
                if saved
                else ui.aside("None yet. Whatever you open is saved as you go."),
            ),
        ],
        className="contents",
    )


def _saved(page: Page, saved: Saved) -> Node:
    features = phrases.listing(saved.recipe.features or (), most=4)
    last = page.desk.workspace.last_fit(saved)
    names = last.model.names if last else []
    about = [
        f"opened {saved.opened:%d %b %Y, %H:%M}",
        names and f"{len(names)} segments: {phrases.examples(names, most=1)}",
        saved.recipe.label and f"label {saved.recipe.label}",
        features and f"on {features}",
    ]
    view = "segments" if saved.last_fit else "data"
    return _line(
        saved.id,
        dcc.Link(saved.name, href=f"/a/{saved.id}/{view}"),
        html.Span(" · ".join(str(part) for part in about if part), className="aside"),
    )


def _line(key: str, *content: Node) -> Node:
    """The id keeps an open confirmation with its own line when the list changes."""
    confirm = html.Details(
        [
            html.Summary("Delete…", className="btn btn-sm btn-bare"),
            ui.button("Delete with its names and data", delete.on_click(key), kind="danger"),
        ]
    )
    return html.Li([*content, confirm], id=f"saved-{key}")
