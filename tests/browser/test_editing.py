"""An edit changes only what it must, in the order made, and can be undone."""

from urllib.parse import urlsplit

import pandas as pd

RANGE = "document.querySelector('.js-plotly-plot').layout.xaxis.range"
PLACE = """() => [scrollY, document.querySelector(".ag-body-viewport").scrollTop,
    document.querySelectorAll("details[open]").length, document.activeElement.isMarked]"""


def exchanges(user):
    paths = (urlsplit(url).path.lstrip("/") for url in user.requests)
    return [path for path in paths if path in ("page", "_dash-update-component")]


def test_zoom_scroll_folds_and_focus_survive_an_edit_of_two_requests(demo):
    page = demo.click(".segment summary").page
    whole = page.evaluate(RANGE)
    page.locator(".js-plotly-plot").hover()
    page.locator("[data-title='Zoom']").click()
    area = page.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 50, area["y"] + 50)
    page.mouse.down()
    page.mouse.move(area["x"] + 300, area["y"] + 250, steps=3)
    page.mouse.up()
    page.locator(".ag-body-viewport").evaluate("rows => { rows.scrollTop = 300; }")
    zoomed, box = demo.settle().page.evaluate(RANGE), demo.control("Name of segment 2", "textarea")
    assert zoomed != whole
    box.fill("Bargains")
    box.evaluate("box => { box.isMarked = true; scrollTo(0, 120); }")
    demo.requests.clear()
    page.keyboard.press("Enter")
    assert demo.settle().page.evaluate(PLACE) == [120, 300, 1, True]
    assert page.evaluate(RANGE) == zoomed
    assert "Bargains" in demo.grid("Name")
    assert exchanges(demo).count("_dash-update-component") == 1
    demo.requests.clear()
    page.locator(".segment details textarea").first.fill("A note changes no row")
    assert set(exchanges(demo.click("h1"))) == {"page"}


def test_typing_goes_on_while_the_last_edit_is_answered(demo):
    held, keyboard = [], demo.page.keyboard
    demo.page.route("**/page", lambda route: held.append(route), times=1)
    demo.control("Name of segment 1", "textarea").fill("First")
    demo.control("Name of segment 2", "textarea").fill("Sec")
    while not held:
        demo.page.wait_for_timeout(20)
    held[0].continue_()
    demo.settle()
    keyboard.type("ond\n")
    assert demo.settle().names()[:2] == ["First", "Second"]
    keyboard.type(" thoughts")
    keyboard.press("Escape")
    assert demo.click("h1").names()[1] == "Second"


def test_quick_role_changes_all_stand_and_undo_puts_the_lists_back(demo):
    def roles():
        demo.settle()
        return [
            demo.control(f"Role of {name}", "select").input_value() for name in ("city", "model", "fraud")
        ]

    demo.visit("data")
    before = roles()
    demo.control("Role of city", "select").focus()
    for _ in range(3):
        demo.page.keyboard.press("ArrowDown")
        demo.page.wait_for_timeout(40)
    demo.control("Role of model", "select").select_option("id")
    assert roles() == ["ignored", "id", "label"]
    undo = demo.page.get_by_role("button", name="Undo")
    assert undo.get_attribute("title") == "Undo the role of model"
    for _ in range(4):
        demo.page.keyboard.press("Control+z")
    assert roles() == before
    assert undo.is_disabled()
    demo.page.keyboard.press("Control+Shift+z")
    demo.settle().press("Redo")
    assert roles() == ["id", *before[1:]]


def test_a_refusal_goes_with_its_view(demo):
    first, second, _ = demo.names()
    assert "already called" in demo.type("Name of segment 1", second).text("#message")
    assert demo.names()[0] == first
    assert not demo.visit("labels").text("#message")


def test_a_refusal_outlasts_the_click_that_ended_its_edit(demo):
    demo.control("Name of segment 1", "textarea").fill(demo.names()[1])
    demo.page.get_by_role("button", name="More segments").click(delay=100)
    assert "already called" in demo.settle().text("#message")
    assert not demo.press("Fewer segments").text("#message")


def test_a_double_click_deletes_nothing_and_undo_brings_back(demo):
    line = demo.visit("data/open").page.locator(".saved li").first
    count = demo.page.locator(".saved li").count()
    line.locator("summary").dblclick()
    line.get_by_text("Delete…").click()
    line.get_by_text("Cancel").click()
    assert demo.settle().page.locator(".saved li").count() == count
    assert demo.click(".saved summary").click(".saved .btn-danger").page.locator(".saved li").count() < count
    assert demo.press("Undo deleting phones.csv").page.locator(".saved li").count() == count


def test_a_download_arrives_after_its_view_is_left(demo):
    with demo.visit("export").page.expect_download() as download:
        demo.page.get_by_role("button", name="Download segments.xlsx").dblclick()
        demo.page.locator(".views a[href$='/data']").click()
    assert "Rows" in pd.ExcelFile(download.value.path(), engine="openpyxl").sheet_names
    assert "phones-segments.xlsx" in demo.settle().text("#done")
