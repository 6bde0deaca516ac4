"""From a file to named segments and downloads, as an analyst does it."""

import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import segmentation as sg
from segmentation.data import sample_path, synthetic


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_upload_choose_rename_visit_and_download(user, tmp_path):
    board = tmp_path / "board.csv"
    synthetic.phones(seed=5, rows=600).to_csv(board, index=False, sep=";")
    user.upload(board)
    assert "550 of 600 rows are ready" in user.text("h1")
    assert user.grid("id")[0] == pd.read_csv(board, sep=";", dtype=str)["id"][0]

    user.choose("Role of fraud", "Label").click("text=Find segments").visit("k")
    point = user.page.locator(".clickable .point").nth(5).bounding_box()
    user.page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=150)
    assert user.settle().text(".stepper").strip() == "k = 6"
    user.press("Fewer segments").visit("segments").type("Name of segment 2", "Bargains")
    assert "Bargains" in user.text(".js-plotly-plot")
    names, sizes = user.names(), [int(size.split()[0]) for size in user.text(".size").splitlines()]
    on_screen = user.grid("Name")

    for view in user.VIEWS:
        user.visit(view)
        assert user.text("h1")
        assert not user.text(".problem")
        assert "cluster" not in user.text().lower()

    command = user.visit("export/code").text(".code pre").split("\nimport")[0]
    downloaded = user.visit("export").download("Download rows.csv")
    rows = read(downloaded)
    assert rows["segment_name"][: len(on_screen)].replace("", "(left out)").tolist() == on_screen
    assert [(rows["segment_name"] == name).sum() for name in names] == sizes
    assert read(user.download("Download segments.csv"))["name"].tolist() == names
    assert sg.Model.load(user.download("Download model.json")).names == names

    words = shlex.split(command.replace("\\\n", ""))
    done = subprocess.run(
        [sys.executable, "-m", *words, "--json"], cwd=tmp_path, capture_output=True, check=True
    )
    assert (tmp_path / "results/rows.csv").read_bytes() == downloaded.read_bytes()
    assert json.loads(user.download("Download summary.json").read_bytes()) == json.loads(done.stdout)


def test_grid_sorts_filters_searches_and_follows_the_map(demo):
    table = pd.read_csv(sample_path("phones"))
    demo.click(".ag-header-cell-text:text-is('price')").click(".ag-header-cell-text:text-is('price')")
    assert demo.grid("price")[:3] == [f"{price:.0f}" for price in table["price"].nlargest(3)]

    demo.choose("Segment", "Left out")
    assert demo.text(".grid .aside") == "100 rows"
    assert set(demo.grid("Note")) == {"Left out: no value for price"}

    demo.choose("Segment", "All").type("Search", "IPHONE 13").page.wait_for_timeout(400)
    assert demo.settle().text(".grid .aside") == f"{(table['model'] == 'iPhone 13').sum()} rows"

    assert demo.press("More segments").control("Search", "input").input_value() == "IPHONE 13"
    assert set(demo.grid("model")) == {"iPhone 13"}

    demo.type("Search", "").page.wait_for_timeout(400)
    demo.settle().page.evaluate("scrollTo(0, 0)")
    area, mouse = demo.page.locator(".nsewdrag").bounding_box(), demo.page.mouse
    mouse.move(area["x"] + 20, area["y"] + 5)
    mouse.down()
    mouse.move(area["x"] + area["width"] - 150, area["y"] + 0.1 * area["height"], steps=4)
    mouse.up()
    selected = demo.settle().grid("price")
    assert len(selected) == demo.page.evaluate(
        "document.querySelector('.js-plotly-plot').data.flatMap(trace => trace.selectedpoints ?? []).length"
    )
    assert min(map(int, selected)) > 40_000


def test_selection_on_components_and_a_filter_that_outlasts_a_rename(demo):
    demo.choose("Across", "Principal component 1").choose("Up", "Principal component 2")
    area, mouse = demo.page.locator(".nsewdrag").bounding_box(), demo.page.mouse

    def select():
        mouse.move(area["x"] + 10, area["y"] + 10)
        mouse.down()
        mouse.move(area["x"] + area["width"] / 2, area["y"] + area["height"] - 10, steps=4)
        mouse.up()
        return demo.settle().text(".grid .aside")

    selected = select()
    assert 0 < int(selected.split()[0].replace(",", "")) < 1100
    assert demo.type("Name of segment 1", "Mainstream").text(".grid .aside") == selected
    assert 'Call it "Mainstream"' in demo.press("More segments").text(".offer")
    assert demo.press("Fewer segments").text(".grid .aside") == selected
    assert demo.control("Across", "select").input_value() == "component:1"
    mouse.dblclick(area["x"] + 20, area["y"] + 20, delay=30)
    assert demo.settle().text(".grid .aside") == "1,200 rows"
    assert select() != "1,200 rows"
    assert demo.choose("Across", "year").text(".grid .aside") == "1,200 rows"

    demo.click(".ag-header-cell:has-text('model') .ag-header-cell-filter-button")
    demo.page.keyboard.type("iphone 13")
    expected = (
        f"{(pd.read_csv(sample_path('phones'))['model'] == 'iPhone 13').sum()} of 1,200 rows pass the "
        f"column filters"
    )
    demo.page.get_by_text(expected, exact=True).wait_for()
    demo.page.keyboard.press("Escape")
    demo.type("Name of segment 3", "Flagships")
    assert (demo.text(".grid .aside"), set(demo.grid("model"))) == (expected, {"iPhone 13"})
    assert "Flagships" in demo.grid("Name")


def test_data_check_changes_the_fit(demo):
    demo.visit("data").choose("Show", "Capped")
    assert "95000" in demo.grid("price")
    demo.click("[data-column=price] summary").type("Call it", "asking price").choose("Cap", "Never cap")
    assert "year and asking price" in demo.text("h1")
    assert "capped" not in demo.text(".notices")

    demo.type("Weight", "heavy")
    assert '"Weight" cannot be' in demo.text("#message")
    assert demo.control("Weight", "input").input_value() == "1"

    demo.press("Use the yes/no columns")
    assert "All 1,200 rows are ready to be segmented on new account and asks prepayment" in demo.text("h1")
    demo.press("Propose the roles again").visit("data/settings").click("text=Scale the features")
    assert "Scaling is off" in demo.visit("segments").text(".notices")


def test_flagging_segments_and_changing_the_label(demo):
    fit = demo.visit("labels").page.locator("main").get_attribute("data-fit")
    for box in demo.page.locator(".form-check-input").all():
        box.check()
    assert "Flagging 1,100 rows finds 100% of the positives" in demo.settle().text()
    demo.page.reload()
    assert "Flagging 1,100 rows" in demo.settle().text()
    demo.choose("Label", "condition").choose("Look for", "worn")
    assert "condition = worn" in demo.text("h1")
    assert demo.page.locator("main").get_attribute("data-fit") == fit


def test_scoring_drift_and_refit_keep_the_names(demo, tmp_path):
    demo.type("Name of segment 3", "Flagships").visit("export/score")
    dearer = synthetic.phones(seed=1).assign(price=lambda table: 3 * table["price"])
    dearer.to_csv(tmp_path / "dearer.csv", index=False)
    pd.read_csv(sample_path("phones"))[50:].to_csv(tmp_path / "next.csv", index=False)
    for name, finding in (("dearer.csv", "have drifted"), ("next.csv", "no need to refit")):
        with demo.page.expect_file_chooser() as chooser:
            demo.page.locator(".drop-zone").click()
        chooser.value.set_files(tmp_path / name)
        assert finding in demo.settle().text("h1")
    assert "Flagships" in set(read(demo.download("CSV"))["segment_name"])
    demo.press("Refit on this file")
    assert demo.text(".dataset").strip() == "next.csv"
    assert "Flagships" in demo.visit("segments").names()


def test_transactions_become_customers_in_one_click(user, reference):
    user.upload(reference / "business/online_retail.csv").press("Segment the customers")
    assert "885 of 948 customers" in user.text("h1")
    user.visit("data/settings").choose("Returns", "Ignore")
    assert "All 885 customers" in user.visit("data").text("h1")


@pytest.mark.parametrize(
    ("content", "said"),
    [("price,year\n", "row"), ("id,kind\n1,a\n2,a\n3,a\n", "No column"), ("a,b\n1,1\n1,1\n5,6\n7,9\n", None)],
)
def test_bad_input_gets_one_sentence(user, tmp_path, content, said):
    (tmp_path / "bad.csv").write_text(content)
    user.upload(tmp_path / "bad.csv")
    if said is None:
        user.visit("segments").press("More segments").press("More segments")
        said = "at most 3"
    assert said in user.text(".problem span")
    assert user.page.locator(".js-plotly-plot").count() == 0


def test_hostile_text_stays_text_in_every_view(user, tmp_path):
    texts = ["=1+1", "<img src=x>", "%{x}", "a.b", 'O\'Brien "x"', "ціна, грн"]
    table = synthetic.phones(rows=300).dropna()
    columns = {"<img src=x>": table["price"], "%{x}": table["year"], "a.b": (texts * 50)[: len(table)]}
    pd.DataFrame(columns | {"ціна, грн": table["fraud"], "=1+1": table["city"]}).to_csv(
        tmp_path / "<b>.csv", index=False
    )
    user.upload(tmp_path / "<b>.csv").choose("Role of ціна, грн", "Label").visit("segments")
    user.type("Name of segment 1", "<img src=x> %{x} $a$").type("Name of segment 2", 'O\'Brien "x"')
    assert user.grid("a.b")[:6] == texts
    chart = user.page.locator(".js-plotly-plot").text_content()
    assert "<img src=x> %{x} $a$" in chart
    assert "<img src=x>, log scale" in chart
    for view in user.VIEWS:
        user.visit(view)
        assert user.page.locator("main img, main b").count() == 0
        assert not user.text(".problem")
    assert 'O\'Brien "x"' in user.visit("labels").text()
