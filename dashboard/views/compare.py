"""Segments: any two solutions compared, those that are kept, and two segments of one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from dash import html

from dashboard import chapters, leftovers
from dashboard import components as ui
from dashboard.components import Node
from dashboard.views import reshaping
from dashboard.views.map import segment_options
from dashboard.wiring import Page, option
from dashboard.workspace import Decisions
from segmentation.core.notices import SegmentationError
from segmentation.figures import comparing, solutions
from segmentation.figures.sections import Section
from segmentation.result import Segmentation

NOW, BEFORE, EARLIER = "now", "before", "earlier"


class Solution(NamedTuple):
    title: str
    result: Callable[[], Segmentation]


def draw(page: Page) -> Node:
    found = _solutions(page)
    firsts = {key: solution.title for key, solution in found.items()}
    seconds = firsts | ({EARLIER: "The earlier model"} if page.result.succession else {})
    a = page.chosen("solution", NOW, among=firsts)
    b = page.chosen("other solution", _likely_other(page, seconds), among=seconds)
    tools = [
        ui.select("Compare", option("solution"), firsts, a),
        ui.select("with", option("other solution"), seconds, b),
        reshaping.keep_button(page),
    ]
    if b == EARLIER:
        finding, detail = page.later(lambda: _with_earlier(page, found[a])), None
    else:
        finding = page.later(lambda: _finding(found[a], found[b]))
        detail = page.later(lambda: _both(found[a], found[b]))
    return [
        html.Div(tools, className="tools lead-tools"),
        finding,
        reshaping.kept_card(page),
        detail,
        _two_segments(page) if page.result.k > 1 else None,
    ]


def _solutions(page: Page) -> dict[str, Solution]:
    backend, saved, decisions = page.backend, page.saved, page.saved.decisions

    def under(other: Decisions) -> Segmentation:
        return backend.shown(saved.under(other)).result

    def plain(k: int) -> Segmentation:
        return under(decisions.but(k=k, edited={}, compared_with=None)).unedited()

    found = {NOW: Solution("Shown now", lambda: page.result)}
    for kept in decisions.kept:
        found[kept.fit] = Solution(kept.name, partial(under, decisions.reopening(kept)))
    if before := backend.fit_before(saved, page.shown().fit):
        found[BEFORE] = Solution(
            "Before the last change", lambda: backend.shown_as(saved, before.id, decisions).result
        )
    for k in sorted({*range(2, saved.recipe.k_max + 1), page.result.model.fitted_k}):
        found[f"k{k}"] = Solution(f"Plain k = {k}", partial(plain, k))
    return found


def _likely_other(page: Page, choices: dict[str, str]) -> str:
    model = page.result.model
    kept = [each.fit for each in reversed(page.saved.decisions.kept) if each.fit != page.shown().fit]
    unedited = [f"k{model.fitted_k}"] if model.edits else []
    wanted = (*kept, EARLIER, *unedited, BEFORE, f"k{model.k - 1}", f"k{model.k + 1}", NOW)
    return next(key for key in wanted if key in choices)


def _finding(first: Solution, second: Solution) -> Node:
    return ui.finding(solutions.finding(first.result(), second.result(), (first.title, second.title)))


def _both(first: Solution, second: Solution) -> Node:
    (a, b), titles = (first.result(), second.result()), (first.title, second.title)
    columns = solutions.telling_columns(a, b)

    def card(section: Section, result: Segmentation, title: str = "", **options: object) -> Node:
        content = list(map(chapters.node, section.blocks(result, **options)))
        return ui.card(title or section.title, *content, note=section.guide) if content else None

    return [
        card(solutions.at_a_glance, a, other=b, titles=titles),
        card(solutions.who_goes_where, a, other=b, titles=titles),
        card(solutions.segments, a, first.title, columns=columns),
        card(solutions.segments, b, second.title, columns=columns),
    ]


def _with_earlier(page: Page, solution: Solution) -> Node:
    if not (result := solution.result()).succession:
        try:
            result = result.beside(page.workspace.fit(page.saved.decisions.compared_with or "").model)
        except SegmentationError as error:
            return ui.problem(error)
    tables = map(chapters.node, comparing.moves.blocks(result))
    notices = ui.notices(leftovers.unrepeated(page.backend, page.saved, page.shown()))
    return [ui.finding(result.finding("moves")), notices, chapters.frame(comparing.moves, *tables)]


def _two_segments(page: Page) -> Node:
    options = segment_options(page.result)
    a, b = page.chosen("a", "1", among=options), page.chosen("b", "2", among=options)
    tools = [ui.select("Segment", option("a"), options, a), ui.select("and", option("b"), options, b)]
    body = page.later(lambda: chapters.body(page, comparing.pair, a=int(a) - 1, b=int(b) - 1))
    menus = html.Div([*tools, ui.info(comparing.pair.guide)], className="tools lead-tools")
    return ui.card(None, ui.fold(comparing.pair.title, menus, body))
