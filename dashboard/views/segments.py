"""Segments: a card for each, beside the map and above the rows."""

from collections.abc import Callable
from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from dashboard import components as ui
from dashboard import leftovers
from dashboard.components import Node
from dashboard.leftovers import Offer
from dashboard.views import orders, reshaping
from dashboard.views.map import map_and_rows
from dashboard.wiring import Action, Page
from dashboard.workspace.decisions import Decisions, FitCluster
from segmentation.core import phrases
from segmentation.description.portraits import Highlight, highlights
from segmentation.description.succession import LONGEST_NAME, LONGEST_NOTE
from segmentation.evaluation.resampling import band
from segmentation.figures import style
from segmentation.model import Model
from segmentation.result import Segmentation


@Action
def rename(page: Page, *, segment: int, value: str) -> None:
    _write(page, segment, "name", lambda model: model.renamed(segment, value).segments[segment - 1].own_name)


@Action
def write_note(page: Page, *, segment: int, value: str) -> None:
    _write(page, segment, "note", lambda model: model.noted(segment, value).segments[segment - 1].note)


@Action
def take_name(page: Page, *, segment: int) -> None:
    """The offered name, with its note unless the segment has one of its own."""

    def change(decisions: Decisions) -> Decisions:
        shown, cluster = page.backend.shown_as(page.saved, page.fit, decisions), segment - 1
        if (offer := leftovers.offers(page.backend, page.saved.under(decisions), shown).get(cluster)) is None:
            return decisions
        position = shown.identities.get(cluster, offer.position)
        written = decisions.with_words(FitCluster(page.fit, cluster), position, name=offer.name)
        return written.but(k=decisions.k or shown.result.model.fitted_k)

    page.edit(f"the name of segment {segment}", change)


def _write(page: Page, segment: int, what: str, checked: Callable[[Model], str]) -> None:
    """On the fit that the card was drawn for. The analysis keeps to that k, if it had none of its own."""

    def change(decisions: Decisions) -> Decisions:
        shown, cluster = page.backend.shown_as(page.saved, page.fit, decisions), segment - 1
        text, before = checked(shown.result.model), shown.result.named[cluster]
        if text in ((before.name, before.own_name) if what == "name" else (before.note,)):
            return decisions
        written = decisions.with_words(
            FitCluster(page.fit, cluster), shown.identities.get(cluster), **{what: text}
        )
        return written.but(k=decisions.k or shown.result.model.fitted_k)

    page.edit(f"the {what} of segment {segment}", change)


def draw(page: Page) -> Node:
    chart, rows = map_and_rows(page)
    return [
        page.later(lambda: _overview(page)),
        ui.side_by_side(chart, page.later(lambda: _cards(page)), kind="map-and-cards"),
        rows,
    ]


def _overview(page: Page) -> Node:
    result = page.result
    unscaled = (
        [notice for notice in result.notices("data") if notice.code == "unscaled"]
        if not result.recipe.scale
        else []
    )
    undecided = [n for n in result.population.weight_notices() if n.code == "row_weight_undecided"]
    where = result.recipe.where
    shapes = page.later(lambda: ui.notices(result.notices("shapes")), small=True)
    return [
        ui.finding(result.finding("segments"), reshaping.keep_button(page)),
        ui.aside(f"Only rows where {where}.") if where else None,
        ui.aside(said) if (said := result.population.weighted_by()) else None,
        reshaping.bar(page),
        ui.notices(
            [
                *leftovers.unrepeated(page.backend, page.saved, page.shown()),
                *leftovers.lost_names(page.backend, page.saved, page.shown()),
                *unscaled,
                *undecided,
                *result.notices("segments"),
            ]
        ),
        orders.centring(result.recipe, result.notices("segments")),
        html.Div(shapes, className="quietly"),
    ]


def _cards(page: Page) -> Node:
    result, offers = page.result, leftovers.offers(page.backend, page.saved, page.shown())
    lines, descriptions = result.profiles_of("feature"), result.descriptions()
    most = 3 if result.k < 4 else 2
    figures = [highlights(c, lines, most=most, cited=cited) for c, cited in enumerate(result.cited())]
    cards = [
        _card(result, c, figures[c], descriptions[c], overlap, offers.get(c))
        for c, overlap in enumerate(result.resampling().jaccard)
    ]
    more = f" Scroll for all {result.k}." if result.k > 4 else ""
    about = ui.aside(f"Medians or shares, unless marked.{more}")
    return html.Div([html.Div(cards, className="cards"), about], className="segments")


def _offer(segment: int, offer: Offer) -> Node:
    button = ui.button(f'Call it "{offer.name}", as before', take_name.key(segment=segment))
    return html.Div([button, ui.info(f"It {offer.reason}.")], className="tools offer")


def _card(
    result: Segmentation,
    c: int,
    lines: list[Highlight],
    description: str,
    overlap: float,
    offer: Offer | None,
) -> Node:
    segment, sizes = result.model.segments[c], result.sizes

    def text_box(key: ui.Id, value: str, **settings: Any) -> Node:
        return dbc.Textarea(id=key, value=value, size="sm", **settings)

    # A text area, so that a long name wraps; the page's script makes Enter finish it.
    name = text_box(
        rename.key(segment=c + 1),
        segment.name,
        rows=1 + len(segment.name) // 34,
        placeholder=segment.automatic_name,
        maxlength=LONGEST_NAME,
        spellcheck="false",
    )
    head = [html.Span(c + 1, className="number"), ui.field(f"Name of segment {c + 1}", name, hidden=True)]
    size = f"{phrases.count(int(sizes[c]), result.population.noun)} · {phrases.percent(result.shares[c])}"
    if (worth := result.worth()) and worth.is_shared_out:
        size += f" · {worth.of(c)}"
    hint = f"Overlap with refits on resampled rows: {overlap:.2f}"
    badge = html.Span(phrases.capitalised(band(overlap)), className=f"chip {band(overlap)}", title=hint)
    values = [
        part
        for line in lines
        for part in (
            html.Dt(line.title, title=line.title),
            html.Dd(line.own),
            html.Dd(f"all: {line.whole}", className="aside"),
        )
    ]
    note = ui.field(
        "Your note", text_box(write_note.key(segment=c + 1), segment.note, maxlength=LONGEST_NOTE)
    )
    body = [
        html.Div(head, className="name"),
        _offer(c + 1, offer) if offer else None,
        html.Div(size, className="size"),
        html.Div([badge, reshaping.controls(result, c)], className="facts"),
        html.Dl(values),
        ui.fold("Description and note", html.P(description), note, is_open=bool(segment.note)),
    ]
    return html.Div(body, className="segment", style={"--segment": style.colour(segment.colour)})
