import datetime as dt
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from segmentation.core.notices import SegmentationError

TABLE = [["id", "price"], ["007", 1.234], ["008", 17850.0]]


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def ods(*, rows=1, columns=1):
    content = f"""<office:document-content><office:body><office:spreadsheet><table:table table:name="Data">
    <table:table-row><table:table-cell
      office:value-type="string"><text:p>price</text:p></table:table-cell></table:table-row>
    <table:table-row table:number-rows-repeated="{rows}"><table:table-cell
      table:number-columns-repeated="{columns}"
      office:value-type="float" office:value="2.5"/></table:table-row>
    <table:table-row table:number-rows-repeated="1000000"><table:table-cell
      table:number-columns-repeated="1024"/></table:table-row>
    </table:table></office:spreadsheet></office:body></office:document-content>"""
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def test_cells_keep_their_meaning(load):
    rows = [
        ["id", "price", "day", "paid", "share"],
        ["007", 1.234, dt.datetime(2024, 1, 31), True, 0.25],
        ["008", 17850.0, dt.datetime(2024, 1, 31, 18), False, 0.5],
        ["009", None, None, None, "#DIV/0!"],
    ]
    data = load(xlsx(Data=rows))
    assert [column.kind for column in data.columns.values()] == [
        "number",
        "number",
        "date",
        "yesno",
        "number",
    ]
    assert data.column("id").digits_only_code
    assert data.column("price").text.to_pylist() == ["1.234", "17850", None]
    assert data.column("day").values[:2].tolist() == [19753, 19753.75]
    assert data.cells["share"][2].as_py() == "#DIV/0!"
    assert [notice.code for notice in data.notices] == ["unreadable_cells"]


def test_a_stored_number_is_never_regrouped(load):
    data = load(xlsx(Data=[["a", "b"], [1.234, "1.234"], ["2,5", "5.678"]]))
    assert data.column("a").values.tolist() == [1.234, 2.5]
    assert data.column("b").values.tolist() == [1234, 5678]


def test_the_sheet_with_the_table_is_found(load):
    content = xlsx(Notes=[["Read me"]] * 20, Blank=[], Data=[[], [], *([None, *row] for row in TABLE)])
    data = load(content)
    assert (data.layout.sheet, data.layout.sheets, data.layout.header_row) == (
        "Data",
        ("Notes", "Blank", "Data"),
        3,
    )
    assert data.frame().to_dict("list") == {"id": ["007", "008"], "price": [1.234, 17850]}
    assert [notice.code for notice in data.notices] == ["chosen_sheet"]
    assert load(content, sheet="notes").n_rows == 19
    for sheet, cause in [("Sales", '"Notes", "Blank", "Data"'), ("Blank", "no cells")]:
        with pytest.raises(SegmentationError, match=cause):
            load(content, sheet=sheet)


def test_ods(load):
    assert load(ods(rows=2)).frame().to_dict("list") == {"price": [2.5, 2.5]}


def test_merged_cells_and_hidden_columns_in_ods(load):
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'.format
    rows = [
        cell("", "shop") + cell("", "rent"),
        cell('table:number-rows-spanned="2"', "North") + cell("", 5),
        "<table:covered-table-cell/>" + cell("", 7),
    ]
    content = f"""<office:document-content><office:body><office:spreadsheet><table:table table:name="Data">
    <table:table-column/><table:table-column table:visibility="collapse"/>
    {"".join(f"<table:table-row>{row}</table:table-row>" for row in rows)}
    </table:table></office:spreadsheet></office:body></office:document-content>"""
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    data = load(zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}))
    assert data.frame().to_dict("list") == {"shop": ["North", "North"], "rent": [5, 7]}
    assert [column.is_hidden for column in data.columns.values()] == [False, True]


def with_a_false_size():
    content = bytearray(zipped({"xl/workbook.xml": " " * 100_000}))
    size = content.rindex(b"PK\x01\x02") + 24
    content[size : size + 4] = (10).to_bytes(4, "little")
    return bytes(content)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: xlsx(Data=TABLE)[:-200], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password"),
        (lambda: zipped({"sales.csv": "a,b\n1,2\n"}), "archive"),
        (lambda: zipped({"xl/workbook.xml": b" " * 70_000_000}), "unpacks to more"),
        (with_a_false_size, "damaged"),
        (lambda: xlsx(Data=[*TABLE, *[[]] * 5000, {"XFD": 1}]), "spans more"),
        (lambda: ods(rows=1_000_000, columns=1000), "spans more"),
    ],
)
def test_refusals_name_the_cause(load, make, cause):
    with pytest.raises(SegmentationError, match=cause):
        load(make())


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_synthetic_sales_as_libreoffice_saves_them(load, name):
    data = load((Path(__file__).parents[1] / "fixtures/workbooks" / name).read_bytes())
    assert (data.layout.sheet, data.layout.header_row) == ("Продажі", 3)
    assert data.column("id").text.to_pylist() == ["007", "008", "009", "010"]
    assert data.column("місто").text.to_pylist() == ["Київ", "Львів", "Одеса", "Київ"]
    blank = float("nan")
    for column, values in {
        "price": [1.234, 17850, blank, 6],
        "day": [19753, 19754.75, blank, 19755],
        "paid": [1, 0, blank, 1],
        "share": [0.25, 0.5, blank, 1],
    }.items():
        assert data.column(column).values.tolist() == pytest.approx(values, nan_ok=True)


def edited(rows, edit):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Notes=[["Read me"]], Data=rows)))
    edit(book["Data"])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_merged_cells_errors_and_hidden_columns(load):
    rows = [[None, "shop", "staff", None, "rent"]]
    rows += [
        [None, f"S{n}" if n % 5 == 0 else None, n % 4 + 2 if n % 7 else "#DIV/0!", n, n] for n in range(20)
    ]

    def edit(sheet):
        for top in (2, 7, 12, 17):
            sheet.merge_cells(f"B{top}:B{top + 4}")
        sheet.column_dimensions["E"].hidden = True

    data = load(edited(rows, edit))
    assert data.column("shop").text.to_pylist() == [f"S{n // 5 * 5}" for n in range(20)]
    assert (data.column("staff").kind, data.column("staff").unreadable.tolist()) == ("number", [0, 7, 14])
    assert [name for name, column in data.columns.items() if column.is_hidden] == ["rent"]


def test_a_header_of_merged_cells(load):
    rows = [["shop", "Sales", None], [None, "Q1", "Q2"], ["a", 1, 2], ["b", 3, 4]]
    data = load(edited(rows, lambda sheet: (sheet.merge_cells("A1:A2"), sheet.merge_cells("B1:C1"))))
    assert data.frame().to_dict("list") == {"shop": ["a", "b"], "Sales Q1": [1, 3], "Sales Q2": [2, 4]}


def test_a_workbooks_durations_are_numbers_however_long(load):
    rows = [["a", "b"], *([dt.timedelta(hours=n), dt.time(0, n)] for n in (2, 5, 9))]
    data = load(xlsx(Data=rows))
    assert [c.values.tolist() for c in data.columns.values()] == [[7200, 18_000, 32_400], [120, 300, 540]]


def test_formulas_with_no_value_are_named(load):
    rows = [["a", "b", "c"], *([n, n * n, f"=A{n}*2"] for n in range(2, 9)), ["Total", "=SUM(B2:B8)"]]
    data = load(xlsx(Data=rows))
    assert [name for name, column in data.columns.items() if column.ambiguity] == ["c"]
    with pytest.raises(SegmentationError, match="recalculate and save"):
        load(xlsx(Data=[["a", "b"], *[["=1+1", "=2+2"]] * 5]))
