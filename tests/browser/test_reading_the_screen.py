"""What is highlighted is what is listed, and everything can be read."""

import numpy as np
import pandas as pd

from segmentation.description.findings import VERDICTS

HIGHLIGHTED = """() => document.querySelector(".js-plotly-plot").data
    .filter(trace => trace.mode === "markers").flatMap(trace => trace.selectedpoints ?? []).length"""
CUT_OFF = """() => [...document.querySelectorAll(".tip, header .chip, .map-and-cards select")]
.filter(element => {
    element.style.display = element.matches(".tip") ? "block" : "";
    const { left, right } = element.getBoundingClientRect();
    const text = document.createElement("canvas").getContext("2d"), style = getComputedStyle(element);
    text.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    const room = element.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
    const words = element.matches(".tip") ? "" : (element.selectedOptions?.[0] ?? element).textContent;
    return left < 0 || right > innerWidth || text.measureText(words).width > room + 1;
}).map(element => element.textContent)"""


def drag(user, start, end, *, key=None):
    """Between two places on the map, in shares of its width and height."""
    area, mouse = user.page.locator(".nsewdrag").bounding_box(), user.page.mouse
    start, end = ((area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in (start, end))
    if key:
        user.page.keyboard.down(key)
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=3)
    mouse.up()
    if key:
        user.page.keyboard.up(key)
    listed = int(user.settle().text(".grid .aside").split()[0].replace(",", ""))
    assert listed == user.page.evaluate(HIGHLIGHTED)
    return listed


def test_the_grid_lists_what_the_map_highlights(new_user):
    user = new_user(color_scheme="dark").open("/open").press("Used phones")
    first = drag(user, (0.3, 0.2), (0.98, 0.7))
    nudged = drag(user, (0.5, 0.5), (0.4885, 0.5))
    assert nudged != first
    apart = drag(user, (0.03, 0.5), (0.15, 0.95), key="Shift")
    joined = drag(user, (0.2, 0.9), (0.5, 0.5), key="Shift")
    assert nudged < apart < joined
    assert user.type("Name of segment 1", "Kept").text(".grid .aside") == f"{joined:,} rows"
    assert user.page.evaluate(HIGHLIGHTED) == joined
    outline = user.page.locator(".selectionlayer > path").last
    assert outline.evaluate("path => getComputedStyle(path).stroke === getComputedStyle(document.body).color")


def test_another_restart_during_play_starts_afresh(demo):
    title = demo.visit("stability/restarts").page.locator(".gtitle")
    demo.page.locator(".updatemenu-button").first.click()
    title.get_by_text("Step ").wait_for()  # Any step, since a busy browser may pass one unseen.
    other = demo.control("Restart", "select").locator("option:not(:checked)").last.text_content()
    demo.choose("Restart", other).page.wait_for_timeout(1300)  # Two frames.
    assert title.text_content().startswith("Start")


def test_a_filter_is_named_and_cleared(user, tmp_path):
    pd.DataFrame({"name": ["a", "b", "ab"] * 10, "x": range(30)}).to_csv(tmp_path / "t.csv", index=False)
    assert user.upload(tmp_path / "t.csv").grid("Row")[:2] == ["2", "3"]
    user.click(".ag-header-cell:has-text('name') .ag-header-cell-filter-button").page.keyboard.type("b")
    user.page.get_by_text('name contains "b"').wait_for()
    user.page.keyboard.press("Escape")
    assert user.press("Clear filters").text(".grid .aside") == "30 rows"
    assert not user.page.get_by_role("button", name="Clear filters").is_visible()


def test_nothing_is_cut_off_in_a_wide_font(new_user):
    demo = new_user().to_files().press("Used phones")
    demo.press("More segments").choose("Across", "Principal component 1")
    demo.page.add_style_tag(content="body { font-family: Verdana, 'DejaVu Sans' !important }")
    assert demo.page.locator(".cards").evaluate("cards => cards.scrollHeight <= cards.clientHeight")
    for view in ("segments", "k"):
        chip = demo.visit(view).page.locator("header .chip")
        chip.evaluate(
            "(chip, text) => { chip.firstChild.nodeValue = text; }", max(VERDICTS.values(), key=len)
        )
        for width in (1280, 1024):
            demo.page.set_viewport_size({"width": width, "height": 800})
            assert demo.page.evaluate(CUT_OFF) == []
            assert demo.page.locator("header").evaluate("header => header.scrollWidth") <= width


def test_ten_segments_have_names_and_fit_across(new_user, tmp_path):
    user = new_user(viewport={"width": 1024, "height": 768})
    columns = ["visits to the web shop", "spending on meat products", "purchases from the catalogue"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=columns)
    table.to_csv(tmp_path / "long names.csv", index=False)
    k = len(user.upload(tmp_path / "long names.csv").visit("segments").names())
    user.page.get_by_role("button", name="More segments").click(click_count=10 - k)
    assert len(names := user.settle().names()) == 10
    named = user.page.locator(".map-and-cards .box").text_content().replace(" ", "")
    assert [name for name in names if name.replace(" ", "") not in named] == []
    profiles = user.visit("segments/profiles").page.locator(".scroller").first
    assert profiles.evaluate("table => table.scrollWidth <= table.clientWidth")
