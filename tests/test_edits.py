"""Merging and splitting: nobody else moves, and everything describes and repeats the edited result."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import segmentation as sg
from segmentation.export import reproduce
from segmentation.figures import maps, solutions


def blobs(centres, *, n=150, seed=0, spread=1.0):
    X, truth = make_blobs(
        n * np.ones(len(centres), int), centers=centres, cluster_std=spread, random_state=seed
    )
    return pd.DataFrame(X, columns=["width", "height"]), truth


def analysis_of(table, **settings):
    return sg.analyze(table, ["width", "height"], **{"k_max": 3, "restarts": 3} | settings)


def labels(result):
    return result.assignment(confidence=False).segment.astype(int)


def segment_at(result, width, height):
    return int(result.model.assign(pd.DataFrame({"width": [width], "height": [height]}))["segment"][0])


def codes(result):
    return {notice.code: notice.text for notice in result.notices()}


CORNERS = [[0, 0], [0, 20], [20, 0], [20, 20]]


@pytest.fixture(scope="module")
def cloud():
    table = blobs([[0, 0]], n=600)[0]
    return analysis_of(table.assign(big=table["width"] > 1), label="big")


def test_a_merge_joins_the_rows_and_the_others_keep_their_words(cloud):
    before = cloud.at(5).renamed(5, "Mine").noted(3, "Ring them").flagged([2, 4, 5])
    after = before.merged([4, 2])
    assert labels(after).tolist() == [{1: 1, 2: 2, 3: 3, 4: 2, 5: 4}[s] for s in labels(before)]
    assert [after.named[c] for c in (0, 2, 3)] == [before.named[c] for c in (0, 2, 4)]
    assert (after.k, after.model.fitted_k, after.model.flags) == (4, 5, (2, 4))
    assert after.model.edits_in_words() == "Fitted 5 segments, then merged segments 2 and 4."
    X, own = after.prepared.X, after.evidence.labels
    assert after.inertia == pytest.approx(
        sum(((X[own == c] - X[own == c].mean(0)) ** 2).sum() for c in range(4))
    )
    assert after.summary()["silhouette"] == pytest.approx(metrics.silhouette_score(X, own), abs=1e-4)
    rates = after.rows.groupby("segment")["big"].mean()
    assert [score.precision for score in after.label_check().clusters] == pytest.approx(rates.tolist())


def test_a_split_is_k_means_inside_the_segment(cloud):
    before = cloud.at(3).flagged([2])
    after = before.split(2, into=3)
    inside = before.evidence.labels == 1
    assert (after.evidence.labels[~inside] == before.evidence.labels[~inside]).all()
    X, parts = before.prepared.X[inside], after.evidence.labels[inside]
    inertia = sum(((X[parts == c] - X[parts == c].mean(0)) ** 2).sum() for c in (1, 3, 4))
    assert inertia <= KMeans(3, n_init=10, random_state=0).fit(X).inertia_ * 1.005
    assert after.sizes[1] == after.sizes[[1, 3, 4]].max()
    assert after.model.flags == (2, 4, 5)
    assert after.named[1].colour == before.named[1].colour
    assert len(set(after.names)) == len({segment.colour for segment in after.named}) == 5
    assert after.unedited().model.but(flags=None) == cloud.at(3).model


def test_whole_weights_split_as_repeated_rows_do():
    table = blobs(CORNERS, n=30, spread=4)[0].assign(times=np.arange(120) % 3 + 1)
    weighted = analysis_of(table, row_weight="times").at(3).merged([1, 2]).split(1, into=3)
    repeated = (
        analysis_of(table.loc[table.index.repeat(table["times"])]).at(3).merged([1, 2]).split(1, into=3)
    )
    assert np.sort(weighted.shares) == pytest.approx(np.sort(repeated.shares))


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda result: result.merged([2]), "at least two"),
        (lambda result: result.merged([2, 2]), "at least two"),
        (lambda result: result.merged(2), "at least two"),
        (lambda result: result.merged([1, 4]), "no segment 4"),
        (lambda result: result.split(0), "no segment 0"),
        (lambda result: result.split(1, into=1), "2 or more"),
        (lambda result: result.split(1, into=2.5), "2 or more"),
        (lambda result: result.split(1, into=99), "at most 100"),
        (lambda result: result.split(1, into=3), "only 2 distinct rows"),
    ],
)
def test_an_impossible_edit_gets_one_sentence(edit, words):
    table = pd.DataFrame({"width": [0, 1, 10, 11, 20, 21] * 3, "height": [0, 1, 10, 11, 20, 21] * 3})
    with pytest.raises(sg.SegmentationError, match=words):
        edit(analysis_of(table).at(3))


@pytest.mark.parametrize(
    "change",
    [
        {"segments": [1, 9]},
        {"segments": [2, 1]},
        {"segments": [1]},
        {"centres": [[0.0]]},
        {"centres": [[1e200, 0]]},
    ],
)
def test_a_damaged_edit_is_refused(cloud, change):
    fields = json.loads(cloud.at(3).merged([1, 2]).model.to_json())
    fields["edits"][0] |= change
    with pytest.raises(sg.SegmentationError, match="is damaged"):
        sg.Model.from_json(json.dumps(fields))


def test_the_verdict_and_stability_follow_the_edits():
    analysis = analysis_of(blobs(CORNERS)[0])
    five = analysis.at(5)
    mended = five.merged(np.argsort(five.sizes)[:2] + 1)
    assert (five.verdict, mended.verdict) == ("mixed", "distinct")
    assert mended.resampling().stability > five.resampling().stability
    # A round group can be cut in any direction, so its parts do not come back.
    cut = analysis.at(4).split(1)
    assert (cut.verdict, cut.evidence.verdict().stands_apart) == ("mixed", [False, True, True, True, False])
    assert cut.resampling().jaccard[[0, 4]].max() < 0.85 < 0.99 < cut.resampling().jaccard[1:4].min()
    confidence = cut.rows.groupby("segment")["segment_confidence"].mean()
    assert confidence[[1, 5]].max() < 0.95 < confidence[[2, 3, 4]].min()


def test_a_merge_around_another_segment_is_judged_at_its_real_borders():
    result = analysis_of(blobs([[0, 0], [20, 20], [40, 40]])[0]).at(3)
    assert result.merged([segment_at(result, 0, 0), segment_at(result, 40, 40)]).verdict == "distinct"


def test_slices_stay_slices_when_merged(cloud):
    assert {cloud.at(6).merged(pair).verdict for pair in ([1, 2], [3, 4, 6])} == {"slices"}


def test_what_belongs_to_the_plain_fit_says_so(cloud, tmp_path):
    plain, edited = cloud.at(3), cloud.at(3).merged([1, 2]).split(2, into=4)
    assert edited.summary()["restarts"] == plain.summary()["restarts"]
    assert "before merges and splits" in edited.finding("restarts")
    assert "without the merges and splits" in edited.finding("k")
    assert sg.save(edited, tmp_path, format="xlsx")


def test_a_refit_replays_the_edits_on_the_matching_segments():
    centres = [*CORNERS[:3], [20, 17], [20, 25]]
    first = analysis_of(blobs(centres)[0]).at(4)
    first = first.split(segment_at(first, 20, 20))
    first = first.merged([segment_at(first, 0, 0), segment_at(first, 20, 25)])
    first = first.renamed(segment_at(first, 0, 0), "Odd couple")
    table, truth = blobs(centres, seed=1)
    # Other sizes give the fit's segments other numbers.
    kept = (truth == 2) | (np.arange(truth.size) % 3 == 0)
    later = sg.refit(first, table[kept])
    assert metrics.adjusted_rand_score(truth[kept] % 4, labels(later)) == 1
    assert later.names[segment_at(later, 0, 0) - 1] == "Odd couple"
    assert "edits_not_replayed" not in codes(later)
    assert "4 of 4" in later.finding("moves")
    assert later.split(1).succession.table.shape == (4, 5)


def test_a_refit_says_which_edits_it_could_not_replay():
    first = analysis_of(blobs(CORNERS)[0]).at(4)
    first = first.split(gone := segment_at(first, 20, 20))
    table = blobs([[0, 0], [0, 20], [20, 0], [-20, 0]])[0]
    later = sg.refit(first, table)
    assert (later.k, later.model.edits) == (4, ())
    assert f"split segment {gone} into 2, which could not be repeated" in codes(later)["edits_not_replayed"]
    assert "fitted with k = 4" in codes(sg.refit(first, table, k=3))["edits_not_replayed"]


def test_a_near_match_is_offered_its_name_until_it_has_one():
    table = pd.DataFrame({"width": np.arange(300.0), "height": np.arange(300.0)})
    first = analysis_of(table).at(2)
    first = first.renamed(segment_at(first, 0, 0), "Small")
    later = sg.refit(first, table, k=3)
    offered, text = segment_at(later, 0, 0), codes(later)["name_offered"]
    assert "Small" not in later.names
    assert text.startswith(f'Segment {offered} nearly matches the earlier "Small": it holds 67% of that')
    assert "name_offered" not in codes(later.renamed(offered, "Small"))
    assert "name_offered" not in codes(sg.refit(first, table, k=5))


def test_the_shown_python_repeats_the_edits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blobs([[0, 0]], n=200)[0].to_csv("t.csv", index=False)
    result = analysis_of("t.csv").at(4).renamed(4, "Mine").split(2).merged([1, 5]).split(1, into=3)
    exec(reproduce.python(result).rpartition("\n")[0], found := {})
    assert found["result"].model == result.model


def test_the_command_applies_edits_in_the_order_written(run):
    blobs([[0, 0]], n=200)[0].to_csv("t.csv", index=False)
    plain = sg.analyze("t.csv", k_max=3).at(4)
    for words, expected in (
        ("--merge 2+4 --split 2=3", plain.merged([2, 4]).split(2, into=3)),
        ("--split 2=3 --merge=2+4", plain.split(2, into=3).merged([2, 4])),
        ("--split 1 --merge 2+3+5 --split 2=2", plain.split(1).merged([2, 3, 5]).split(2)),
    ):
        run(f"fit t.csv --k 4 --k-max 3 {words} --out first")
        assert sg.Model.load("first/model.json") == expected.model
    run("fit t.csv --from-model first/model.json --out again")
    assert sg.Model.load("again/model.json").partition == expected.model.partition
    for words, remedy in (("--merge 2", "as in 2+4"), ("--split 1+2", "as in 1=2")):
        status, _, errors = run(f"fit t.csv {words}")
        assert status and remedy in errors


def test_solutions_are_compared_row_for_row(cloud):
    first, table = cloud.at(4).merged([1, 2]), cloud.dataset.frame()
    other = sg.analyze(table, ["height"], where="width > -1", k_max=2).at(2)
    found = sg.compare(first, other)
    a, b = labels(first), labels(other)
    assert found["k"].tolist() == [3, 2]
    assert found["rows"].tolist() == [600, (table["width"] > -1).sum()]
    assert found["agreement"].tolist() == pytest.approx([1, metrics.adjusted_rand_score(a[b > 0], b[b > 0])])
    rates = first.rows.groupby("segment")["big"].mean() / table["big"].mean()
    assert found["lift"].tolist() == pytest.approx([rates.max(), np.nan], nan_ok=True)
    on_one_table = cloud.revised(other.recipe).at(2)
    assert sg.compare(first, on_one_table)["agreement"].tolist() == found["agreement"].tolist()
    (shown,) = solutions.who_goes_where.blocks(first, other=other, titles=("A", "B"))
    assert shown.header[-1].text == "Left out"
    counts = [[cell.value for cell in row[1:]] for row in shown.rows]
    assert counts == pd.crosstab(a, b)[[1, 2, 0]].to_numpy().tolist()
    assert solutions.finding(first, first, ("A", "B")) == '"A" and "B" have the same segments.'
    with pytest.raises(sg.SegmentationError, match="not a Model"):
        sg.compare(first, other.model)


def test_solutions_of_other_rows_have_no_agreement(cloud):
    other = sg.analyze(pd.DataFrame({"age": range(50), "spend": np.arange(50) % 7}), k_max=2).at(2)
    assert np.isnan(sg.compare(cloud.at(2), other)["agreement"][1])
    assert "segment different rows" in solutions.finding(cloud.at(2), other, ("A", "B"))


def test_edits_hold_across_partitions():
    pytest.importorskip("dask.dataframe")
    import dask.dataframe as dd

    table = blobs(CORNERS, spread=4)[0]
    result = analysis_of(dd.from_pandas(table, npartitions=3)).at(4).merged([1, 2]).split(1, into=3)
    found = result.rows.compute()["segment"]
    assert found.tolist() == result.model.assign(table)["segment"].tolist()
    assert result.sizes.tolist() == found.value_counts().sort_index().tolist()
    assert result.k == 5


def test_the_badge_of_a_merged_segment_stands_on_its_own_rows():
    table = blobs([[0, 0], [20, 20], [40, 40]])[0]
    plain = analysis_of(table).at(3)
    result = plain.merged([segment_at(plain, 0, 0), segment_at(plain, 40, 40)])
    *dots, badges = maps.segment_map(result)["data"]
    for cluster, x in enumerate(badges["x"]):
        assert np.abs(dots[cluster]["x"] - x).min() < np.ptp(badges["x"]) / 20


def test_a_comparison_says_where_one_name_has_two_expressions():
    table = blobs(CORNERS, n=20)[0]
    first, second = (
        sg.analyze(table, ["width", "area"], derive={"area": text}, k_max=2).at(2)
        for text in ("width * height", "height * height")
    )
    said = str(list(solutions.at_a_glance.blocks(first, other=second, titles="AB")))
    assert '"area" is width * height in "A", and height * height in "B".' in said
