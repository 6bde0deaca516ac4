from collections import Counter

import pytest
from sklearn.datasets import load_wine

import segmentation as sg
from segmentation.description import findings
from segmentation.evaluation.borders import Border
from segmentation.evaluation.choosing import Candidate, Suggestion, elbow, suggest
from segmentation.evaluation.verdict import Verdict


@pytest.mark.parametrize(
    ("inertias", "k"),
    [
        ([308.375, 153.1667, 3.1667, 2.3333], 3),
        ([400, 150, 90, 80, 72], 3),
        ([2200, 1069, 803, 573, 480, 410, 360, 320, 290, 265], 4),
    ],
)
def test_the_elbow_range_holds_the_worked_value(inertias, k):
    found = elbow(inertias)
    assert found.low <= k <= found.high <= found.low + 3


@pytest.mark.parametrize("inertias", [[5, 1], [3, 2, 1], [0, 0, 0]])
def test_a_straight_line_has_no_elbow(inertias):
    assert elbow(inertias) is None


def suggested(stabilities, groups=None):
    """For k from 2, with the elbow at 3; `groups` says how many groups each k is cut from."""
    ks = range(2, len(stabilities) + 2)
    rows = [Candidate(k, max(4 - k, 1) ** 2, 0, 0, 0, s, 9) for k, s in zip(ks, stabilities, strict=True)]
    verdicts = [
        Verdict(k, tuple(Border(c - 1, c, *((0.1, 9) if c < found else (1.3, 0))) for c in range(1, k)), 1)
        for k, found in zip(ks, groups or [1] * len(ks), strict=True)
    ]
    found = suggest([Candidate(1, 20, None, None, None, None, 9), *rows], verdicts)
    return found.k, found.reason, found.runners_up


def test_the_largest_k_with_no_plain_cut_wins_however_stable():
    assert suggested([1, 1, 0.7, 1], [2, 3, 4, 4]) == (4, "natural", (3, 2))
    assert suggested([1, 1, 1, 1], [2, 2, 2, 2]) == (2, "natural", (3, 4))


def test_two_groups_that_hold_smaller_ones_are_passed_over_and_not_recommended():
    assert suggested([1, 1, 0.5, 1], [2, 1, 3, 3]) == (3, "stable", (5,))


def test_among_slices_the_stable_k_nearest_the_elbow_wins():
    assert suggested([1, 0.9, 1, 1]) == (3, "stable", (4, 2))
    assert suggested([1, 0.79, 0.8, 1]) == (4, "stable", (2, 5))
    assert suggested([1, 0.5, 0.5, 0.5]) == (2, "stable", ())
    assert suggested([0.4, 0.5, 0.7, 0.6]) == (4, "least unstable", ())


@pytest.mark.parametrize(
    ("stabilities", "k", "runners_up", "in_doubt"),
    [
        ([1, 0.78, 0.9, 0.9], 4, (3, 2), 3),
        ([1, 0.82, 0.9, 0.9], 3, (4, 2), 3),
        ([1, 0.75, 0.9, 0.9], 4, (2, 5), None),
        ([1, 0.85, 0.79, 0.81], 3, (2, 5), None),
    ],
)
def test_a_choice_that_turns_on_an_uncertain_stability_says_so(stabilities, k, runners_up, in_doubt):
    sweep = [Candidate(1, 20, None, None, None, None, 9)] + [
        Candidate(n, max(4 - n, 1) ** 2, 0, 0, 0, stability, 9, stability_error=0.02)
        for n, stability in enumerate(stabilities, 2)
    ]
    found = suggest(sweep, [])
    assert (found.k, found.runners_up, found.in_doubt) == (k, runners_up, in_doubt)
    said = f"close call: k = 3 is on the edge of being stable (stability {stabilities[1]})"
    assert (said in findings.choice(sweep, found)) == bool(in_doubt)


def test_seeds_that_suggest_another_k_admit_a_close_call(reference):
    found = [sg.analyze(reference / "business/used_devices.csv", seed=seed, k_max=6) for seed in range(4)]
    assert {analysis.suggested_k for analysis in found} <= {3, 4}
    assert sum("close call" in analysis.finding() for analysis in found) >= 3


@pytest.mark.parametrize(
    ("name", "k"), [("unbalance", 8), ("twodiamonds", 2), ("x3", 4), ("dense", 2), ("mk3", 3)]
)
def test_known_groups(reference, name, k):
    assert sg.analyze(reference / "groups" / f"{name}.csv", label="label").suggested_k == k


def test_wine_has_three_cultivars():
    result = sg.analyze(load_wine(as_frame=True).data).at()
    assert (result.k, result.verdict) == (3, "overlapping")


@pytest.mark.parametrize(("name", "verdict"), [("s1", "distinct"), ("s4", "overlapping")])
def test_fifteen_known_groups(reference, name, verdict):
    result = sg.analyze(reference / "groups" / f"{name}.csv", label="label", k_max=20).at()
    assert (result.k, result.verdict) == (15, verdict)


@pytest.mark.parametrize(("name", "label"), [("wholesale", "Channel"), ("quikr_car", None)])
def test_the_closest_calls_among_the_business_files_are_steady(reference, name, label):
    path = reference / "business" / f"{name}.csv"
    ks = Counter(sg.analyze(path, label=label, seed=seed, k_max=8).suggested_k for seed in range(5))
    assert max(ks.values()) >= 4


@pytest.mark.parametrize(
    ("verdict", "said"), [("slices", "natural groups"), ("mixed", "only natural groups")]
)
def test_natural_groups_are_not_denied_where_a_segment_stands_apart(verdict, said):
    sweep = [Candidate(3, 1, None, None, None, 0.9, 10, verdict=verdict)]
    assert findings.choice(sweep, Suggestion(3, "stable", ())).startswith(f"No k gives {said};")
