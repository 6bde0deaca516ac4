"""Writing to a folder that already holds something."""

import errno
import json
import os
import stat
from pathlib import Path

import pytest

import segmentation as sg
from segmentation.export.folder import OutputFolder

RECORD = ".segmentation-fit.json"
posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes or links")


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def write(folder, files, *, names=None, **options):
    names = names or list(dict.fromkeys(name.split("/")[0] for name in files))
    with OutputFolder(folder, names, **options).replacing() as staged:
        for name, text in files.items():
            (staged / name).parent.mkdir(exist_ok=True)
            (staged / name).write_text(text)


def visible(folder):
    return {name: data.decode() for name, data in contents(folder).items() if data and name[0] != "."}


@pytest.mark.parametrize("name", ["rows.csv", "segments.csv", "summary.json", "model.json", "report.html"])
@pytest.mark.parametrize("earlier", ["none", "recorded", "unrecorded"])
def test_a_file_of_the_users_is_not_replaced(phones, tmp_path, name, earlier):
    if earlier != "none":
        sg.save(phones, tmp_path)
    if earlier == "unrecorded":
        (tmp_path / RECORD).unlink()
    with (tmp_path / name).open("a") as file:
        file.write("mine")
    before = contents(tmp_path)
    with pytest.raises(sg.SegmentationError, match=rf"holds .*{name}.* away, or choose another folder"):
        sg.save(phones, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("first", "second"), [("csv", "xlsx"), ("xlsx", "parquet"), ("parquet", "csv")])
def test_a_run_takes_the_place_of_all_of_the_earlier_one(phones, tmp_path, first, second):
    sg.save(phones, tmp_path, format=first)
    (tmp_path / "notes.txt").write_text("mine")
    written = sg.save(sg.Analysis(phones.population).at(2), tmp_path, format=second)
    assert set(tmp_path.iterdir()) == {*written, tmp_path / RECORD, tmp_path / "notes.txt"}
    assert sg.Model.load(tmp_path / "model.json").k == 2


def test_files_with_no_record_are_taken_for_the_users(phones, tmp_path):
    sg.save(phones, tmp_path)
    (tmp_path / RECORD).unlink()
    with pytest.raises(sg.SegmentationError, match=r"holds rows\.csv, .*move them away"):
        sg.save(phones, tmp_path)


def test_edited_files_and_inputs_are_not_removed(tmp_path):
    write(tmp_path, {"edited.csv": "1", "input.csv": "1", "stale.csv": "1", "rows/a": "1", "rows/b": "1"})
    (tmp_path / "edited.csv").write_text("2")
    (tmp_path / "rows/a").write_text("2")
    write(tmp_path, {"new.csv": "3"}, inputs=[tmp_path / "input.csv"])
    assert visible(tmp_path) == {
        "edited.csv": "2",
        "input.csv": "1",
        "rows/a": "2",
        "rows/b": "1",
        "new.csv": "3",
    }


def test_a_member_that_is_a_folder(tmp_path):
    write(tmp_path, {"rows/0": "a", "rows/1": "a", "model.json": "a"})
    (tmp_path / "rows/.DS_Store").write_text("Finder")
    write(tmp_path, {"rows/0": "b", "model.json": "b"})
    assert visible(tmp_path) == {"rows/0": "b", "rows/.DS_Store": "Finder", "model.json": "b"}
    (tmp_path / "rows/.DS_Store").rename(tmp_path / "rows/mine.txt")
    with pytest.raises(sg.SegmentationError, match=r"holds rows.mine\.txt"):
        write(tmp_path, {"rows/0": "c"})
    (tmp_path / "rows/mine.txt").unlink()
    write(tmp_path, {"model.json": "d"})
    assert set(contents(tmp_path)) == {"model.json", RECORD}


def test_a_whole_folder_belongs_to_one_command(tmp_path):
    write(tmp_path / "a", {"0": "a", "1": "a"}, names=["."], command="assign")
    write(tmp_path / "a", {"00": "b"}, names=["."], command="assign")
    assert visible(tmp_path / "a") == {"00": "b"}
    write(tmp_path / "b", {"model.json": "fit"})
    with pytest.raises(sg.SegmentationError, match=r"holds model\.json"):
        write(tmp_path / "b", {"0": "b"}, names=["."], command="assign")


def test_nothing_is_added_to_a_folder_that_is_read(tmp_path):
    with pytest.raises(sg.SegmentationError, match="would add to the input"):
        write(tmp_path / "out", {"rows/0": "a"}, inputs=[tmp_path])
    assert not contents(tmp_path)


@pytest.mark.parametrize("failing", range(8))
def test_a_file_that_is_open_elsewhere_leaves_the_earlier_run_whole(tmp_path, monkeypatch, failing):
    write(tmp_path, {"rows.csv": "a", "old/0": "a", "model.json": "a"})
    before, replace, moves = contents(tmp_path), Path.replace, []

    def as_on_windows(source, target):
        moves.append(source.name)
        if len(moves) == failing + 1:
            raise PermissionError(errno.EACCES, "It is being used by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(sg.SegmentationError) as refusal:
        write(tmp_path, {"rows.csv": "b", "new/0": "b", "model.json": "b"})
    assert contents(tmp_path) == before
    assert f"{moves[failing]} (It is being used by another process)" in str(refusal.value)
    assert ("close it if it is open in Excel" in str(refusal.value)) == (failing < 4)


def test_earlier_files_that_cannot_be_put_back_are_kept(tmp_path, monkeypatch):
    write(tmp_path, {"a.csv": "a", "b.csv": "b"})
    replace = Path.replace

    def only_once(source, target):
        if source != tmp_path / "a.csv":
            raise OSError(errno.EIO, "The drive is gone")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", only_once)
    with pytest.raises(sg.SegmentationError, match="take them from") as refusal:
        write(tmp_path, {"a.csv": "c", "b.csv": "c"})
    assert Path(str(refusal.value).split("take them from ")[1][:-1], "a.csv").read_text() == "a"


def test_an_edit_made_during_the_run_is_kept(tmp_path):
    write(tmp_path, {"rows.csv": "a"})
    output = OutputFolder(tmp_path, ["rows.csv"])
    with pytest.raises(sg.SegmentationError, match="changed since"), output.replacing() as staged:
        (staged / "rows.csv").write_text("b")
        (tmp_path / "rows.csv").write_text("mine")
    assert visible(tmp_path) == {"rows.csv": "mine"}


def test_a_damaged_record_deletes_nothing(tmp_path):
    write(tmp_path / "out", {"rows.csv": "a"})
    (tmp_path / "outside.csv").write_text("a")
    record = json.loads((tmp_path / "out" / RECORD).read_text())
    record["files"]["../outside.csv"] = record["files"]["rows.csv"]
    (tmp_path / "out" / RECORD).write_text(json.dumps(record))
    write(tmp_path / "out", {"rows.csv": "b"})
    (tmp_path / "out" / RECORD).write_text("{")
    with pytest.raises(sg.SegmentationError, match="cannot be read; delete it"):
        write(tmp_path / "out", {"rows.csv": "c"})
    assert visible(tmp_path)["outside.csv"] == "a"
    assert visible(tmp_path)["out/rows.csv"] == "b"


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_modes_are_kept(phones, tmp_path, mode):
    def save():
        singles = [tmp_path / name for name in ("one.csv", "one.xlsx", "one.parquet")]
        for path in singles:
            sg.save_rows(phones, path)
        phones.model.save(tmp_path / "one.json")
        return [*sg.save(phones, tmp_path), *singles, tmp_path / "one.json"]

    for path in save():
        path.chmod(mode)
    assert {stat.S_IMODE(path.stat().st_mode) for path in save()} == {mode}


@posix
def test_a_named_link_stays_a_link_and_a_pipe_is_refused(phones, tmp_path):
    (tmp_path / "v1.json").write_text("earlier")
    (tmp_path / "latest.json").symlink_to("v1.json")
    phones.model.save(tmp_path / "latest.json")
    assert (tmp_path / "latest.json").is_symlink()
    assert sg.Model.load(tmp_path / "v1.json") == phones.model
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(sg.SegmentationError, match="is a device or a pipe"):
        phones.model.save(tmp_path / "pipe")


def test_a_file_named_as_the_folder_is_called_a_file(tmp_path):
    (tmp_path / "results").write_text("mine")
    with pytest.raises(sg.SegmentationError, match="results is a file; name a folder"):
        OutputFolder(tmp_path / "results", ["rows.csv"]).check()
