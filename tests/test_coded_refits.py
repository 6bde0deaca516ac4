"""A model whose filter names an answer, on later tables that hold that answer otherwise."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import segmentation as sg
from segmentation.export import reproduce, save_rows

FEATURES = ["visits", "basket"]


@pytest.fixture
def codes():
    rng = np.random.default_rng(0)
    table = {"visits": rng.poisson(5, 90), "basket": rng.gamma(2, 30, 90).round(2)}
    return pd.DataFrame(table | {"plan": rng.integers(1, 4, 90)})


@pytest.fixture
def model(codes, tmp_path):
    labels = {"plan": {1: "Gold", 2: "Family", 3: "Student"}}
    pyreadstat.write_sav(codes, str(tmp_path / "plans.sav"), variable_value_labels=labels)
    return sg.analyze(tmp_path / "plans.sav", FEATURES, where="plan = 'Gold'", k_max=2).at(2).model


def test_every_partition_is_read_with_the_labels(model, codes):
    assert sg.refit(model, dd.from_pandas(codes, npartitions=2)).sizes.sum() == (codes["plan"] == 1).sum()


def test_the_shown_code_repeats_the_refit(model, codes, run):
    codes.to_csv("codes.csv", index=False)
    result = sg.refit(model, "codes.csv").split(1)
    result.recipe.save("recipe.json")
    assert run(reproduce.command(result).replace("\\\n", "").removeprefix("segmentation"))[0] == 0
    assert sg.Model.load("results/model.json").partition == result.model.partition
    repeated = {}
    exec(reproduce.python(result).rpartition("\n")[0], repeated)
    assert repeated["result"].model.partition == result.model.partition


def test_a_text_with_one_value_comes_back_from_spss(codes, tmp_path):
    result = sg.analyze(codes.assign(country="UK"), FEATURES, where="country = 'UK'", k_max=2).at(2)
    save_rows(result.assignment(confidence=False), tmp_path / "rows.sav")
    assert result.model.assign(tmp_path / "rows.sav")["segment2"].tolist() == result.rows["segment"].tolist()
