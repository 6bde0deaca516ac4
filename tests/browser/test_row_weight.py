"""Choosing the row weight on the Data view."""

import pandas as pd

from segmentation.data import sample_path


def test_the_user_is_asked_among_two_weights_and_the_choice_reaches_the_files(new_user, tmp_path):
    table = pd.read_csv(sample_path("survey")).rename(columns={"weight": "pspwght"})
    table.assign(dweight=table["pspwght"].to_numpy()[::-1]).to_csv(tmp_path / "two.csv", index=False)
    user = new_user().upload(tmp_path / "two.csv")
    assert "unweighted until you choose the row weight" in user.text()
    weighted = 'Figures are weighted by "pspwght"'
    assert weighted in user.choose("Row weight", "pspwght").text()
    assert "weighted" not in user.choose("Row weight", "None").text()
    assert weighted in user.choose("Row weight", "pspwght").visit("segments").text()
    assert "--row-weight pspwght" in user.visit("export/code").text()
