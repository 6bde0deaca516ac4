"""What the reader makes of a raw export holds for the fit, new rows, folders and the files written."""

import datetime as dt
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import segmentation as sg
from dashboard import access
from dashboard.app import create_app
from dashboard.backend import Backend
from dashboard.workspace import Workspace
from segmentation.core.notices import SegmentationError

QUICK = {"k_max": 2, "restarts": 1}
FEATURES = ["by: Bus", "by: Tram", "Pets Cat", "wait", "born"]


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "by": rng.choice(["Bus;Tram", "Tram", "Bus;Taxi", "Taxi", "Taxi;Tram", ""], 90),
            "Pets Cat": rng.choice(["Cat", ""], 90),
            "wait": [f"00:{n:02}:30" for n in rng.integers(0, 50, 90)],
            "born": [f"25/03/{n}" for n in rng.integers(35, 99, 90)],
        }
    )


@pytest.fixture(scope="module")
def result(survey):
    return sg.analyze(survey, FEATURES, **QUICK).at(6)


def test_one_row_is_scored_as_it_was_among_the_others(survey, result):
    model = sg.Model.from_json(result.model.to_json())
    alone = [model.assign(survey[at : at + 1])["segment"].item() for at in range(20)]
    assert alone == result.rows["segment"][:20].tolist()
    assert list(model.assign(survey)) == [*survey, "segment", "segment_name", "segment_note"]
    with pytest.raises(SegmentationError, match='no column "by", which'):
        model.assign(survey.drop(columns="by"))


def test_a_refit_keeps_an_option_that_nobody_chose(survey, result):
    later = survey.assign(by=survey["by"].str.replace("Bus;", ""))
    recipe = sg.refit(result, later, k=2).recipe
    assert [notation.column for notation in recipe.read.fitted if notation.tick] == ["by: Bus"]
    assert sorted(sg.analyze(later, recipe=recipe).recipe.features) == sorted(FEATURES)


def test_a_folder_is_scored_and_fitted_like_a_file(survey, result, tmp_path):
    for number, rows in enumerate([survey[:1], survey[1:]]):
        rows.to_parquet(tmp_path / f"{number}.parquet", index=False)
    expected = result.rows["segment"].tolist()
    assert result.model.assign(tmp_path).compute()["segment"].tolist() == expected
    assert sorted(sg.analyze(tmp_path, FEATURES, **QUICK).at(6).segments["size"]) == sorted(
        result.segments["size"]
    )
    with pytest.raises(SegmentationError, match="across partitions"):
        sg.analyze(tmp_path, FEATURES[2:], "by: Bus", **QUICK).at(2)


def written(path, *header):
    path.write_text("\n".join([*header, *(f"{700 + n},{n % 5},{n % 7},{n % 3}" for n in range(30))]))
    return path


def test_a_question_is_the_alias_unless_the_user_gives_one(tmp_path):
    path = written(tmp_path / "t.csv", "id,q1,q2,q3", "Your number,Is it cheap?,Is it fast?,Is it near?")
    population = sg.analyze(path, columns={"q1": {"alias": "Is it fast?"}}, **QUICK).population
    titles = [population.variable(name).title for name in ("q1", "q2", "q3")]
    assert titles == ["Is it fast?", "q2", "Is it near?"]


def test_the_command_line_and_an_upload_read_as_python_does(run, tmp_path):
    lines = (f"{20 + n % 9},00:0{n % 7}:00,{'Open' if n % 5 else 'Closed'}" for n in range(30))
    content = "\n".join(["v1,v2,v3", "Age in years,Time spent,Is the account open?", *lines])
    (tmp_path / "t.csv").write_text(content)
    expected = sg.analyze(tmp_path / "t.csv", label="v3", **QUICK).at(2).summary()
    assert (expected["features"], expected["label"]["positive"]) == (["v1", "v2"], "Closed")
    assert json.loads(run("fit t.csv --label v3 --k 2 --k-max 2 --restarts 1 --json")[1]) == expected

    workspace = Workspace(tmp_path / "workspace")
    client = create_app(workspace).server.test_client()
    client.get(f"/?token={access.stored_token(workspace.folder)}")
    client.post("/upload?name=t.csv", data=content)
    population = Backend(workspace).analysis(workspace.all()[0]).population
    assert (population.n_rows, population.variable("v2").title) == (30, "Time spent (seconds)")


def test_a_hidden_column_is_a_feature_only_if_chosen(tmp_path):
    path = workbook(tmp_path / "t.xlsx", ["a", "b", "c"], ([n % 7, n % 5, n / 7] for n in range(20)))
    book = openpyxl.load_workbook(path)
    book.active.column_dimensions["C"].hidden = True
    book.save(path)
    assert sg.analyze(path).recipe.features == ("a", "b")
    assert sg.analyze(path, ["a", "c"]).recipe.features == ("a", "c")


def test_a_model_may_name_columns_by_the_headers_lower_row(tmp_path):
    model = sg.analyze(written(tmp_path / "a.csv", "id,Price,Taste,Size"), **QUICK).at(3).model
    path = written(tmp_path / "b.csv", "id,Rate,,", ",Price,Taste,Size")
    expected = model.assign(tmp_path / "a.csv")
    assert model.assign(path)["segment"].equals(expected["segment"])
    assert sg.analyze(path, recipe=model.recipe).at(3).rows["segment"].equals(expected["segment"])


def test_a_model_remembers_the_answer_on_the_encoding(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a,b\n" + "".join(f"{n % 7},£{n}.50\n" for n in range(40)), encoding="cp1252")
    model = sg.analyze(path, read={"encoding": "cp1252"}, **QUICK).at(2).model
    assert model.assign(path)["b"][0] == sg.refit(model, path).rows["b"][0] == "£0.50"


def workbook(path, header, rows):
    book = openpyxl.Workbook()
    for row in [header, *rows]:
        book.active.append(row)
    book.save(path)
    return path


def test_formulas_with_no_value_stop_a_fit_that_might_have_used_them(tmp_path):
    path = workbook(tmp_path / "t.xlsx", ["a", "b", "c"], ([n % 7, n % 5, "=A2/B2"] for n in range(20)))
    with pytest.raises(SegmentationError, match="recalculate and save"):
        sg.analyze(path, **QUICK)
    assert sg.analyze(path, ["a", "b"], **QUICK).at(2).k == 2


def test_a_workbooks_dates_are_exported_as_dates(tmp_path):
    day = dt.datetime(2024, 1, 31)
    rows = [[n % 7, n % 5, day, day + dt.timedelta(hours=n), day if n else "never"] for n in range(20)]
    result = sg.analyze(workbook(tmp_path / "t.xlsx", list("abcde"), rows), **QUICK).at(2)
    for name in ("out.xlsx", "out.parquet", "out.csv"):
        sg.save_rows(result, tmp_path / name)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Rows"]
    assert [list(row[:5]) for row in sheet.iter_rows(min_row=2, values_only=True)] == rows
    assert sheet["E3"].is_date
    assert parquet.read_table(tmp_path / "out.parquet")["d"].to_pylist() == [row[3] for row in rows]
    assert "2024-01-31,2024-01-31 01:00:00," in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    ("never", "as_spark"), [("9999-12-31", True), ("30000-01-01", False), ("0001-01-01", True)]
)
def test_far_dates_in_an_unused_column_are_exported_unchanged(tmp_path, never, as_spark):
    until = pa.array(np.array(["2024-01-01", never, "2023-05-05"] * 7, "datetime64[us]"))
    table = pa.table({"a": np.arange(21) % 8, "b": np.arange(21) % 5, "until": until})
    parquet.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=as_spark)
    result = sg.analyze(tmp_path / "t.parquet", **QUICK).at(2)
    for name in ("out.xlsx", "out.parquet", "out.csv"):
        sg.save_rows(result, tmp_path / name)
    assert parquet.read_table(tmp_path / "out.parquet")["until"].equals(table["until"])
    assert json.dumps(result.summary())


def test_a_name_denies_the_option_and_not_its_question():
    table = pd.DataFrame({"Shops used": ["Kiosk;Mall", "Mall;Web", "Web;Kiosk", "Web"] * 10})
    result = sg.analyze(table, ["Shops used: Kiosk"], **QUICK).at(2)
    assert set(result.rows["segment_name"]) == {"Shops used: Kiosk", "Shops used: not Kiosk"}
