import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew
from sklearn.preprocessing import StandardScaler

import segmentation as sg


def prepared(frame, **settings):
    """The encoders by column, and the matrix in input order."""
    population = sg.analyze(frame, list(frame), **settings).population
    found = population.prepared()
    return {e.column: e for e in population.preparation().encoders}, found.X[np.argsort(found.index)], found


def test_plain_columns_match_scikit_learn():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(5, 9, (300, 3)), columns=list("abc"))
    assert prepared(frame)[1] == pytest.approx(StandardScaler().fit_transform(frame), abs=1e-9)


def test_a_long_tail_is_logged_by_its_tenth_percentile():
    spend = np.random.default_rng(0).lognormal(5, 1.2, 1000)
    assert skew(spend) > 1
    encoders, X, _ = prepared(pd.DataFrame({"spend": spend}), cap=False)
    assert encoders["spend"].log_unit == pytest.approx(np.percentile(spend, 10), rel=0.01)
    logged = np.log1p(spend / encoders["spend"].log_unit)
    assert X[:, 0] == pytest.approx((logged - logged.mean()) / logged.std(), abs=1e-9)
    assert encoders["spend"].original(X[:, 0]) == pytest.approx(spend)


def test_a_skewed_column_of_narrow_range_is_not_logged():
    assert (
        prepared(pd.DataFrame({"x": 100 + np.random.default_rng(0).exponential(5, 500)}))[0]["x"].log
        == "none"
    )


def test_plain_log_needs_positive_values():
    assert prepared(pd.DataFrame({"x": [1, 10, 100]}), columns={"x": {"log": "plain"}})[1][
        :, 0
    ] == pytest.approx([-(1.5**0.5), 0, 1.5**0.5])
    with pytest.raises(sg.SegmentationError, match="needs positive values"):
        prepared(pd.DataFrame({"x": [0, 10, 100]}), columns={"x": {"log": "plain"}})


def test_half_blank_rows_are_left_out_and_others_get_the_median():
    frame = pd.DataFrame({"a": [1, 2, 9, None, None], "b": [1, 2, 3, 4, None], "c": [5, 3, 4, 2, 1]})
    encoders, X, found = prepared(frame)
    assert (found.rows("left out").tolist(), found.rows("filled").tolist()) == ([4], [3])
    assert encoders["a"].original(X[:, 0]) == pytest.approx([1, 2, 9, 2])
    notes = sg.analyze(frame, list(frame)).at(2).rows["segment_note"]
    assert notes[3:].tolist() == ["Filled in a", "Left out: no value for a and b"]


def test_the_cap_is_four_deviations_of_the_clipped_column():
    values = np.append(np.random.default_rng(0).normal(100, 10, 9999), 9999999)
    encoders, _, found = prepared(pd.DataFrame({"x": values}))
    clipped = values.clip(*np.percentile(values, [0.5, 99.5]))
    assert encoders["x"].high == pytest.approx(clipped.mean() + 4 * clipped.std(), rel=1e-4)
    assert 9999 in found.rows("capped")


@pytest.mark.parametrize(
    ("values", "unknown"),
    [
        ([-1, 0, 3, 7, 40, 12], (-1,)),
        ([-1, 0, 1, 0, 1, -1], ()),
        ([-1, -2, 3, 7, 40, 12], ()),
        ([-3, 0, 3, 7, 4, 9], ()),
    ],
)
def test_minus_one_is_unknown_only_in_a_count(values, unknown):
    assert prepared(pd.DataFrame({"x": values}))[0]["x"].unknown == unknown


def test_a_category_weighs_as_much_as_a_number_and_weights_multiply():
    rng = np.random.default_rng(0)
    kinds = rng.choice([*"abc", "rare", "rarer"], 2000, p=[0.6, 0.3, 0.09, 0.005, 0.005])
    encoders, X, _ = prepared(
        pd.DataFrame({"kind": kinds, "x": rng.random(2000)}), columns={"x": {"weight": 2}}
    )
    assert (encoders["kind"].levels, set(encoders["kind"].pooled)) == (("a", "b", "c"), {"rare", "rarer"})
    assert [X[:, :-1].var(axis=0).sum(), X[:, -1].std()] == pytest.approx([1, 2])


def test_dates_count_days_before_the_stored_reference():
    frame = pd.DataFrame({"seen": ["2024-03-01", "2024-02-28", "2024-01-01", "2024-01-02"]})
    result = sg.analyze(frame, ["seen"]).at(2)
    assert sorted(result.segments["seen (centre)"]) == pytest.approx([1, 59.5])
    january = result.model.assign(pd.DataFrame({"seen": ["2024-01-03"]}))
    assert january["segment"][0] == result.rows["segment"][2]


def test_an_ambiguous_feature_stops_until_it_is_settled(tmp_path):
    path = tmp_path / "prices.tsv"
    path.write_text("price\tsize\n1,234\t1\n2,345\t5\n3,456\t2\n9,999\t7\n")
    with pytest.raises(sg.SegmentationError, match="--decimal"):
        sg.analyze(path)
    for mark, mean in ((".", 4258.5), (",", 4.2585)):
        assert sg.analyze(path, read={"decimal": mark}).at(1).segments["price (centre)"][0] == pytest.approx(
            mean
        )
