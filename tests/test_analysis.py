import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import (
    adjusted_rand_score,
    confusion_matrix,
    precision_score,
    recall_score,
    silhouette_score,
)

import segmentation as sg
from segmentation import engine
from segmentation.core import progress
from segmentation.data import SAMPLES, sample_path, synthetic

pytestmark = pytest.mark.own_refits

SIX = pd.DataFrame({"x": [1, 1, 2, 8, 8, 9], "y": [1, 2, 1, 8, 9, 8]})


@pytest.fixture(scope="module")
def demo():
    return sg.analyze(sample_path("phones"), ["price", "year"], "fraud")


def test_worked_example():
    summary = sg.analyze(SIX, scale=False).at(2).summary()
    assert summary["inertia"] == pytest.approx(8 / 3)
    assert sorted(s["centre"]["x"] for s in summary["segments"]) == pytest.approx([4 / 3, 25 / 3])


def test_figures_match_scikit_learn(demo):
    result = demo.at(3)
    summary, rows, X = result.summary(), result.rows.dropna(subset="segment"), result.evidence.X
    assert summary["inertia"] <= KMeans(3, n_init=50, random_state=0).fit(X).inertia_ * (1 + 1e-9)
    assert summary["silhouette"] == pytest.approx(silhouette_score(X, result.evidence.labels), abs=1e-5)
    assert summary["label"]["ari"] == pytest.approx(adjusted_rand_score(rows["fraud"], rows["segment"]))
    for found in summary["label"]["segments"]:
        pair = rows["fraud"], (rows["segment"] == found["segment"]).astype(int)
        assert [found["precision"], found["recall"]] == pytest.approx(
            [precision_score(*pair), recall_score(*pair)]
        )
    assert [s["size"] for s in summary["segments"]] == rows["segment"].value_counts().tolist()
    assert [row["k"] for row in summary["sweep"]] == list(range(1, 11))
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary


def test_the_demo_shows_what_real_boards_show(demo):
    summary = demo.at(3).summary()
    assert (summary["rows_read"], summary["rows_segmented"]) == (1200, 1100)
    assert [notice.code for notice in demo.at(3).notices("indices")] == ["indices_disagree"]
    assert "indices_disagree" not in {notice["code"] for notice in summary["notices"]}
    assert summary["restarts"]["solutions"] > 1
    assert max(segment["precision"] for segment in summary["label"]["segments"]) < 0.25
    unscaled = demo.revised(demo.recipe.but(scale=False)).at(3)
    assert unscaled.evidence.sizes[-1] < 10
    assert {"unscaled", "tiny_segment"} <= {notice.code for notice in unscaled.notices()}


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_come_from_their_generator(name):
    pd.testing.assert_frame_equal(pd.read_csv(sample_path(name)), synthetic.tables()[name], check_dtype=False)


def test_shill_bidders_are_found(reference):
    result = sg.analyze(reference / "business/shill_bidding.csv", label="Class", k_max=3).at(3)
    assert not any(name.endswith("_ID") for name in result.summary()["features"])
    assert ((result.segments["precision"] >= 0.75) & (result.segments["recall"] >= 0.9)).any()


def test_rows_keep_the_frame_and_never_overwrite_segment():
    frame = SIX.assign(segment=list("aabbcc"), zip=["007"] * 6).set_axis([5, 5, 3, 2, 1, 0])
    before = frame.copy()
    rows = sg.analyze(frame).at(2).rows
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(rows[list(frame)], before)
    assert rows["segment2"].tolist() in ([1, 1, 1, 2, 2, 2], [2, 2, 2, 1, 1, 1])


def test_results_do_not_depend_on_what_is_asked_first(demo):
    other = sg.analyze(sample_path("phones"), ["year", "price"], "fraud")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: other.at(k).summary(), [12, 7, 4, 4]))
    assert other.at(4).summary() == demo.at(4).summary()


def test_a_new_label_or_name_fits_nothing(demo, monkeypatch):
    demo.at(3).summary()
    monkeypatch.setattr(engine, "fit", None)
    result = demo.revised(demo.recipe.but(label="city", positive="Lviv")).at(3).renamed(1, "Mine")
    assert result.summary()["label"]["positive"] == "Lviv"
    assert set(result.rows.query("segment == 1")["segment_name"]) == {"Mine"}


def test_cancelled_work_can_be_resumed(demo):
    analysis = sg.analyze(sample_path("phones"), ["price", "year"], "fraud")
    watcher = progress.Watcher(lambda step, _: watcher.stop.set() if "k = 4" in step else None)
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        analysis.at()
    assert analysis.sweep.equals(demo.sweep)


def test_share_of_a_total(demo):
    result = demo.revised(demo.recipe.but(total="price")).at(3)
    sums = result.rows.groupby("segment")["price"].sum()
    assert result.segments["price (share of total)"].tolist() == pytest.approx((sums / sums.sum()).tolist())


def test_the_input_is_never_written_over(tmp_path):
    SIX.to_csv(tmp_path / "rows.csv", index=False)
    result = sg.analyze(tmp_path / "rows.csv").at(2)
    for write in (
        lambda: sg.save(result, tmp_path),
        lambda: sg.save_rows(result.assignment(), tmp_path / "rows.csv"),
    ):
        with pytest.raises(sg.SegmentationError, match="overwrite"):
            write()
    assert pd.read_csv(tmp_path / "rows.csv").equals(SIX)


def test_flagging_chosen_segments(demo):
    result = demo.at(3)
    rows = result.rows.dropna(subset="segment")
    (cleared, alarms), (missed, caught) = confusion_matrix(
        rows["fraud"], rows["segment"].isin([1, 3]).astype(int)
    )
    found = result.summary(flagged=[3, 1])["label"]["flagged"]["confusion"]
    assert found == {"caught": caught, "false_alarms": alarms, "missed": missed, "cleared": cleared}


def test_typos_and_collectors_head_the_unusual_rows(demo):
    oddest = demo.at(3).unusual[:7]
    assert set(oddest["id"]) == set(pd.read_csv(sample_path("phones")).nlargest(7, "price")["id"])
    assert set(oddest.dropna(subset="segment_note")["segment_unusual_in"]) == {"price"}


def test_one_of_many_equally_good_cuts_is_called_unstable(demo):
    cloud = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 8)))
    assert "change when rows are resampled" in sg.analyze(cloud, k_max=2).at(12).finding("stability")
    assert "come back when rows are resampled" in demo.at(3).finding("stability")


def test_notebooks_get_escaped_html():
    result = sg.analyze(SIX.rename(columns={"x": "<img src=x>"})).at(2)
    for shown in (result._repr_html_(), sg.Analysis(result.population)._repr_html_()):
        assert "&lt;img src=x&gt;" in shown
        assert "<img" not in shown


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: sg.analyze(SIX, ["z"]), "z"),
        (lambda: sg.analyze(SIX, ["x", "y"], "y"), "both the label and a feature"),
        (lambda: sg.analyze(SIX).at(7), "at most 6"),
        (lambda: sg.analyze(SIX).at(0), "from 1 to 100"),
        (lambda: sg.analyze(SIX, restarts=0), "restarts"),
        (lambda: sg.analyze(SIX, colour="red"), "colour"),
        (lambda: sg.analyze(SIX[:1]), "No column|Under two rows"),
        (lambda: sg.analyze(SIX.assign(c=1), ["c"]), "are the same"),
        (lambda: sg.analyze(SIX.assign(c=np.nan), ["x", "c"]), "no values"),
        (lambda: sg.analyze(SIX.assign(c=[1e300, 1, 2, 3, 4, 5])), "too large"),
        (lambda: sg.analyze(SIX.assign(c=list("aabbcc")), label="c", positive="d"), "no class"),
        (lambda: sg.analyze(SIX).at(2).renamed(1, "A").renamed(2, "A"), "already called"),
    ],
)
def test_bad_input(call, said):
    with pytest.raises(sg.SegmentationError, match=said):
        call()


@pytest.mark.parametrize("k", [1, 2, 6])
@pytest.mark.parametrize("label", [[1] * 6, [0] * 6, [1, None, 0, None, 0, 0], list("abcabc")])
def test_extremes_of_k_and_odd_labels(k, label):
    result = sg.analyze(SIX.assign(outcome=label), label="outcome").at(k)
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert summary["label"]["rows"] == pd.Series(label).count()
    assert result.segments["size"].sum() == 6
