"""Every view, narrow and dark, with many segments and long names."""

from axe_playwright_python.sync_playwright import Axe

from segmentation.data import sample_path

LONG = "Постійні покупці дорогих смартфонів із великих міст, які завжди повертаються"

UNTITLED = """() => [...document.querySelectorAll(".js-plotly-plot")]
    .filter(plot => !plot.querySelector(".g-xtitle text") || !plot.querySelector(".g-ytitle text")).length"""
SWITCH_SCHEME = "document.querySelector('[data-theme-switch]').click()"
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


def serious_faults(user, view):
    """In both schemes, on one visit."""
    user.visit(view)
    faults = set()
    for _ in range(2):
        scheme = user.page.locator("html").get_attribute("data-bs-theme")
        faults |= {
            (view, scheme, found["id"], node["html"][:200])
            for found in user.page.evaluate(VIOLATIONS)
            if found["impact"] in ("serious", "critical")
            for node in found["nodes"][:3]
        }
        user.page.evaluate(SWITCH_SCHEME)
        assert user.page.locator("html").get_attribute("data-bs-theme") != scheme
    return faults


def test_axe_finds_no_serious_fault(new_user):
    # With no transitions, colours are never caught between the schemes.
    user = new_user(reduced_motion="reduce").open("/open").press("Used phones")
    user.page.evaluate(Axe().axe_script)
    faults = [fault for view in user.VIEWS for fault in serious_faults(user, view)]
    faults += serious_faults(user.upload(sample_path("survey")), "export/typing")
    assert not faults, "\n".join(map(str, sorted(faults)))
