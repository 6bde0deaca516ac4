"""Rows written for SPSS, read back by pyreadstat; and a model of a .sav file on other forms of its rows."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import segmentation as sg
from segmentation.data import sample_path

AGREE = {1.0: "Agree", 2.0: "Neither", 3.0: "Disagree", 9.0: "Refused"}
FEATURES = ["q1", "q2", "job", "owns", "rating", "income"]
KEPT = ("column_names_to_labels", "variable_value_labels", "missing_ranges", "variable_measure")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("spss") / "survey.sav"
    frame = pd.DataFrame(
        {
            "q1": rng.choice([1, 2, 3, 9, np.nan], 120),
            "q2": rng.choice([1.0, 2, 3], 120),
            "job": rng.choice([1.0, 2, 3], 120),
            "owns": rng.choice([1.0, 2, 1, 2, 0], 120),
            "rating": rng.choice([1.0, 2, 3, 4, 5, 99], 120),
            "income": np.where(rng.random(120) < 0.2, -2, rng.uniform(1, 9, 120).round(3)),
            "sex": rng.choice(["m", "f", "x"], 120),
            "born": dt.date(1980, 5, 17),
            "filter_$": 1.0,
        }
    )
    pyreadstat.write_sav(
        frame,
        path,
        column_labels={"q1": "Price matters", "q2": "Price matters"},
        variable_value_labels={
            "q1": AGREE,
            "q2": AGREE,
            "job": {1: "Nurse", 2: "Cook", 3: "Driver"},
            "owns": {1: "Yes", 2: "No"},
            "rating": {1: "Poor", 5: "Great", 99: "Don't know"},
            "sex": {"m": "Man", "f": "Woman"},
        },
        missing_ranges={"q1": [9], "income": [{"lo": -np.inf, "hi": -1}], "sex": ["x"]},
        variable_measure=dict.fromkeys(frame, "nominal") | {"q1": "ordinal", "income": "scale"},
    )
    return path


@pytest.fixture(scope="module")
def fitted(source):
    return sg.analyze(source, FEATURES, k_max=3).at(3)


def segments(rows):
    return rows["segment"].fillna(0).astype(int).tolist()


def test_a_sav_file_comes_back_whole_with_a_labelled_segment(source, fitted, tmp_path):
    named = fitted.renamed(1, "Ощадливі " * 8)
    paths = sg.save(named, tmp_path / "результат", format="sav")
    assert [path.name for path in paths[:2]] == ["rows.sav", "segments.csv"]
    before, was = pyreadstat.read_sav(source, user_missing=True)
    after, now = pyreadstat.read_sav(paths[0], user_missing=True)
    pd.testing.assert_frame_equal(after[list(before)], before)
    for part in (*KEPT, "original_variable_types"):
        assert {k: v for k, v in getattr(now, part).items() if k in before} == getattr(was, part)
    assert segments(after) == segments(fitted.rows)
    first, *others = now.variable_value_labels["segment"].values()
    assert others == named.names[1:]
    assert named.names[0].startswith(first)
    assert 118 <= len(first.encode()) <= 120


def test_one_segment(fitted, tmp_path):
    sg.save_rows(fitted, tmp_path / "two.SAV", segment=2)
    assert segments(pyreadstat.read_sav(tmp_path / "two.SAV")[0]) == [2] * segments(fitted.rows).count(2)


@pytest.mark.parametrize("as_labels", [False, True])
def test_the_model_scores_codes_and_labels_alike(source, fitted, tmp_path, as_labels):
    frame, _ = pyreadstat.read_sav(
        source, user_missing=True, apply_value_formats=as_labels, formats_as_category=False
    )
    frame.to_csv(tmp_path / "rows.csv", index=False)
    fitted.model.save(tmp_path / "model.json")
    model, expected = sg.Model.load(tmp_path / "model.json"), segments(fitted.rows)
    scoring = model.score(tmp_path / "rows.csv")
    assert segments(scoring.rows) == segments(model.assign(frame)) == expected
    assert not scoring.drift.needs_refit
    for as_text in (False, True):
        database = duckdb.connect()
        database.read_csv(str(tmp_path / "rows.csv"), all_varchar=as_text).create("answers")
        assert segments(database.sql(sg.to_sql(model, "answers")).df()) == expected


def test_scored_codes_are_written_with_the_models_labels(source, fitted, tmp_path):
    sg.save_rows(fitted.model.score(pyreadstat.read_sav(source, user_missing=True)[0]), tmp_path / "a.sav")
    _, about = pyreadstat.read_sav(tmp_path / "a.sav", user_missing=True)
    assert about.variable_value_labels["job"] == {1: "Nurse", 2: "Cook", 3: "Driver"}
    assert about.missing_ranges["q1"] == [{"lo": 9, "hi": 9}]


def test_a_model_of_codes_scores_the_sav_file(source):
    codes = pyreadstat.read_sav(source)[0]
    result = sg.analyze(codes, ["q1", "q2", "job", "income"], k_max=3, columns={"job": {"categorical": True}})
    assert segments(result.at(3).model.assign(source)) == segments(result.at(3).rows)


def test_any_table_gets_legal_names_and_keeps_its_headers_as_labels(tmp_path):
    long = "Наскільки ви задоволені " * 8
    table = pd.DataFrame(
        {
            "Total spend": ["$1,200.50", "$3", "$40", "$5"] * 2,
            "total_spend": range(8),
            "2024": ["007", "008"] * 4,
            "with": ["yes", "no"] * 4,
            f"{long}A": ["10 to 14", "5 to 9"] * 4,
            f"{long}B": [f"{'я' * 300}{n}" for n in range(8)],
            f"{long}C": [f"{'z' * 600}{n}" for n in range(8)],
            "%": ["2024-01-31", ""] * 4,
            "card": [str(12345678901234567890 + n) for n in range(8)],
            "price": [*"1234567", "ask"],
        }
    )
    table.to_csv(tmp_path / "a.csv", index=False)
    result = sg.analyze(tmp_path / "a.csv", ["Total spend", "total_spend"], k_max=2).at(2)
    sg.save_rows(result, tmp_path / "a.sav")
    back, about = pyreadstat.read_sav(tmp_path / "a.sav")
    names = list(back)
    assert names[:4] == ["Total_spend_2", "total_spend", "v2024", "with_1"]
    assert len(names) == len(table.columns) + 4
    assert max(len(name.encode()) for name in names) <= 64
    assert about.column_labels[:3] == ["Total spend", None, "2024"]
    assert long.startswith(about.column_labels[4])
    assert back.iloc[0, :5].tolist() == [1200.5, 0, "007", 1, 2]
    assert about.variable_value_labels[names[4]] == {1: "5 to 9", 2: "10 to 14"}
    assert back.iloc[0, 7] == dt.date(2024, 1, 31)
    assert segments(result.model.assign(tmp_path / "a.sav")) == segments(result.rows)
    for at in (5, 6, 8, 9):
        assert back.iloc[:, at].tolist() == table.iloc[:, at].tolist()


def test_worded_answers_are_coded_in_their_order(tmp_path):
    result = sg.analyze(sample_path("survey"), k_max=4).at(4)
    sg.save_rows(result, tmp_path / "a.sav")
    _, about = pyreadstat.read_sav(tmp_path / "a.sav", user_missing=True)
    name = "I_compare_prices_before_I_buy"
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "Don't know"]
    assert about.variable_value_labels[name] == dict(enumerate(scale, 1))
    assert (about.missing_ranges[name], about.variable_measure[name]) == ([{"lo": 6, "hi": 6}], "ordinal")
    assert segments(result.model.assign(tmp_path / "a.sav")) == segments(result.rows)


def test_decimals_are_numbers_unless_they_are_long_ids(tmp_path):
    paid = [Decimal(text) for text in ("9660.62", "0.10", "12.00", "9000.35")]
    frame = pd.DataFrame({"paid": paid, "key": [Decimal(10**20 + n) for n in range(4)]})
    sg.save_rows(sg.analyze(frame, ["paid"]).at(2), tmp_path / "rows.sav")
    found, _ = pyreadstat.read_sav(tmp_path / "rows.sav")
    assert found["paid"].tolist() == [9660.62, 0.1, 12, 9000.35]
    assert found["key"].tolist() == list(map(str, frame["key"]))
