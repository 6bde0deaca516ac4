import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from segmentation.core.weighted import crosstab
from segmentation.evaluation.agreement import ari, best_jaccard, matching


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), st.integers(1, 5)), min_size=1, max_size=30))
def test_weighted_ari_is_scikit_learns_on_repeated_rows(rows):
    a, b, times = np.array(rows).T
    expected = adjusted_rand_score(a.repeat(times), b.repeat(times))
    assert ari(crosstab(a, b, (4, 5), weights=times)) == pytest.approx(expected, abs=1e-12)


def test_one_group_agrees_with_itself_whatever_the_rounding():
    assert {ari(np.array([[weight]])) for weight in np.linspace(1e5, 1e7, 97) / 3} == {1.0}


def test_jaccard_by_hand():
    assert best_jaccard(np.array([[3, 1], [0, 4], [0, 0]])) == pytest.approx([3 / 4, 4 / 5, 0])


def test_matching_is_one_to_one_when_two_groups_want_the_same_partner():
    assert matching(np.array([[5, 6, 0], [4, 0, 0], [0, 1, 9]])).tolist() == [1, 0, 2]


def test_small_labels_do_not_overflow():
    labels = np.array([99], np.int8)
    assert crosstab(labels, labels, (100, 100))[99, 99] == 1
