import json
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import segmentation as sg
from segmentation.cli import app
from segmentation.data import sample_path
from segmentation.typing_tool import workbook

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def ratings(rows, seed):
    """Twenty items on three attitudes, in no natural groups; a weight that favours one attitude."""
    rng, loadings = np.random.default_rng(seed), np.random.default_rng(99).normal(0, 0.6, (3, 20))
    attitudes = rng.normal(size=(rows, 3))
    codes = np.rint(2 + attitudes @ loadings + rng.normal(0, 0.8, (rows, 20))).clip(0, 4).astype(int)
    frame = pd.DataFrame(np.array(AGREEMENT)[codes]).add_prefix("item ")
    frame = frame.mask(rng.random(frame.shape) < 0.02)
    return frame.assign(weight=np.exp(0.5 * attitudes[:, 0]))


def fitted(frame, k=4, **settings):
    return sg.analyze(frame, k_max=k, restarts=2, **settings).at(k)


@pytest.fixture(scope="module")
def survey():
    return fitted(ratings(900, 0), row_weight="weight")


def agreement(result, tool, fresh):
    short = tool.assign(fresh[tool.questions])
    is_same = short["segment"].fillna(0) == result.model.assign(fresh)["segment"]
    return np.average(is_same, weights=fresh["weight"]), short["segment_confidence"]


@pytest.mark.parametrize("change", ["none", "centred", "merged", "split"])
def test_the_stated_accuracy_holds_on_fresh_rows(survey, change):
    result = {
        "none": lambda: survey,
        "centred": lambda: fitted(ratings(900, 0), row_weight="weight", centre_answers=True),
        "merged": lambda: survey.merged([1, 4]),
        "split": lambda: survey.split(1, into=2),
    }[change]()
    tool, fresh = result.typing_tool(6), ratings(5000, 1)
    accuracy, chances = agreement(result, tool, fresh)
    assert len(set(tool.questions)) == 6
    assert tool.accuracy == pytest.approx(accuracy, abs=0.04)
    assert np.average(chances.fillna(0), weights=fresh["weight"]) == pytest.approx(accuracy, abs=0.04)
    assert tool.accuracy > tool.baseline + 0.15
    assert tool.baseline == result.shares.max()
    assert np.diag(tool.confusion) @ result.shares == pytest.approx(tool.accuracy)


def test_choosing_among_many_useless_questions_earns_no_accuracy():
    def noise(rows, seed):
        return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 40))).add_prefix("x")

    result = fitted(noise(300, 0), 3)
    tool = result.typing_tool(5)
    on_fresh = agreement(result, tool, noise(3000, 1).assign(weight=1))[0]
    on_own = agreement(result, tool, noise(300, 0).assign(weight=1))[0]
    assert tool.accuracy == pytest.approx(on_fresh, abs=0.05)
    assert tool.accuracy < on_own - 0.05


def test_it_finds_the_questions_that_matter_and_passes_over_a_copy():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 400)) * 6 + rng.normal(size=(2, 400))
    frame = pd.DataFrame(rng.normal(size=(400, 4))).add_prefix("noise")
    frame = frame.assign(a=a, a_again=a + rng.normal(0, 2, 400), b=b, b_again=b + rng.normal(0, 2, 400))
    tool = fitted(frame).typing_tool(2)
    assert (sorted(tool.questions), tool.accuracy > 0.95) == (["a", "b"], True)


def test_the_order_of_rows_and_the_unit_of_weights_change_nothing(survey):
    frame = ratings(900, 0)[::-1]
    other = fitted(frame.assign(weight=frame["weight"] * 1234.5), row_weight="weight").typing_tool(5)
    assert other.questions == survey.typing_tool(5).questions
    assert other.accuracy == pytest.approx(survey.typing_tool(5).accuracy)


def test_it_takes_the_latest_names_and_needs_no_column_of_a_filter():
    frame = pd.read_csv(sample_path("customers"))
    derive = {"food": "spend_groceries + spend_deli", "unused": "birth_year + 1"}
    result = fitted(frame, features=["food", "income", "visits"], derive=derive, where="region != 'North'")
    result.typing_tool(3)
    tool = result.renamed(1, "Ours").typing_tool(3)
    raw = tool.assign(frame[["spend_groceries", "spend_deli", "income", "visits"]])
    direct = tool.assign(frame[["income", "visits"]].assign(food=frame.eval(derive["food"])))
    assert raw["segment_name"].tolist() == direct["segment_name"].tolist()
    assert set(raw["segment_name"].dropna()) == {"Ours", *result.names[1:]}


def test_mistakes_get_a_sentence(survey, tmp_path):
    tool = survey.typing_tool(3)
    for act, words in [
        (lambda: survey.typing_tool(0), "from 1 to 20"),
        (lambda: survey.typing_tool(2.5), "whole number"),
        (lambda: sg.Analysis(survey.population).at(1).typing_tool(3), "two or more"),
        (lambda: tool.assign(ratings(5, 1)[tool.questions[1:]]), tool.questions[0]),
        (lambda: tool.save(tmp_path / "typing.csv"), r"\.xlsx"),
    ]:
        with pytest.raises(sg.SegmentationError, match=words):
            act()
    assert len(survey.typing_tool(99).questions) == 20


def test_eight_of_the_phone_survey(reference):
    assert sg.analyze(reference / "surveys/phone.sav", k_max=4).at(4).typing_tool(8).accuracy >= 0.78


def mixed(rows, seed):
    rng = np.random.default_rng(seed)
    lean = rng.normal(size=rows)

    def pick(options):
        at = (len(options) * (0.5 + 0.2 * lean + rng.normal(0, 0.2, rows))).clip(0, len(options) - 1)
        return np.array(options, object)[at.astype(int)]

    return pd.DataFrame(
        {
            "spend": np.exp(4 + lean + rng.normal(size=rows)).round(2),
            "age": np.where(rng.random(rows) < 0.05, -1, rng.normal(45, 9, rows).round()),
            "price": np.exp(rng.normal(3, 0.5, rows)).round(2),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), unit="D"),
            "=owns": pick(["no", "yes"]),
            "plan": pick(["=1+1", "a*", "A*", 'say "hi"', "1-2", "007"]),
            "likes": pick(AGREEMENT),
            "wants": pick(AGREEMENT),
            "needs": pick(AGREEMENT),
        }
    )


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice's soffice on PATH")
def test_the_recalculated_workbook_agrees_with_python(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "RESPONDENTS", 160)
    frame = mixed(600, 0)
    result = fitted(frame, 5, features=list(frame), columns={"price": {"log": "plain"}})
    tool = result.merged([1, 5]).renamed(1, "=HYPERLINK(1)").typing_tool(9)
    tool.save(tmp_path / "typing.xlsx")
    rng, answers = np.random.default_rng(1), mixed(150, 1).astype(object)
    odd = {
        "spend": [1e9, -5.0, 0, "12.5", "1,20,000", "lots", "n/a"],
        "age": [500, -1, " 33 ", "old"],
        "price": [0, -3],
        "joined": ["never", pd.Timestamp("2031-05-06 13:00")],
        "=owns": ["Y", "TRUE", 0, "perhaps", " No"],
        "plan": ["abc", "a?", 'SAY "HI"', "n/a", " a* "],
        "likes": ["AGREE", "agree\xa0", "Don't know", "sort of", 4, 17],
    }
    for name, cells in odd.items():
        answers.loc[rng.choice(150, 6 * len(cells), replace=False), name] = cells * 6
    answers = answers.mask(rng.random(answers.shape) < np.linspace(0, 0.6, 150)[:, None], None)[
        tool.questions
    ]

    book = openpyxl.load_workbook(tmp_path / "typing.xlsx")
    many, one = book[workbook.MANY], book[workbook.ONE]
    assert [cell.value for cell in many[2][1:10]] == tool.questions
    assert len(one.data_validations.dataValidation) == 9
    places = [(many, row + 3, at + 2) for row in range(150) for at in range(9)]
    places += [(one, 6 + at, 2) for at in range(9)]
    for (sheet, row, column), value in zip(places, [*answers.values.ravel(), *answers.iloc[0]], strict=True):
        cell = sheet.cell(row, column, value)
        if isinstance(value, str):
            cell.data_type = "s"
    book.save(tmp_path / "filled.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "filled.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=200)

    book = openpyxl.load_workbook(tmp_path / "out/filled.xlsx", data_only=True)
    found = pd.DataFrame(book[workbook.MANY].iter_rows(3, 162, 11, 14, values_only=True)).replace("", None)
    expected = tool.assign(answers)
    assert found[0][:150].fillna(0).tolist() == expected["segment"].fillna(0).tolist()
    assert found[1][:150].fillna("").tolist() == expected["segment_name"].fillna("").tolist()
    np.testing.assert_allclose(found[2][:150].astype(float), expected["segment_confidence"], atol=1e-7)
    assert found[150:].isna().all(axis=None)
    assert set(expected["segment"].fillna(0)) == {0, 1, 2, 3, 4}
    assert found[3].str.contains("not understood").any()
    assert book[workbook.ONE]["B17"].value == expected["segment_name"][0]


def test_the_command_line_writes_it_beside_the_other_files(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "RESPONDENTS", 10)
    arguments = ["fit", str(sample_path("survey")), "--k", "4", "--k-max", "4", "--typing-tool", "5"]
    run = CliRunner().invoke(app, [*arguments, "--json", "--out", str(tmp_path)])
    found = json.loads(run.stdout)["typing_tool"]
    form = openpyxl.load_workbook(tmp_path / "typing.xlsx", read_only=True)[workbook.ONE]
    assert [form.cell(row, 1).value for row in range(6, 11)] == found["questions"]
    assert form["A2"].value == found["finding"]
