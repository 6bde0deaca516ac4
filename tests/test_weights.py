"""Row weights: whole ones count as repeated rows do, and their unit changes nothing."""

import json

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples

import segmentation as sg
from segmentation.core import weighted
from segmentation.evaluation.labels import LabelCheck
from segmentation.evaluation.weighted_silhouette import silhouette_values
from segmentation.export import reproduce
from segmentation.features.target import make_label

ITEMS = ["q1", "q2", "q3"]
SETTINGS = {
    "features": ["spend", "age", "owner", "plan", *ITEMS],
    "label": "churn",
    "total": "spend",
    "k_max": 3,
}


def people(seed, n=240):
    """Three clear groups with blanks, a typo and a long tail. The weight goes with group, age and churn."""
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n)
    table = pd.DataFrame(
        {
            "spend": rng.lognormal(2 + 1.5 * group, 0.4).round(2),
            "age": rng.normal(np.array([30, 65, 45])[group], 4).round(),
            "owner": np.where(rng.random(n) < np.array([0.1, 0.9, 0.9])[group], "yes", "no"),
            "plan": np.where(rng.random(n) < 0.8, np.array(list("abc"))[group], rng.choice(list("abcd"), n)),
            **{q: np.roll([1, 3, 5], i)[group] + rng.choice([0, 1], n) for i, q in enumerate(ITEMS)},
            "region": rng.choice(list("NESW"), n),
            "visits": rng.poisson(2 + group),
            "churn": np.where(rng.random(n) < 0.1 + 0.25 * group, "yes", "no"),
        }
    )
    table["w"] = (
        rng.integers(1, 3, n) + 2 * (group == 0) + (table["age"] % 2 == 0) + (table["churn"] == "yes")
    )
    table.loc[rng.choice(n, 12), "spend"] = np.nan
    table.loc[0, "age"] = 4500
    return table


def flat(found, path=""):
    if isinstance(found, dict | list | tuple):
        pairs = found.items() if isinstance(found, dict) else enumerate(found)
        return {at: leaf for key, part in pairs for at, leaf in flat(part, f"{path}/{key}").items()}
    return {path: None if pd.isna(found) else found}


def differences(found, expected):
    def agree(a, b):
        return a == (pytest.approx(b, rel=1e-7, abs=1e-8) if isinstance(b, float) else b)

    pairs = {key: (found.get(key), expected.get(key)) for key in found | expected}
    return {key: pair for key, pair in pairs.items() if not agree(*pair)}


def estimates(result):
    check, rule = result.label_check(), result.column_rule()
    scores = [*check.clusters, check.score(check.best_flagged()), rule.score, rule.score.at_random()]
    lines = result.profiles_of("feature", "descriptor")
    edited = result.merged([1, 2]), result.split(1)
    crossed = result.crosstabs.drop(columns=["p", "differs", "mark", "rows", "f", "df", "df_error"])
    return flat(
        {
            "preparation": result.model.preparation.model_dump()["steps"],
            "edited": [(other.names, other.shares.tolist()) for other in edited],
            "crosstabs": crossed.to_dict("list"),
            "names": result.names,
            "descriptions": [
                text.split(":", 1)[1].split(". Also")[0].rstrip(".") for text in result.descriptions()
            ],
            "centres": {name: values.tolist() for name, values in result.centroids().items()},
            "shares": result.shares.tolist(),
            "inertia": result.inertia / result.sizes.sum(),
            "separation": result.separation(),
            "totals": (result.worth().totals / result.sizes.sum()).tolist(),
            "profiles": {p.title: [p.mean.tolist(), p.effect.tolist()] for p in lines},
            "order": [p.title for p in lines],
            "quantiles": {p.title: p.quantiles.tolist() for p in lines if p.quantiles is not None},
            "rules": [(found.text, found.precision, found.coverage) for found in result.rules()],
            "label": [(s.precision, s.recall, s.f1, s.lift, s.error) for s in scores],
            "rival": rule.text,
            "unusual": sorted(set(result.unusual_rows().distance.round(6))),
        }
    )


@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_give_the_estimates_of_repeated_rows(seed):
    table = people(seed)
    repeated = table.loc[table.index.repeat(table["w"])].drop(columns="w")
    result, expected = (
        sg.analyze(table, row_weight="w", **SETTINGS).at(3),
        sg.analyze(repeated, **SETTINGS).at(3),
    )
    assert differences(estimates(result), estimates(expected)) == {}
    assert differences(estimates(result), estimates(sg.analyze(table.drop(columns="w"), **SETTINGS).at(3)))
    assert result.sizes.sum() == len(table)
    # A row is no neighbour of itself, but its copies are.
    assert result.evidence.silhouette().mean == pytest.approx(expected.evidence.silhouette().mean, abs=0.01)


@pytest.mark.parametrize(("seed", "unit"), [(0, 1 / 3), (1, 1e6 + 0.1), (2, 1e-200)])
def test_the_unit_of_the_weights_and_the_order_of_the_rows_change_nothing(seed, unit):
    def everything(table):
        result = sg.analyze(table, row_weight="w", **SETTINGS).at(3)
        marks = result.profiles["stands_out"].tolist()
        return flat(
            [result.summary(), marks, result.crosstabs.to_dict("list"), result.model.baseline.model_dump()]
        ) | estimates(result)

    table = people(seed)
    expected = everything(table)
    assert differences(everything(table.assign(w=table["w"] * unit)), expected) == {}
    backwards = sg.analyze(table[::-1], row_weight="w", **SETTINGS).at(3)
    found = estimates(backwards)
    assert found == pytest.approx({key: expected[key] for key in found})


def test_the_statistics_agree_with_numpy():
    rng = np.random.default_rng(0)
    for n in (1, 2, 7, 40):
        values, times = rng.integers(9, size=n).astype(float), rng.integers(1, 4, n)
        found, rows, shares = (
            weighted.Distribution.of(values, times / 7),
            values.repeat(times),
            np.arange(9) / 8,
        )
        assert found.quantile(shares) == pytest.approx(
            np.quantile(rows, shares, method="averaged_inverted_cdf")
        )
        assert (found.mean, found.sd, found.median) == pytest.approx(
            (rows.mean(), rows.std(), np.median(rows))
        )
    assert weighted.effective_n(np.array([1, 1, 4])) == 2


def test_the_weighted_silhouette_agrees_with_its_definition():
    rng = np.random.default_rng(0)
    X, labels = rng.integers(4, size=(60, 2)).astype(float), np.append(rng.choice([0, 1, 4], 59), 5)
    assert silhouette_values(X, labels, np.ones(60)) == pytest.approx(silhouette_samples(X, labels), abs=1e-7)
    w, gaps = rng.uniform(0.1, 5, 60), np.linalg.norm(X - X[0], axis=1)
    away = {c: np.average(gaps[1:], weights=(w * (labels == c))[1:]) for c in set(labels)}
    own, other = away.pop(labels[0]), min(away.values())
    assert silhouette_values(X, labels, w)[0] == pytest.approx((other - own) / max(own, other))


@pytest.mark.parametrize("heavier", [1, 3, 1 / 3])
def test_an_unrelated_label_is_seldom_significant_and_its_intervals_cover(heavier):
    rng, chances, covered = np.random.default_rng(0), [], []
    rate = 0.2 * heavier / (0.2 * heavier + 0.8)
    for seed in range(250):
        values = (rng.random(600) < 0.2).astype(float)
        weights = weighted.normalised(rng.lognormal(0, 0.8, 600) * heavier**values)
        label = make_label("y", ("no", "yes"), 1, values, seed, weights=weights)
        check = LabelCheck.of(label, rng.integers(4, size=600), 4, seed)
        chances.append(check.p_value)
        covered += [low <= rate <= high for low, high in (s.precision_interval for s in check.clusters)]
    assert 0.015 <= np.mean(np.array(chances) < 0.05) <= 0.085
    # Kish's n is exact only for weights that are unrelated to the label; heavy positives cost a few points.
    assert np.mean(covered) >= (0.89 if heavier > 1 else 0.93)


def test_rows_without_a_weight_shape_nothing_and_get_the_same_segment_everywhere():
    table = people(0).astype({"w": float})
    table.loc[[3, 4, 5], "w"] = np.nan, 0, -9
    result = sg.analyze(table, row_weight="w", **SETTINGS).at(3)
    assert estimates(result) == pytest.approx(
        estimates(sg.analyze(table.drop([3, 4, 5]), row_weight="w", **SETTINGS).at(3))
    )
    said = {notice.code: notice.text for notice in result.notices("data")}
    assert ": 3 " in said["rows_without_weight"] and "the 237 " in said["row_weight"]
    assert "rows_left_out" not in said
    rows, bare = result.rows, table.drop(columns="w")
    assert rows.index[rows["segment_note"].str.startswith("No weight", na=False)].tolist() == [3, 4, 5]
    assert (rows["segment_confidence"][3:6] > 0.5).all()
    assert rows["segment"].tolist() == result.model.assign(bare)["segment"].tolist()
    database = duckdb.connect()
    database.register("people", bare)
    assert (
        database.sql(sg.to_sql(result, table="people")).df()["segment"].tolist() == rows["segment"].tolist()
    )


@pytest.mark.parametrize(
    ("column", "why"),
    [
        ("region", "holds text"),
        ("age", "is a feature"),
        ("churn", "is the label"),
        ("zero", "under two rows"),
    ],
)
def test_a_bad_weight_gets_one_sentence(column, why):
    with pytest.raises(sg.SegmentationError, match=f'"{column}" cannot be the row weight, as .*{why}'):
        sg.analyze(people(0).assign(zero=0), row_weight=column, **SETTINGS)


def test_a_code_among_the_weights_is_pointed_out():
    table = people(0)
    for weights, is_uneven in ((table["w"], False), (table["w"].mask(table.index == 7, 999), True)):
        codes = [n.code for n in sg.analyze(table.assign(w=weights), row_weight="w", **SETTINGS).notices()]
        assert ("uneven_weights" in codes) == is_uneven


RNG = np.random.default_rng(0)
RAKED = RNG.lognormal(-0.12, 0.5, 240).round(4)
BODY = RNG.normal(78, 16, 240).round(1)


@pytest.mark.parametrize(
    ("columns", "is_survey", "applied", "asked"),
    [
        ({"weight": RAKED}, True, "weight", False),
        ({"Final Weight": RAKED * 1234.5}, True, "Final Weight", False),
        ({"WEIGHT_W23": np.tile([0.8, 1.2], 120)}, True, "WEIGHT_W23", False),
        ({"samp_wgt": (RAKED * 800).round()}, False, "samp_wgt", False),
        ({"weight": RAKED, "height": BODY + 90}, True, "weight", False),
        ({"weight": BODY}, True, None, False),
        ({"weight": BODY / 0.45359237}, True, None, False),
        ({"weight": (RAKED * 50).round(3), "height": BODY + 90}, True, None, False),
        ({"weight": (BODY * 42).round()}, True, None, False),
        ({"weight_kg": RAKED}, True, None, False),
        ({"weight": (RAKED * 180).round()}, False, None, False),
        ({"weight": RAKED * 1.3}, False, None, False),
        ({"weight": RAKED - 1}, True, None, False),
        ({"weight": RAKED / RAKED.mean()}, False, None, True),
        ({"weight": np.where(BODY > 90, RAKED, np.nan)}, True, None, True),
        ({"wt_genpop": RAKED}, True, "wt_genpop", False),
        ({"weight_lost": RAKED * 4}, True, None, False),
        ({"dweight": RAKED, "pspwght": RAKED[::-1]}, True, None, True),
    ],
)
def test_a_sampling_weight_is_told_from_a_measurement(columns, is_survey, applied, asked):
    table = people(0)[["spend", "age", *(ITEMS if is_survey else [])]].assign(**columns)
    analysis = sg.analyze(table)
    codes = {notice.code for notice in analysis.notices()}
    assert analysis.recipe.row_weight == applied
    assert ("row_weight" in codes, "row_weight_undecided" in codes) == (bool(applied), asked)
    roles = {
        role.name for name, role in analysis.population.roles.items() if name in columns and name != "height"
    }
    assert (roles == {"ignored"}) == bool(applied or asked)


def test_sizes_and_numbered_measurements_do_not_make_a_survey():
    rng = np.random.default_rng(0)
    sizes = {name: rng.choice(["S", "M", "L"], RAKED.size) for name in ("shirt", "coat", "hat")}
    for columns in (sizes, {f"V{n}": rng.normal(size=RAKED.size) for n in range(4)}):
        recipe = sg.analyze(people(0)[["spend", "age"]].assign(**columns, weight=RAKED * 1.3)).recipe
        assert recipe.row_weight is None and "weight" in recipe.features


def test_the_choice_is_recorded_and_repeated():
    table = people(0).drop(columns="w").assign(weight=RAKED)
    weighed, plain = (sg.analyze(table, row_weight=name, k_max=2).at(2) for name in (None, ""))
    assert plain.population.weights is None and "weight" not in plain.recipe.features
    assert "--row-weight weight" in reproduce.command(weighed) and "--row-weight" in reproduce.command(plain)
    assert [sg.refit(result, table).recipe.row_weight for result in (weighed, plain)] == ["weight", ""]
    with pytest.raises(sg.SegmentationError, match=r'no column "weight".* leave the row weight empty'):
        sg.refit(weighed, table.drop(columns="weight"))
    assert sg.analyze(table, ["weight", "age"]).population.weights is None


def test_a_recipe_of_version_1_stays_unweighted():
    stored = json.loads(sg.Recipe().to_json())
    old = sg.Recipe.from_json(json.dumps({"format": stored["format"], "version": 1}))
    analysis = sg.analyze(people(0).drop(columns="w").assign(weight=RAKED), recipe=old)
    assert analysis.population.weights is None and "weight" in analysis.recipe.features


def test_drift_compares_like_with_like():
    fitted, later = people(0, 1500), people(1, 1500)
    result = sg.analyze(fitted, row_weight="w", **SETTINGS).at(3)
    model = sg.Model.from_json(result.model.to_json())
    assert model.score(later).drift.segments.before == pytest.approx(result.shares)
    assert not model.score(later).drift.needs_refit
    unweighted = model.score(later.drop(columns="w"))
    assert not unweighted.drift.needs_refit and "unweighted" in " ".join(n.text for n in unweighted.notices)
    # The same respondents now stand for other people.
    assert model.score(later.assign(w=np.where(later["age"] > 55, 5, 1))).drift.segments.has_shifted


def test_segments_are_matched_by_weight():
    table = pd.DataFrame(
        {"x": np.repeat([0.0, 4, 10], 30) + np.linspace(0, 0.1, 90), "w": np.repeat([50, 1, 50], 30)}
    )
    earlier = sg.analyze(
        table.assign(x=table["x"] - 2 * (table["w"] == 1)), ["x"], row_weight="w", k_max=2
    ).at(2)
    assert (
        len(sg.analyze(table, ["x"], row_weight="w", k_max=3).at(3).beside(earlier.model).succession.matches)
        == 2
    )


def test_partitions_give_the_figures_of_the_table_in_memory(monkeypatch):
    table = people(0, 900).astype({"w": float}).sort_values("w", ignore_index=True)
    table.loc[:229, "w"] = np.nan
    frame, memory = dd.from_pandas(table, npartitions=4), sg.analyze(table, row_weight="w", **SETTINGS).at(3)

    def exact(result):
        check = result.label_check()
        rates = [(s.caught, s.precision, s.recall, s.precision_interval) for s in check.clusters]
        counted = [result.sizes.tolist(), result.shares.tolist(), result.worth().totals.tolist()]
        return flat([counted, rates, check.p_value, [n.text for n in result.population.weight_notices()]])

    whole = sg.analyze(frame, row_weight="w", **SETTINGS).at(3)
    assert exact(whole) | estimates(whole) == pytest.approx(exact(memory) | estimates(memory))
    assert whole.rows.compute()["segment"].tolist() == memory.rows["segment"].tolist()

    monkeypatch.setattr("segmentation.partitioned.table.SAMPLE_ROWS", 400)
    sampled = sg.analyze(frame, row_weight="w", **SETTINGS).at(3)
    rows = sampled.model.preparation.apply(memory.population.dataset).weighted_by(memory.population.weights)
    labels = sampled.model.partition.assign(rows.X)
    means = [np.average(rows.X[labels == c], axis=0, weights=rows.weights[labels == c]) for c in range(3)]
    assert np.array(sampled.model.centres) == pytest.approx(np.array(means), abs=1e-6)
    assert sampled.shares == pytest.approx(np.bincount(labels, rows.weights) / labels.size)
    assert sampled.population.counted() == pytest.approx(memory.population.counted())


def test_the_reference_files(reference):
    voters = sg.analyze(reference / "surveys/nonvoters.csv").population
    assert (voters.recipe.row_weight, round(weighted.effective_n(voters.weights))) == ("weight", 5205)
    survey = sg.analyze(reference / "cases/survey_weight.csv").population
    assert survey.weights[::2].sum() / survey.weights.sum() == pytest.approx(0.249, abs=5e-4)
    assert "weight" in sg.analyze(reference / "business/used_devices.csv").recipe.features
