"""Every view, narrow and dark, with many segments and long names."""

import pytest
from axe_playwright_python.sync_playwright import Axe

LONG = "Постійні покупці дорогих смартфонів із великих міст, які завжди повертаються"

UNTITLED = """() => [...document.querySelectorAll(".js-plotly-plot")]
    .filter(plot => !plot.querySelector(".g-xtitle text") || !plot.querySelector(".g-ytitle text")).length"""
VIOLATIONS = "async () => (await axe.run({resultTypes: ['violations']})).violations"


def test_no_sideways_scrolling_and_titled_axes(new_user):
    user = (
        new_user(viewport={"width": 1024, "height": 768}, color_scheme="dark")
        .open("/open")
        .press("Used phones")
    )
    user.page.get_by_role("button", name="More segments").click(click_count=17)
    assert len(user.settle().type("Name of segment 1", LONG).names()) == 20
    assert user.page.locator("html").get_attribute("data-bs-theme") == "dark"
    for view in user.VIEWS:
        user.visit(view)
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 1024, view
        assert user.page.evaluate(UNTITLED) == 0, view
    assert user.press("Switch between").page.locator("html").get_attribute("data-bs-theme") == "light"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_fault(new_user, scheme):
    user = new_user(color_scheme=scheme).open("/open").press("Used phones")
    user.page.evaluate(Axe().axe_script)
    faults = {
        (view, found["id"], node["html"][:200])
        for view in user.VIEWS
        for found in user.visit(view).page.evaluate(VIOLATIONS)
        if found["impact"] in ("serious", "critical")
        for node in found["nodes"][:3]
    }
    assert not faults, "\n".join(map(str, sorted(faults)))
