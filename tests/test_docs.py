"""The manual's python and sh examples run, each page's in order, beside a copy of the demo."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RELEASED = (ROOT / "tests/fixtures/manual-0.1.0.md").read_text("utf-8").split("\n## ")[1:]
TEXTS = {page.name: page.read_text("utf-8") for page in PAGES}
TEXTS |= {f"0.1.0 {text.split()[0]}": text for text in RELEASED}


@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if EXAMPLE.search(text)])
def test_examples_run(page, run):
    scope = {}
    for language, code in EXAMPLE.findall(TEXTS[page]):
        if language == "python":
            exec(code, scope)
        else:
            for line in code.replace("\\\n", "").splitlines():
                assert run(line.removeprefix("segmentation "))[0] == 0, line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"


def test_the_help_keeps_square_brackets(run):
    assert "[blank" in run("fit --help")[1]
