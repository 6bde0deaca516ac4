import numpy as np
import pandas as pd

import segmentation as sg


def shoppers():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2)) + np.repeat([10, 20], 200)[:, None]
    return pd.DataFrame(X, columns=["visits", "basket"])


def test_far_and_capped_rows_are_ranked_with_their_feature():
    table = shoppers()
    table.loc[7, "visits"], table.loc[300, "basket"] = 3, 900
    found = sg.analyze(table, k_max=2).at(2).unusual_rows()
    assert (found.rows.tolist(), found.feature) == ([300, 7], ["basket", "visits"])
    assert found.is_capped.tolist() == [True, False]
    assert found.distance[0] > found.distance[1] > 2


def test_even_groups_have_no_unusual_rows():
    assert not sg.analyze(shoppers(), k_max=2).at(2).unusual_rows().rows.size


def test_typical_rows_are_nearest_their_centre():
    table = shoppers()
    result = sg.analyze(table, k_max=2).at(2)
    for segment, rows in enumerate(result.typical_rows(), 1):
        members = (table / table.std())[result.rows["segment"] == segment]
        assert rows.tolist() == ((members - members.mean()) ** 2).sum(axis=1).nsmallest(5).index.tolist()
