"""A folder is read whole and exactly, or refused with the cause. Dask runs these in this process."""

import datetime as dt
import decimal
import tempfile
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import segmentation as sg
from segmentation.export.partitions import assign_folder

X = [1, 2, 3, 101, 102]
SEGMENTS = [1, 1, 1, 2, 2]
BIG = 1_234_567_890_123_456_700


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr("segmentation.partitioned.cluster.connected", lambda _: nullcontext(True))


@pytest.fixture(scope="module")
def model():
    return sg.analyze(pd.DataFrame({"x": X}), ["x"], k_max=2).at(2).model


def write(folder, files, **options):
    for name, table in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(table, bytes):
            (folder / name).write_bytes(table)
        else:
            parquet.write_table(pa.table(table), folder / name, **options)
    return folder


def scored(model, folder, **options):
    assign_folder(model, folder, folder.with_name("scored"), read=sg.ReadOptions(**options))
    return parquet.read_table(folder.with_name("scored"))


# Each gives a row's cell from its amount and a digit. Some cells mean something only beside the others.
SPELLINGS = {
    "integers": lambda n, d: None if d == 0 else n,
    "floats": lambda n, d: None if d == 0 else n / 8,
    "decimals": lambda n, d: decimal.Decimal(n).scaleb(-3),
    "decimal comma": lambda n, d: f"{n:,}".replace(",", ".") + (",5" if d < 3 else ""),
    "decimal point": lambda n, d: f"{n:,}" + (".5" if d < 3 else ""),
    "three places": lambda n, d: f"{n / 1000:.{1 if d < 3 else 3}f}".replace(".", ","),
    "stray unit": lambda n, d: "500 g" if d == 0 else f"{n} kg",
    "thousands": lambda n, d: f"{n // 1000}K" if d < 4 else f"{n / 1000:.1f}K",
    "percentages": lambda n, d: "0.5" if d < 2 else f"{n // 100}%",
    "accounting": lambda n, d: " -   " if d < 2 else f" {n:,}.00 ",
    "junk": lambda n, d: "ask" if d < 2 else str(n),
    "month first": lambda n, d: f"{n // 1000:02}/{20 + d if d < 3 else d:02}/2024",
    "day numbers": lambda n, d: "45322" if d == 0 else f"2024-{n // 1000:02}-1{d}",
    "dates": lambda n, d: None if d == 0 else dt.date(2024, n // 1000, d),
    "answers": lambda n, d: None if d == 0 else "yes" if n > 5000 else "No",
    "categories": lambda n, d: None if d == 0 else ["1", "NA", "a", "b", "c"][d % 5],
}
OTHERS = {
    "id": lambda n, d: None if d < 3 else BIG + n,
    "tags": lambda n, d: None if d < 3 else [BIG + n, None][: d % 3],
    "address": lambda n, d: None if d < 3 else {"zip": f"0{n}", "floor": d},
    "photo": lambda n, d: None if d < 3 else bytes([255, d]),
    "member": lambda n, d: None if d < 3 else d > 5,
    "nothing": lambda n, d: None,
    "label": lambda n, d: "yes" if d < 3 else "no",
}


@st.composite
def split_tables(draw):
    """A table, and files of its rows, each typed by its own cells and perhaps without its blank columns."""
    rng, n = np.random.default_rng(draw(st.integers(0, 99))), 40
    amounts = (rng.choice([1000, 8000], n) + rng.integers(1, 999, n)).tolist()
    digits = sorted(list(range(10)) * 4)
    features = draw(st.lists(st.sampled_from(list(SPELLINGS)), min_size=1, max_size=3, unique=True))
    makers = {name: SPELLINGS[name] for name in features} | OTHERS | {"spend": SPELLINGS["decimal comma"]}
    columns = {name: list(map(make, amounts, digits)) for name, make in makers.items()}
    cuts = sorted(draw(st.lists(st.sampled_from([0, 1, 4, 8, 12, 13, 16, 30, 39]), min_size=1, max_size=4)))
    files, drops = {}, draw(st.booleans())
    for number, (start, end) in enumerate(pairwise([0, *cuts, n]), 8):
        part = pa.table({name: cells[start:end] for name, cells in columns.items()})
        blank = [name for name in columns if name != "nothing" and part[name].null_count == len(part)]
        files[f"part-{number}{draw(st.sampled_from(['.parquet', '']))}"] = part.drop(blank if drops else [])
    return pa.table(columns), features, files


@settings(max_examples=30, phases=[Phase.generate])
@given(split_tables(), st.sampled_from([3, 100]))
def test_any_parts_give_the_rows_cells_and_segments_of_the_single_file(drawn, group_rows):
    table, features, files = drawn
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setattr("segmentation.tables.parts.PIECE_BYTES", 5000)
        single = write(Path(scratch), {"single.parquet": table}) / "single.parquet"
        folder = write(Path(scratch, "parts"), files, row_group_size=group_rows)
        whole, split = (
            sg.analyze(source, features, "label", total="spend", k_max=2, restarts=1).at(2)
            for source in (single, folder)
        )
        assert split.model == whole.model
        assert split.worth().totals.tolist() == pytest.approx(whole.worth().totals.tolist())
        assert split.label_check().table.tolist() == whole.label_check().table.tolist()

        expected = whole.model.score(single).assignment.table()
        found = scored(whole.model, folder)
        assert found.column_names == expected.column_names
        assert found.to_pylist() == expected.to_pylist()
        frame = pa.Table.from_pandas(split.rows.compute(), preserve_index=False)
        assert frame.to_pylist() == expected.to_pylist()


def test_the_sample_settles_the_mark_for_partitions_that_it_missed(tmp_path, monkeypatch):
    monkeypatch.setattr("segmentation.partitioned.table.SAMPLE_ROWS", 50)
    files = {
        "a": {"x": ["1.100,5", "1.200,5", "8.100,5"] * 500},
        "b": {"x": ["8.182"]},
        "c": {"x": ["1.182"]},
    }
    result = sg.analyze(write(tmp_path / "in", files), ["x"], k_max=2).at(2)
    assert result.rows.compute()["segment"].tolist()[-2:] == [2, 1]


def test_fit_and_assign_follow_the_reading_options_and_the_model(run, tmp_path):
    write(tmp_path / "in", {"a": {"x": ["1.182", "1.204", "1.251"]}, "b": {"x": ["8.182", "8.260"]}})
    assert run("fit in --feature x --total x --k 2 --k-max 2 --decimal , --out out")[0] == 0
    assert pd.read_csv("out/segments.csv")["x (total)"].tolist() == [3637, 16442]
    assert pd.read_parquet("out/rows")["segment"].tolist() == SEGMENTS
    assert run("assign out/model.json in --out scored")[0] == 0
    assert pd.read_parquet("scored")["segment"].tolist() == SEGMENTS
    assert run("assign out/model.json in --decimal . --out scored")[0] == 0
    assert pd.read_parquet("scored")["segment"].tolist() == [1] * 5
    assert sg.refit("out/model.json", "in").model.preparation == sg.Model.load("out/model.json").preparation


def test_a_column_that_nothing_settles_is_refused(model, tmp_path):
    folder = write(tmp_path / "in", {"a": {"x": ["1,234"]}, "b": {"x": ["5,678"]}})
    with pytest.raises(sg.SegmentationError, match="--decimal"):
        model.assign(folder).compute()


def test_a_stray_answer_is_no_class_of_the_label(tmp_path):
    table = {"x": X * 20, "fraud": ["no", "no", "no", "yes", "yes"] * 19 + ["no"] * 4 + ["unsure"]}
    found = sg.analyze(write(tmp_path / "in", {"a": table}), ["x"], "fraud", k_max=2).at(2)
    assert found.label_check().table.tolist() == [[60, 0], [1, 38]]


def test_long_ids_beside_a_blank_keep_every_digit(model, tmp_path):
    ids = [None, *range(BIG, BIG + 99)]
    # pandas writes a column of nothing but blanks as floats.
    files = {"a": {"x": [1], "id": pa.array([None], pa.float64())}, "b": {"x": [1] * 99, "id": ids[1:]}}
    folder = write(tmp_path / "in", files)
    assert scored(model, folder)["id"].to_pylist() == ids
    for rows in (model.assign(folder).compute(), pd.read_parquet(tmp_path / "scored")):
        assert rows["id"].tolist() == [pd.NA, *ids[1:]]
        assert (rows["x"].dtype, rows["segment"].dtype) == ("int64", "Int64")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1], pa.int8()), pa.array([BIG])),
        (pa.array([1]), pa.array([2.5], pa.float32())),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string())),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"]).dictionary_encode()),
        (pa.array(["a"], pa.string_view()), pa.array(["b"])),
        (pa.array(["a"], pa.string_view()), pa.array(["b"], pa.string_view())),
        (pa.array([1], pa.timestamp("ms")), pa.array([1], pa.timestamp("us"))),
        (pa.array([decimal.Decimal("1.5")]), pa.array([decimal.Decimal("100.25")])),
        (pa.array([decimal.Decimal("1.25")]), pa.array([2.5])),
        (pa.array([0], pa.timestamp("us", "Europe/Kyiv")), pa.array([0], pa.timestamp("ms", "UTC"))),
        (pa.array([dt.time(9)]), pa.array([1000], pa.time64("ns"))),
        (pa.array([["a"]], pa.list_(pa.string_view())), pa.array([["b"]])),
        (pa.array([{"a": "b"}], pa.struct({"a": pa.string_view()})), pa.array([None])),
        (pa.array([[]]), pa.array([[1]])),
        (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), pa.array([None])),
    ],
    ids=lambda cells: str(cells.type),
)
def test_compatible_types_are_widened(model, tmp_path, first, second):
    folder = write(tmp_path / "in", {"a": {"x": [1], "y": first}, "b": {"x": [101.5], "y": second}})
    rows = scored(model, folder)
    assert rows["y"].to_pylist() == first.to_pylist() + second.to_pylist()
    assert rows["segment"].to_pylist() == model.assign(folder).compute()["segment"].tolist() == [1, 2]


def test_days_beside_times_are_midnights(model, tmp_path):
    files = {"a": {"x": [1], "y": [dt.date(2024, 1, 1)]}, "b": {"x": [1], "y": [dt.datetime(2024, 1, 2, 5)]}}
    found = scored(model, write(tmp_path / "in", files))["y"].to_pylist()
    assert found == [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 2, 5)]


def test_folder_names_become_columns(model, tmp_path):
    names = ["store=007/year=2024/a", "store=7/year=__HIVE_DEFAULT_PARTITION__/a", "store=A%2FB/year=2025/a"]
    rows = scored(model, write(tmp_path / "day=1", dict.fromkeys(names, pa.table({"x": [1]}))))
    assert rows.drop(["segment", "segment_name", "segment_note"]).to_pydict() == {
        "x": [1, 1, 1],
        "store": ["007", "7", "A/B"],
        "year": [2024, None, 2025],
    }


def test_parts_come_in_natural_order_and_litter_is_passed_over(model, tmp_path):
    litter = [
        "._p0.parquet",
        ".DS_Store",
        "_SUCCESS",
        ".part-2.crc",
        "part-2.crc",
        "Thumbs.db",
        "_temporary/a",
    ]
    parts = {"part-2": {"x": [2]}, "part-10.parquet": {"x": [10]}, "part-11/000000_0": {"x": [11]}}
    folder = write(tmp_path / "in [1]", dict.fromkeys(litter, b"\0\5") | parts)
    assert scored(model, folder)["x"].to_pylist() == [2, 10, 11]


def test_a_named_index_is_a_column_and_row_numbers_are_not(model, tmp_path):
    (folder := tmp_path / "in").mkdir()
    pd.DataFrame({"x": X[:3]}, pd.RangeIndex(7, 10, name="id")).to_parquet(folder / "a")
    pd.DataFrame({"x": X[3:]}, pd.Index([4, 1], name="id")).to_parquet(folder / "b")
    dd.from_pandas(pd.DataFrame({"x": [1]})).to_parquet(folder / "c")
    rows = scored(model, folder)
    assert (rows.column_names[:3], rows["id"].to_pylist()) == (["x", "id", "segment"], [7, 8, 9, 4, 1, None])


def damaged_inside():
    parquet.write_table(pa.table({"x": range(500)}), sink := pa.BufferOutputStream())
    content = sink.getvalue().to_pybytes()
    return content[:4] + b"\xff" * 200 + content[204:]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"notes.csv": b"x\n1\n"}, "in/notes.csv is damaged or is not a Parquet file"),
        ({"more/b.parquet": b""}, "in/more/b.parquet is damaged"),
        ({"b.parquet": damaged_inside()}, "in/b.parquet is damaged"),
        ({"b": {"x": ["one"]}}, 'Column "x" is int64 in in/a but string in in/b'),
        ({"b": {"x": [1], "id": [BIG + 1]}, "c": {"x": [1], "id": [0.5]}}, 'Column "id" is int64 in in/b'),
        ({"b": {"x": [1.5]}, "c": {"x": [decimal.Decimal(BIG)]}}, "in in/c, and would lose values"),
        ({"_delta_log/00000000000000000000.json": b"{}"}, "is a Delta table"),
        ({"sales/_delta_log/00000000000000000000.json": b"{}"}, "is a Delta table"),
        ({"../_delta_log/00000000000000000000.json": b"{}"}, "is a Delta table"),
        ({"../metadata/v1.metadata.json": b"{}"}, "is an Iceberg table"),
        ({".hoodie/hoodie.properties": b""}, "is a Hudi table"),
        ({"a": {"x": pa.array([], pa.int64())}}, "has no rows"),
        ({"a": {"y": [1]}}, 'has no column "x"'),
    ],
)
def test_what_cannot_be_read_exactly_is_refused_with_the_cause(model, run, tmp_path, files, said):
    write(tmp_path / "in", {"a": {"x": X}} | files)
    model.save("model.json")
    for command in ("assign model.json in", "fit in --feature x"):
        status, _, errors = run(f"{command} --out out")
        assert (status, errors.count("\n"), Path("out").exists()) == (2, 1, False)
        assert said in errors


def test_output_replaces_only_an_earlier_runs_files(model, run, tmp_path):
    write(tmp_path / "in", {"a": {"x": X[:3]}, "b": {"x": X[3:]}})
    model.save("model.json")
    commands = {
        "assign model.json in --out scored": "scored",
        "fit in --feature x --k 2 --out out": "out/rows",
    }
    assert [run(command)[0] for command in commands] == [0, 0]
    write(tmp_path / "in", {"a": {"x": X}}).joinpath("b").unlink()
    for command, rows in commands.items():
        assert run(command)[0] == 0
        assert [path.name for path in Path(rows).glob("rows-*")] == ["rows-0.parquet"]
        Path(rows, "rows-mine.parquet").write_text("mine")
        status, _, errors = run(command)
        assert (status, Path(rows, "rows-mine.parquet").read_text()) == (2, "mine")
        assert "rows-mine.parquet" in errors
    assert run("assign model.json in --out in/scored")[0] == 2


def test_a_model_of_transactions_takes_a_folder_only_of_customers(tmp_path):
    lines = pd.DataFrame({"customer": list("abcde"), "date": "2024-01-31", "amount": X})
    result = sg.analyze(lines, ["monetary"], transactions={}, k_max=2).at(2)
    with pytest.raises(sg.SegmentationError, match="Transactions cannot be turned into customers"):
        result.model.assign(write(tmp_path / "lines", {"a": lines}))
    customers = write(tmp_path / "customers", {"a": {"monetary": X}})
    assert result.model.assign(customers).compute()["segment"].tolist() == SEGMENTS


def test_one_segments_rows_can_be_saved(tmp_path):
    result = sg.analyze(write(tmp_path / "in", {"a": {"x": X[:3]}, "b": {"x": X[3:]}}), ["x"], k_max=2).at(2)
    sg.save(result, tmp_path / "out", segment=2)
    assert pd.read_parquet(tmp_path / "out/rows")["x"].tolist() == X[3:]


def test_a_dask_frame_is_read_as_one_table(tmp_path):
    table = pd.DataFrame(
        {
            "x": ["1.182,5", "1.204,5", "1.251", "8.182", "8.260"],
            "id": pd.array([BIG + 1, None, BIG + 2, BIG + 3, BIG + 4], "Int64"),
            "tags": pd.array([[1], [], None, [2], [3]], pd.ArrowDtype(pa.list_(pa.int64()))),
            "shop": pd.Categorical(list("aabbc")),
            "nothing": None,
            7: 1.5,
        },
        index=pd.Index(list("vwxyz"), name="customer"),
    )
    frame = dd.from_pandas(table, npartitions=5)
    result = sg.analyze(frame[frame["shop"] != "b"], ["x"], k_max=2).at(2)
    assert result.rows.compute()["segment"].to_dict() == {"v": 1, "w": 1, "z": 2}
    assert result.model.assign(frame).compute()["segment"].tolist() == SEGMENTS
    bare = frame[frame["shop"] != "a"]
    assert result.model.assign(bare).compute()["segment"].tolist() == [1, 2, 2]
    assert (
        result.model.assign(bare, read=sg.ReadOptions(decimal=".")).compute()["segment"].tolist() == [1] * 3
    )

    sg.save(result, tmp_path / "out")
    saved = parquet.read_table(tmp_path / "out/rows").to_pydict()
    assert (saved["customer"], saved["id"]) == (["v", "w", "z"], [BIG + 1, None, BIG + 4])
    assert (saved["tags"], saved["shop"], saved["segment"]) == ([[1], [], [3]], list("aac"), [1, 1, 2])


def test_scoring_a_dask_frame_of_numbers_computes_nothing_ahead(model):
    computed = []
    frame = dd.from_map(lambda x: computed.append(x) or pd.DataFrame({"x": [x]}), X, meta={"x": int})
    rows = model.assign(frame)
    assert not computed
    assert rows.compute()["segment"].tolist() == SEGMENTS
