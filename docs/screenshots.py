"""Take the manual's screenshots from the samples. Needs chromium on PATH."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import segmentation as sg
from segmentation.data import sample_path

HEIGHTS = {"segments": 745, "data": 680, "k": 620, "labels": 900}


def take(page: Page, name: str, height: int, *, width: int = 1280) -> None:
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_selector("body:not(:has(.pending)) h1")
    page.wait_for_timeout(3000)
    page.screenshot(path=Path(__file__).with_name("images") / f"{name}.png")


with tempfile.TemporaryDirectory() as workspace, sync_playwright() as playwright:
    line = [sys.executable, "-m", "dashboard", "--no-browser", "--port", "0", "--workspace", workspace]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            for view, height in HEIGHTS.items():
                page.goto(f"{page.url.rpartition('/')[0]}/{view}")
                take(page, view, height)
            page.set_input_files("#file", sample_path("survey"))
            page.wait_for_url("**/data")
            take(page, "survey", 720)
            result = sg.analyze(sample_path("customers"), label="responded", title="Our customers").at(4)
            page.goto(sg.save(result, Path(workspace, "results"))[-1].as_uri())
            take(page, "report", 1000, width=900)
        finally:
            server.terminate()
