"""Filters and derived columns give in a database what they give in Python."""

import os
import random

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify

import segmentation as sg
from segmentation import tables
from segmentation.data import sample_path
from segmentation.export.sql import DIALECTS
from segmentation.features.transforms.shaping import Shaping
from segmentation.sql.building import KNOWN_DIALECTS, Stages

BATCHES = int(os.environ.get("SEGMENTATION_TEST_BATCHES", "2"))
LEAVES = {
    "N": ["a", "b", '"Unit Price"', "big", "0", "2", "-3", "0.5", "1e60", "flag"],
    "T": ["word", "'red'", "'it''s'"],
    "D": ["day", "DATE '2024-02-29'", "CURRENT_DATE"],
    "B": ["flag", "TRUE", "(a > 0)", "(b <= 1)"],
}
FORMS = {
    "N": [
        *(f"({{N}} {sign} {{N}})" for sign in "+-*/%"),
        *(f"{name}({{N}})" for name in ("ABS", "SIGN", "FLOOR", "CEIL", "SQRT", "LN", "EXP", "ROUND")),
        *(f"{name}({{N}}, {{N}})" for name in ("LEAST", "GREATEST", "COALESCE", "NULLIF", "POWER")),
        *(f"{name}({{D}})" for name in ("YEAR", "QUARTER", "MONTH", "DAY")),
        *(
            "(- {N})",
            "ROUND({N}, 1)",
            "ROUND({N}, -1)",
            "LOG10({N})",
            "({D} - {D})",
            "LENGTH({T})",
            "({B} + 0)",
        ),
        *("CASE WHEN {B} THEN {N} END", "CASE WHEN {B} THEN {N} WHEN {B} THEN NULL ELSE {N} END"),
        "CASE {T} WHEN 'red' THEN {N} ELSE 7 END",
    ],
    "T": [
        "LOWER({T})",
        "UPPER({T})",
        "LEFT({T}, 2)",
        "COALESCE({T}, {T})",
        "IF({B}, {T}, {T})",
        "NULLIF({T}, {T})",
    ],
    "D": [
        "({D} + {N})",
        "({D} - {N})",
        "LEAST({D}, {D})",
        "COALESCE({D}, {D})",
        "CASE WHEN {B} THEN {D} END",
    ],
    "B": [
        *(f"({{N}} {sign} {{N}})" for sign in ("<", "<=", "=", "<>", ">", ">=")),
        *("({B} AND {B})", "({B} OR {B})", "(NOT {B})", "({B} = {B})", "({B} IS NOT TRUE)", "({D} < {D})"),
        *("({N} IS NULL)", "({T} IS NOT NULL)", "({N} IN (0, 2, -3))", "({T} NOT IN ('red', 'Blue'))"),
        *("({N} BETWEEN {N} AND {N})", "({T} = {T})", "({T} LIKE 'r_d%')", "({T} NOT ILIKE '%E')"),
        *("({B} IN (TRUE))", "COALESCE({B}, {B})"),
    ],
}


def expression(rng, kind, depth):
    if not depth:
        return rng.choice(LEAVES[kind])
    first, *parts = rng.choice(FORMS[kind]).split("{")
    return first + "".join(expression(rng, part[0], rng.randrange(depth)) + part[2:] for part in parts)


def cells(n=60):
    """Synthetic, as a file would hold it, with a blank in every column."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": rng.integers(-3, 4, n).astype(str),
            "b": rng.choice(["0", "0.5", "-2.5", "1", "0.25", "12.75"], n),
            "Unit Price": [f"${price:,}" for price in rng.integers(0, 3000, n)],
            "big": rng.choice(["1e80", "-3e50", "2e-70", "0", "700"], n),
            "word": rng.choice(["red", "Red", " Blue", "it's", "reddish"], n),
            "day": pd.to_datetime(rng.integers(19000, 21000, n), unit="D").strftime("%d/%m/%Y"),
            "flag": rng.choice(["Yes", "No"], n),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.15)


@pytest.mark.parametrize("seed", range(BATCHES))
def test_random_expressions_agree(database, seed):
    rng, frame = random.Random(seed), cells()
    derive = {f"x{i}": expression(rng, rng.choice("NNNBBTD"), 3) for i in range(40)}
    shaping, dataset = Shaping.fit(tables.read(frame), sg.Recipe(derive=derive))
    stages = Stages(KNOWN_DIALECTS[database.dialect], "_sg_")
    shaping.to_sql(exp.table_("t"), stages, dict.fromkeys(derive, "number"))
    outputs = {name: found.cell for name, found in stages.derived.items()}
    database.load(pa.Table.from_pandas(frame.assign(position=range(len(frame)))), "t")
    found = database.run(stages.select(exp.table_("t"), outputs, keep=True).sql(database.dialect))
    found = found.sort_values("position")
    for name, text in derive.items():
        wanted = dataset.cells[name].to_pylist()
        wanted = [pytest.approx(x, rel=1e-9) if isinstance(x, float) else x for x in wanted]
        assert found[name].tolist() == wanted, text


def test_a_model_filters_and_derives_from_text_as_it_does_in_python(database):
    frame = cells(200).assign(code=np.tile(["3", "8", "-1", "15", "40"], 40))
    derive = {
        "worth": '"Unit Price" * (code + 1)',
        "tenure": "CURRENT_DATE - day",
        "renewal": "day + 365",
        "is_red": "lower(word) = 'red'",
        "band": "CASE WHEN worth > 9000 THEN 'high' ELSE 'low' END",
        "unused": "big * 2",
    }
    features = ["worth", "tenure", "renewal", "is_red", "band", "a"]
    result = sg.analyze(frame, features, derive=derive, where="b >= 0 AND tenure > -9000", k_max=3).at(3)
    found = database.assign(result.model, frame.drop(columns="big"))
    assert found["segment"].tolist() == result.rows["segment"].to_numpy(object, na_value=None).tolist()
    is_filtered = result.rows["segment_note"].str.contains("does not meet", na=False)
    assert 0 < is_filtered.sum() < len(frame)
    assert found["segment_note"][is_filtered].tolist() == result.rows["segment_note"][is_filtered].tolist()

    # A cell that only the library can read must not pass for a blank.
    odd = database.assign(result.model, frame.assign(b="1 1/2"))
    assert odd["segment"].isna().all()
    assert "Left out: SQL cannot read b" in set(odd["segment_note"])
    for dialect in DIALECTS:
        assert sqlglot.parse_one(sg.to_sql(result.model, "t", dialect=dialect), dialect)


def test_transactions_are_filtered_before_and_after_they_are_summed(database):
    rng, n = np.random.default_rng(1), 400
    who = rng.integers(0, 60, n)
    lines = pd.DataFrame(
        {
            "customer": [f"c{i:02}" for i in who],
            "date": pd.to_datetime(rng.integers(19000, 19300, n), unit="D").strftime("%Y-%m-%d"),
            "gross": rng.integers(10, 200, n),
            "tax": rng.integers(0, 9, n),
            "country": rng.choice(["UK", "UK", "France"], n),
            "born": 1950 + who % 40,
        }
    )
    result = sg.analyze(
        lines,
        ["recency", "basket", "age"],
        transactions={"amount": "net"},
        derive={"net": "gross - tax", "age": "2024 - born", "basket": "monetary / frequency"},
        where="country = 'UK' AND frequency >= 3",
        k_max=3,
    ).at(3)
    rows = result.rows.set_index("customer").sort_index()
    found = database.assign(result.model, lines).set_index("customer").sort_index()
    assert rows["segment"].isna().any()
    assert found["segment"].tolist() == rows["segment"].to_numpy(object, na_value=None).tolist()
    assert found["basket"].tolist() == pytest.approx(rows["basket"].tolist())


def test_ordered_answers_count_as_their_scores(database):
    frame = pd.read_csv(sample_path("survey")).head(200)
    first, second = frame.columns[1:3]
    steps = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    scores = frame[[first, second]].map({word: at for at, word in enumerate(steps, 1)}.get).astype(float)
    settings = {"derive": {"both": f'("{first}" + "{second}") / 2'}, "where": f"[{first}] >= 'Neutral'"}
    result = sg.analyze(frame, ["both"], **settings, k_max=3).at(2)
    wanted = scores.mean(axis=1, skipna=False)
    assert result.rows["both"].equals(wanted)
    assert result.rows["segment"].notna().equals((scores[first] >= 3) & wanted.notna())
    found = database.assign(result.model, frame)
    assert found["segment"].tolist() == result.rows["segment"].to_numpy(object, na_value=None).tolist()


def test_snowflake_finds_the_columns_of_an_ordinary_table():
    frame = cells()[["a", "b", "Unit Price"]]
    model = sg.analyze(frame, ["x", "Unit Price"], derive={"x": "a * 2"}, where="b >= 0", k_max=3).at(2).model
    for columns, stored in (((), ["A", "B", "Unit Price"]), (["a"], ["a", "B", "Unit Price"])):
        query = sqlglot.parse_one(sg.to_sql(model, "t", dialect="snowflake", columns=columns), "snowflake")
        # This resolves every name by Snowflake's rules, and raises at one that is not there.
        schema = {"T": {f'"{name}"': "text" for name in stored}}
        found = qualify(query, schema=schema, dialect="snowflake")
        assert found.named_selects == [*stored, "X", "SEGMENT", "SEGMENT_NAME", "SEGMENT_NOTE"]


def test_snowflake_gets_only_the_patterns_functions_and_numbers_that_it_has():
    frame = pd.DataFrame({"a": [1.0, 20, 300, 4000], "day": pd.date_range("2024-01-01", periods=4)})
    model = sg.analyze(frame, ["x", "day"], derive={"x": "log10(log10(a + 10))"}, k_max=2).at(2).model
    query = sg.to_sql(model, "sales$2024", dialect="snowflake")
    assert "(?" not in query and "LOG10(" not in query and query.count("LOG(10, ") == 2
    assert 'FROM "SALES$2024"' in query
    literals = sqlglot.parse_one(query, "snowflake").find_all(exp.Literal)
    assert all(found.is_string or found.name.isdecimal() for found in literals)
    # DuckDB can tell a column's type without a variant.
    translated = sqlglot.transpile(query.replace("TO_VARIANT", ""), "snowflake", "duckdb")[0]
    found = duckdb.connect().register("sales$2024", frame).sql(translated)
    assert found.df()["SEGMENT"].tolist() == model.assign(frame)["segment"].tolist()


def test_the_digits_of_a_stored_number_are_those_of_the_library(database):
    frame = pd.DataFrame({"zip": [10001, 417, None, 94110, 55], "b": [1, 5, 2, 9, 4]})
    model = sg.analyze(frame, ["n", "b"], derive={"n": "length(zip)"}, k_max=2).at(2).model
    assert database.assign(model, frame)["n"].tolist() == [5, 3, None, 5, 2]
