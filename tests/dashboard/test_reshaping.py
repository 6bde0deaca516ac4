"""Merging, splitting, keeping and comparing, through the page."""

import io
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import segmentation as sg
from segmentation.data import sample_path


def merge(tab, segment, other, **options):
    return tab.use("reshaping.merge", str(other), segment=segment, **options)


def split(tab, segment, parts=2):
    return tab.use("reshaping.split", str(parts), segment=segment)


def model_of(tab):
    model = sg.Model.from_json(tab.download("model.json"))
    tab.visit("segments")
    return model


def test_edits_are_undone_kept_across_k_and_restarts_and_left(demo):
    plain = demo.visit("segments").rename(3, "Mine").names
    merged = merge(demo, 2, 1).names
    assert (len(merged), merged[1]) == (2, "Mine")
    edited = split(demo, 1, 3).names
    assert (len(edited), edited[1]) == (4, "Mine")
    assert "Fitted 3 segments, then merged segments 1 and 2; then split segment 1 into 3." in demo.text()
    assert demo.use("frame.undo").names == merged
    assert demo.use("frame.redo").restart().names == edited
    assert "merges and splits are kept with the one before (k = 3)" in demo.use("frame.step_k", by=1).text()
    assert not demo.controls("reshaping.back_to_fit")
    assert demo.use("frame.step_k", by=-1).names == edited
    assert demo.use("reshaping.back_to_fit").names == plain
    assert demo.use("frame.undo").names == edited


def test_every_view_draws_an_edited_fit_and_the_command_repeats_it(demo, run):
    demo.visit("labels").use("labels.set_flag", True, segment=2)
    merge(split(demo.visit("segments"), 2, 3), 1, 4)
    model = model_of(split(demo, 1).rename(5, "Last"))
    assert {2, 4} <= set(model.flags)
    for view in ("k", "segments/compare", "stability", "stability/restarts", "stability/opinions", "labels"):
        assert not demo.visit(view).nodes(className="problem"), view
    run(demo.code()[0].replace("\\\n", "").removeprefix("segmentation"))
    again = sg.Model.load("results/model.json")
    assert (again.partition, again.names, again.flags) == (model.partition, model.names, model.flags)
    assert Path("results/rows.csv").read_bytes() == demo.download("rows.csv")


def test_a_control_that_was_drawn_for_other_segments_changes_nothing(demo):
    other = demo.visit("segments").another()
    names = split(demo, 1).names
    assert "segments have changed" in merge(other, 1, 2, may_fail=True).problem
    assert other.names == names


def test_a_kept_solution_is_compared_reopened_and_removed(demo):
    model = model_of(split(demo.visit("segments"), 1).rename(4, "Mine").use("reshaping.keep"))
    demo.use("reshaping.keep").use("reshaping.back_to_fit").use("frame.step_k", by=-1)
    demo.visit("data").use("columns.set_role", "descriptor", column="year")
    demo.visit("segments/compare").use("reshaping.name_kept", "Board <b>").restart()
    assert demo.values("reshaping.name_kept") == ["Board <b>"]
    assert demo.text(type="H1").startswith('"Shown now" and "Board <b>" have')
    assert 'Only "Board <b>" uses year.' in demo.text()
    assert "Mine" in demo.text()
    assert model_of(demo.use("reshaping.reopen")) == model
    assert not demo.visit("segments/compare").use("reshaping.remove").controls("reshaping.name_kept")
    assert demo.use("frame.undo").values("reshaping.name_kept") == ["Board <b>"]


def test_a_refit_replays_the_edits_and_can_leave_them(demo):
    names = split(demo.visit("segments"), 1).rename(4, "Mine").names
    rows = pd.read_csv(sample_path("phones"))[50:].to_csv(index=False).encode()
    demo.upload(rows, "next.csv", to="new-rows").use("score.refit").visit("segments")
    assert (len(demo.names), demo.names[3]) == (4, "Mine")
    assert demo.restart().names[3] == names[3]
    assert len(demo.use("reshaping.back_to_fit").restart().names) == 3


def test_an_edited_model_opens_with_a_way_back(tab):
    plain = sg.analyze(sample_path("phones"), ["price", "year"], k_max=3).at(3)
    edited = plain.merged([1, 2])
    key = tab.workspace.create_fitted(io.BytesIO(sample_path("phones").read_bytes()), "p.csv", edited.model)
    assert tab.go(f"/a/{key}/segments").names == edited.names
    assert model_of(tab.use("reshaping.back_to_fit")).partition == plain.model.partition


@pytest.mark.parametrize("note", ["", "Ring them"])
def test_a_near_match_is_offered_the_name(tab, note):
    table = pd.DataFrame({"width": [n**1.01 for n in range(300)], "height": [n**1.02 for n in range(300)]})
    tab.upload(table.to_csv(index=False).encode()).visit("segments").step_to(2).rename(1, "Small")
    assert not tab.controls("segments.take_name")
    (offer,) = tab.step_to(3).controls("segments.take_name")
    segment = offer["key"]["segment"]
    tab.use("segments.write_note", note, segment=segment).use("segments.take_name")
    assert (tab.names[segment - 1], tab.values("segments.write_note")[segment - 1]) == ("Small", note)
    assert not tab.controls("segments.take_name")
    assert tab.step_to(2).names[0] == "Small"


def test_renaming_a_derived_column_keeps_the_edits_names_and_flags(demo):
    demo.apply("price / (2030 - year)", name="yearly")
    demo.visit("data").use("columns.set_role", "feature", column="yearly").visit("segments")
    split(merge(demo, 1, 2), 1).rename(3, "Mine").visit("labels").use("labels.set_flag", True, segment=3)
    before = model_of(demo)
    after = model_of(demo.apply("price / (2030 - year)", name="a year", old="yearly"))
    assert "a year" in after.recipe.features
    assert (after.partition, after.flags, after.names[2]) == (before.partition, before.flags, "Mine")


def test_edits_are_repeated_on_the_fit_that_a_filter_gives(demo):
    before = model_of(split(demo.visit("segments"), 1).rename(4, "Mine"))
    assert len(demo.apply("price > 60", of="condition").names) == 3
    after = model_of(demo.use("reshaping.repeat_edits"))
    assert (after.edits_in_words(), after.names[3]) == (before.edits_in_words(), "Mine")
    assert not demo.controls("reshaping.repeat_edits")


def test_reopening_keeps_what_shapes_no_fit(demo):
    split(demo.visit("segments"), 1).use("reshaping.keep").use("reshaping.back_to_fit")
    demo.apply("price > 500", name="dear").visit("export").use("export.set_title", "For the board")
    model = model_of(demo.visit("segments/compare").use("reshaping.reopen"))
    assert (model.k, list(model.recipe.derive), model.recipe.title) == (4, ["dear"], "For the board")


def test_a_refit_keeps_the_day_on_which_it_was_made(demo):
    demo.apply("YEAR(CURRENT_DATE) - year", name="age").visit("data").use(
        "expressions.set_today", "2024-01-31"
    )
    demo.upload(sample_path("phones").read_bytes(), "next.csv", to="new-rows").use("score.refit")
    assert demo.workspace.get(demo.key).recipe.today > date(2024, 1, 31)
