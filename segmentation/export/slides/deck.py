"""An empty 16:9 deck with the product's look in its theme and master, so that added slides have it too."""

import re
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from segmentation.export.slides import text
from segmentation.export.slides.text import Box, Words
from segmentation.figures.style import PALETTE

WIDTH, HEIGHT = 960, 540
BODY = Box(48, 100, 864, 400)
_TITLE = Box(48, 24, 864, 64)
_PLACES = {
    PP_PLACEHOLDER.TITLE: _TITLE,
    PP_PLACEHOLDER.BODY: BODY,
    PP_PLACEHOLDER.CENTER_TITLE: Box(72, 110, 816, 180),
    PP_PLACEHOLDER.SUBTITLE: Box(72, 322, 816, 130),
    PP_PLACEHOLDER.FOOTER: Box(48, 508, 680, 20),
    PP_PLACEHOLDER.DATE: Box(736, 508, 110, 20),
    PP_PLACEHOLDER.SLIDE_NUMBER: Box(852, 508, 60, 20),
}
_COVER, _PLAIN = "Title Slide", "Title Only"
_COLOURS = {"dk1": "#22272e", "lt1": "#ffffff", "dk2": "#5c6670", "lt2": "#f4f6f8"}
_COLOURS |= {f"accent{n}": shade for n, shade in enumerate(PALETTE[:6], 1)}
_COLOURS |= {"hlink": PALETTE[0], "folHlink": PALETTE[6]}


class Deck:
    def __init__(self, title: str) -> None:
        self.title, self.file = text.clean(title), Presentation()
        self.file.slide_width, self.file.slide_height = Pt(WIDTH), Pt(HEIGHT)
        self.file.element.sldSz.attrib.pop("type", None)
        self._forget_the_template()
        self._set_theme()
        self._set_master()

    def cover(self, *lines: Words) -> None:
        slide = self.file.slides.add_slide(self.file.slide_layouts.get_by_name(_COVER))
        _head(slide, self.title, _PLACES[PP_PLACEHOLDER.CENTER_TITLE], (40, 32, 24))
        text.fill(slide.placeholders[1].text_frame, lines, _PLACES[PP_PLACEHOLDER.SUBTITLE].width)

    def slide(self, title: str) -> Any:
        layout: Any = self.file.slide_layouts.get_by_name(_PLAIN)
        slide: Any = self.file.slides.add_slide(layout)
        _head(slide, title, _TITLE, (24, 22, 20, 17))
        # A slide shows a footer and its number only if it has placeholders of its own for them.
        for shape in layout.placeholders:
            if (kind := shape.placeholder_format.type) in (
                PP_PLACEHOLDER.FOOTER,
                PP_PLACEHOLDER.SLIDE_NUMBER,
            ):
                copy = deepcopy(shape.element)
                copy.xpath(".//p:cNvPr")[0].set("id", str(1 + len(slide.shapes) + 1))
                slide.shapes.element.append(copy)
                if kind == PP_PLACEHOLDER.FOOTER:
                    footer = Words(self.title, 10, most=1, colour=text.QUIET)
                    text.fill(slide.shapes[-1].text_frame, [footer], _PLACES[kind].width)
        return slide

    def save(self, path: Path) -> None:
        self.file.save(str(path))

    def _forget_the_template(self) -> None:
        """python-pptx's own file names its authors, and holds a thumbnail and a printer's settings."""
        package, kinds = self.file.part.package, RELATIONSHIP_TYPE
        leftovers = kinds.CORE_PROPERTIES, kinds.EXTENDED_PROPERTIES, kinds.THUMBNAIL, kinds.PRINTER_SETTINGS
        for owner, relations in ((package, package._rels), (self.file.part, self.file.part.rels)):
            for key in [key for key, relation in relations.items() if relation.reltype in leftovers]:
                owner.drop_rel(key)
        properties = self.file.core_properties
        properties.title, properties.last_modified_by = self.title[:255], ""
        properties.created = properties.modified = datetime.now(UTC)
        for layout in list(self.file.slide_layouts):
            if layout.name not in (_COVER, _PLAIN, "Title and Content"):
                self.file.slide_layouts.remove(layout)

    def _set_theme(self) -> None:
        theme = self.file.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
        colours = "".join(f'<a:{n}><a:srgbClr val="{c[1:].upper()}"/></a:{n}>' for n, c in _COLOURS.items())
        xml = re.sub(r"(?s)(<a:clrScheme[^>]*>).*(</a:clrScheme>)", rf"\1{colours}\2", theme.blob.decode())
        # Arial is on every Windows and Mac computer, and `lettering` knows its widths.
        xml = re.sub(r'name="Office[^"]*"', 'name="Segments"', xml.replace('"Calibri"', '"Arial"'))
        theme.blob = re.sub(r"(?s)<a:objectDefaults>.*</a:objectDefaults>", "", xml).encode()

    def _set_master(self) -> None:
        master: Any = self.file.slide_master
        for page in (master, *self.file.slide_layouts):
            for shape in page.placeholders:
                kind, frame = shape.placeholder_format.type, shape.text_frame
                shape.left, shape.top, shape.width, shape.height = _PLACES.get(kind, BODY).lengths
                frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
                if kind == PP_PLACEHOLDER.CENTER_TITLE:
                    frame.vertical_anchor = MSO_ANCHOR.BOTTOM
            for level in page.element.xpath(".//a:lvl1pPr[@algn='ctr']"):
                level.set("algn", "l")
        master.element.xpath("p:txStyles/p:titleStyle//a:defRPr")[0].attrib.update({"sz": "2400", "b": "1"})
        for level, run in enumerate(master.element.xpath("p:txStyles/p:bodyStyle//a:defRPr")):
            run.set("sz", "1600" if level else "1800")
        for run in master.element.xpath("p:cSld//a:lstStyle//a:defRPr"):
            run.set("sz", "1000")


def is_title(sentence: str) -> bool:
    """Whether it fits in two lines, at a size that reads as a title."""
    return Words(sentence, 20, bold=True).lines(_TITLE.width) <= 2


def _head(slide: Any, title: str, box: Box, sizes: tuple[int, ...]) -> None:
    """In the largest of the sizes at which it fits."""
    tried = [Words(title, size, int(box.height / size / text.LEADING), bold=True) for size in sizes]
    words = next((words for words in tried if words.lines(box.width) <= words.most), tried[-1])
    text.fill(slide.shapes.title.text_frame, [words], box.width)
