"""Tables of segments as native charts, whose data can be edited in PowerPoint."""

import io
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import xlsxwriter
from pptx.chart.data import BubbleChartData, CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from xlsxwriter.utility import xl_cell_to_rowcol

from segmentation.export.slides import text
from segmentation.export.slides.text import Box, Words
from segmentation.figures import bubbles, lettering
from segmentation.figures.bubbles import Span
from segmentation.figures.tables import Cell, Table

# The room for the numbers of segments, where their names are left out.
NUMBERS = 28
_LINE, _FADED = "#dde1e6", "#c5cbd2"


def _workbook(ranges: Iterable[tuple[str, Iterable[str | float | None]]]) -> bytes:
    """In place of python-pptx's own, in which a name such as "=1+1" would be a formula."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for reference, values in ranges:
            top, column = xl_cell_to_rowcol(reference.partition("!")[2].partition(":")[0])
            for row, value in enumerate(values, top):
                if value is not None:
                    (sheet.write_string if isinstance(value, str) else sheet.write_number)(row, column, value)
    return file.getvalue()


class _Bars(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        names = [category.label for category in self.categories]
        return _workbook(
            [
                (self.categories_ref, names),
                (self[0].name_ref, [self[0].name]),
                (self[0].values_ref, self[0].values),
            ]
        )


class _Bubbles(BubbleChartData):
    @property
    def xlsx_blob(self) -> bytes:
        def ranges(series: Any) -> Iterator[tuple[str, Any]]:
            yield from ((series.name_ref, [series.name]), (series.bubble_sizes_ref, series.bubble_sizes))
            yield from ((series.x_values_ref, series.x_values), (series.y_values_ref, series.y_values))

        return _workbook(found for series in self for found in ranges(series))


def _numbered(name: Cell) -> str:
    return text.clean(f"{name.badge.number} {name.text}" if name.badge else name.text)


def _add(slide: Any, kind: XL_CHART_TYPE, data: Any, box: Box, plot: Box, about: str) -> Any:
    """With its `plot` fixed, within its own box, so that every program draws it where labels expect it."""
    frame = slide.shapes.add_chart(kind, *box.lengths, data)
    frame.element.xpath(".//p:cNvPr")[0].set("descr", text.clean(about))
    chart = frame.chart
    chart.has_legend = chart.has_title = False
    text.style(chart.font, 11)
    space, sizes = chart._chartSpace, (box.width, box.height) * 2
    # python-pptx writes negative ids, which the schema forbids.
    for axis in space.xpath(".//c:axId | .//c:crossAx"):
        axis.set("val", axis.get("val").lstrip("-"))
    modes = '<c:layoutTarget val="inner"/><c:xMode val="edge"/><c:yMode val="edge"/>'
    _lay(space.xpath(".//c:plotArea")[0], 0, np.divide(plot, sizes), modes)
    return chart


def _lay(owner: Any, at: int, shares: Iterable[float], modes: str = "") -> None:
    for old in owner.findall("{*}layout"):
        owner.remove(old)
    sides = "".join(f'<c:{side} val="{share:.5f}"/>' for side, share in zip("xywh", shares, strict=False))
    owner.insert(
        at, parse_xml(f"<c:layout {nsdecls('c')}><c:manualLayout>{modes}{sides}</c:manualLayout></c:layout>")
    )


def _pattern(cell: Cell) -> str:
    """A number format that gives what the cell's own text shows."""
    said = cell.format.spell(cell.value)
    decimals = len(said.rpartition(".")[2].rstrip("%×")) if "." in said else 0
    return (
        ("#,##0" if "," in said else "0") + ("." + "0" * decimals).rstrip(".") + ("%" if "%" in said else "")
    )


def bars(
    slide: Any,
    box: Box,
    table: Table,
    column: int,
    *,
    only: int | None = None,
    names: float = 0.45,
    reach: float = 0,
) -> None:
    """A bar for each row, under the column's title. `names` is their share of the width; without any, the
    bars are numbered. With `only`, the other segments are grey. The axis goes at least as far as `reach`.
    """
    title, cells = table.header[column].text, [row[column] for row in table.rows]
    above = box.split(names * box.width, gap=0)[1] if box.width * (1 - names) > 200 and names else box
    text.write(slide, above, Words(title, 12, most=2, bold=True, colour=text.QUIET))
    box = box.below(32)
    box = box._replace(height=min(box.height, 90 * len(cells)))
    band, left = box.height / len(cells), max(names * box.width, NUMBERS)
    size = 12 if band >= 30 and (left > 250 or band > 60 or not names) else 10 if band >= 14 else 8
    most = max(1, min(3, int(band / size / 1.3)))
    known = [None if cell.value is None or math.isnan(cell.value) else float(cell.value) for cell in cells]
    data = _Bars(number_format=cells[0].format.pattern or "General")
    # Broken here, since programs differ in where they wrap a label, and in whether they do.
    labels = (
        ["\n".join(lettering.name_lines(_numbered(row[0]), (left - 16) / size, most)) for row in table.rows]
        if names
        else []
    )
    data.categories = labels or [str(n) for n in range(1, len(cells) + 1)]
    data.add_series(text.clean(title), known)
    chart = _add(
        slide,
        XL_CHART_TYPE.BAR_CLUSTERED,
        data,
        box,
        Box(left, 2, box.width - left - 4, box.height - 4),
        title,
    )
    down, across, series = chart.category_axis, chart.value_axis, chart.series[0]
    down.reverse_order, down.major_tick_mark = True, XL_TICK_MARK.NONE
    down.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    text.style(down.tick_labels.font, size)
    text.paint(down.format.line.color, _FADED)
    low, high = min(0, *filter(None, known), 0), max(reach, *filter(None, known), 0)
    # Room for the figure at the end of the longest bar.
    room = (high - low or 1) * 62 / max(box.width - left - 62 * (1 + (low < 0)), 40)
    across.minimum_scale, across.maximum_scale = low - room if low else 0, high + room
    across.visible = across.has_major_gridlines = chart.plots[0].vary_by_categories = False
    chart.plots[0].gap_width, series.invert_if_negative = 55, False
    for at, (row, point) in enumerate(zip(table.rows, series.points, strict=True)):
        point.format.fill.solid()
        badge = row[0].badge
        text.paint(point.format.fill.fore_color, badge.colour if badge and only in (None, at) else _FADED)
        point._ser.xpath("c:dPt")[-1].insert(1, parse_xml(f'<c:invertIfNegative {nsdecls("c")} val="0"/>'))
        if known[at] is not None:
            text.style(point.data_label.font, size, bold=at == only)
            point.data_label.position = XL_LABEL_POSITION.OUTSIDE_END
            label = point.data_label._dLbl
            label.insert(
                1,
                parse_xml(f'<c:numFmt {nsdecls("c")} formatCode="{_pattern(cells[at])}" sourceLinked="0"/>'),
            )
            label.find("{*}showSerName").set("val", "0")


def bubble_chart(slide: Any, box: Box, table: Table) -> None:
    """Of a table of segments with three figures: across, up and size. The bubbles show their numbers."""
    centres = np.array([[cell.value for cell in row[1:3]] for row in table.rows], float)
    shares = np.array([row[3].value for row in table.rows], float)
    plot = Box(88, 6, box.width - 112, box.height - 64)
    sizes = bubbles.radii(shares, min(plot.width, plot.height))
    spans = [Span.around(centres[:, at], sizes / side).on_ticks() for at, side in enumerate(plot[2:])]
    area = bubbles.area(spans[0], spans[1], (plot.width, plot.height))
    shifts = (area.pixels(area.apart(centres)) - area.pixels(centres)) * 0.8
    # The largest first, so that it hides no other.
    data, order = _Bubbles(), np.argsort(-shares).tolist()
    for c in order:
        data.add_series(_numbered(table.rows[c][0])).add_data_point(*centres[c].tolist(), float(shares[c]))
    about = f"{table.header[2].text} against {table.header[1].text}"
    chart = _add(slide, XL_CHART_TYPE.BUBBLE, data, box, plot, about)
    for at, axis in enumerate((chart.category_axis, chart.value_axis)):
        title = Words(table.header[at + 1].text, 11, most=2, bold=True, colour=text.QUIET)
        text.fill(axis.axis_title.text_frame, [title], 0.8 * plot[2 + at])
        _scale(axis, spans[at], table.rows[0][at + 1].format.pattern, is_signed=centres[:, at].min() < 0)
    for c, series in zip(order, chart.series, strict=True):
        badge, label = table.rows[c][0].badge, series.points[0].data_label
        assert badge
        series.format.fill.solid()
        text.paint(series.format.fill.fore_color, badge.colour)
        series._element.xpath("c:spPr/a:solidFill/*")[0].append(
            parse_xml(f'<a:alpha {nsdecls("a")} val="60000"/>')
        )
        text.paint(series.format.line.color, badge.colour)
        text.add_run(label.text_frame.paragraphs[0], str(badge.number), 12, bold=True)
        label.position = XL_LABEL_POSITION.CENTER
        if shifts[c].any():
            _lay(label._dLbl, 1, shifts[c] / (box.width, -box.height))


def _scale(axis: Any, span: Span, pattern: str, *, is_signed: bool) -> None:
    axis.minimum_scale, axis.maximum_scale, axis.major_unit = span
    axis.has_major_gridlines, axis.major_tick_mark = True, XL_TICK_MARK.NONE
    text.paint(axis.major_gridlines.format.line.color, _LINE)
    axis.format.line.fill.background()
    axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    unit = "%" if "%" in pattern else ""
    decimals = max(0, -math.floor(math.log10(span.step * (100 if unit else 1)) + 1e-9))
    code = ("#,##0" if "," in pattern else "0") + ("." + "0" * decimals).rstrip(".") + unit
    # The room made for a bubble may reach values that the measure cannot have.
    hidden = '[<0]"";[>1.001]"";' if unit else '[<0]"";'
    axis.tick_labels.number_format = code if is_signed else hidden + code
    axis.tick_labels.number_format_is_linked = False
