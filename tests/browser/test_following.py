"""Who moved since last month, and which prices are suspect."""

import numpy as np
import pandas as pd

import segmentation as sg
from segmentation.data import sample_path


def test_a_cell_lists_and_downloads_its_customers(user, tmp_path):
    now = pd.read_csv(sample_path("customers")).iloc[:600]
    then = now.iloc[50:].copy()
    features = now.filter(like="spend").columns
    then[features] = np.random.default_rng(0).permutation(then[features].to_numpy())
    now.to_csv(tmp_path / "february.csv", index=False)
    then.to_csv(tmp_path / "january.csv", index=False)
    user.upload(tmp_path / "february.csv").visit("export")
    model = sg.Model.load(user.download("Download model.json"))
    expected = model.moves(then, now, id="customer_id")
    with user.visit("segments/movement").page.expect_file_chooser() as chooser:
        user.page.click(".drop-zone")
    chooser.value.set_files(tmp_path / "january.csv")
    user.page.wait_for_selector(".pick")
    assert user.settle().text("h1").startswith(f"{(expected['segment_change'] == 'moved').sum()} of 550")
    assert user.text("h1").endswith("50 are new.")

    user.click(".moves tbody tr:first-child td:nth-child(3) .pick")
    wanted = expected.query("segment_before == 1 and segment == 2")["customer_id"].tolist()
    assert pd.read_csv(user.download("This list, CSV"))["customer_id"].tolist() == wanted
    assert user.grid("customer_id")[:2] == [str(id) for id in wanted[:2]]
    assert user.choose("january.csv is", "the later file").text("h1").endswith("50 have gone.")

    with user.page.expect_file_chooser() as chooser:
        user.page.click(".drop-zone")
    assert user.page.evaluate("scrollY") > 0
    chooser.value.set_files(tmp_path / "february.csv")
    user.page.wait_for_selector("#done:has-text('february.csv replaces january.csv')")
    assert user.settle().page.evaluate("scrollY") == 0


def test_the_suspects_on_screen_are_those_downloaded(demo):
    demo.visit("labels/peers").press("Check price")
    listed = pd.read_csv(demo.download("Suspects, CSV"))
    assert demo.text("h1").startswith(f"{len(listed)} rows")
    assert demo.grid("Row")[:5] == [str(row) for row in listed["row"][:5]]
    assert demo.choose("Value", "None").text("h1").startswith("Choose a value")
