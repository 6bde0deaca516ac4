import datetime as dt

import openpyxl
import pandas as pd
import pytest

import segmentation as sg
from segmentation.core.sheets import LONGEST_CELL
from segmentation.export import row_sheets
from segmentation.export.files import FILES


def workbook(result, folder, segment=None):
    FILES["segments.xlsx"](result, segment, folder / "book.xlsx")
    return openpyxl.load_workbook(folder / "book.xlsx")


def scored(result, folder, **columns):
    frame = pd.DataFrame({**columns, "price": 9000, "year": 2020})
    sg.save_rows(result.model.score(frame).assignment, folder / "rows.xlsx")
    return openpyxl.load_workbook(folder / "rows.xlsx")


def line(sheet, first):
    return next(row for row in sheet.iter_rows() if row[0].value == first)


def first_column(sheet):
    return [cell.value for cell in sheet["A"]]


@pytest.fixture(scope="module")
def book(phones, tmp_path_factory):
    return workbook(phones, tmp_path_factory.mktemp("book"))


def test_sheets_and_frozen_headers(book):
    assert {sheet.title: sheet.freeze_panes for sheet in book} == {
        "Summary": None,
        "Segments": "C2",
        "Profiles": "B4",
        "Crosstabs": "B3",
        "Label check": None,
        "Stability": None,
        "Rows": "B2",
        "Settings": None,
    }


def test_the_summary_has_the_findings_and_real_sizes(book, phones):
    said = [*phones.findings().values(), *(notice.text for notice in phones.notices())]
    assert set(said) <= set(first_column(book["Summary"]))
    name, size, share, *_ = line(book["Summary"], f"2  {phones.names[1]}")
    segments = phones.rows["segment"].dropna()
    assert (size.value, size.number_format) == ((segments == 2).sum(), "#,##0")
    assert (share.value, share.number_format) == (pytest.approx((segments == 2).mean()), "0.0%")
    in_rows = next(row[9] for row in book["Rows"].iter_rows() if row[9].value == 2)
    assert name.fill.fgColor.rgb == in_rows.fill.fgColor.rgb == "FFF8E2B2"


def test_profiles_and_label_figures_equal_a_group_by(book, phones):
    groups = phones.rows.groupby("segment")
    medians, means = (row[1:4] for row in book["Profiles"].values if row[0] == "price")
    assert medians == pytest.approx(list(groups["price"].median()))
    assert means == pytest.approx(list(groups["price"].mean()))
    assert line(book["Profiles"], "year")[1].number_format == '"▲ "0;"▲ "-0'
    for number, name in enumerate(phones.names, 1):
        fraud = groups.get_group(number)["fraud"]
        found = [cell.value for cell in line(book["Label check"], f"{number}  {name}")[1:4]]
        assert found == pytest.approx([len(fraud), fraud.sum(), fraud.mean()])


def test_awkward_texts_are_exact_and_never_formulas(awkward, awkward_texts, tmp_path):
    book = workbook(awkward, tmp_path)
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    header, *body = book["Rows"].values
    assert list(header[:7]) == [row[7] for row in body[:7]] == awkward_texts
    assert [(row[1], row[-1]) for row in book["Segments"].values][1:] == [
        (text, f"{text}\nnote") for text in awkward_texts
    ]
    assert set(awkward_texts) <= set(first_column(book["Profiles"])) & set(first_column(book["Settings"]))


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_text_that_a_writer_might_take_for_something_else(phones, tmp_path):
    texts = ["{=1+1}", "<r><t>x</t></r>", "mailto:x", " padded ", "007", "a\r\nb", "_x0041_", "bell\a"]
    book = scored(phones, tmp_path, text=texts)
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in book["Rows"]["A"])
    read = pd.read_excel(tmp_path / "rows.xlsx", engine="calamine", dtype=str)
    assert list(read["text"]) == texts


def test_long_integers_keep_their_digits_and_dates_are_dates(phones, tmp_path):
    book = scored(
        phones, tmp_path, card=[2**62 + 1, 10**14], day=pd.to_datetime(["2024-02-29", "1850-01-01"])
    )
    assert [row[:2] for row in book["Rows"].values][1:] == [
        ("4611686018427387905", dt.datetime(2024, 2, 29)),
        (10**14, "1850-01-01 00:00:00"),
    ]


def test_rows_continue_on_further_sheets_and_say_so(phones, tmp_path, monkeypatch):
    monkeypatch.setattr(row_sheets, "SHEET_ROWS", 400)
    book = workbook(phones, tmp_path)
    parts = [first_column(book[f"Rows {n} of 3"]) for n in (1, 2, 3)]
    assert [value for part in parts for value in part[1:]] == list(phones.rows["id"])
    assert "The 1,200 rows continue over 3 sheets, as one holds only 400." in first_column(book["Summary"])


def test_a_long_cell_is_cut_openly(phones, tmp_path):
    book = scored(phones, tmp_path, text=["x" * LONGEST_CELL, "x" * 40_000, "😀" * 20_000])
    _, whole, *cut = first_column(book["Rows"])
    assert whole == "x" * LONGEST_CELL
    for text, length in zip(cut, ("40,000", "20,000"), strict=True):
        assert text.endswith(f"[cut from {length} characters; CSV and Parquet keep them all]")
        assert len(text.encode("utf-16-le")) <= 2 * LONGEST_CELL
    assert "2 cells" in book.active["A1"].value


def test_one_segments_rows(phones, tmp_path):
    book = workbook(phones, tmp_path, segment=3)
    assert first_column(book["Rows"])[1:] == list(phones.rows.query("segment == 3")["id"])
    assert f'The rows here are those of segment 3, "{phones.names[2]}".' in first_column(book["Summary"])


def test_a_single_segment(phones, tmp_path):
    book = workbook(sg.Analysis(phones.population).at(1), tmp_path)
    assert [row[2] for row in book["Segments"].values] == ["size", phones.rows["segment"].count()]


def test_the_summary_has_the_title_and_says_which_figures_are_weighted(book, tmp_path):
    assert [cell.value for cell in line(book["Summary"], "Segment")[1:3]] == ["Rows", "Share"]
    frame = pd.DataFrame({"x": [1, 2, 3, 21, 22, 23] * 5, "w": [1, 1, 1, 3, 3, 3] * 5})
    result = sg.analyze(frame, ["x"], row_weight="w", title="Spring wave", k_max=2).at(2)
    summary = workbook(result, tmp_path)["Summary"]
    assert summary["A1"].value == "Spring wave"
    assert [cell.value for cell in line(summary, "Segment")[1:3]] == ["Rows, unweighted", "Weighted share"]
    assert [cell.value for cell in line(summary, f"1  {result.names[0]}")[1:3]] == pytest.approx([15, 0.75])


def test_tables_stand_apart(book):
    titles = first_column(book["Label check"])
    assert titles[titles.index("Flagged") - 2 :][:2] == [None, "Rows"]
