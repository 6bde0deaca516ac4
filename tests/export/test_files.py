import codecs
import csv
import datetime as dt
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import segmentation as sg
from segmentation import export, tables
from segmentation.core import progress
from segmentation.data import sample_path
from segmentation.export import rows
from segmentation.export.delimited import neutralised
from segmentation.export.files import FILES, save_table


def lines(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("csv", ["rows.csv", "segments.csv"]),
        ("xlsx", ["segments.xlsx"]),
        ("parquet", ["rows.parquet", "segments.parquet"]),
    ],
)
def test_the_files_of_each_format(phones, tmp_path, format, names):
    folder = tmp_path / "new" / "folder"
    written = sg.save(phones, folder, format=format)
    assert [path.name for path in written] == [*names, "summary.json", "model.json", "report.html"]
    assert set(folder.iterdir()) == {*written, folder / ".segmentation-fit.json"}


def test_csv_has_every_input_row_with_its_own_cells(phones, tmp_path):
    FILES["rows.csv"](phones, None, tmp_path / "any.part")
    assert (tmp_path / "any.part").read_bytes().startswith(codecs.BOM_UTF8)
    written = lines(tmp_path / "any.part")
    assert [line[:-4] for line in written] == lines(sample_path("phones"))
    assert written[0][-4:] == ["segment", "segment_name", "segment_confidence", "segment_note"]


def test_csv_writes_long_whole_floats_in_digits(tmp_path):
    table = pa.table({"account": [123456789012.0, None, -2.5], "row": [1, 2, 3]})
    save_table(rows.Rows(table), tmp_path / "rows.csv")
    assert [line[0] for line in lines(tmp_path / "rows.csv")[1:]] == ["123456789012", "", "-2.5"]


@pytest.mark.parametrize("suffix", [".csv", ".XLSX", ".parquet"])
def test_one_segment_across_blocks(phones, tmp_path, monkeypatch, suffix):
    monkeypatch.setitem(rows.Rows.blocks.__kwdefaults__, "cells", 500)
    sg.save_rows(phones.assignment(), tmp_path / f"two{suffix}", segment=2)
    expected = phones.rows.query("segment == 2")
    assert list(tables.read(tmp_path / f"two{suffix}").frame()["id"]) == list(expected["id"])


@pytest.mark.parametrize(
    "cell",
    [
        *("=1+1", "+SUM(A1)", "-2+3", "@A1", "\tx", "\r=1", " =1", "\n=1", "\xa0=1", "＝1", "-A1", "-R$5"),
        *("-1+cmd|' /C calc'!A0", "-1\n+A1", "+1 555-1234", "-5 kg(A1)", "-$A$1", "-inf", "-nan"),
    ],
)
def test_formulas_are_neutralised(cell):
    assert neutralised(pa.chunked_array([["-1", cell, None]])).to_pylist() == ["-1", f"'{cell}", None]


@pytest.mark.parametrize(
    "cell",
    [
        "-5",
        "+2",
        "-1 100,50",
        "-1\xa0100,50 грн",
        "-$5",
        "-5€",
        "-1.5e-3",
        "-.5",
        "-12%",
        "-",
        "a=b",
        "'x",
        "",
    ],
)
def test_numbers_and_plain_text_are_left_alone(cell):
    assert neutralised(pa.chunked_array([["=", cell]])).to_pylist() == ["'=", cell]


def test_a_formula_among_numbers(phones, tmp_path):
    frame = pd.DataFrame({"price": [*["-1 100,50"] * 300, "-1+1"], "year": [*["-5"] * 300, "=5"], "x": "-2"})
    sg.save_rows(phones.model.score(frame).assignment, tmp_path / "rows.csv")
    assert [line[:3] for line in lines(tmp_path / "rows.csv")[-2:]] == [
        ["-1 100,50", "-5", "-2"],
        ["'-1+1", "'=5", "-2"],
    ]


def test_awkward_texts_in_csv(awkward, awkward_texts, tmp_path):
    sg.save(awkward, tmp_path)
    safe = ["'=1+1", *awkward_texts[1:]]
    header, *body = lines(tmp_path / "rows.csv")
    assert header[:9] == [*safe, "kind", "'@label"]
    assert [line[7] for line in body[:7]] == safe
    assert {line[10] for line in body} == set(safe)
    segments = lines(tmp_path / "segments.csv")
    assert [(line[1], line[-1]) for line in segments[1:]] == [(text, f"{text}\nnote") for text in safe]
    assert not [cell for line in (header, *body, *segments) for cell in line if cell.startswith(("=", "@"))]
    assert tables.read(tmp_path / "rows.csv").cells["kind"].to_pylist()[:7] == safe


def test_awkward_texts_in_parquet_and_json(awkward, awkward_texts, tmp_path):
    sg.save(awkward, tmp_path, format="parquet")
    written = pd.read_parquet(tmp_path / "rows.parquet")
    assert list(written)[:7] == list(written["kind"][:7]) == awkward_texts
    assert list(pd.read_parquet(tmp_path / "segments.parquet")["name"]) == awkward_texts
    assert sg.Model.load(tmp_path / "model.json").names == awkward_texts
    assert "ціна, грн" in (tmp_path / "summary.json").read_text(encoding="utf-8")


def test_parquet_has_numbers_as_numbers_and_ids_as_written(phones, tmp_path):
    source = tmp_path / "new.csv"
    source.write_text("zip,card,price,year,km\n007,1234567890123456789,9000.5,2020,5 km\n010,2,,2019,7 km\n")
    sg.save_rows(phones.model.score(source).assignment, tmp_path / "rows.parquet")
    written = parquet.read_table(tmp_path / "rows.parquet").select(range(5))
    assert [list(row.values()) for row in written.to_pylist()] == [
        ["007", "1234567890123456789", 9000.5, 2020, "5 km"],
        ["010", "2", None, 2019, "7 km"],
    ]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_frame_with_every_type_of_column(phones, tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "price": [9000.0, float("inf")],
            "year": pd.array([2020, None], "Int64"),
            "category": pd.Categorical(["=A1", "b"]),
            "mixed": ["=A1", 2.5],
            "list": [[1, 2], []],
            "bytes": [b"=\xff", None],
            "decimal": [Decimal("-1.15"), None],
            "moment": pd.to_datetime(["2024-01-02 03:04:05.123456789", None]),
            "zoned": pd.to_datetime(["2024-01-02", None], utc=True),
            "old": [dt.date(1850, 1, 2), dt.date(2024, 1, 2)],
            "time": [dt.time(8, 30), None],
            "gap": pd.to_timedelta([1, None], "D"),
            "nothing": [None, None],
            7: [True, False],
        },
        index=["x", "y"],
    )
    sg.save_rows(phones.model.score(frame).assignment, tmp_path / f"rows{suffix}")
    again = tables.read(tmp_path / f"rows{suffix}")
    assert list(again.columns)[:14] == list(map(str, frame))
    mark = "'" * (suffix == ".csv")
    first = [again.columns[name].text[0].as_py() for name in ("price", "category", "mixed", "decimal", "old")]
    assert first == ["9000", f"{mark}=A1", f"{mark}=A1", "-1.15", "1850-01-02"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segment": 0}, "There is no segment 0; choose one from 1 to 3."),
        ({"segment": 4}, "There is no segment 4"),
        ({"format": "xls"}, '"xls" is not a format; choose csv, xlsx, parquet or sav.'),
    ],
)
def test_bad_options_write_nothing(phones, tmp_path, options, message):
    with pytest.raises(sg.SegmentationError, match=message):
        sg.save(phones, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_an_unknown_suffix(phones, tmp_path):
    with pytest.raises(sg.SegmentationError, match=r"end it in \.csv, \.xlsx, \.parquet or \.sav"):
        sg.save_rows(phones.assignment(), tmp_path / "rows.txt")


def test_an_input_is_never_written_over(phones, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    with pytest.raises(sg.SegmentationError, match="would overwrite the input"):
        sg.save(phones, tmp_path, inputs=iter([tmp_path / "model.json"]))
    assert contents(tmp_path) == {"model.json": b"mine"}


def test_an_input_is_known_under_other_names(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("mine")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("soft.csv", "hard.csv", "not-made-yet/../in.csv"):
        with pytest.raises(sg.SegmentationError, match="would overwrite the input"):
            export.refuse_to_overwrite(tmp_path / name, tmp_path / "missing.csv", source)
    export.refuse_to_overwrite(tmp_path / "other.csv", source)


def test_places_that_cannot_be_written(phones, tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(sg.SegmentationError, match="is a folder"):
        sg.save(phones, tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(sg.SegmentationError, match="is a file; name a folder"):
        sg.save(phones, tmp_path / "file")
    with pytest.raises(sg.SegmentationError, match="Could not write"):
        sg.save(phones, tmp_path / "file" / "below")
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "file"}


@pytest.mark.parametrize(("format", "step"), [("csv", "Drawing the report"), ("xlsx", "Writing the rows")])
def test_a_cancelled_save_leaves_the_earlier_files_together(phones, tmp_path, format, step):
    sg.save(phones, tmp_path, format=format)
    before = contents(tmp_path)
    watcher = progress.Watcher(lambda said, _: watcher.stop.set() if said == step else None)
    with pytest.raises(progress.Cancelled), progress.watching(watcher):
        sg.save(phones.renamed(1, "Changed"), tmp_path, format=format)
    assert contents(tmp_path) == before


def test_the_recipe_loads_again(phones, tmp_path):
    FILES["recipe.json"](phones, None, tmp_path / "recipe")
    assert sg.Recipe.load(tmp_path / "recipe") == phones.recipe


def test_importing_loads_no_writer_that_may_not_be_needed():
    writers = {"sqlglot", "xlsxwriter", "jinja2", "plotly"}
    check = f"import sys, segmentation.export; print({writers} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_codes_that_look_like_numbers_keep_their_spelling(tmp_path):
    codes = {"sku": ["1.1", "1.10", "1E1", "2.5"], "phone": ["+4512", "+4513", "+4514", "+4515"]}
    pd.DataFrame({**codes, "spend": ["1.10", "2", "8", "9"]}).to_csv(tmp_path / "shop.csv", index=False)
    result = sg.analyze(tmp_path / "shop.csv").at(2)
    sg.save_rows(result, tmp_path / "rows.parquet")
    for found in (result.rows, pd.read_parquet(tmp_path / "rows.parquet")):
        assert found[["sku", "phone", "spend"]].to_dict("list") == {**codes, "spend": [1.1, 2, 8, 9]}


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("table_format", ["csv", "xlsx", "parquet"])
def test_a_named_index_is_written(tmp_path, table_format):
    table = pd.DataFrame({"spend": [1.5, 2, 3, 80, 90]}, pd.Index(list("abcde"), name="customer"))
    path = sg.save(sg.analyze(table).at(2), tmp_path, format=table_format)[0]
    readers = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "xlsx": lambda p: pd.read_excel(p, "Rows", engine="calamine"),
    }
    assert readers[table_format](path).set_index("customer")["segment"].to_dict() == {
        "a": 1,
        "b": 1,
        "c": 1,
        "d": 2,
        "e": 2,
    }
