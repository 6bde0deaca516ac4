import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import segmentation as sg
from segmentation.data import sample_path, synthetic

PHONES = pd.read_csv(sample_path("phones"))


@pytest.fixture(scope="module")
def result():
    return sg.analyze(PHONES, ["price", "year", "condition"], "fraud", k_max=4).at(4).renamed(1, "Ядро")


def segments(rows):
    return rows["segment"].fillna(0).tolist()


def test_a_reloaded_model_gives_the_same_rows(result, tmp_path):
    result.model.save(tmp_path / "model.json")
    rows = sg.Model.load(tmp_path / "model.json").assign(PHONES)
    pd.testing.assert_frame_equal(rows, result.rows.drop(columns="segment_confidence"))


def test_column_order_extra_columns_and_number_style_do_not_matter(result, tmp_path):
    typed = PHONES["price"].map(
        lambda price: f"{price:,.2f} грн".replace(",", " ").replace(".", ","), na_action="ignore"
    )
    PHONES.assign(price=typed, extra=1).iloc[:, ::-1].to_csv(tmp_path / "new.csv", sep=";", index=False)
    assert segments(result.model.assign(tmp_path / "new.csv")) == segments(result.rows)


def test_what_cannot_be_used_is_flagged(result):
    new = pd.DataFrame(
        {"price": ["ask", "3000", None], "year": [2020, 2020, None], "condition": ["good", "boxed", "good"]}
    )
    scoring = result.model.score(new)
    assert scoring.rows["segment_note"].tolist() == [
        "Could not read, so filled in price",
        "Unseen category in condition",
        "Left out: no value for price and year",
    ]
    assert "unseen_category" in {notice.code for notice in scoring.notices}
    assert segments(result.model.score(new[2:]).rows) == [0]
    with pytest.raises(sg.SegmentationError, match='no column "year"'):
        result.model.assign(new.drop(columns="year"))


def test_numbers_used_as_categories_match_in_any_spelling():
    result = sg.analyze(
        pd.DataFrame({"tier": [1, 1, 1, 2, 2, 3]}), ["tier"], columns={"tier": {"categorical": True}}
    ).at(3)
    assert segments(result.model.assign(pd.DataFrame({"tier": ["3.0", "1.0", "2.0"]}))) == [3, 1, 2]


def test_scoring_and_refitting_read_the_sheet_that_was_fitted(tmp_path, run):
    with pd.ExcelWriter(tmp_path / "years.xlsx") as book:
        PHONES[:90].to_excel(book, sheet_name="2023", index=False)
        PHONES[90:150].to_excel(book, sheet_name="2024", index=False)
    result = sg.analyze(tmp_path / "years.xlsx", read={"sheet": "2024"}, k_max=2).at(2)
    assert segments(result.model.assign(tmp_path / "years.xlsx")) == segments(result.rows)
    assert sg.refit(result.model, tmp_path / "years.xlsx").model == result.model
    result.model.save("model.json")
    assert run("fit years.xlsx --from-model model.json --out next")[0] == 0
    assert sg.Model.load("next/model.json") == result.model


def test_another_unit_is_pointed_out():
    model = sg.analyze(pd.DataFrame({"weight": ["1 kg", "2 kg", "9 kg"]})).at(2).model
    for cell, codes in (("900 g", ["unit_changed"]), ("9", []), ("9 kg", [])):
        assert [
            n.code for n in model.score(pd.DataFrame({"weight": [cell]})).notices if "unit" in n.code
        ] == codes


def test_drift_is_noticed_only_when_there_is_some(result):
    fresh = synthetic.phones(seed=9)
    assert "drift" not in {notice.code for notice in result.model.score(fresh).notices}
    shifted = result.model.score(fresh.assign(price=fresh["price"] * 3 // 2))
    assert '"price"' in next(notice.text for notice in shifted.notices if notice.code == "drift")


def blobs(sizes, seed):
    corners = np.repeat([(0, 0), (30, 0), (0, 30), (8, 30)], sizes, axis=0)
    return pd.DataFrame(
        100 + corners + np.random.default_rng(seed).normal(size=corners.shape), columns=["x", "y"]
    )


def test_names_and_colours_follow_clear_matches_only():
    analysis = sg.analyze(blobs([300, 200, 60, 50], 0), k_max=4)
    three = analysis.at(3).renamed(1, "Origin").renamed(2, "East").renamed(3, "North").noted(2, "Call them")
    four = analysis.at(4, after=three.model)
    assert [s.own_name for s in four.model.segments] == ["Origin", "East", "", ""]
    assert [s.colour for s in four.model.segments] == [0, 1, 3, 6]
    assert four.succession.moved == 110

    later = sg.refit(three.model, blobs([100, 400, 100, 100], 1))
    assert later.names == ["East", "North", "Origin"]
    assert (later.model.segments[0].note, later.succession.moved) == ("Call them", 0)


def test_damaged_and_newer_files(result, tmp_path):
    text, path = result.model.to_json(), tmp_path / "model.json"
    cases = {
        text[:500]: "damaged",
        text.replace('"version": 2', '"version": 3'): "newer release",
        json.dumps(json.loads(text) | {"centres": [[0.0]]}): "damaged",
        json.dumps(
            json.loads(text) | {"centres": np.multiply(result.model.centres, 1e200).tolist()}
        ): "too far",
        result.recipe.to_json(): "not a segmentation model",
    }
    for content, said in cases.items():
        path.write_text(content, encoding="utf-8")
        with pytest.raises(sg.SegmentationError, match=said):
            sg.Model.load(path)


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value[:3]) if isinstance(value, list) else ()
    )
    return [path] * bool(path) + [place for key, child in children for place in places(child, (*path, key))]


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["date", "plain", "2020-01-01"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("kind", ["model", "recipe"])
@settings(max_examples=400)
@given(data=st.data())
def test_any_damage_gives_a_result_or_a_clear_error(result, kind, data):
    fields = json.loads((result.model if kind == "model" else result.recipe).to_json())
    *parents, last = data.draw(st.sampled_from(places(fields)))
    target = fields
    for key in parents:
        target = target[key]
    target[last] = data.draw(JUNK)
    with suppress(sg.SegmentationError):
        if kind == "model":
            assert len(sg.Model.from_json(json.dumps(fields)).score(PHONES[:20]).rows) == 20
        else:
            assert (
                sg.analyze(PHONES[:20], recipe=sg.Recipe.from_json(json.dumps(fields))).dataset.n_rows == 20
            )


def test_a_month_later_the_same_people_keep_their_names():
    days = np.r_[np.arange(20), 100 + np.arange(15)]
    table = pd.DataFrame({"last seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    result = sg.analyze(table).at(2).renamed(1, "Gone")
    later = table + pd.Timedelta(days=120)
    assert sg.refit(result, later).names[0] == "Gone"
    assert "dates_after_reference" in {notice.code for notice in result.model.score(later).notices}


def test_a_result_or_a_path_serves_where_a_model_does(tmp_path):
    result = sg.analyze(PHONES, ["price", "year"], k_max=2).at(2)
    result.model.save(tmp_path / "model.json")
    assert sg.to_sql(result, "t") == sg.to_sql(tmp_path / "model.json", "t") == sg.to_sql(result.model, "t")
    with pytest.raises(sg.SegmentationError, match="A model is needed"):
        sg.refit(sg.Analysis(result.population), PHONES)
    with pytest.raises(sg.SegmentationError, match=r"\.at\(k\)"):
        sg.analyze(PHONES, k=3)


def test_names_outlast_a_rise_in_all_prices():
    result = sg.analyze(PHONES, ["price", "year"], k_max=3).at(3)
    result = result.renamed(1, "A").renamed(2, "B").renamed(3, "C")
    later = sg.refit(result, PHONES.assign(price=1.8 * PHONES["price"]))
    assert (later.names, later.succession.moved) == (["A", "B", "C"], 0)
    assert "shift in the whole table" in later.finding("moves")
    assert "A" not in sg.refit(result, PHONES.assign(price=30 * PHONES["price"])).names
