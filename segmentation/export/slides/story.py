"""Which slides there are, and where a result's sections go on them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pptx.enum.shapes import MSO_SHAPE

from segmentation.core import progress
from segmentation.export.slides import charts, grids, text
from segmentation.export.slides.deck import BODY, Deck, is_title
from segmentation.export.slides.text import QUIET, Box, Words, write
from segmentation.figures import brief, bubbles, labels, lettering, measures, method, profiles
from segmentation.figures.contents import CHAPTERS
from segmentation.figures.sections import Block, Chart, Fold, Output, Remark
from segmentation.figures.tables import Table, table
from segmentation.result import Segmentation

# Segments that fit down a chart, and across a table.
_MOST_BARS, _ACROSS = 24, 8
_MOST_LINES = 26


def tell(result: Segmentation) -> Deck:
    deck, portraits = Deck(brief.title(result)), list(brief.portraits(result))
    progress.report("Drawing the slides")
    _cover(deck, result, portraits)
    _overview(deck, result)
    _targets(deck, result)
    for portrait in portraits if result.k > 1 else ():
        progress.report("Drawing the slides", portrait.number / result.k)
        _segment(deck, result, portrait)
    for chapter in CHAPTERS:
        if chapter is method.CHAPTER and (blocks := brief.trust.blocks(result)):
            _blocks(deck, brief.trust_in_short(result), brief.trust.title, blocks, most=6)
        sections = chapter.built(result, Output.SLIDES)
        said = chapter.findings(result) if sections else []
        for section, blocks in sections.items():
            topic = section.title or chapter.title
            finding, said = " ".join([*said, *(block for block in blocks if isinstance(block, str))]), []
            if section is labels.plainly and result.k <= _MOST_BARS and (rate := measures.rate(result)):
                rates = brief.by_segment(result, rate, with_whole=True)
                charts.bars(*_headed(deck, finding, rate.title), rates, 1, names=0.35)
                finding = ""
            if section is profiles.features:
                blocks = _telling(_table_of(blocks))
            most = 8 if chapter is method.CHAPTER else 3
            _blocks(
                deck, finding, topic, [*brief.for_readers(result, blocks), Remark(section.guide)], most=most
            )
    return deck


def _headed(deck: Deck, finding: str, topic: str) -> tuple[Any, Box]:
    """A slide under the finding's first sentence, with the others beneath, and the room that is left.

    A sentence that is too long for a title goes beneath too, under the `topic`.
    """
    first, rest = _sentence(finding)
    if not (first and is_title(first)):
        first, rest = topic, finding
    slide = deck.slide(first)
    return slide, write(slide, BODY, Words(rest, most=6, colour=QUIET)) if rest else BODY


def _sentence(finding: str) -> tuple[str, str]:
    """The first, and the rest. A full stop inside a quoted name ends none."""
    stops = (stop.start() for stop in re.finditer(r"\.( (?![a-z])|$)", finding))
    end = next((at for at in stops if finding.count('"', 0, at) % 2 == 0), len(finding))
    return finding[:end], finding[end + 2 :]


def _cover(deck: Deck, result: Segmentation, portraits: Sequence[brief.Portrait]) -> None:
    deck.cover(
        Words(_sentence(result.finding("segments") or "")[0], 20, colour=QUIET),
        Words(brief.basis(result), 14, colour=QUIET, before=10),
    )
    left = 72.0
    for portrait in portraits:
        _patch(deck.file.slides[0], Box(left, 302, 816 * portrait.share, 7), portrait.colour)
        left += 816 * portrait.share


def _patch(slide: Any, box: Box, colour: str) -> None:
    shape = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *box.lengths)
    shape.fill.solid()
    text.paint(shape.fill.fore_color, colour)
    shape.line.fill.background()
    # Its style would give it the theme's shadow.
    shape.element.remove(shape.element.find("{*}style"))


def _blocks(deck: Deck, finding: str, topic: str, blocks: Sequence[Block], *, most: int = 3) -> None:
    """Each table on as many slides as it takes, with the finding above it and the small print below."""
    small = Words(" ".join(block.text for block in blocks if isinstance(block, Remark)), 10, colour=QUIET)
    found = (block.table if isinstance(block, Fold) else block for block in blocks)
    parts = [part for block in found if isinstance(block, Table) for part in block.across(_ACROSS)]
    continued = f"{topic} (continued)"
    if finding and not parts:
        write(*_headed(deck, finding, topic), small)
    for n, part in enumerate(parts):
        slide, box = _headed(deck, "", continued) if n else _headed(deck, finding, topic)
        box = box._replace(height=box.height - (small.height(box.width) + 8 if small.text else 0))
        for at, page in enumerate(grids.lay_out(part, box, most=most).pages(box.height)):
            slide = deck.slide(continued) if at else slide
            rest = grids.draw(slide, page, box._replace(top=BODY.top) if at else box, "Table")
            if small.text:
                write(slide, rest, small)


def _telling(profile: Table) -> list[Block]:
    """The lines of a long profile that are most strongly tinted, in their order."""
    # An answer that has its share of the top two needs no mean beside it.
    shared = {row[0].text.rpartition(": ")[0] for row in profile.rows}
    rows = [row for row in profile.rows if (row[0].text.rpartition(" (mean, ")[0] or None) not in shared]
    profile = replace(profile, rows=rows)
    if len(profile.rows) <= _MOST_LINES:
        return [profile]
    tints = [sum(cell.tint.opacity for cell in row if cell.tint) for row in profile.rows]
    kept = sorted(sorted(range(len(tints)), key=lambda at: -tints[at])[:_MOST_LINES])
    rest = f"The {_MOST_LINES} of {len(tints):,} lines that differ most; the report has them all."
    return [replace(profile, rows=[profile.rows[at] for at in kept]), Remark(rest)]


def _table_of(blocks: Sequence[Block]) -> Table:
    return next(block for block in blocks if isinstance(block, Table))


def _overview(deck: Deck, result: Segmentation) -> None:
    finding, has_bars = result.finding("segments") or "", 1 < result.k <= _MOST_BARS
    # What follows the first sentence is on the segments' worth, which has a slide of its own.
    first, worth = _sentence(finding)
    room = BODY._replace(height=BODY.height - (34 if is_title(first) else 80))
    for traits in (3, 2, 1):
        blocks = brief.glance.blocks(result, traits=traits)
        if sum(grids.lay_out(_table_of(blocks), room).heights()) <= room.height:
            break
    _blocks(deck, f"{first}." if has_bars else finding, brief.glance.title, blocks)
    if not has_bars:
        return
    slide, box = _headed(deck, worth or brief.largest(result), "Size and worth" if worth else "Size")
    sizes = brief.by_segment(result, *filter(None, [measures.size(result), measures.parts_of_worth(result)]))
    if len(sizes.header) == 2:
        charts.bars(slide, box, sizes, 1, names=0.35)
    else:
        left, right = box.split(580)
        # The two plots are as wide as each other, and on one scale.
        reach = max(cell.value for row in sizes.rows for cell in row[1:])
        charts.bars(slide, left, sizes, 1, names=1 - (right.width - charts.NUMBERS) / left.width, reach=reach)
        charts.bars(slide, right, sizes, 2, names=0, reach=reach)


def _targets(deck: Deck, result: Segmentation) -> None:
    for block in bubbles.targets.blocks(result):
        if isinstance(block, Chart) and block.plotted:
            slide, box = _headed(deck, bubbles.finding(block.plotted), bubbles.targets.title)
            left, right = box._replace(height=box.height - 18).split(520, gap=12)
            charts.bubble_chart(slide, left, block.plotted)
            write(
                slide,
                box.below(box.height - 12),
                Words(bubbles.AREA, 10, most=1, colour=QUIET),
            )
            _key(slide, right, block.plotted.only(0, 3))


def _key(slide: Any, box: Box, key: Table) -> None:
    for most in (3, 2, 1):
        if sum((layout := grids.lay_out(key, box, most=most)).heights()) <= box.height:
            grids.draw(slide, layout, box, "Key")
            return
    size = min(11, int(box.height / len(key.rows) / text.LEADING))
    write(
        slide,
        box,
        *(Words(f"{n} {row[0].text}", size, most=1, is_name=True) for n, row in enumerate(key.rows, 1)),
    )


def _segment(deck: Deck, result: Segmentation, portrait: brief.Portrait) -> None:
    slide = deck.slide(f"{portrait.number}. {portrait.name}")
    _patch(slide, Box(0, 32, 14, 48), portrait.colour)
    left, right = BODY.split(460, gap=34)
    for at, (figure, about) in enumerate(portrait.figures):
        place = left._replace(left=left.left + 158 * at, width=144)
        write(slide, place, Words(figure, 32, bold=True), Words(about, 12, most=3, colour=QUIET))
    rule = [
        Words("Rule of thumb", 12, bold=True, colour=QUIET, before=6),
        Words(portrait.rule.text, 13, most=4, before=2),
        Words(f"{portrait.rule_in_words} {portrait.stability_in_words}", 11, colour=QUIET, before=2),
    ]
    # Part of a rule would be another rule.
    rule = rule if portrait.rule.conditions and rule[1].lines(left.width) <= rule[1].most else []
    left = left.below(88)
    room = left._replace(height=left.height - sum(words.height(left.width) for words in rule) - 16)
    for shown in range(len(portrait.traits), 0, -1):
        traits = table(["What sets it apart", "Segment", "All"], portrait.traits[:shown])
        if sum((layout := grids.lay_out(traits, room)).heights()) <= room.height:
            left = left.below(grids.draw(slide, layout, room, "What sets it apart").top - left.top)
            break
    write(slide, left, *rule)
    note = Words(portrait.note, 13, most=6, before=2)
    is_short = note.lines(right.width) <= note.most
    if portrait.note and is_short:
        right = write(slide, right, Words("Note", 12, bold=True, colour=QUIET), note)
    if portrait.leading and result.k <= _MOST_BARS:
        compared = brief.by_segment(result, portrait.leading)
        charts.bars(slide, right, compared, 1, only=portrait.number - 1, names=0.52)
    if not is_short:
        _long_note(deck, portrait)


def _long_note(deck: Deck, portrait: brief.Portrait) -> None:
    size, most = 14, 22
    lines = [
        (at, line)
        for at, paragraph in enumerate(portrait.note.splitlines())
        for line in lettering.lines(text.clean(paragraph), BODY.width / size)
    ]
    for start in range(0, len(lines), most):
        paragraphs = groupby(lines[start : start + most], key=lambda found: found[0])
        said = (Words(" ".join(line for _, line in found), size, most) for _, found in paragraphs)
        write(deck.slide(f"{portrait.number}. {portrait.name}: note"), BODY, *said)
