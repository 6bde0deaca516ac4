"""Export: a few questions that put new respondents into the segments."""

from pathlib import PurePath

from dash import html

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.views.export import deliver
from dashboard.wiring import Action, Outcome, Page, option
from segmentation.export import reproduce
from segmentation.figures import typing_tool
from segmentation.typing_tool.tool import CHARTED_QUESTIONS, WORTH_SHORTENING, usual_count


def is_offered(page: Page) -> bool:
    return page.result.k > 1 and _features(page) >= WORTH_SHORTENING


def _features(page: Page) -> int:
    return len(page.result.model.preparation.encoders)


def _counts(page: Page) -> dict[str, str]:
    return {str(count): str(count) for count in range(1, min(2 * CHARTED_QUESTIONS, _features(page)) + 1)}


def _count(page: Page) -> int:
    return int(page.chosen("questions", usual_count(_features(page)), among=_counts(page)))


@Action
def download(page: Page) -> Outcome:
    name = f"{PurePath(page.saved.name).stem}-typing-{_count(page)}.xlsx"
    return deliver(page, name, lambda path: page.result.typing_tool(_count(page)).write(path))


def draw(page: Page) -> Node:
    result, count = page.result, _count(page)
    finding = ui.finding(result.typing_tool(count).finding)
    tools = [
        ui.select("Questions", option("questions"), _counts(page), count),
        ui.button(
            [ui.icon("download"), " Workbook"],
            download.key(),
            kind="primary",
            hint="Download typing.xlsx, Workbook",
        ),
        ui.aside("In it, a colleague picks or pastes answers, and formulas give the segment."),
    ]
    sections = typing_tool.accuracy, typing_tool.asked, typing_tool.confusion
    return [
        finding,
        html.Div(tools, className="tools lead-tools"),
        *(chapters.card_with(page, section, questions=count) for section in sections),
        ui.fold(
            "The same from a terminal or Python",
            ui.code(f"{reproduce.command(result)} --typing-tool {count}"),
            ui.code(f"{reproduce.python(result)}\nresult.typing_tool({count}).save('typing.xlsx')"),
        ),
    ]
