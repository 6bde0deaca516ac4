"""What only looks like a measurement is no default feature, and what only looks like a code still is."""

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from dashboard.views import columns, labels
from dashboard.wiring import Page

N = 120


def numbers(low, high, seed=0):
    return np.random.default_rng(seed).integers(low, high + 1, N)


def fractions(low, high, seed=0):
    return np.random.default_rng(seed).uniform(low, high, N).round(4)


BASE = {"age": numbers(18, 80, 1), "spend": fractions(5, 900, 2)}
LEFT = np.resize(["no", "no", "yes"], N)


def proposed(added, **settings):
    """Those of the added columns that are features."""
    return list(sg.analyze(pd.DataFrame(BASE | added), **settings).recipe.features[2:])


@pytest.mark.parametrize("values", [numbers(1, 12), numbers(5000, 5400)], ids=["few", "many"])
def test_ids_and_codes_however_they_are_spelled(values):
    names = "shopid|LISTINGID|mediaid|videoid|jobid|idnum|idcliente|DriverNumber|tillnumber|Room No.|storeno"
    names += "|empno|user_id_x|booking_ref|Nº cliente"
    names += "|deptcode|Filialnummer|Lagernr|codigo_loja|Numéro agence|Номер магазину|Host ID (old)|state_cd"
    assert (
        proposed(dict.fromkeys([*names.split("|"), "Type of contract", "zipcode", "shop_fk"], values)) == []
    )


def test_ordinary_words_are_no_ids():
    names = "paid|amountpaid|prepaid|valid|invalid|humid|grid|offgrid|liquid|maxbid|uric acid|covid|android"
    names += (
        "|COD amount|State of charge|I like the store|Satisfaction with branch|Idling|giorno|Sales (store)"
    )
    names += "|snelheid|idle|idle minutes|ideology|ideas|Amount IDR|platinum|casino|number of visits|hybrid"
    names += (
        "|lines of code|Number of stores|numero de hijos|visits number|Total number|Financial aid|identity"
    )
    assert proposed(dict.fromkeys(names.split("|"), numbers(1, 40))) == names.split("|")


def test_a_number_that_piles_up_at_zero_counts_something():
    counts = np.random.default_rng(0).geometric(0.1, N) - 1
    assert proposed({"click_num": counts, "Complaint number": counts}) == ["click_num", "Complaint number"]
    assert proposed({"centroid": fractions(0, 9), "peptid": fractions(0, 9)}) == ["centroid", "peptid"]


@pytest.mark.parametrize(
    "pair", [("lat", "long"), ("pickup_lat", "pickup_lng"), ("Latitud", "Longitud"), ("Широта", "Долгота")]
)
def test_coordinates_are_descriptors_unless_chosen(pair):
    frame = pd.DataFrame(BASE | {pair[0]: fractions(40, 50), pair[1]: fractions(-9, 9, 3)})
    assert [sg.analyze(frame).population.roles[name].name for name in pair] == ["descriptor"] * 2
    assert sg.analyze(frame, list(pair)).recipe.features == pair


def test_half_a_pair_is_no_coordinate():
    added = {"long": fractions(1, 9), "long calls": fractions(1, 9), "decision latitude": numbers(1, 5)}
    assert proposed(added | {"GPS Latitude": fractions(40, 50)}) == list(added)


@pytest.mark.parametrize(
    "own",
    [
        ["Progress", "Duration (in seconds)", "Q_RecaptchaScore", "Q3_DO_1", "Q_RelevantIDFraudScore"],
        ["T1_First Click", "T1_Last Click", "T1_Page Submit", "T1_Click Count"],
        ["Collector ID", "Custom Data 1"],
        ["lastpage", "seed", "interviewtime", "groupTime12", "G01Q02Time"],
        ["LASTPAGE", "MAXPAGE", "TIME001", "TIME_SUM", "MISSING"],
    ],
    ids=lambda own: own[0],
)
def test_a_survey_tools_own_columns(own):
    added = dict.fromkeys([*own, "Q1", "Commute time"], numbers(2, 90))
    assert proposed(added) == ["Q1", "Commute time"]


def test_the_same_headings_elsewhere_are_measurements():
    calls = dict.fromkeys(["Duration (in seconds)", "Click Count", "seed", "time"], numbers(2, 900))
    assert proposed(calls | {"Status": LEFT, "Start Date": "2024-01-01"}) == list(calls)
    assert proposed({"Progress": numbers(0, 100), "Finished": LEFT}) == ["Progress"]


def test_timings_are_known_by_their_questions(tmp_path):
    questions = ["Response ID", "Timing-First Click", "Timing-Page Submit", "Is it tasty?", "Is it cheap?"]
    answers = pd.DataFrame({text: numbers(1, 7, seed) for seed, text in enumerate(questions)})
    (tmp_path / "survey.csv").write_text("V1,Q1_1,Q1_3,Q2,Q3\n" + answers.to_csv(index=False), "utf-8")
    assert sg.analyze(tmp_path / "survey.csv").recipe.features == ("Q2", "Q3")


def test_finished_is_no_answer():
    answers = {name: numbers(0, 1, seed) for seed, name in enumerate(["Finished", "Q1", "Q2"])}
    frame = pd.DataFrame({"ResponseId": [f"R_{n}" for n in range(N)], **answers})
    assert sg.analyze(frame).recipe.features == ("Q1", "Q2")


@pytest.mark.parametrize(
    ("label", "scores", "others"),
    [
        ("Churned", ["churn_score", "ChurnRisk", "churnprob", "predicted churn"], ["previous churns"]),
        ("is_fraud", ["fraud score"], ["fraud reports", "risk score"]),
        ("default", ["p_default"], ["credit_score", "days since default"]),
        ("loan_status", [], ["loan value", "loan amount"]),
        ("y", ["y_pred"], ["loyalty score"]),
    ],
)
def test_scores_named_after_the_label(label, scores, others):
    added = dict.fromkeys([*scores, *others], numbers(2, 99)) | {label: LEFT}
    assert proposed(added, label=label) == others
    assert proposed(added) == [*scores, *others]


def test_a_score_under_another_name_is_exposed_by_the_finding():
    risk = (LEFT == "yes") * 0.9 + fractions(0, 0.05)
    frame = pd.DataFrame(BASE | {"left": LEFT, "model_left_v2": risk, "loyalty": 1 - risk})
    result = sg.analyze(frame, label="left", k_max=3, restarts=2).at(3)
    assert result.recipe.features == ("age", "spend", "loyalty")
    assert 'One column alone does as well: "loyalty' in result.finding("label")
    chosen = sg.analyze(frame, ["age", "model_left_v2"], "left")
    assert "label_in_features" in [notice.code for notice in chosen.notices()]


def test_choosing_a_label_in_the_dashboard_drops_its_score(upload):
    backend, key = upload(pd.DataFrame(BASE | {"churn": LEFT, "churn score": numbers(2, 99)}))
    columns.set_role.act(Page(backend, key), column="churn", value="label")
    assert backend.workspace.get(key).recipe.features == ("age", "spend")
    labels.set_label.act(Page(backend, key), value="")
    assert backend.workspace.get(key).recipe.features == ("age", "spend", "churn score")


@pytest.mark.parametrize(
    ("values", "stray", "unknown", "role"),
    [
        ([1, 2], -1, (-1,), "descriptor"),
        ([0, 1], -9, (-9,), "descriptor"),
        ([1, 2], 7, (), "descriptor"),
        ([1, 2, 3], -1, (-1,), "feature"),
        ([-1, 0, 1], -1, (), "feature"),
    ],
)
def test_one_refusal_among_few_answers(values, stray, unknown, role):
    answers = np.append(np.resize(values, N - 1), stray)
    population = sg.analyze(pd.DataFrame(BASE | {"pet": answers})).population
    assert (population.variable("pet").unknown, population.roles["pet"].name) == (unknown, role)


def test_a_table_with_no_names_keeps_its_columns():
    frame = pd.DataFrame({f"Unnamed: {n}": fractions(0, 9, n) for n in range(3)})
    assert len(sg.analyze(frame).recipe.features) == 3


def test_every_front_end_proposes_alike(run, upload):
    decoys = {"shopid": numbers(1, 9), "lat": fractions(1, 9), "lon": fractions(1, 9), "": fractions(1, 9)}
    frame = pd.DataFrame(decoys | BASE)
    frame.to_csv("table.csv", index=False)
    frame.to_excel("table.xlsx", index=False)
    assert run("fit table.csv --k 2 --k-max 2 --restarts 1 --save-recipe recipe.json")[0] == 0
    backend, key = upload(frame)
    uploaded = backend.analysis(backend.workspace.get(key)).recipe
    for recipe in (sg.Recipe.load("recipe.json"), uploaded, sg.analyze("table.xlsx").recipe):
        assert recipe.features == ("age", "spend")


def test_a_thing_is_said_once_for_all_columns():
    answers = {f"q{n}": np.append(numbers(1, 5, n)[1:], -1) for n in range(30)}
    towns = {f"town{n}": np.resize(["Kyiv", "KYIV", "Lviv"], N) for n in range(9)}
    prices = {f"price{n}": [f"${x}" for x in numbers(1, 99, n)] for n in range(9)}
    frame = pd.DataFrame(answers | towns | prices)
    analysis = sg.analyze(frame, list(frame), k_max=2, restarts=1)
    said = [notice.code for notice in analysis.notices()]
    assert (said.count("unknown_code"), said.count("two_spellings")) == (1, 1)
    later = frame.replace("Lviv", "Odesa").replace(r"\$", "€", regex=True)
    said = [notice.code for notice in analysis.at(2).model.score(later).notices]
    assert (said.count("unseen_category"), said.count("unit_changed")) == (1, 1)


def test_rows_of_a_wide_table_come_without_a_warning(tmp_path, recwarn):
    frame = pd.DataFrame({f"q{n}": numbers(1, 5, n) for n in range(130)})
    frame.to_csv(tmp_path / "wide.csv", index=False)
    rows = sg.analyze(tmp_path / "wide.csv", k_max=2, restarts=1).at(2).rows
    assert (rows.shape, list(recwarn)) == ((N, 134), [])


def test_an_amount_is_no_code_for_saying_where_it_was_spent():
    names = ["spend_store", "Minutes phone", "spend_class", "Sales branch"]
    assert proposed(dict.fromkeys(names, numbers(2, 90))) == names[:2]


def test_the_options_of_a_list_of_people_reach_no_report():
    owners = np.resize(["a@x.org;b@x.org", "b@x.org;c@x.org", "c@x.org;a@x.org", "a@x.org"], N)
    roles = sg.analyze(pd.DataFrame(BASE | {"owners": owners})).population.roles
    assert {role.name for name, role in roles.items() if "@" in name} == {"ignored"}
