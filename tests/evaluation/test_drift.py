import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.description import findings
from segmentation.evaluation.drift import Baseline, Bins, compare


def customers(n, seed, *, web=0.5):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.normal(45, 10, n),
            "spend": rng.lognormal(4, 1, n),
            "rating": rng.normal(3, 0.8, n).round().clip(1, 5),
            "channel": rng.choice(["web", "shop", "phone"], n, p=[web, 0.8 - web, 0.2]),
        }
    )


def fitted(table, k=4):
    return sg.Model.from_json(sg.analyze(table, list(table), k_max=2).at(k).model.to_json())


@pytest.fixture(scope="module")
def model():
    return fitted(customers(2_000, 0))


def shifted(model, rows):
    return [name for name, shift in model.score(rows).drift.features.items() if shift.has_shifted]


def test_the_index_by_hand():
    before, now = (Bins(counts=counts) for counts in ((500_000, 500_000), (750_000, 250_000)))
    found = compare(*(Baseline(segments=bins, features={}, distance=before) for bins in (before, now)))
    assert found.segments.index == pytest.approx(0.25 * np.log(1.5) + 0.25 * np.log(2), abs=1e-5)
    assert found.segments.now.tolist() == [0.75, 0.25]
    assert (found.needs_refit, found.distance.index) == (True, 0)


@pytest.mark.parametrize(("n", "tries"), [(1, 5), (20, 20), (300, 20), (60_000, 1)])
def test_the_same_population_has_not_drifted(model, n, tries):
    assert not any(model.score(customers(n, seed + 1)).drift.needs_refit for seed in range(tries))


def test_a_close_fit_to_a_small_table_is_not_taken_for_drift():
    rng = np.random.default_rng(0)
    draw = [pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("x") for n in [100] * 20 + [3_000]]
    assert sum(fitted(table, 6).score(draw[-1]).drift.needs_refit for table in draw[:-1]) <= 1


def test_the_fitted_rows_have_not_drifted_from_themselves():
    rng = np.random.default_rng(0)
    for X in (rng.normal(size=(150, 10)), rng.integers(2, size=(2_000, 4)), rng.integers(1, 6, (2_000, 2))):
        table = pd.DataFrame(X).add_prefix("x")
        for k in (3, 10, 16):
            assert not fitted(table, k).score(table).drift.needs_refit


@pytest.mark.parametrize("column", ["age", "spend", "rating"])
@pytest.mark.parametrize("sds", [-0.5, 0.5])
@pytest.mark.parametrize("n", [200, 20_000])
def test_half_an_sd_in_one_feature(model, column, sds, n):
    rows = customers(n, 1)
    rows[column] += sds * rows[column].std()
    assert shifted(model, rows) == [column]


def test_changed_and_new_categories(model):
    assert shifted(model, customers(300, 1, web=0.25)) == ["channel"]
    assert shifted(model, customers(300, 1).replace("phone", "app")) == ["channel"]


@pytest.mark.parametrize("column", ["age", "channel"])
def test_more_blanks(model, column):
    rows = customers(300, 1)
    rows.loc[:44, column] = None
    assert shifted(model, rows) == [column]


@pytest.mark.parametrize("blanks", [90, 300])
def test_blanks_count_even_when_their_rows_are_left_out(blanks):
    rows = customers(300, 1)
    rows.loc[: blanks - 1, "age"] = np.nan
    assert "age" in shifted(fitted(customers(1_000, 0)[["age", "spend"]]), rows)


def test_one_segment_that_grows_is_drift_though_the_index_is_small():
    before, now = Bins(counts=(3_000, 2_500, 821)), Bins(counts=(2_650, 2_220, 1_451))
    found = compare(*(Baseline(segments=bins, features={}, distance=before) for bins in (before, now)))
    assert found.segments.index < 0.1
    assert findings.drift(found, "abc").startswith(
        'The new rows have drifted from the fitted ones in the segments\' shares ("c" went from 13% to 23%)'
    )


def test_few_rows_are_never_called_steady(model):
    for n, reading, words in ((25, "too few to tell", "too few"), (2_000, "steady", "no need to refit")):
        scoring = model.score(customers(n, 1))
        assert {s.reading for s in (scoring.drift.segments, *scoring.drift.features.values())} == {reading}
        assert words in scoring.finding
