import datetime as dt
import decimal
import re
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from segmentation.core import progress, sheets
from segmentation.core.notices import SegmentationError
from segmentation.export import row_sheets
from segmentation.export.files import save_table
from segmentation.export.rows import Rows

DAY, MOMENT = dt.datetime(2024, 2, 29), dt.datetime(2024, 2, 29, 13, 5, 59, 250_000)


def written(folder, cells, **options):
    """The cells below the header. A second column keeps rows whose cell is blank."""
    save_table(Rows(pa.table({"x": cells, "row": np.arange(len(cells))}), **options), folder / "rows.xlsx")
    return openpyxl.load_workbook(folder / "rows.xlsx")["Rows"]["A"][1:]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pa.array([0.1 + 0.2, -1e300, 1e-7, None]), [0.30000000000000004, -1e300, 1e-7, None]),
        (pa.array([np.nan, np.inf, -np.inf, 2.0]), [None, "inf", "-inf", 2]),
        (pa.array([0.1, np.nan], pa.float32()), [0.1, None]),
        (
            pa.array([10**15 - 1, -(10**15), None, -(2**63)]),
            [10**15 - 1, "-1000000000000000", None, "-9223372036854775808"],
        ),
        (pa.array([2**64 - 1, 7], pa.uint64()), ["18446744073709551615", 7]),
        (pa.array([True, None, False]), [True, None, False]),
        (pa.array(["=1+1", "", None, "007", "a<b&c", "=1+1"]), ["=1+1", None, None, "007", "a<b&c", "=1+1"]),
        (pa.array(["b", None, "a"]).dictionary_encode(), ["b", None, "a"]),
        (pa.chunked_array([["a"], [], [None, "b"]], pa.string()), ["a", None, "b"]),
        (pa.array([None, None], pa.string()), [None, None]),
        (pa.array(["a", None], pa.string_view()), ["a", None]),
        (pa.nulls(2), [None, None]),
        (pa.array(map(decimal.Decimal, ["9660.62", "0E-9", "-7"])), [9660.62, 0, -7]),
        (pa.array([decimal.Decimal(10**20 + 1), decimal.Decimal(7)]), ["100000000000000000001", "7"]),
        (pa.array([None], pa.decimal128(9, 2)), [None]),
        (pa.array(np.array([0.5], np.float16)), [0.5]),
        (pa.array([dt.time(9, 30)], pa.time32("s")), ["09:30:00"]),
        (pa.array([dt.timedelta(hours=2)]), ["2:00:00"]),
        (pa.array([[1, 2]]), ["[1, 2]"]),
        (
            pa.array([dt.date(1900, 12, 31), dt.date(1901, 1, 1), None, dt.date.max]),
            ["1900-12-31", dt.datetime(1901, 1, 1), None, dt.datetime(9999, 12, 31)],
        ),
        (pa.array([3_000_000], pa.date32()), ["10183-09-21"]),
        (pa.array([DAY.date()], pa.date64()), [DAY]),
        (pa.array([DAY, None], pa.timestamp("s")), [DAY, None]),
        (pa.array([MOMENT], pa.timestamp("ns")), [MOMENT]),
        (pa.array([DAY, None], pa.timestamp("s", "+01:00")), ["2024-02-29 01:00:00+01:00", None]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_each_type_of_cell(cells, expected, tmp_path):
    found = written(tmp_path, cells)
    assert [(cell.value, type(cell.value)) for cell in found] == [(v, type(v)) for v in expected]
    assert not any(cell.data_type == "f" for cell in found)


def test_a_workbooks_dates_among_words_are_dates_again(tmp_path):
    texts = ["2024-02-29", "soon", None, "2023-02-29", "2024-02-29 13:05:59.250", "1850-01-01"]
    found = written(tmp_path, pa.array(texts), dates=frozenset({"x"}))
    assert [cell.value for cell in found] == [DAY, "soon", None, "2023-02-29", MOMENT, "1850-01-01"]
    assert found[0].number_format == "yyyy-mm-dd hh:mm:ss"


PIECES = ["_", "x", "_x000D", "_x005F_", "0041", *"\0\a\t\n\r <>&\"'é😀\ufffe\x85", "]]>", "&amp;", "</t>"]


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=1, max_size=30))
@example(["_x000D_", "_x0041_x0042_", "_x0041\a", " ", "\ta", "a\n"])
def test_any_text_comes_back(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("text")
    assert {cell.data_type for cell in written(folder, pa.array(texts))} == {"s"}
    with CalamineWorkbook.from_path(folder / "rows.xlsx") as book:
        found = [row[0] for row in book.get_sheet_by_index(0).to_python()[1:]]
    # Calamine decodes only the codes below 256.
    assert [text.replace("_xFFFE_", "\ufffe") for text in found] == texts


def test_a_header_is_text_too(tmp_path):
    names = ["{=1+1}", "<r><t>x</t></r>", "<r>&</r>", "mailto:x", " padded ", "007"]
    save_table(Rows(pa.table({name: [1] for name in names})), tmp_path / "rows.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "rows.xlsx")["Rows"][1]] == names


def test_each_cut_cell_counts_even_if_it_repeats(tmp_path):
    written(tmp_path, pa.array(["&" * 40_000] * 3 + ["é" * 30_000]), chosen=np.array([1, 1, 0, 1], bool))
    assert "2 cells" in openpyxl.load_workbook(tmp_path / "rows.xlsx")["Notes"]["A1"].value


def test_chosen_rows_cross_blocks_and_sheets_and_each_sheet_declares_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(row_sheets, "SHEET_ROWS", 25)
    monkeypatch.setattr(row_sheets, "_BLOCK_BYTES", 8 * 7)
    numbers = np.arange(100)
    chosen = (numbers % 4 > 0) & (numbers > 20)
    save_table(Rows(pa.table({"n": numbers}), chosen), tmp_path / "rows.xlsx")
    # This mode trusts the declared size.
    book = openpyxl.load_workbook(tmp_path / "rows.xlsx", read_only=True)
    assert [n for sheet in book.worksheets[:3] for (n,) in list(sheet.values)[1:]] == list(numbers[chosen])
    book.close()
    parts = openpyxl.load_workbook(tmp_path / "rows.xlsx").worksheets[:3]
    assert [sheet.auto_filter.ref for sheet in parts] == ["A1:A26", "A1:A26", "A1:A11"]


def test_no_rows_leave_a_header(tmp_path):
    assert not written(tmp_path, pa.array([], pa.int64()))


@pytest.mark.parametrize(
    ("cells", "pattern"),
    [
        ([123456789012.0, np.nan, None], "0"),
        ([123456789012.0, 0.5], "General"),
        ([1e300], "General"),
        ([DAY, None], "yyyy-mm-dd"),
        ([DAY, MOMENT], "yyyy-mm-dd hh:mm:ss"),
    ],
)
def test_a_column_shows_all_that_its_cells_hold(cells, pattern, tmp_path):
    assert written(tmp_path, pa.array(cells))[0].number_format == pattern


@pytest.mark.parametrize("widest", [10**14, -1e14])
def test_the_widest_integer_fits(widest, tmp_path):
    found = written(tmp_path, pa.array([1] * 999 + [widest]))
    assert found[0].parent.column_dimensions["A"].width > 15


def test_more_columns_than_a_sheet_holds_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(row_sheets, "SHEET_COLUMNS", 1)
    with pytest.raises(SegmentationError, match="these rows have 2; use CSV or Parquet"):
        written(tmp_path, pa.array([1]))


def test_rows_move_to_another_sheet_before_one_is_too_large_for_a_plain_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(row_sheets, "_SHEET_BYTES", 1000)
    monkeypatch.setattr(row_sheets, "_BLOCK_BYTES", 8 * 10)
    save_table(Rows(pa.table({"n": np.arange(70)})), tmp_path / "rows.xlsx")
    book = openpyxl.load_workbook(tmp_path / "rows.xlsx")
    assert book.sheetnames == ["Rows 1 of 3", "Rows 2 of 3", "Rows 3 of 3", "Notes"]
    assert [n for sheet in book.worksheets[:3] for (n,) in list(sheet.values)[1:]] == list(range(70))
    assert book["Notes"]["A1"].value == "The 70 rows continue over 3 sheets, as one holds only 30."
    with zipfile.ZipFile(tmp_path / "rows.xlsx") as archive:
        references = archive.read("xl/workbook.xml").decode()
    # Excel takes a reference to a sheet that is not there for damage.
    assert set(re.findall("'([^']+)'!", references)) == set(book.sheetnames[:3])
    assert [sheet.freeze_panes for sheet in book.worksheets[:3]] == ["B2"] * 3


@pytest.mark.parametrize("step", ["Writing the rows", "Packing the workbook"])
def test_cancelling_halfway_leaves_nothing(step, tmp_path, monkeypatch):
    monkeypatch.setattr(row_sheets, "_BLOCK_BYTES", 160)
    monkeypatch.setattr(sheets, "_PACKED_AT_ONCE", 500)
    shares = []

    def hear(now, done):
        if now == step and done:
            shares.append(done)
            if done >= 0.5:
                watcher.stop.set()

    watcher = progress.Watcher(hear)
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        written(tmp_path, pa.array(range(100)))
    assert shares == sorted(shares) and shares[0] < 0.2 and shares[-1] < 0.6
    assert not list(tmp_path.iterdir())
