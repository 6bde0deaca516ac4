"""After any edits, undos and restarts, what is stored, shown and exported is the same."""

import io
import json
import random
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import segmentation as sg

NAMES = ["Alpha", "Бета", "O'Brien", "", "High spend", "Low spend"]


def shoppers():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2, 3], [50, 35, 25, 10])
    centres = np.array([[100, 10], [300, 12], [200, 40], [220, 55]])[group]
    table = pd.DataFrame(rng.normal(centres, [12, 2]).round(1), columns=["spend", "visits"])
    return table.assign(stars=rng.integers(1, 4, 120), churn=rng.random(120) < 0.1 + 0.2 * group)


def fitted_k(tab):
    return int(tab.text(className="stepper repeating").split()[2])


def on_screen(tab):
    tab.visit("data")
    seen = {"roles": tab.roles, "weights": tab.values("columns.set_choice", setting="weight")}
    seen["expressions"] = tab.text(type="Code")
    seen["kept"] = tab.workspace.get(tab.key).decisions.kept
    seen["aliases"] = tab.values("columns.set_choice", setting="alias")
    tab.visit("labels")
    seen |= {"label": tab.values("labels.set_label")[0], "flags": tab.values("labels.set_flag")}
    tab.visit("segments")
    sizes = [int(size["children"].split()[0]) for size in tab.nodes(className="size")]
    return seen | {
        "k": fitted_k(tab),
        "names": tab.names,
        "notes": tab.values("segments.write_note"),
        "sizes": sizes,
    }


def edit(tab, rng):
    segment, feature = rng.randint(1, len(tab.names)), rng.choice(["spend", "visits"])
    k, kinds = fitted_k(tab), ["merge", "split", "split", "back", "keep", "reopen", "derive", "filter"]
    match rng.choice(
        ["name", "name", "name", "note", "k", "k", "flag", "label", "role", "weight", "alias", *kinds]
    ):
        case "name":
            name = rng.choice([*NAMES, *(box["placeholder"] for box in tab.controls("segments.rename"))])
            if tab.rename(segment, name, may_fail=True).problem:
                assert "already called" in tab.problem
            else:
                assert name in ("", tab.names[segment - 1])
        case "note":
            tab.use("segments.write_note", rng.choice(["", "Call\nfirst"]), segment=segment)
        case "k":
            tab.use("frame.step_k", by=1 if k == 2 else -1 if k > 4 else rng.choice([1, -1]))
        case "merge" if len(tab.names) > 2:
            tab.use("reshaping.merge", str(segment % len(tab.names) + 1), segment=segment)
        case "split":
            tab.use("reshaping.split", "2", segment=segment)
        case "back" if tab.controls("reshaping.back_to_fit"):
            tab.use("reshaping.back_to_fit")
        case "keep":
            tab.use("reshaping.keep")
        case "reopen" if tab.visit("segments/compare").controls("reshaping.reopen"):
            tab.use("reshaping.reopen")
        case "derive":
            old = next(iter(tab.workspace.get(tab.key).recipe.derive), "")
            tab.apply(f"stars + {rng.choice('112')} * visits", name=rng.choice(["zeal", "pull"]), old=old)
        case "filter":
            old = tab.workspace.get(tab.key).recipe.where or ""
            tab.apply(f"spend > {rng.choice([90, 100])}", of="condition", old=old)
        case "flag" if ticks := tab.visit("labels").values("labels.set_flag"):
            ticks[segment - 1] ^= True
            assert (
                tab.use("labels.set_flag", ticks[segment - 1], segment=segment).values("labels.set_flag")
                == ticks
            )
        case "label":
            tab.visit("labels").use("labels.set_label", rng.choice(["", "churn", "stars"]))
        case "role":
            role = rng.choice(["feature", "descriptor", "label", "ignored"])
            assert tab.visit("data").use("columns.set_role", role, column="stars").roles["stars"] == role
        case "weight":
            tab.visit("data").use("columns.set_choice", rng.choice("12"), column=feature, setting="weight")
        case "alias":
            alias = rng.choice(["", f"all {feature}"])
            tab.visit("data").use("columns.set_choice", alias, column=feature, setting="alias")


def check_exports(tab, seen):
    model = sg.Model.from_json(tab.download("model.json"))
    assert (model.names, [segment.note for segment in model.segments]) == (seen["names"], seen["notes"])
    assert set(model.recipe.features) == {name for name, role in seen["roles"].items() if role == "feature"}
    assert (model.recipe.label or "") == seen["label"]
    saved = tab.workspace.get(tab.key)
    assert saved.recipe.but(features=sorted(saved.recipe.features)) == model.recipe.but(
        features=sorted(model.recipe.features)
    )
    assert saved.decisions.k == seen["k"]
    rows = pd.read_csv(io.BytesIO(tab.download("rows.csv")))
    assert [(rows["segment_name"] == name).sum() for name in seen["names"]] == seen["sizes"]
    summary = json.loads(tab.download("summary.json"))
    if seen["flags"]:
        ticked = [number for number, is_ticked in enumerate(seen["flags"], 1) if is_ticked]
        assert summary["label"]["flagged"]["segments"] == ticked
    return summary


@cache
def result_of(python):
    """Of the shown code, but for its last line, which saves it."""
    found = {}
    exec(python.rpartition("\n")[0], found)
    return found["result"]


@pytest.mark.parametrize("seed", range(3))
def test_store_page_and_exports_agree_after_every_step(tab, run, seed):
    rng = random.Random(seed)
    shoppers().to_csv("table.csv", index=False)
    recipe = sg.Recipe(features=["spend", "visits"], label="churn", k_max=3, restarts=2)
    with Path("table.csv").open("rb") as stream:
        tab.go(f"/a/{tab.workspace.create(stream, 'table.csv', recipe=recipe, k=3)}/segments")
    # What each undo and redo must bring back.
    past, seen, future = [], on_screen(tab), []
    for _ in range(25):
        revision = tab.revision
        match rng.choice(["edit"] * 6 + ["undo", "undo", "redo", "restart", "wander"]):
            case "edit":
                edit(tab, rng)
                if tab.revision != revision:
                    past, seen, future = [*past, seen], None, []
            case "undo":
                tab.use("frame.undo")
                if past:
                    seen, future = past.pop(), [*future, seen]
            case "redo":
                tab.use("frame.redo")
                if future:
                    past, seen = [*past, seen], future.pop()
            case "restart":
                tab.restart()
            case "wander":
                there = on_screen(tab.use("frame.step_k", by=1))
                tab.use("frame.step_k", by=-1)
                past, future = [*past, seen, there], []
        now = on_screen(tab)
        assert now == (seen or now)
        seen = now
        summary = check_exports(tab, seen)
        command, python, sql = tab.code()
        assert all(name.replace("'", "''") in sql for name in seen["names"])
        assert result_of(python).names == seen["names"]
        tab.visit("segments")
    assert result_of(python).summary() == summary
    assert json.loads(run(command.replace("\\\n", "").removeprefix("segmentation") + " --json")[1]) == summary
