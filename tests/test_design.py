"""The properties that later features rest on: merged cells, and sections defined once."""

import ast
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from sklearn.datasets import make_blobs

import segmentation as sg
from dashboard.backend import Backend
from dashboard.tabs import TabRequest, Tabs
from dashboard.workspace import Workspace
from segmentation.core.formats import SHARE
from segmentation.export.reproduce import command
from segmentation.figures import stability
from segmentation.figures.sections import section
from segmentation.figures.tables import Cell, table

ROOT = Path(__file__).parents[1]


def sources(*folders):
    return [path for folder in folders for path in (ROOT / folder).rglob("*.py")]


def test_merged_cells_are_judged_and_refitted_as_one_segment(sweep):
    X = make_blobs([600, 100], centers=[[0, 0], [0, 30]], random_state=0)[0] * [4, 1]
    fits = sweep(X, 3)
    cut = fits.at(3)
    merged = fits.evidence(cut.partition.then(cut.partition.merge([0, 1], cut.masses)))
    assert (cut.verdict().answer, merged.verdict().answer) == ("mixed", "distinct")
    assert merged.sizes.tolist() == [600, 100]
    assert merged.centres == pytest.approx(np.array([X[X[:, 1] < 15].mean(0), X[X[:, 1] > 15].mean(0)]))
    assert cut.verdict().stability < merged.verdict().stability == 1


def test_flags_are_in_the_model_and_so_in_every_output(run):
    assert run("fit phones.csv --label fraud --k 3 --k-max 3 --flag 3 --flag 1 --out o --format xlsx")[0] == 0
    model = sg.Model.load("o/model.json")
    result = sg.analyze("phones.csv", recipe=model.recipe).restore(model)
    assert result.summary()["label"]["flagged"]["segments"] == [1, 3]
    rows = int(result.rows["segment"].isin([1, 3]).sum())
    lines = openpyxl.load_workbook("o/segments.xlsx")["Label check"].values
    assert ("Flagging segments 1 + 3", rows) in [line[:2] for line in lines]
    report = Path("o/report.html").read_text(encoding="utf-8")
    assert f"Flagging {rows:,} rows" in report
    assert "The best segments, cross-validated" not in report
    assert "--flag 1 --flag 3" in " ".join(command(result).replace("\\", "").split())
    with pytest.raises(sg.SegmentationError, match="no segment 4"):
        result.flagged([4])


def test_a_section_in_a_chapter_reaches_every_output(run, tmp_path):
    @section("A new table")
    def added(result):
        yield table(["What", "Share"], [["The largest of all", Cell(result.shares[0], SHARE)]])

    before = stability.CHAPTER.sections
    object.__setattr__(stability.CHAPTER, "sections", (*before, added))
    try:
        terminal = run("fit phones.csv --k 2 --k-max 2 --out o --format xlsx")[1]
        backend = Backend(Workspace(tmp_path / "workspace"))
        key = backend.open_sample("phones")
        tabs, question = Tabs(backend), TabRequest(tab="a", address=f"/a/{key}/stability", revision=1)
        page = json.loads(tabs.answer(question.model_copy(update={"anew": True})))
        while page["pending"]:
            page = json.loads(tabs.answer(question))
    finally:
        object.__setattr__(stability.CHAPTER, "sections", before)
    for output in (terminal, Path("o/report.html").read_text(encoding="utf-8"), str(page)):
        assert "The largest of all" in output
    share = json.loads(Path("o/summary.json").read_bytes())["segments"][0]["share"]
    lines = openpyxl.load_workbook("o/segments.xlsx")["Stability"].values
    assert ("The largest of all", pytest.approx(share)) in [line[:2] for line in lines]


def test_no_front_end_reaches_through_a_result():
    reaching = re.compile(r"\.(evidence|sweep|prepared|fits)\.")
    paths = sources("dashboard/views", "segmentation/export", "segmentation/cli")
    assert [path.name for path in paths if reaching.search(path.read_text(encoding="utf-8"))] == []


def test_a_name_is_one_type():
    trees = (ast.parse(path.read_bytes()) for path in sources("segmentation", "dashboard", "data"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1 and not name.startswith("_")] == []
