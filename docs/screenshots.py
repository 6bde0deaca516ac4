"""Take the manual's screenshots from the demo. Needs chromium on PATH."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HEIGHTS = {"segments": 745, "data": 680, "k": 620, "labels": 900}

with tempfile.TemporaryDirectory() as workspace, sync_playwright() as playwright:
    line = [sys.executable, "-m", "dashboard", "--no-browser", "--port", "0", "--workspace", workspace]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            for view, height in HEIGHTS.items():
                page.set_viewport_size({"width": 1280, "height": height})
                page.goto(f"{page.url.rpartition('/')[0]}/{view}")
                page.wait_for_selector("main:not(:has(.bar)) h1")
                page.wait_for_timeout(3000)
                page.screenshot(path=Path(__file__).with_name("images") / f"{view}.png")
        finally:
            server.terminate()
