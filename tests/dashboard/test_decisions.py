"""Ordinary clicks lose no work, and the files say what the screen does."""

import io
import json
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import segmentation as sg
from dashboard.backend import Backend
from dashboard.views import settings
from dashboard.wiring import Page
from dashboard.workspace import Workspace
from segmentation.core.notices import Option
from segmentation.data import sample_path, synthetic
from segmentation.description.succession import LOOKALIKES
from segmentation.export.files import FILES

PHOTO = b"\xff\xd8\xff\xe0\x00\x10JFIF\x00" + bytes(range(256)) * 20


def repeated(tab, run):
    """The summary that the shown command gives."""
    status, output, errors = run(tab.code()[0].replace("\\\n", "").removeprefix("segmentation") + " --json")
    assert status == 0, errors
    return json.loads(output)


@pytest.mark.parametrize("ticked", [[1, 3], []])
def test_ticked_segments_are_in_every_export_after_a_restart(demo, run, ticked):
    demo.visit("labels")
    for segment in (1, 2, 3):
        demo.use("labels.set_flag", segment in ticked, segment=segment)
    assert demo.restart().values("labels.set_flag") == [n in ticked for n in (1, 2, 3)]
    on_screen = demo.text()
    rows = pd.read_csv(io.BytesIO(demo.download("rows.csv")))["segment"].isin(ticked).sum()
    said = f"Flagging {rows:,} rows" if ticked else "No segment is flagged."
    sheet = openpyxl.load_workbook(io.BytesIO(demo.download("segments.xlsx")))["Label check"]
    for output in (on_screen, demo.download("report.html").decode(), str(list(sheet.values))):
        assert said in output
        assert "The best segments, cross-validated" not in output
    summary = json.loads(demo.download("summary.json"))
    assert summary["label"]["flagged"]["segments"] == ticked
    assert repeated(demo, run) == summary


def test_ticks_belong_to_their_label(demo):
    ticks = demo.visit("labels").use("labels.set_flag", True, segment=3).values("labels.set_flag")
    assert sg.Model.from_json(demo.use("labels.set_label", "condition").download("model.json")).flags is None
    assert demo.visit("labels").use("labels.set_label", "fraud").values("labels.set_flag") == ticks


def choose_much(tab):
    tab.visit("data").use("columns.set_role", "label", column="fraud")
    tab.use("columns.set_role", "ignored", column="city")
    tab.use("columns.set_choice", "2", column="price", setting="weight")
    tab.use("columns.set_choice", "cost", column="price", setting="alias")
    return tab.visit("segments").rename(1, "Mine").names, tab.download("recipe.json")


def two_sheets():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        synthetic.phones(rows=150).to_excel(writer, sheet_name="Phones", index=False, startrow=2)
        pd.DataFrame({"a": range(20), "b": [1.5, 9] * 10}).to_excel(writer, sheet_name="Other", index=False)
    return book.getvalue()


@pytest.mark.parametrize(("setting", "other"), [("sheet", "Other"), ("header_row", "5"), ("separator", "|")])
def test_another_reading_and_back_loses_no_choice(tab, setting, other):
    if setting == "sheet":
        tab.upload(two_sheets(), "book.xlsx").use("settings.set_reading", "Phones", setting="sheet")
    else:
        tab.upload(synthetic.phones(rows=150).assign(tags="a|b").to_csv(index=False))
    before, own = choose_much(tab), "Phones" if setting == "sheet" else ""
    assert "price" not in tab.visit("data").use("settings.set_reading", other, setting=setting).roles
    tab.restart().use("settings.set_reading", own, setting=setting)
    assert (tab.visit("segments").names, tab.download("recipe.json")) == before


def test_a_header_row_stays_with_its_sheet(tab):
    tab.upload(two_sheets(), "book.xlsx").use("settings.set_reading", "3", setting="header_row")
    assert "All 20 rows" in tab.use("settings.set_reading", "Other", setting="sheet").text(type="H1")
    assert tab.values("settings.set_reading", setting="header_row") == [""]
    tab.use("settings.set_reading", "Phones", setting="sheet")
    assert tab.values("settings.set_reading", setting="header_row") == ["3"]


def test_rows_and_customers_each_keep_their_choices(tab):
    lines = (f"c{i % 15},2024-01-{i % 28 + 1:02},{i * 7 % 50 + 0.5},{i % 9 + 0.5}\n" for i in range(90))
    tab.upload("customer,date,amount,grams\n" + "".join(lines))
    of_rows = tab.use("columns.set_choice", "cost", column="amount", setting="alias").download("recipe.json")
    tab.visit("data/settings").use("settings.use_transactions", True)
    tab.visit("data").use("columns.set_choice", "2", column="recency", setting="weight")
    tab.visit("data/settings").use("settings.set_transactions", "ignore", part="returns")
    of_customers = tab.download("recipe.json")
    assert sg.Recipe.from_json(of_customers).choice("recency").weight == 2
    for is_on, recipe in ((False, of_rows), (True, of_customers)):
        assert (
            tab.visit("data/settings").use("settings.use_transactions", is_on).download("recipe.json")
            == recipe
        )


def test_a_feature_tried_as_the_label_comes_back_with_k_and_the_names(tab):
    tab.upload(sample_path("phones").read_bytes()).use("columns.set_role", "label", column="fraud")
    tab.visit("labels").use("labels.set_positive", "0")
    before = tab.visit("segments").rename(1, "Mine").download("model.json")
    tab.visit("labels").use("labels.set_label", "year")
    assert "year" not in sg.Model.from_json(tab.download("model.json")).recipe.features
    assert tab.visit("labels").use("labels.set_label", "fraud").download("model.json") == before


def test_arrowing_past_label_leaves_it_where_it_was(demo):
    before = demo.visit("data").roles
    passed = [demo.use_of("columns.set_role", role, column="city") for role in ("label", "id", "ignored")]
    assert demo.ask(uses=passed).roles == before | {"city": "ignored"}


def premium(tab):
    """The number of the segment that k = 3 and k = 4 share."""
    return [box["placeholder"] for box in tab.controls("segments.rename")].index("Premium") + 1


def test_names_and_notes_belong_to_the_segment_at_every_k(demo):
    shared = premium(demo)
    other = shared % 3 + 1
    demo.rename(shared, "A").rename(other, "B").use("segments.write_note", "Call", segment=shared)
    at_four = premium(demo.step_to(4))
    assert demo.rename(at_four % 4 + 1, "Only at four").names[at_four - 1] == "A"
    demo.step_to(3).rename(shared, "Swapping").rename(other, "A").rename(shared, "B")
    demo.use("segments.write_note", "", segment=shared).step_to(4)
    assert (demo.names[at_four - 1], demo.values("segments.write_note")) == ("B", [""] * 4)
    assert "A" not in demo.names
    rows = pd.read_csv(io.BytesIO(demo.download("rows.csv")))
    assert set(rows.loc[rows["segment"] == at_four, "segment_name"]) == {"B"}
    flow = demo.visit("k").nodes(type="Graph")[-1]["figure"]["layout"]["annotations"]
    assert {"A", "B"} <= {label["text"] for label in flow if label["x"] == 3}


def test_a_name_reaches_another_k_by_any_path(demo):
    demo.rename(premium(demo), "Mine").visit("k")
    for k in (10, 4):
        demo.ask(uses=[{"key": {"do": "choose.choose_k", "k": k}, "analysis": demo.key}])
    assert demo.visit("segments").names[premium(demo) - 1] == "Mine"


def test_a_name_that_is_another_segments_automatic_one_can_be_repeated(demo, run):
    first, second, _ = demo.names
    demo.rename(2, "For now").rename(1, second).rename(2, first)
    assert [segment["name"] for segment in repeated(demo, run)["segments"]][:2] == [second, first]


def test_a_deletion_can_be_undone_for_a_while(demo):
    address, key = demo.rename(1, "Mine").address, demo.key
    demo.visit("data/open").use("files.delete", analysis=key)
    assert (demo.address, demo.workspace.all()) == ("/open", [])
    assert demo.restart().controls("frame.undo")[0]["title"] == "Undo deleting phones.csv"
    assert demo.use("frame.undo").go(address).names[0] == "Mine"
    demo.visit("data/open").use("files.delete", analysis=key)
    with closing(sqlite3.connect(demo.folder / "workspace.sqlite")) as db, db:
        db.execute("UPDATE analyses SET deleted = deleted - 3600")
    assert demo.restart().controls("files.undelete") == []
    assert list(demo.folder.glob("uploads/*")) == []


def test_a_refused_upload_is_not_saved(demo):
    key = demo.key
    assert demo.upload(PHOTO, "photo.jpg").text(className="problem")
    assert [saved.id for saved in demo.restart().workspace.all()] == [key]
    assert key in demo.client.get("/").location
    with closing(sqlite3.connect(demo.folder / "workspace.sqlite")) as db, db:
        db.execute("UPDATE analyses SET opened = opened - 3600")
    assert [saved.id for saved in Workspace(demo.folder).all()] == [key]
    assert len(list(demo.folder.glob("uploads/*"))) == 1


def test_an_upload_that_a_setting_mends_is_saved(tab):
    tab.upload("a,b\n1,2\n3,5\n9,4\n")
    tab.workspace.mark_refused(tab.key, is_refused=True)
    assert tab.workspace.all() == []
    tab.use("settings.set_reading", "1", setting="header_row")
    assert len(tab.workspace.all()) == 1


def test_a_refit_on_a_blank_label_exports_and_keeps_its_comparison(demo, run):
    demo.rename(premium(demo), "Flagships")
    pd.read_csv(sample_path("phones"))[50:].assign(fraud=None).to_csv("next.csv", index=False)
    demo.upload(Path("next.csv").read_bytes(), "next.csv", to="new-rows").use("score.refit")
    compared = demo.text(type="Section")
    assert "under the earlier model and this one" in compared
    assert compared in demo.step_to(4).step_to(3).text(type="Section")
    assert demo.visit("labels").values("labels.set_label") == [""]
    assert all(demo.download(file) for file in FILES.keys() - {"rows.sav", "suspects.csv"})
    assert "under the earlier model" in demo.download("report.html").decode()
    (earlier,) = demo.visit("export/code").use("export.download_earlier").files
    Path(earlier["name"]).write_bytes(demo.client.get(earlier["address"]).data)
    summary = json.loads(demo.download("summary.json"))
    assert repeated(demo, run) == summary
    assert "Flagships" in [segment["name"] for segment in summary["segments"]]


def test_a_label_that_cannot_be_used_can_be_changed(demo):
    demo.visit("data").use("columns.set_role", "label", column="id").visit("labels")
    assert "different values" in demo.text(className="problem")
    assert not demo.use("labels.set_label", "fraud").text(className="problem")


def test_a_download_arrives_in_another_view_and_so_does_its_failure(demo, monkeypatch):
    release, write = threading.Event(), FILES["rows.csv"]
    monkeypatch.setitem(FILES, "rows.csv", lambda *given: (release.wait(), write(*given)))
    started = demo.post(uses=[demo.visit("export").use_of("export.download", file="rows.csv")])["downloads"]
    assert "phones-rows.csv" in str(demo.visit("segments").post(downloads=started)["tray"])
    release.set()
    (file,) = demo.ask(downloads=started).files
    assert len(pd.read_csv(io.BytesIO(demo.client.get(file["address"]).data))) == 1200
    assert "phones-rows.csv was interrupted" in demo.restart().ask(downloads=started).problem


def test_a_weight_and_an_alias_are_plain_to_see_and_never_guessed(demo):
    def choose(setting, value):
        return demo.use("columns.set_choice", value, column="price", setting=setting, may_fail=True).problem

    revision = demo.visit("data").revision
    assert choose("alias", "   ") is None
    assert "1000 or 1" in choose("weight", "1,000")
    assert choose("unknown", "0; x").startswith('"Values that mean unknown" cannot be')
    assert demo.revision == revision
    assert (choose("weight", "1,5"), choose("alias", " asking  price ")) == (None, None)
    assert demo.text(className="aside adjusted") == 'called "asking price" · weight 1.5'


def test_a_page_whose_last_part_was_lost_is_drawn_again(demo):
    assert "tree" not in demo.post()
    assert "tree" in demo.post(pending=True)


def test_an_error_leads_to_the_field_that_it_names(demo):
    page = Page(Backend(demo.workspace), demo.key)
    for setting, view in (("restarts", "data/settings"), ("positive", "labels"), ("header_row", "data")):
        error = sg.SegmentationError("Set it", Option(setting))
        assert settings.way_to_mend(page, error, "segments").href == f".{page.address(view)}"
    demo.workspace.edit(demo.key, "", lambda old: old.but(chosen=old.chosen.but(read={"sheet": "Gone"})))
    assert demo.visit("data").values("settings.set_reading", setting="sheet") == ["Gone"]


def test_score_new_rows_takes_a_saved_model(demo):
    model = sg.analyze(sample_path("phones"), ["price"], k_max=2).at(2).renamed(1, "Saved earlier").model
    demo.upload(model.to_json(), "model.json", to="new-rows")
    demo.upload(sample_path("phones").read_bytes(), "next.csv", to="new-rows")
    (file,) = demo.use("score.download_scored", suffix=".csv").files
    scored = pd.read_csv(io.BytesIO(demo.client.get(file["address"]).data))
    assert set(scored["segment_name"].dropna()) == set(model.names)
    assert "Saved earlier" in demo.text(type="Table")
    assert "Saved earlier" not in demo.use("score.use_own_model").text(type="Main")


def test_a_tab_that_is_behind_neither_undoes_nor_exports_what_it_has_not_shown(demo):
    other = demo.rename(1, "Mine").another()
    other.rename(2, "Theirs")
    assert "another tab" in demo.use("frame.undo", may_fail=True).problem
    assert demo.names[:2] == ["Mine", "Theirs"]
    demo.visit("export")
    other.step_to(4)
    assert "another tab" in demo.use("export.download", file="rows.csv", may_fail=True).problem
    assert (demo.files, demo.k) == ([], 4)


def test_ticks_are_back_with_the_class_that_they_were_for(demo):
    ticks = demo.visit("labels").use("labels.set_flag", True, segment=3).values("labels.set_flag")
    assert demo.use("labels.set_positive", "0").values("labels.set_flag") != ticks
    assert demo.use("labels.set_positive", "1").values("labels.set_flag") == ticks


def test_stepping_k_gives_no_two_segments_lookalike_colours(demo):
    for k in range(4, 9):
        colours = {s.colour for s in sg.Model.from_json(demo.step_to(k).download("model.json")).segments}
        assert len(colours) == k
        assert [family & colours for family in LOOKALIKES if len(family & colours) > 1] == []


def test_a_box_on_a_sample_says_that_it_lists_more_than_is_drawn(tab):
    tab.upload(synthetic.phones(rows=2500).to_csv(index=False).encode())
    box = {"type": "rect", "x0": 0, "x1": 9999, "y0": 0, "y1": 9999}
    x, y = "feature:year", "feature:price"
    tab.options = {"x": x, "y": y, "selection": {"axes": [x, y], "outlines": [box]}}
    assert "selected on the map, with those that its sample does not draw;" in tab.visit("segments").text()
    tab.options["whole"] = True
    assert "selected on the map;" in tab.visit("segments").text()


def test_the_segments_say_which_rows_a_filter_keeps(demo):
    assert "Only rows" not in demo.visit("segments").text()
    assert "Only rows where year > 2017." in demo.apply("year > 2017", of="condition").text()


def test_a_reference_date_is_offered_only_where_there_are_days_to_count(tab):
    def is_offered():
        return bool(tab.visit("data/settings").controls("settings.set_setting", setting="reference_date"))

    tab.upload("price,year\n" + "".join(f"{n * n},{2000 + n}\n" for n in range(1, 20)))
    assert not is_offered()
    tab.upload("price,sold\n" + "".join(f"{n * n},2025-01-{n:02}\n" for n in range(1, 20)))
    assert is_offered()
