"""The browser part of product.py: seconds from an action to its drawn result."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Page, sync_playwright

DRAWN = """() => document.querySelector("main")
    && !document.querySelector(".bar, [data-waiting], [data-dash-is-loading=true]")
    && [...document.querySelectorAll(".dash-graph")].every(graph => graph.querySelector(".main-svg"))
    && [...document.querySelectorAll(".grid")].every(grid => grid.querySelector(".ag-cell")?.textContent)"""
VIEWS = ("k", "stability", "labels", "export", "data", "segments")


def until(page: Page, act: Callable[[], object], condition: str = "true", *, drawn: bool = True) -> float:
    start = time.perf_counter()
    act()
    page.wait_for_function(f"() => ({condition}) && ({DRAWN if drawn else '() => true'})()", polling=10)
    return time.perf_counter() - start


def press(page: Page, selector: str) -> Callable[[], object]:
    return lambda: page.evaluate("selector => document.querySelector(selector).click()", selector)


def refilling(page: Page, act: Callable[[], object]) -> Callable[[], object]:
    """The grid keeps its old rows until the new ones come, so wait for those."""

    def waited() -> None:
        with page.expect_response(lambda response: "getRowsResponse" in (response.request.post_data or "")):
            act()

    return waited


def view(page: Page, name: str) -> float:
    return until(
        page, press(page, f".views a[href$='/{name}']"), f"document.querySelector('[data-view={name}]')"
    )


def step(page: Page, way: str) -> float:
    fit = page.locator("main").get_attribute("data-fit")
    changed = f"!['', '{fit}'].includes(document.querySelector('main')?.dataset.fit ?? '')"
    return until(page, refilling(page, press(page, f"[aria-label='{way} segments']")), changed)


def rename(page: Page, name: str) -> float:
    box = page.locator(".segment textarea").first
    box.fill(name)
    return until(
        page,
        refilling(page, lambda: box.press("Enter")),
        f"document.querySelector('.js-plotly-plot')?.data?.[0].name.endsWith('{name}')",
    )


def scroll(page: Page, row: int) -> float:
    move = (
        f"dash_ag_grid.getApi(JSON.parse(document.querySelector('.grid [id]').id)).ensureIndexVisible({row})"
    )
    there = f"document.querySelector('[row-index=\"{row}\"] .ag-cell')?.textContent"
    return until(page, lambda: page.evaluate(move), there, drawn=False)


@contextmanager
def started(page: Page, workspace: str, port: int) -> Iterator[float]:
    """Start the dashboard, and give the seconds until the demo's map and cards are drawn."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "dashboard", "--no-browser", "--port", str(port), "--workspace", workspace]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            page.wait_for_function(
                "() => document.querySelector('.segment') && document.querySelector('.main-svg')", polling=10
            )
            yield time.perf_counter() - start
        finally:
            server.terminate()


def browse(path: Path | None, names: list[str]) -> dict[str, float]:
    """On the demo if `path` is None."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        # A profile on disk, because only that has the caches of a user's browser.
        context = playwright.chromium.launch_persistent_context(
            f"{folder}/profile", executable_path=shutil.which("chromium")
        )
        context.set_default_timeout(600_000)
        page, workspace = context.new_page(), f"{folder}/workspace"
        with started(page, workspace, 0) as first:
            address = page.url
            if path:
                demo = context.new_page()
                until(demo, lambda: demo.goto(address))
                page.bring_to_front()
                return _first_fit(page, demo, path) | _once_computed(page)
            found = _once_computed(page)
        again = []
        for _ in range(3):
            page.close()
            with started(page := context.new_page(), workspace, urlsplit(address).port) as seconds:
                again.append(seconds)
        context.close()
        return {
            "Start, with a new workspace and browser": first,
            "Start again, median": statistics.median(again),
        } | found


def _first_fit(page: Page, other: Page, path: Path) -> dict[str, float]:
    found = {
        "Upload to the data check": until(
            page, lambda: page.set_input_files("#file", path), "document.querySelector('[data-column=fraud]')"
        )
    }
    page.locator("[data-column=fraud] select").select_option("label")
    page.wait_for_selector("[data-column=fraud].label")
    found["First segments on the map"] = until(
        page, press(page, "h1 + .tools a"), "document.querySelector('.main-svg')", drawn=False
    )
    until(page, lambda: None)
    view(other, "labels")
    until(page, press(page, ".views a[href$='/k']"), "document.querySelector('[data-view=k]')", drawn=False)
    found["Another tab's view, meanwhile"] = view(other, "stability")
    # A small table's sweep is over by now.
    cancel = "document.querySelector('main .waiting:not(.small) button')?.click() ?? 0"
    if page.locator("main .waiting button").count():
        found["Cancel"] = until(
            page, lambda: page.evaluate(cancel), "!document.querySelector('main .bar')", drawn=False
        )
    view(page, "export")
    return found


def _once_computed(page: Page) -> dict[str, float]:
    sizes: list[int] = []
    for name in VIEWS:
        view(page, name)
        sizes += page.evaluate(
            "[...document.querySelectorAll('.js-plotly-plot')].map(p => JSON.stringify([p.data, "
            "p.layout]).length)"
        )
    step(page, "More")
    step(page, "Fewer")
    return {
        "Change view, median": statistics.median(view(page, name) for name in VIEWS * 2),
        "Change k, median": statistics.median(step(page, way) for way in ("More", "Fewer") * 6),
        "Rename, median": statistics.median(rename(page, f"Name {n}") for n in range(11)),
        "Page the grid, median": statistics.median(scroll(page, row) for row in range(150, 1000, 200)),
        "Largest chart, MB": max(sizes) / 1e6,
    }
