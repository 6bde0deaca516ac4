"""Stored JSON: the cost of refusing a damaged one, and the way from one version to the next."""

import json
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import pytest

import segmentation as sg
from segmentation.core.documents import MOST_PARTS, Document
from segmentation.export.folder import Written

MODEL = Path(__file__).parent / "fixtures/version-1/model.json"
SIZE = 12_000_000

REFUSE = """
import re, sys, time, pathlib, segmentation as sg
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / 1000
sg.Model.load(sys.argv[1])
before = peak()
for path in sys.argv[2:]:
    start = time.process_time()
    try:
        sg.Model.load(path)
    except sg.SegmentationError as error:
        print(pathlib.Path(path).stem, len(str(error)), time.process_time() - start, peak() - before)
"""


def repeated(item):
    return f"[{','.join([item] * (SIZE // (len(item) + 1)))}]"


def keyed(value, count=SIZE // 12):
    return "{" + ",".join(f'"{n:x}":{value}' for n in range(count)) + "}"


DAMAGE = {
    "centres": lambda: f"[{repeated('[]')}]",
    "centres.0": lambda: repeated('""'),
    "centres.1": lambda: repeated("0"),
    "segments": lambda: repeated("0"),
    "segments.0": lambda: keyed("0"),
    "segments.1": lambda: keyed("0", MOST_PARTS - 1000),
    "preparation.steps": lambda: repeated("{}"),
    "preparation.steps.0.kind": lambda: f'"{"x" * SIZE}"',
    "preparation.steps.1": lambda: f'{{"kind":"category","column":"a","levels":{repeated("0")}}}',
    "baseline.distance.counts": lambda: repeated("0.5"),
    "baseline.features": lambda: keyed("0", MOST_PARTS - 1000),
    "recipe.features": lambda: repeated("0"),
    "recipe.columns": lambda: keyed("{}"),
    "recipe.columns.price.unknown": lambda: f'"{"x;" * (SIZE // 2)}"',
    "recipe.read": lambda: keyed("0", MOST_PARTS - 1000),
    "taken_names": lambda: "[" * SIZE,
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_large_model_is_cheap_to_refuse_whatever_part_is_damaged(tmp_path):
    for place, damage in DAMAGE.items():
        part = fields = json.loads(MODEL.read_bytes())
        *way, last = (int(key) if key.isdigit() else key for key in place.split("."))
        for key in way:
            part = part[key]
        part[last] = "DAMAGE"
        (tmp_path / f"{place}.json").write_text(json.dumps(fields).replace('"DAMAGE"', damage()))
    lines = subprocess.check_output([sys.executable, "-c", REFUSE, MODEL, *tmp_path.iterdir()], text=True)
    costs = {place: list(map(float, cost)) for place, *cost in map(str.split, lines.splitlines())}
    assert costs.keys() == DAMAGE.keys()
    for place, (letters, seconds, megabytes) in costs.items():
        assert (letters < 600, seconds < 5, megabytes < 600) == (True, True, True), (place, costs[place])


def test_brackets_within_text_are_not_parts():
    recipe = sg.Recipe(features=['\\"[{:' * MOST_PARTS + "\\", "[" * MOST_PARTS])
    assert sg.Recipe.from_json(recipe.to_json()) == recipe


class Parcel(Document):
    NOUN = "parcel"
    VERSION = 3
    MIGRATIONS: ClassVar = {
        1: lambda fields: {"kilograms": fields["weight"]},
        2: lambda fields: {"grams": 1000 * fields["kilograms"]},
    }

    grams: int


def parcel(version, **fields):
    return Parcel.from_json(json.dumps({"format": "segmentation-parcel", "version": version, **fields}))


def test_an_older_document_takes_every_step_since():
    assert parcel(1, weight=2) == parcel(2, kilograms=2) == parcel(3, grams=2000) == Parcel(grams=2000)
    assert json.loads(parcel(1, weight=2).to_json())["version"] == 3


@pytest.mark.parametrize("version", [1, 2, 0, -1, True, "3", None])
def test_a_damaged_older_document_is_one_sentence(version):
    with pytest.raises(sg.SegmentationError, match="is damaged"):
        parcel(version, grams=2000)


@pytest.mark.parametrize("kind", [sg.Model, sg.Recipe, Written])
def test_every_earlier_version_has_its_step(kind):
    assert set(kind.MIGRATIONS) == set(range(1, kind.VERSION))
