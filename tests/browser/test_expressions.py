"""Deriving columns and filtering rows with the mouse, and repeating that on the command line."""

import pandas as pd

from segmentation.data import sample_path


def test_columns_and_a_filter_are_made_without_typing_and_the_command_repeats_them(user, run, tmp_path):
    frame = pd.read_csv(sample_path("customers")).head(300)
    frame.to_csv(tmp_path / "customers.csv", index=False)
    user.upload(tmp_path / "customers.csv").press("Add a column")
    for name in ("spend_wine", "spend_deli"):
        user.click(f".ticks label:text-is('{name}')")
    assert f"First values: {frame['spend_wine'][0] + frame['spend_deli'][0]:,.0f}"[:16] in user.text(
        ".preview"
    )
    user.press("Add the column").press("Add a column").choose("Make", "Years since")
    user.choose("Date or year", "birth_year").press("Add the column")
    user.press("Filter rows").choose("Column", "income").choose("is", "Not blank")
    assert f"keeps {frame['income'].count()} of 300 rows" in user.text(".preview")
    user.press("Apply").press("Edit total").type("Name", "treats").press("Apply")
    assert user.page.locator("tr.feature[data-column=treats]").count() == 1
    user.press("Remove treats")
    assert user.page.locator("tr.feature[data-column=spend_wine]").count() == 1
    user.press("Undo")

    command = user.visit("export/code").page.locator(".code pre").first.inner_text().replace("\\\n", " ")
    run(command.removeprefix("segmentation "))
    rows = pd.read_csv(user.visit("export").download("CSV"))
    pd.testing.assert_frame_equal(rows, pd.read_csv(tmp_path / "results" / "rows.csv"))
    assert rows["segment"].isna().equals(frame["income"].isna())
    assert rows["treats"].tolist() == (frame["spend_wine"] + frame["spend_deli"]).round(9).tolist()
