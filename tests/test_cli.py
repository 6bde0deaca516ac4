import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import segmentation as sg
from segmentation.data import sample_path
from segmentation.export import reproduce


def test_fit_writes_the_files_and_prints_the_summary(run, tmp_path):
    code, out, _ = run("fit phones.csv --label fraud --k 3 --k-max 4 --out results --json")
    assert code == 0
    assert json.loads(out) == sg.analyze("phones.csv", label="fraud", k_max=4).at(3).summary()
    assert {path.name for path in (tmp_path / "results").iterdir()} == {
        "rows.csv",
        "segments.csv",
        "summary.json",
        "model.json",
        "report.html",
        ".segmentation-fit.json",
    }

    assert run("assign results/model.json phones.csv --out scored.csv")[0] == 0
    assert pd.read_csv("scored.csv")["segment"].equals(pd.read_csv("results/rows.csv")["segment"])
    assert "listings" in run("sql results/model.json --table listings --dialect postgres")[1]
    assert '"segment2"' in run("sql results/model.json --table listings --column Segment")[1]


def test_a_recipe_and_a_model_repeat_a_fit(run):
    first = run(
        "fit phones.csv --k 3 --k-max 3 --weight price=2 --name 1=Core --save-recipe r.json --out a --json"
    )[1]
    assert run("fit phones.csv --k 3 --name 1=Core --recipe r.json --json")[1] == first
    again = json.loads(run("fit phones.csv --from-model a/model.json --json")[1])
    assert again["segments"] == json.loads(first)["segments"]


def test_the_reproducing_code_reproduces(run):
    columns = {
        "price": {"weight": 1.5, "log": "plain", "cap": False, "unknown": [95000, -1], "alias": "cost = 'x'"},
        "year": {"categorical": True},
        "city": {"role": "ignored"},
    }
    settings = {
        "columns": columns,
        "k_max": 3,
        "seed": 4,
        "cap": False,
        "init": "random",
        "read": {"separator": ","},
    }
    result = sg.analyze(
        "phones.csv", ["price", "year"], "condition", positive="worn", total="price", **settings
    )
    result = result.at(3).renamed(2, "-O'Brien $x").noted(1, "a = b")
    line = reproduce.command(result).replace("\\\n", "").removeprefix("segmentation")
    assert run(line)[0] == 0
    assert sg.Model.load("results/model.json") == result.model
    scope = {}
    exec(reproduce.python(result), scope)
    assert scope["result"].model == result.model


def test_the_command_is_quoted_for_powershell_on_windows(run, monkeypatch):
    monkeypatch.setattr(reproduce, "ON_WINDOWS", True)
    result = sg.analyze("phones.csv", ["price"], k_max=2).at(2).renamed(1, "O'Brien’s $x").noted(2, "1.50")
    assert reproduce.command(result).replace(" `\n ", "") == (
        "segmentation fit phones.csv --feature price --k 2 --k-max 2 --name '1=O''Brien’’s $x' "
        "--note '2=1.50' --out results"
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (
            "--k-max 500",
            '"Largest k to compare" (--k-max) cannot be 500: set it to a whole number from 2 to 100.',
        ),
        ("--alias price=year", 'Two columns would be called "year"'),
        ("--alias price=x --alias city=x", 'Two columns would be called "x"'),
    ],
)
def test_a_bad_setting_is_named_in_words(run, options, said):
    status, _, errors = run(f"fit phones.csv {options}")
    assert status == 2
    assert said in errors


def test_padded_names_and_roles_over_a_recipe(run):
    out = run(
        "fit phones.csv --feature ' price ' --feature year --label 'fraud ' --k-max 2 --save-recipe "
        "r.json --json"
    )[1]
    assert json.loads(out)["features"] == ["year", "price"]
    assert json.loads(run("fit phones.csv --recipe r.json --role year=ignored --json")[1])["features"] == [
        "price"
    ]


def test_yes_no_columns_in_one_option(run):
    out = run("fit phones.csv --label fraud --yes-no --k 2 --json")[1]
    assert json.loads(out)["features"] == ["new_account", "asks_prepayment"]


@pytest.mark.parametrize(
    ("content", "line", "said"),
    [
        ("", "fit bad.csv", "empty"),
        ("price,year\n", "fit bad.csv", "row"),
        ("id,kind\n1,a\n2,a\n", "fit bad.csv", "No column"),
        ("a,b\n1,1\n1,1\n5,6\n7,9\n", "fit bad.csv --k 4", "at most 3"),
        ("", "fit missing.csv", "missing.csv"),
        ("", "fit phones.csv --feature prise", "price"),
        ("", "fit phones.csv --feature fraud --label fraud", "both the label and a feature"),
        ("", "fit phones.csv --weight price", "NAME=VALUE"),
        ("", "fit phones.csv --unknown price=9,999", "semicolon"),
        ("", "fit phones.csv --weight price=heavy", "weight"),
        ("", "fit phones.csv --k 2 --save-recipe phones.csv", "overwrite"),
        ("{}", "assign bad.csv phones.csv --out scored.csv", "not a segmentation model"),
        ("{}", "assign bad.csv phones.csv --out phones.csv", "overwrite"),
    ],
)
def test_bad_input_is_one_sentence_and_exit_2(run, tmp_path, content, line, said):
    (tmp_path / "bad.csv").write_text(content)
    code, out, error = run(line)
    assert (code, out, error.strip().count("\n")) == (2, "", 0)
    assert said in error
    assert (tmp_path / "phones.csv").read_bytes() == sample_path("phones").read_bytes()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--out .", "holds report.html, which an earlier run did not write"),
        ("--out report.html/results", "Could not write report.html/results"),
        ("--out report.html", "report.html is a file; name a folder"),
        ("--save-recipe report.html/r.json", "Could not write report.html/r.json"),
        ("--out new --save-recipe new/model.json", "give --save-recipe another name"),
    ],
)
def test_the_outputs_are_checked_before_the_table_is_read(run, tmp_path, monkeypatch, options, said):
    monkeypatch.setattr("segmentation.analysis.open_table", None)
    (tmp_path / "report.html").write_text("mine")
    code, _, error = run(f"fit phones.csv {options}")
    assert (code, error.count("\n")) == (2, 1)
    assert said in error
    assert {path.name for path in tmp_path.iterdir()} == {"phones.csv", "report.html"}
    assert (tmp_path / "report.html").read_text() == "mine"


def test_help_loads_no_heavy_library():
    code = (
        "import sys, segmentation.cli, dashboard.cli; print({'pandas', 'numpy', 'numba', 'sklearn', "
        "'dash'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_cyrillic_survives_an_ascii_locale(tmp_path):
    pd.read_csv(sample_path("phones")).rename(columns={"price": "ціна"}).to_csv(
        tmp_path / "дані.csv", index=False
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    line = [sys.executable, "-m", "segmentation", "fit", "дані.csv", "--k-max", "2", "--out", "out"]
    assert "ціна" in subprocess.check_output(line, cwd=tmp_path, env=ascii_only).decode()
    assert "ціна" in sg.Model.load(tmp_path / "out/model.json").recipe.features
