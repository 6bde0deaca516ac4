"""Text on a slide. All lengths are in points."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_AUTO_SIZE
from pptx.util import Length, Pt

from segmentation.figures import lettering

INK, QUIET = MSO_THEME_COLOR.TEXT_1, MSO_THEME_COLOR.TEXT_2
LEADING = 1.2

Colour = str | MSO_THEME_COLOR


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> tuple[Length, ...]:
        return tuple(Pt(side) for side in self)

    def below(self, height: float) -> "Box":
        """What is left under so much of its top."""
        return self._replace(top=self.top + height, height=self.height - height)

    def split(self, width: float, *, gap: float = 28) -> tuple["Box", "Box"]:
        right = self._replace(left=self.left + width + gap, width=self.width - width - gap)
        return self._replace(width=width), right


class Words(NamedTuple):
    """A paragraph of at most `most` lines, with `before` points above it."""

    text: str
    size: float = 14
    most: int = 4
    bold: bool = False
    colour: Colour = INK
    before: float = 0
    is_name: bool = False

    def fitted(self, width: float) -> str:
        return lettering.fitted(
            clean(self.text), width / self.size, self.most, bold=self.bold, is_name=self.is_name
        )

    def lines(self, width: float) -> int:
        """Before any is cut."""
        return len(lettering.lines(clean(self.text), width / self.size, bold=self.bold))

    def height(self, width: float) -> float:
        return self.before + min(self.lines(width), self.most) * self.size * LEADING


def clean(text: str) -> str:
    """On one line, and without the characters that XML forbids."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def paint(target: Any, colour: Colour) -> None:
    if isinstance(colour, str):
        target.rgb = RGBColor.from_string(colour[1:].upper())
    else:
        target.theme_color = colour


def style(font: Any, size: float, *, bold: bool = False, colour: Colour = INK) -> None:
    font.size, font.bold = Pt(size), bold
    paint(font.color, colour)


def add_run(paragraph: Any, text: str, size: float, *, bold: bool = False, colour: Colour = INK) -> None:
    run = paragraph.add_run()
    # PowerPoint would read "_x0041_" as the escape for "A".
    run.text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)
    style(run.font, size, bold=bold, colour=colour)


def fill(frame: Any, paragraphs: Sequence[Words], width: float) -> None:
    for at, words in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
        paragraph.space_before = Pt(words.before)
        add_run(paragraph, words.fitted(width), words.size, bold=words.bold, colour=words.colour)


def write(slide: Any, box: Box, *paragraphs: Words) -> Box:
    """At the top of the box. Returns the rest of it."""
    if not paragraphs:
        return box
    height = sum(words.height(box.width) for words in paragraphs)
    frame = slide.shapes.add_textbox(*box._replace(height=height).lengths).text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    fill(frame, paragraphs, box.width)
    return box.below(height + 12)
