"""Reloads, restarts, second tabs and hurried clicks."""

import numpy as np
import pandas as pd

from segmentation.data import sample_path


def test_first_start_fits_the_demo_and_a_kill_loses_nothing(new_user, own_server):
    user = new_user(own_server).open()
    assert user.text(".stepper").strip() == "k = 3"
    user.press("More segments").type("Name of segment 1", "Мейнстрім").click(".segment summary")
    user.page.locator(".segment details textarea").first.fill("Call these first")
    user.page.locator("h1").click()
    names, address = user.settle().names(), user.page.url
    own_server.kill()
    assert "not saved" in user.press("More segments").text("#message")
    user.faults.clear()
    own_server.start()
    assert user.open().page.url == address
    assert user.names() == names
    assert user.page.locator(".segment details textarea").first.input_value() == "Call these first"


def test_two_tabs_on_two_files_never_mix(new_user):
    first, second = (new_user().upload(sample_path(name)).visit("segments") for name in ("phones", "rings"))
    first.type("Name of segment 1", "Phones only")
    second.type("Name of segment 1", "Rings only").press("More segments")
    for user, own, other in ((first, "Phones only", "Rings only"), (second, "shape", "price")):
        user.page.reload()
        assert own in user.settle().text()
        assert other not in user.text()


def test_two_tabs_on_one_analysis_edit_what_each_shows(demo, new_user):
    other = new_user().open(demo.page.url.removeprefix(demo.url))
    other.type("Name of segment 1", "From the other tab").press("More segments")
    demo.type("Name of segment 2", "From this tab")
    assert other.press("Fewer segments").names()[:2] == ["From the other tab", "From this tab"]


def test_double_clicks_back_and_a_deleted_link(demo):
    demo.page.get_by_role("button", name="More segments").dblclick()
    assert demo.settle().text(".stepper").strip() == "k = 5"
    address = demo.page.url
    demo.visit("labels").page.go_back()
    assert len(demo.settle().names()) == 5
    demo.visit("data/open")
    entry = demo.page.locator(".saved li").filter(
        has=demo.page.locator(f"a[href='.{address.removeprefix(demo.url)}']")
    )
    entry.get_by_text("Delete…").click()
    entry.get_by_role("button").click()
    demo.settle().page.goto(address)
    assert "has been deleted" in demo.settle().text(".problem")


def test_a_delete_arms_no_other(demo):
    demo.open("/open").press("Rings").open("/open").click(".saved summary").click(".saved .btn-danger")
    assert demo.page.locator(".saved li").count() > 0
    assert demo.page.locator(".saved details[open]").count() == 0


def test_quick_steps_both_ways(demo):
    for name in ("More", "More", "More", "Fewer"):
        demo.page.get_by_role("button", name=f"{name} segments").click()
        demo.page.wait_for_timeout(60)
    assert (demo.settle().text(".stepper").strip(), len(demo.names())) == ("k = 5", 5)


def test_downloads_in_a_row_all_arrive(demo):
    arrived = []
    demo.press("More segments").visit("export").page.on(
        "download", lambda download: arrived.append(download.suggested_filename)
    )
    for name in ("report.html", "segments.xlsx", "model.json"):
        demo.page.get_by_role("button", name=f"Download {name}").click()
    while len(arrived) < 3:
        demo.page.wait_for_event("download")
    assert sorted(arrived) == ["phones-model.json", "phones-report.html", "phones-segments.xlsx"]


def test_the_stepper_keeps_the_keyboard(demo):
    demo.page.get_by_role("button", name="More segments").focus()
    for _ in range(2):
        demo.page.keyboard.press("Enter")
        demo.settle()
    assert len(demo.names()) == 5


def test_cancel_then_reload_in_mid_run(user, tmp_path):
    values = np.random.default_rng(0).normal(size=(35_000, 40))
    pd.DataFrame(values).add_prefix("x").to_parquet(tmp_path / "slow.parquet")
    user.upload(tmp_path / "slow.parquet").visit("data/settings").type("Restarts", "1000")
    user.page.get_by_text("Find segments").click()
    user.page.get_by_role("button", name="Cancel").wait_for()
    user.page.reload()
    assert "Cancelled." in user.press("Cancel").text()
    user.visit("data/settings").type("Restarts", "1").type("Largest k to compare", "2")
    assert len(user.visit("segments").names()) == 2


def test_a_click_costs_few_requests(demo):
    demo.visit("labels").visit("segments").requests.clear()
    demo.visit("labels")
    assert len([url for url in demo.requests if "_dash-update" in url or url.endswith("/page")]) <= 2
