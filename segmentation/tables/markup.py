"""What the workbook reader does not tell of a sheet, taken from the sheet's XML."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from segmentation.core import progress
from segmentation.tables.unpacking import BLOCK, column_number, visit_elements

Place = tuple[int, int]

_COLUMN = re.compile(rb"<(?:\w+:)?col [^>]*\bhidden=[\"'](?:1|true)[^>]*>")
# A formula that gave "" has the type "str"; one that was never calculated has no value of any type.
_NO_VALUE = re.compile(
    rb"<(?:\w+:)?c r=\"([A-Z]+)(\d+)\"(?![^>]*t=\"str\")[^>]*>\s*"
    rb"<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?\s*</"
)


@dataclass(frozen=True)
class Markup:
    """Rows and columns count from 0. `uncalculated` are the formulas that have no value."""

    hidden: list[range] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def is_open_document(path: Path) -> bool:
    with ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def read_markup(path: Path, title: str) -> Markup:
    with ZipFile(path) as archive:
        parts = {name.lower(): name for name in archive.namelist()}
        if is_open_document(path):
            with archive.open("content.xml") as part:
                return _of_ods(part, title)
        book, links = (
            ElementTree.fromstring(archive.read(min(parts[name] for name in parts if name.endswith(ending))))
            for ending in ("workbook.xml", "workbook.xml.rels")
        )
        keys = {
            key
            for sheet in book.iterfind(".//{*}sheet")
            if sheet.get("name") == title
            for tag, key in sheet.items()
            if tag.endswith("}id")
        }
        targets = tuple(
            link.get("Target", "").lower().lstrip("./") for link in links if link.get("Id") in keys
        )
        for name in parts:
            if name.endswith(targets):
                with archive.open(parts[name]) as part:
                    return _of_xlsx(part)
    return Markup()


def _of_xlsx(part: IO[bytes]) -> Markup:
    found, block = Markup(), part.read(BLOCK)
    for tag in _COLUMN.findall(block.partition(b"sheetData")[0]):
        ends = dict(re.findall(rb"\b(min|max)=[\"'](\d+)", tag))
        found.hidden.append(range(int(ends.get(b"min", 1)) - 1, int(ends.get(b"max", 0))))
    while block:
        progress.checkpoint()
        more = part.read(BLOCK)
        rest, end, more = more.partition(b"row>")
        if b"f>" in (rows := block + rest + end):
            found.uncalculated.extend(
                (int(n) - 1, column_number(letters) - 1) for letters, n in _NO_VALUE.findall(rows)
            )
        block = more or part.read(BLOCK)
    return found


def _of_ods(part: IO[bytes], title: str) -> Markup:
    found, is_wanted, declared, row, rows, column = Markup(), False, 0, 0, 0, 0

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_wanted, declared, row, rows, column
        columns = int(attributes.get("table:number-columns-repeated", 1))
        if tag == "table:table":
            is_wanted = attributes.get("table:name") == title
        elif is_wanted and tag == "table:table-column":
            if attributes.get("table:visibility") == "collapse":
                found.hidden.append(range(declared, declared + columns))
            declared += columns
        elif is_wanted and tag == "table:table-row":
            row, rows, column = row + rows, int(attributes.get("table:number-rows-repeated", 1)), 0
        elif is_wanted and tag in ("table:table-cell", "table:covered-table-cell"):
            if (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                found.merged.append(((row, column), (row + height - 1, column)))
            if "table:formula" in attributes and not any(key.startswith("office:") for key in attributes):
                found.uncalculated.append((row, column))
            column += columns

    visit_elements(part, on_element)
    return found
