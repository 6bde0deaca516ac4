"""SPSS and Stata files."""

import datetime as dt
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from segmentation import SegmentationError
from segmentation.tables import ReadOptions, limits, read
from segmentation.tables.codes import Declared, codebook_of, decoded

AGREE = {1: "Agree", 2: "Neither", 3: "Disagree", 9: "Don't know"}
NAN = np.nan


def cells(dataset, name):
    return dataset.cells[name].to_pylist()


@pytest.fixture(scope="module")
def sav(tmp_path_factory):
    """Compressed, and without a suffix, as an upload is stored."""
    path = tmp_path_factory.mktemp("опитування") / "дані"
    frame = pd.DataFrame(
        {
            "q1": [1, 2, 3, 9, 22, NAN],
            "q2": [1, 2, 3, 9, 1, 1],
            "owns": [1, 2, 1, 2, 0, 1],
            "ticked": [0, 1, 1, 0, 0, 1],
            "rating": [1, 2, 3, 4, 5, 99],
            "income": [10.5, -1, -7, 30, 40, 50],
            "sex": ["m", "f", "x", "f", "", "m"],
            "zip": ["007", "010", "120", "007", "333", "444"],
            "born": [dt.date(1931, 2, 3), dt.date(2500, 1, 1), None] * 2,
            "sent": pd.to_datetime(["2024-03-01 13:10:05"] * 6),
            "duration": [79.0, 90_000, NAN, 5, 6, 7],
        }
    )
    pyreadstat.write_sav(
        frame,
        path,
        compress=True,
        column_labels={"q1": "Ціна важлива", "q2": "Ціна важлива", "owns": "zip", "rating": "RATING"},
        variable_value_labels={
            "q1": AGREE,
            "q2": AGREE,
            "owns": {1: "Yes", 2: "No"},
            "ticked": {0: "Not selected", 1: "Selected"},
            "rating": {1: "Poor", 5: "Great", 99: "Refused"},
            "sex": {"m": "Man", "f": "Woman"},
        },
        missing_ranges={"q1": [9], "income": [{"lo": -np.inf, "hi": -1}], "sex": ["x"]},
        variable_format={"duration": "TIME8"},
    )
    return path


@pytest.fixture(scope="module")
def survey(sav):
    return read(sav)


def test_labelled_answers_are_words_and_exports_keep_the_codes(survey):
    q1 = survey.column("q1")
    assert (q1.kind, q1.text.to_pylist()) == ("text", ["Agree", "Neither", "Disagree", None, "22", None])
    assert q1.value_labels == {1: "Agree", 2: "Neither", 3: "Disagree"}
    np.testing.assert_array_equal(q1.as_kind("number").values, [1, 2, 3, NAN, 22, NAN])
    assert cells(survey, "q1") == [1, 2, 3, 9, 22, None]
    assert survey.shown("q2").to_pylist()[3] == "Don't know"
    assert survey.column("sex").text.to_pylist() == ["Man", "Woman", None, "Woman", None, "Man"]
    assert survey.frame()["zip"].tolist()[:2] == ["007", "010"]


@pytest.mark.parametrize(
    ("name", "kind", "values"),
    [
        ("owns", "yesno", [1, 0, 1, 0, NAN, 1]),
        ("ticked", "yesno", [0, 1, 1, 0, 0, 1]),
        ("rating", "number", [1, 2, 3, 4, 5, NAN]),
        ("income", "number", [10.5, NAN, NAN, 30, 40, 50]),
    ],
)
def test_values_leave_out_missing_codes(survey, name, kind, values):
    assert survey.column(name).kind == kind
    np.testing.assert_array_equal(survey.column(name).values, values)
    assert None not in cells(survey, name)


def test_dates_and_times(survey):
    assert [survey.column(name).kind for name in ("born", "sent")] == ["date", "date"]
    assert cells(survey, "born")[:3] == [dt.date(1931, 2, 3), dt.date(2500, 1, 1), None]
    assert cells(survey, "sent")[0] == dt.datetime(2024, 3, 1, 13, 10, 5)
    assert cells(survey, "duration")[:3] == ["00:01:19", "25:00:00", None]
    assert survey.column("duration").is_duration


def test_no_question_is_the_name_or_question_of_another_column(survey):
    questions = [survey.column(name).question for name in ("q1", "q2", "owns", "rating")]
    assert questions == ["Ціна важлива (q1)", "Ціна важлива (q2)", "zip (owns)", ""]


@pytest.mark.parametrize(
    ("values", "labels", "is_worded"),
    [
        ([1, 2, 3] * 9 + [-9] * 90 + [0] * 9, {1: "Bus", 2: "Car", 3: "Bike"}, True),
        ([1, 7] * 20 + [4], {1: "Low", 7: "High"}, False),
        ([1, 2, 4, 6, 7], {1: "Low", 4: "Middle", 7: "High"}, False),
        ([0] * 95 + [10, 20, 30, 40, 999], {0: "None", 999: "Refused"}, False),
        ([20, 30, 40, 98, 99], {98: "Don't know", 99: "Refused"}, False),
        ([*range(18, 60), 98, 99], {98: "Weiß nicht", 99: "Keine Angabe"}, False),
        ([0, 1], {0: "Man", 1: "Woman"}, True),
    ],
)
def test_a_scale_or_amount_with_some_labels_stays_a_number(values, labels, is_worded):
    variable = Declared(values=pa.chunked_array([values], pa.float64()), value_labels=labels)
    assert codebook_of(variable).is_worded == is_worded


def test_labels_that_are_numbers_or_repeat_lose_nothing():
    codes = pa.chunked_array([[1.0, 2, 3]])
    numbers = codebook_of(Declared(values=codes, value_labels={1: "0", 2: "1", 3: "2"}))
    for written in (codes, pa.chunked_array([["1", "2.0", "3"]]), pa.chunked_array([["0", "1", "2"]])):
        assert decoded(written, numbers)[0].to_pylist() == ["0", "1", "2"]
    repeated = codebook_of(Declared(values=codes, value_labels={1: "Low", 2: "..", 3: ".."}))
    assert decoded(codes, repeated)[0].to_pylist() == ["Low", ".. (2)", ".. (3)"]


def test_stata(tmp_path):
    frame = pd.DataFrame(
        {
            "trust": pd.Series([1, 2, "a", "b"], dtype=object),
            "pay": pd.Series([-250.5, "a", 3.0, NAN], dtype=object),
            "day": [0.0, 366, NAN, -1],
            "month": [0.0, 13, NAN, -1],
            "moment": [1000.0, NAN, NAN, NAN],
        }
    )
    pyreadstat.write_dta(
        frame,
        tmp_path / "a.dta",
        column_labels={"trust": "Trust in banks"},
        variable_value_labels={"trust": {1: "Low", 2: "High", "a": "Refused"}},
        missing_user_values={"trust": ["a", "b"], "pay": ["a"]},
        variable_format={"day": "%tdDD/NN/CCYY", "month": "%tm", "moment": "%tc"},
    )
    found = read(tmp_path / "a.dta")
    trust, pay = found.column("trust"), found.column("pay")
    assert (trust.question, trust.text.to_pylist()) == ("Trust in banks", ["Low", "High", None, None])
    assert cells(found, "trust") == found.frame()["trust"].tolist() == ["1", "2", ".a", ".b"]
    assert trust.declared.value_labels == {-102: ".b", -101: "Refused", 1: "Low", 2: "High"}
    np.testing.assert_array_equal(pay.values, [-250.5, NAN, 3, NAN])
    assert cells(found, "day") == [dt.date(1960, 1, 1), dt.date(1961, 1, 1), None, dt.date(1959, 12, 31)]
    assert cells(found, "month") == [dt.date(1960, 1, 1), dt.date(1961, 2, 1), None, dt.date(1959, 12, 1)]
    assert cells(found, "moment")[0] == dt.datetime(1960, 1, 1, 0, 0, 1)
    assert (pay.codebook.blanks, pay.codebook.blank_range) == ((".a",), None), (
        "a later file may hold such a number"
    )


def test_old_stata_with_single_precision(tmp_path):
    frame = pd.DataFrame({"share": np.float32([0.1, 0.7]), "town": ["Köln", "Nîmes"]})
    frame.to_stata(tmp_path / "old", version=114, write_index=False)
    found = read(tmp_path / "old")
    assert (cells(found, "share"), cells(found, "town")) == ([0.1, 0.7], ["Köln", "Nîmes"])


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_old_stata_in_another_alphabet(tmp_path, encoding):
    words = "Как вы оцениваете работу нашего магазина" if encoding == "cp1251" else "Köln"
    frame = pd.DataFrame({"said": [words.encode(encoding).decode("latin-1")]})
    frame.to_stata(tmp_path / "old", version=114, write_index=False)
    assert cells(read(tmp_path / "old"), "said") == [words]


def test_a_code_page_is_followed_or_asked_for(tmp_path):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(pd.DataFrame({"town": ["XXXX", "Lviv"]}), path)
    misstated = path.read_bytes().replace(b"XXXX", "Київ".encode("cp1251"))
    path.write_bytes(misstated)
    with pytest.raises(SegmentationError, match="set the encoding"):
        read(path)
    assert cells(read(path, ReadOptions(encoding="cp1251")), "town") == ["Київ", "Lviv"]
    stated = misstated.replace(struct.pack("<i", 65001), struct.pack("<i", 1251))
    path.write_bytes(stated.replace(b"\5\0\0\0UTF-8", b"\6\0\0\0CP1251"))
    assert cells(read(path), "town") == ["Київ", "Lviv"]


@pytest.mark.parametrize("kept", [100, -40])
def test_a_truncated_file_is_refused(sav, tmp_path, kept):
    (tmp_path / "cut.sav").write_bytes(sav.read_bytes()[:kept])
    with pytest.raises(SegmentationError, match=r"cut\.sav is a damaged or incomplete SPSS file"):
        read(tmp_path / "cut.sav")


def test_an_encrypted_file_is_refused(tmp_path):
    (tmp_path / "a.sav").write_bytes(b"\x1c" + bytes(7) + b"ENCRYPTEDSAV\x15" + bytes(200))
    with pytest.raises(SegmentationError, match=r"is encrypted.*without a password"):
        read(tmp_path / "a.sav")


def test_a_file_past_the_limits_is_not_loaded(sav, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    with pytest.raises(SegmentationError, match="limit of 10 cells"):
        read(sav)
