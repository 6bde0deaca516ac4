"""One definition of a sentence, worded for the terminal, the screen and the files that get passed on."""

import ast
import html
import pickle
from pathlib import Path

import pytest

import segmentation as sg
from dashboard import components, jobs
from segmentation import tables
from segmentation.description.checks import in_sample
from segmentation.export.report import report


def table(*cells, above="", under_header="", below=""):
    rows = "".join(f"{n % 7 * 3 + 2};{n * n % 31};{cells[n % len(cells)]}\n" for n in range(40))
    return f"{above}a;b;x\n{under_header}{rows}{below}"


# For every kind of cell that a notice quotes: a file, the canary in it, and the sentence without it.
CANARIES = {
    "title": (
        table("u", "v", above='For "CANARY" {0} only\n\n'),
        "CANARY",
        "Skipped row 1 above the table: if that is wrong, set the header row (--header-row).",
    ),
    "subheader": (
        table("u", "v", under_header="(kg);(cm);(CANARY)\n"),
        "CANARY",
        "Read row 2 as part of the header, not as data: if that is wrong, set the header's height "
        "(--header-height) to 1.",
    ),
    "footer": (
        table("u", "v", below="Source: CANARY;;\n"),
        "CANARY",
        "Skipped row 42 as totals or notes under the table.",
    ),
    "encoding": (
        table("Канарейка поёт в клетке", *(f"заметка номер {n}" for n in range(39))),
        "Канарейка",
        "The text was read as cp1251: if that looks wrong, set the encoding (--encoding).",
    ),
    "unreadable": (
        table(*range(39), "CANARY (--sheet)"),
        "CANARY",
        'Column "x" has 1 cell that could not be read as a number and counts as blank.',
    ),
    "number": (
        table("7,319", "2,468"),
        "319",
        'Column "x" has numbers whose decimal mark could be a point or a comma: set the decimal mark '
        "(--decimal) to '.' for the first or ',' for the second.",
    ),
    "date": (
        table("03/04/1987", "05/06/1988"),
        "03/04/1987",
        'Column "x" has dates that could have the day or the month first: set the date order '
        "(--date-order) to dmy or mdy.",
    ),
    "units": (
        table("5 kg", "7 lb", "9 kg"),
        '"lb"',
        'Column "x" mixes units, so it was read as text: convert it to one unit to use it as a number.',
    ),
    "currency": (
        table(*range(1, 40), "₴5"),
        '"₴"',
        'Column "x" names a currency in only 1 cell; the other numbers were taken to be in that currency '
        "too.",
    ),
    "nothing": (
        table(2, 3, 4, "NiL"),
        "NiL",
        'Column "x" has no zeros, but 10 cells with a dash or a word for nothing, which were read as '
        "unknown: if they mean zero, write 0 in them.",
    ),
    "spellings": (
        table(*["u", "v"] * 19, "CANARY", "CANARY."),
        "CANARY",
        'Column "x" has two similar spellings, which count as different values: spell them alike if they '
        "mean the same.",
    ),
}


@pytest.mark.parametrize("kind", CANARIES)
def test_what_is_passed_on_quotes_no_cell(tmp_path, kind):
    content, canary, without = CANARIES[kind]
    path = tmp_path / "table.csv"
    path.write_text(content, encoding="cp1251" if kind == "encoding" else "utf-8")
    result = sg.analyze(path, ["a", "b"], k_max=2, restarts=1).at(2)
    [notice] = [notice for notice in result.notices() if canary in notice.text]
    assert any(canary.strip('"') in cell for cell in notice.cells)

    summary = result.summary()["notices"]
    page = html.unescape(report(result).partition("<main>")[2].partition("</main>")[0])
    assert {"code": notice.code, "text": without} in summary
    assert not any(canary in line["text"] for line in summary)
    # The report drops options, and notes on reading that call for no decision.
    is_settled = kind in ("title", "subheader", "encoding")
    assert (notice.worded(options=False, cells=False) in page) != is_settled
    assert canary not in page
    assert in_sample([notice])[0].as_json()["text"] == f"In the sample: {without}"


def test_the_screen_drops_options_but_no_cell_that_looks_like_one(tmp_path):
    (tmp_path / "t.csv").write_text(table("u", "v", above="Title (--sheet)\n\n"))
    [notice] = tables.read(tmp_path / "t.csv").notices
    said = 'Skipped row 1 above the table ("Title (--sheet)"): if that is wrong, set the header row'
    assert (notice.text, notice.settings) == (f"{said} (--header-row).", ("header_row",))
    assert components.notices([notice]).children[0].children[1].children == f"{said}."


def test_an_error_keeps_its_parts_on_the_way_from_a_worker():
    with pytest.raises(sg.SegmentationError) as caught:
        sg.ReadOptions(date_order="ymd")
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == "'ymd' is not a date order: set the date order (--date-order) to dmy or mdy."
    assert error.settings == ("date_order",)
    on_screen = "'ymd' is not a date order: set the date order to dmy or mdy."
    assert jobs.explain(error) == components.problem(error).children[1].children == on_screen


def test_no_sentence_of_the_library_spells_out_an_option():
    """The dashboard could not leave it out."""
    spelled = [
        (path.name, node.value)
        for path in Path(sg.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and "(--" in str(node.value) and path.name != "notices.py"
    ]
    assert spelled == []
