"""The typing tool: accuracy against the number of questions, the questions, and who is put where."""

from collections.abc import Iterator

import numpy as np

from segmentation.core import phrases
from segmentation.core.formats import SHARE
from segmentation.figures import style
from segmentation.figures.sections import Block, Chart, Remark, section
from segmentation.figures.tables import LOWER, Cell, Tint, segment_cells, table
from segmentation.result import Segmentation
from segmentation.typing_tool.tool import TypingTool


def accuracy_curve(tool: TypingTool) -> style.Figure:
    curve, count = tool.curve, len(tool.questions)
    x = curve["questions"].tolist()
    band = {
        "x": x + x[::-1],
        "y": [*curve["high"].tolist(), *curve["low"].tolist()[::-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": style.faded(style.ACCENT, 0.15),
        "hoverinfo": "skip",
    }
    line = {
        "x": x,
        "y": curve["accuracy"].tolist(),
        "mode": "lines+markers+text",
        "textfont": {"color": style.ACCENT, "size": 13, "weight": "bold"},
        "text": [phrases.percent(tool.accuracy) if n == count else "" for n in x],
        "textposition": "bottom center",
        "cliponaxis": False,
        "line": {"color": style.ACCENT},
        "marker": {"size": [13 if n == count else 6 for n in x], "opacity": 1, "line": {"width": 0}},
        "hovertemplate": "%{y:.0%} from %{x}<extra></extra>",
    }
    guess = style.rule("y", tool.baseline, f"Always the largest segment: {phrases.percent(tool.baseline)}")
    guess["annotations"][0] |= {"x": 1, "xanchor": "right", "yanchor": "top"}
    return style.figure(
        [{"type": "scatter", **trace} for trace in (band, line)],
        style.axis("Questions asked", tickvals=x, range=[0.5, x[-1] + 0.5], showgrid=False),
        style.axis("Given their own segment", tickformat=".0%", range=[0, 1.03]),
        **guess,
    )


@section(
    "Accuracy against the number of questions",
    "Each point has its own best set of questions. The band is a 95% interval.",
)
def accuracy(result: Segmentation, *, questions: int | None = None) -> Iterator[Block]:
    tool = TypingTool(result, result.model, questions)
    yield Chart("typing", accuracy_curve(tool))
    yield Remark(tool.method)


@section("Questions to ask", "The most telling comes first. Ask them in the same words as before.")
def asked(result: Segmentation, *, questions: int | None = None) -> Iterator[Block]:
    found = TypingTool(result, result.model, questions).asked()
    rows = [[question.name, question.text, question.hint] for question in found]
    header = ["Column", "Question", "Answers"]
    shared = {question.hint for question in found} if found[1:] and found[0].options else set()
    kept = [0]
    if any(question.text != question.name for question in found):
        kept.append(1)
    if len(shared) != 1:
        kept.append(2)
    yield table([header[at] for at in kept], ([row[at] for at in kept] for row in rows), text_columns=3)
    if len(shared) == 1:
        yield Remark(f"Answers to each: {shared.pop()}")


@section(
    "Where each segment's members are put",
    "Each line is the held-out rows of one segment, and adds up to 100%. Bold is the share put right.",
)
def confusion(result: Segmentation, *, questions: int | None = None) -> Iterator[Block]:
    shares, names = TypingTool(result, result.model, questions).confusion, segment_cells(result.named)

    def cell(share: float, *, is_right: bool) -> Cell:
        return Cell(share, SHARE, tint=Tint(LOWER, 0.4 * np.nan_to_num(share)), strong=is_right)

    rows = (
        [names[own], *(cell(share, is_right=given == own) for given, share in enumerate(line))]
        for own, line in enumerate(shares.to_numpy())
    )
    yield table(["Own segment", *names, *shares.columns[result.k :]], rows, look="heat moves")
