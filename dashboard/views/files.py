"""Data: open a file, a sample or a saved analysis."""

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Outcome, Page
from dashboard.workspace import Deleted, Saved
from dashboard.workspace.store import GRACE_MINUTES
from segmentation.core import phrases
from segmentation.data import SAMPLES


@Action
def open_sample(page: Page, *, name: str) -> Outcome:
    return Outcome(address=f"/a/{page.backend.open_sample(name)}/segments")


@Action
def delete(page: Page, *, analysis: str) -> Outcome:
    page.backend.delete(analysis)
    done = f"Deleted. For {GRACE_MINUTES} minutes, Undo brings it back."
    return Outcome(address="/open" if analysis == page.analysis else None, done=done)


@Action
def undelete(page: Page, *, analysis: str) -> Outcome:
    page.workspace.undelete(analysis)
    return Outcome(done="The analysis is back among the saved ones.")


@Action
def erase(page: Page, *, analysis: str) -> None:
    page.workspace.erase(analysis)
    page.backend.tidy()


def draw(page: Page) -> Node:
    samples = [
        html.Li(
            [ui.button(sample.title, open_sample.key(name=name)), html.Span(sample.about, className="aside")]
        )
        for name, sample in SAMPLES.items()
    ]
    saved = [_saved(page, found) for found in page.workspace.all()]
    saved += [_line(damage.key, ui.problem(str(damage))) for damage in page.workspace.damaged()]
    deleted = html.Ul([_deleted(found) for found in page.workspace.deleted()], className="listing deleted")
    erased = ui.aside(
        f"Each is erased, with its names and data, {GRACE_MINUTES} minutes after it was deleted."
    )
    return html.Div(
        [
            ui.finding("Bring a table with one row for each respondent, customer, listing or transaction."),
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
            ui.card("Deleted", deleted, erased) if deleted.children else None,
        ],
        className="contents",
    )


def _saved(page: Page, saved: Saved) -> Node:
    features = phrases.listing(saved.recipe.features or (), most=4)
    fit = page.workspace.find_fit(saved.id, saved.recipe, saved.decisions.k)
    fit = fit and page.backend.as_edited(fit, saved.decisions)
    identities = saved.decisions.identities
    own = [each.name for each in identities if each.name and fit and fit.id in dict(each.written_on)]
    about = [
        f"opened {saved.opened:%d %b %Y, %H:%M}",
        fit and f"{fit.model.k} segments" + (f": {phrases.examples(own, most=1)}" if own else ""),
        saved.recipe.label and f"label {saved.recipe.label}",
        features and f"on {features}",
    ]
    view = "segments" if page.workspace.has_fits(saved.id) else "data"
    return _line(
        saved.id,
        ui.text_link(saved.name, f"/a/{saved.id}/{view}"),
        html.Span(" · ".join(str(part) for part in about if part), className="aside"),
    )


def _deleted(deleted: Deleted) -> Node:
    buttons = [
        ui.button("Erase now", erase.key(analysis=deleted.id), kind="bare"),
        ui.button("Bring back", undelete.key(analysis=deleted.id)),
    ]
    return html.Li(
        [html.Span(deleted.name), html.Div(buttons, className="tools")], id=f"deleted-{deleted.id}"
    )


def _line(key: str, *content: Node) -> Node:
    """The id keeps an open confirmation with its own line when the list changes."""
    confirm = html.Details(
        [
            html.Summary([html.Span("Delete…"), html.Span("Cancel")], className="btn btn-sm btn-bare"),
            ui.button("Delete with its names and data", delete.key(analysis=key), kind="danger"),
        ]
    )
    return html.Li([*content, confirm], id=f"saved-{key}")
