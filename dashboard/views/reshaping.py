"""Segments: merging and splitting them, and keeping a solution under a name."""

from collections.abc import Callable

from dash import html

from dashboard import components as ui
from dashboard import leftovers
from dashboard.components import Node
from dashboard.wiring import Action, Outcome, Page
from dashboard.workspace import Saved
from dashboard.workspace.decisions import Decisions, KeptSolution
from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.description.succession import LONGEST_NAME, edits_left_behind
from segmentation.result import Segmentation

MOST_PARTS = 6


@Action
def merge(page: Page, *, segment: int, value: str) -> Outcome | None:
    if not value:
        return None
    first, second = sorted((segment, int(value)))
    _reshape(page, f"merging segments {first} and {second}", lambda result: result.merged([first, second]))
    return Outcome(done=f"Merged segments {first} and {second} into segment {first}.")


@Action
def split(page: Page, *, segment: int, value: str) -> Outcome | None:
    if not value:
        return None
    parts, k = int(value), page.workspace.fit(page.fit).model.k
    _reshape(page, f"splitting segment {segment}", lambda result: result.split(segment, into=parts))
    numbers = phrases.listing([segment, *range(k + 1, k + parts)])
    return Outcome(done=f"Split segment {segment} into segments {numbers}.")


@Action
def back_to_fit(page: Page) -> None:
    _reshape(page, "going back to the fit", Segmentation.unedited)


@Action
def repeat_edits(page: Page) -> Outcome:
    said = list[str]()

    def change(result: Segmentation) -> Segmentation:
        if (before := leftovers.edited_before(page.backend, page.saved, page.shown())) is None:
            return result
        repeated, missed = result.replaying(before)
        if missed and not repeated.model.edits:
            raise SegmentationError(missed.text)
        said[:] = [missed.text] if missed else []
        return repeated

    _reshape(page, "repeating the merges and splits", change)
    return Outcome(done="".join(said))


def _reshape(page: Page, title: str, change: Callable[[Segmentation], Segmentation]) -> None:
    page.edit(title, lambda decisions: page.backend.reshaped(_as_drawn(page, decisions), change))


def _as_drawn(page: Page, decisions: Decisions) -> Saved:
    """The analysis, if it still has the segments that the control was drawn for; numbers mean no others."""
    saved = page.saved.under(decisions)
    if page.backend.shown(saved).fit != page.fit:
        raise SegmentationError(
            "The segments have changed since; check what this page now shows, and try again."
        )
    return saved


@Action
def keep(page: Page) -> Outcome:
    def change(decisions: Decisions) -> Decisions:
        shown = page.backend.shown(_as_drawn(page, decisions))
        return decisions.keeping(shown.plain, shown.fit, shown.result.model)

    page.edit("keeping a solution", change)
    return Outcome(done="Kept. You can name, compare and reopen it under Compare.")


@Action
def name_kept(page: Page, *, kept: str, value: str) -> None:
    page.edit("the name of a solution", lambda decisions: decisions.with_kept_name(kept, value))


@Action
def reopen(page: Page, *, kept: str) -> Outcome:
    page.edit("reopening a solution", lambda decisions: decisions.reopening(decisions.kept_as(kept)))
    return Outcome(address=page.address("segments"))


@Action
def remove(page: Page, *, kept: str) -> None:
    page.edit("removing a solution", lambda old: old.but(kept=[k for k in old.kept if k.fit != kept]))


def controls(result: Segmentation, cluster: int) -> Node:
    """For a segment's card."""
    segment = cluster + 1
    others = {str(n): f"{n}  {name}" for n, name in enumerate(result.names, 1) if n != segment}
    parts = {str(n): f"into {n}" for n in range(2, MOST_PARTS + 1)}
    menus = [
        ui.select(
            f"{label} segment {segment}", action.key(segment=segment), {"": label} | options, "", hidden=True
        )
        for label, action, options in (("Merge", merge, others), ("Split", split, parts))
        if options
    ]
    return html.Div(menus, className="reshape")


def bar(page: Page) -> Node:
    """What was done to the fit, and the way back; or what was done to the one before."""
    model = page.result.model
    if not model.edits:
        before = leftovers.edited_before(page.backend, page.saved, page.shown())
        if before is None:
            return None
        again = ui.button("Repeat them here", repeat_edits.key()) if before.fitted_k == model.k else None
        return html.Div([html.Span(edits_left_behind(before.fitted_k).text), again], className="tools edited")
    back = ui.button(f"Back to the {phrases.count(model.fitted_k, 'fitted segment')}", back_to_fit.key())
    compare = ui.link("Compare", page.address("segments/compare"))
    return html.Div([html.Span(model.edits_in_words()), compare, back], className="tools edited")


def keep_button(page: Page) -> Node:
    if page.shown().fit in (kept.fit for kept in page.saved.decisions.kept):
        return ui.button([ui.icon("bookmark-check-fill"), " Kept"], keep.key(), disabled=True)
    return ui.button([ui.icon("bookmark"), " Keep this solution"], keep.key())


def kept_card(page: Page) -> Node:
    rows = [_kept_row(page, number, kept) for number, kept in enumerate(page.saved.decisions.kept, 1)]
    return ui.card("Kept solutions", *rows) if rows else None


def _kept_row(page: Page, number: int, kept: KeptSolution) -> Node:
    name = ui.entry(
        f"Name of solution {number}",
        name_kept.key(kept=kept.fit),
        kept.name,
        hidden=True,
        maxlength=LONGEST_NAME,
    )
    is_shown = kept.fit == page.shown().fit
    about = f"k = {kept.k}{', edited' if kept.fit != kept.plain else ''}, on "
    parts = [
        name,
        ui.aside(about + phrases.listing(kept.recipe.features or (), most=3)),
        html.Span("Shown now", className="chip")
        if is_shown
        else ui.button("Reopen", reopen.key(kept=kept.fit)),
        ui.button(ui.icon("trash"), remove.key(kept=kept.fit), kind="bare", hint=f"Remove {kept.name}"),
    ]
    return html.Div(parts, className="tools kept")
