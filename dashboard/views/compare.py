"""Segments: two segments, or two fits, compared."""

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.views.map import segment_options
from dashboard.wiring import Page, option
from segmentation.figures import comparing
from segmentation.result import Segmentation


def draw(page: Page) -> Node:
    result, options = page.result, segment_options(page.result)
    a, b = page.chosen("a", "1", among=options), page.chosen("b", str(min(2, result.k)), among=options)
    tools = [ui.select("Compare", option("a"), options, a), ui.select("with", option("b"), options, b)]
    pair = {"a": int(a) - 1, "b": int(b) - 1}
    return [
        html.Div(tools, className="tools lead-tools"),
        page.later(lambda: ui.finding(comparing.pair_finding(result, **pair))),
        chapters.card(page, comparing.pair, **pair),
        _moves("Who moved since the earlier model", result) if result.succession else None,
        page.later(lambda: _since_fit_before(page)),
    ]


def _since_fit_before(page: Page) -> Node:
    if compared := page.backend.beside_fit_before(page.saved, page.shown()):
        return _moves("Who moved since the fit before", compared)
    hint = "Change k or the features, and this shows how rows moved from the fit before."
    return None if page.result.succession else ui.card("Who moved", ui.aside(hint))


def _moves(title: str, result: Segmentation) -> Node:
    tables = map(chapters.node, comparing.moves.blocks(result))
    return ui.card(title, html.P(result.finding("moves")), *tables, note=comparing.moves.guide)
