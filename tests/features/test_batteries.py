"""Segments on ordered answers: scaling, centring, profiles, new rows, SQL and stored analyses."""

import json

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import adjusted_rand_score

import segmentation as sg
from segmentation.export import reproduce

AGREE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
QUICK = {"k_max": 3, "restarts": 3}


def survey(seed=0, *, rows=240, habit=0.0, blank=0.04):
    """Codes of two groups that put different items first, each respondent with a `habit` of their own."""
    rng = np.random.default_rng(seed)
    group = np.arange(rows) % 2
    taste = np.where(group[:, None] == np.arange(8) % 2, 0.6, -0.6)
    level = habit * rng.choice([-1, 1], (rows, 1))
    codes = np.clip(np.rint(3 + taste + level + rng.normal(0, 0.6, taste.shape)), 1, 5)
    codes[rng.random(codes.shape) < blank] = np.nan
    return pd.DataFrame(codes, columns=[f"Q1_{n}" for n in range(1, 9)]), group


def worded(codes, answers=AGREE):
    return codes.map(lambda code: "Don't know" if np.isnan(code) else answers[int(code) - 1])


def segments(frame, k=3, **options):
    """Numbered as they first appear, since segments of one size may be numbered either way."""
    found = sg.analyze(frame, **QUICK, **options).at(k).assignment(confidence=False).segment
    return pd.factorize(found)[0].tolist()


@pytest.mark.parametrize(("seed", "centre"), [(292, False), (1, True), (2, False), (3, True)])
def test_words_and_their_codes_give_the_same_segments(seed, centre):
    codes = survey(seed, rows=120, habit=0.5)[0]
    numbered = [f"{n} {answer}" for n, answer in enumerate(AGREE[::-1], 1)]
    expected = segments(worded(codes), centre_answers=centre)
    for frame in (codes.fillna(-1), codes.fillna(9), 6 - codes, worded(6 - codes, numbered)):
        assert segments(frame, centre_answers=centre) == expected


def test_a_battery_is_scaled_as_one_under_its_weights():
    codes = survey(blank=0)[0].assign(Q1_8=[4, *[5] * 239])
    weights = np.arange(240) % 3 + 1
    prepared = sg.analyze(worded(codes).assign(w=weights), row_weight="w").population.prepared()
    repeated = codes.loc[codes.index.repeat(weights)]
    expected = (codes - repeated.mean()) / np.sqrt(repeated.var(ddof=0).mean())
    np.testing.assert_allclose(prepared.X, expected.to_numpy()[prepared.index], atol=1e-9)
    assert prepared.X[:, 7].std() < 0.1


def test_profiles_give_the_mean_and_the_top_two_whichever_way_the_codes_run():
    codes = survey()[0]
    numbered = [f"{n} {answer}" for n, answer in enumerate(AGREE[::-1], 1)]
    weights = pd.Series(np.arange(240) % 3 + 1.0)
    result = sg.analyze(worded(codes, numbered).assign(w=weights), row_weight="w", **QUICK).at(2)
    mean, top = result.profile("Q1_1")
    for at, rows in enumerate(result.members()):
        known = codes["Q1_1"][rows].dropna()
        assert mean.typical[at] == pytest.approx(np.average(known, weights=weights[known.index]))
        assert top.typical[at] == pytest.approx(np.average(known <= 2, weights=weights[known.index]))
    assert (mean.title, top.title) == ("Q1_1 (mean, 1 Strongly agree)", "Q1_1: agrees (top two)")


def test_a_habit_with_the_scale_is_told_and_centring_finds_the_groups_beneath_it():
    codes, group = survey(habit=1.1)

    def found(frame, **options):
        result = sg.analyze(worded(frame), **QUICK, **options).at(2)
        told = "scale_use" in [notice.code for notice in result.notices("segments")]
        return told, round(adjusted_rand_score(group, result.rows["segment"].fillna(0)))

    assert found(codes) == (True, 0)
    assert found(codes, centre_answers=True) == (False, 1)
    assert found(survey()[0]) == (False, 1)


def test_centred_answers_are_measured_from_the_rows_average():
    codes = survey(habit=1, blank=0)[0]
    prepared = sg.analyze(codes, centre_answers=True).population.prepared()
    own = codes.sub(codes.mean(axis=1), axis=0)
    expected = (own - own.mean()) / np.sqrt(own.var(ddof=0).mean())
    np.testing.assert_allclose(prepared.X, expected.to_numpy()[prepared.index], atol=1e-9)


def test_those_who_gave_one_answer_throughout_are_counted_and_marked():
    codes = survey(blank=0)[0]
    codes.iloc[[3, 7]], codes.iloc[7, 0] = 4, np.nan
    codes.iloc[9] = [2] * 5 + [np.nan] * 3
    expected = np.flatnonzero((codes.nunique(axis=1) == 1) & (codes.count(axis=1) >= 7)).tolist()
    result = sg.analyze(worded(codes), **QUICK).at(2)
    notice = next(notice for notice in result.notices("data") if notice.code == "one_answer")
    assert notice.text.startswith(f"{len(expected)} respondents") and {3, 7} <= set(expected)
    notes = result.rows["segment_note"].fillna("")
    assert np.flatnonzero(notes.str.contains("One answer throughout")).tolist() == expected


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("in_words", [False, True])
def test_new_rows_sql_and_partitions_agree(centre, in_words):
    old, new = (survey(seed, habit=0.7, blank=0.15)[0] for seed in (1, 2))
    if in_words:
        old, plain = worded(old), worded(new)
        new = plain.assign(Q1_1=plain["Q1_1"].str.upper(), Q1_2=" " + plain["Q1_2"] + ".")
        new.loc[:4, "Q1_3"], plain.loc[:4, "Q1_3"] = "It depends", None
    else:
        old, plain, new = old.fillna(-1), new.copy(), new.fillna(-1)
        new.loc[:4, "Q1_3"], plain.loc[:4, "Q1_3"] = 22, None
    result = sg.analyze(old, centre_answers=centre, **QUICK).at(3)
    model = sg.Model.from_json(result.model.to_json())
    assert model.assign(old)["segment"].equals(result.rows["segment"])
    expected = model.assign(plain)["segment"].fillna(0).tolist()
    in_sql = duckdb.connect().register("new", new).sql(sg.to_sql(model, "new")).df()
    in_parts = model.assign(dd.from_pandas(new, npartitions=3)).compute(scheduler="sync")
    for found in (model.assign(new), in_sql, in_parts):
        assert found["segment"].fillna(0).tolist() == expected
        assert found["segment_note"][:5].str.contains("nseen category in Q1_3|Left out").all()


def test_the_shown_command_repeats_an_order(run):
    worded(survey()[0]).to_csv("a.csv", index=False)
    columns = {"Q1_1": {"levels": [*AGREE[[0, 1, 3, 4]], "[Neutral]"]}, "Q1_2": {"levels": []}}
    result = sg.analyze("a.csv", columns=columns, centre_answers=True, **QUICK).at(2)
    assert run(reproduce.command(result).replace("\\\n", "").removeprefix("segmentation "))[0] == 0
    assert sg.Model.load("results/model.json").centres == result.model.centres
    status, _, errors = run("fit a.csv --levels 'Q1_1=Disagree|Agree'")
    assert status and errors.count("\n") == 1 and 'The order of "Q1_1" omits' in errors


def test_a_recipe_of_version_1_keeps_its_categories_and_scales_each_item():
    codes = survey(blank=0)[0]
    old = {"format": "segmentation-recipe", "version": 1}
    recipe = sg.Recipe.from_json(json.dumps(old))
    assert sg.analyze(worded(codes), recipe=recipe).population.preparation().width > 8 * 3
    np.testing.assert_allclose(sg.analyze(codes, recipe=recipe).population.prepared().X.std(axis=0), 1)


STEM = "How much do you agree with these statements about shopping?"


@pytest.mark.parametrize("heading", ["{} - {}", "{} [{}]", "{} {}"])
def test_a_grids_items_go_without_their_question_but_on_the_form(heading):
    own = [f"I buy {thing} every week" for thing in ("tea", "jam", "rye", "ham", "cod", "oil", "gin", "ice")]
    whole = [heading.format(STEM, item) for item in own]
    result = sg.analyze(worded(survey()[0]).set_axis(whole, axis=1), **QUICK).at(2)
    assert [variable.title for variable in result.population.variables("feature").values()] == own
    assert all(rule.text.startswith('"I buy ') for rule in result.rules())
    assert {question.text for question in result.typing_tool(2).asked()} < set(whole)


def test_two_grids_on_the_same_things_keep_their_questions():
    stems = ("How satisfied are you with each of these?", "How satisfied is your partner with these?")
    whole = [f"{stem} [{thing}]" for stem in stems for thing in ("Price", "Range", "Staff", "Hours")]
    population = sg.analyze(worded(survey()[0]).set_axis(whole, axis=1)).population
    assert [population.variable(name).title for name in whole] == whole


def test_a_question_with_numbered_answers_is_crossed_by_its_shares():
    codes, group = survey()
    # Both groups have the mean 2.
    table = codes.assign(Q7=np.where(group, 2, np.resize([1, 1, 3, 3], group.size)))
    crossed = sg.analyze(table, **QUICK).at(2).crosstabs
    assert set(crossed["level"]) == {"1", "2", "3"} and crossed["differs"].all()


def test_a_later_file_that_labels_only_the_ends_may_reverse_its_codes(tmp_path):
    def saved(codes, low, high):
        labels = {name: {low: "Strongly disagree", high: "Strongly agree"} for name in codes}
        pyreadstat.write_sav(codes, tmp_path / f"{low}.sav", variable_value_labels=labels)
        return tmp_path / f"{low}.sav"

    codes = survey()[0]
    result = sg.analyze(saved(codes, 1, 5), **QUICK).at(2)
    assert result.model.assign(saved(5 - codes, 4, 0))["segment"].equals(result.rows["segment"])
