"""From new columns to next month's file with the mouse alone, and the code that repeats it."""

from pathlib import Path

import pandas as pd

from segmentation.data import sample_path


def test_segments_are_shaped_without_typing_and_the_shown_code_repeats_them(user, run):
    customers = pd.read_csv(sample_path("customers"))
    frame = customers[:300]
    frame.to_csv("customers.csv", index=False)
    customers[200:500].to_csv("next.csv", index=False)

    user.upload("customers.csv").press("Add a column")
    for name in ("spend_wine", "spend_deli"):
        user.click(f".ticks label:text-is('{name}')")
    treats = frame["spend_wine"] + frame["spend_deli"]
    assert f"First values: {treats[0]:,.0f}"[:16] in user.text(".preview")
    user.press("Add the column").press("Add a column").choose("Make", "Years since")
    user.choose("Date or year", "birth_year").press("Add the column")
    user.press("Filter rows").choose("Column", "income").choose("is", "Not blank")
    assert f"keeps {frame['income'].count()} of 300 rows" in user.text(".preview")
    user.press("Apply").press("Remove total spend")
    assert user.page.locator("tr.feature[data-column=spend_wine]").count() == 1
    user.press("Undo").visit("segments")
    while (k := len(user.names())) != 4:
        user.click(f".stepper button >> nth={-1 if k < 4 else 0}")
    plain = user.names()

    for key in ("ArrowDown", "Escape", "2", "Escape"):
        user.control("Merge segment 1", "select").press(key)
    assert user.settle().names() == plain
    user.control("Merge segment 2", "select").select_option("4")
    assert len(user.settle().choose("Split segment 1", "into 2").names()) == 4
    # Each menu is ready for another use.
    assert set(user.page.locator(".reshape option:checked").all_inner_texts()) == {"Merge", "Split"}
    user.visit("data").press("Edit total spend").type("Name", "treats").press("Apply")
    assert user.visit("segments/compare").text("h1").startswith('"Shown now" and "Plain k = 4" have')
    user.press("Keep this solution").type("Name of solution 1", "For the board")
    edited = user.visit("segments").names()
    assert user.press("Back to the 4 fitted segments").names() != edited
    assert user.visit("segments/compare").press("Reopen").names() == edited

    with user.visit("export/score").page.expect_file_chooser() as chooser:
        user.page.click(".drop-zone")
    chooser.value.set_files("next.csv")
    user.page.wait_for_selector(".grid")
    scored = user.settle().download("CSV").read_bytes()
    command, python, _ = user.visit("export/code").page.locator(".code pre").all_inner_texts()
    assert "--k 4 --merge 2+4 --split 1=2" in " ".join(command.replace("\\\n", "").split())
    run(command.replace("\\\n", "").removeprefix("segmentation"))
    run("assign results/model.json next.csv --out scored.csv")
    assert Path("scored.csv").read_bytes() == scored
    exec(python.replace("'results'", "'again'"), {})
    rows = user.visit("export").download("CSV")
    assert rows.read_bytes() == Path("results/rows.csv").read_bytes() == Path("again/rows.csv").read_bytes()
    assert pd.read_csv(rows)["segment"].isna().equals(frame["income"].isna())
    assert pd.read_csv(rows)["treats"].tolist() == treats.round(9).tolist()
