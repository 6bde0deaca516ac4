"""The library's sections as cards."""

from collections.abc import Mapping
from typing import Any

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Page
from segmentation.figures.sections import Block, Chapter, Chart, Fold, Output, Remark, Section, in_rows


def body(page: Page, section: Section, **options: Any) -> list[Node]:
    return [node(block) for block in section.blocks(page.result, **options)]


def frame(section: Section, *content: Node, **looks: Any) -> Node:
    return ui.card(section.title, *content, note=section.guide, **looks)


def card(page: Page, section: Section, **options: Any) -> Node:
    """Built in the background. A section with nothing to show has no card."""

    def build() -> Node:
        content = body(page, section, **options)
        return frame(section, *content) if content else None

    return page.later(build, around=lambda waiting: frame(section, waiting))


def card_with(page: Page, section: Section, *tools: Node, **options: Any) -> Node:
    """A card with controls, which stay in place while its content is built."""
    return frame(section, page.later(lambda: body(page, section, **options)), tools=tools)


def cards(page: Page, chapter: Chapter, own: Mapping[Section, Node] | None = None) -> list[Node]:
    """All of a chapter's sections, with the view's `own` card for any that has controls."""
    own = own or {}
    rows = in_rows(chapter.shown_in(Output.PAGE))
    found = ([own[section] if section in own else card(page, section) for section in row] for row in rows)
    return [
        ui.side_by_side(*row) if row[1:] else row[0] for row in found if any(part is not None for part in row)
    ]


def node(block: Block) -> Node:
    match block:
        case str():
            return html.P(block)
        case Remark():
            return ui.aside(block.text)
        case Chart():
            return ui.graph(block.figure)
        case Fold():
            return ui.fold(block.title, ui.table(block.table), is_open=block.is_open)
    return ui.table(block)
