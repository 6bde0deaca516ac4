"""Which answers have an order, and which columns are a battery."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import segmentation as sg
from segmentation import tables
from segmentation.features.population import Population
from segmentation.features.recipe import Recipe
from segmentation.tables.unanswered import is_no_answer

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]


def population_of(source, **settings):
    frame = pd.DataFrame(source) if isinstance(source, dict) else source
    return Population(tables.read(frame), Recipe(**settings))


def items(names, answers, rows=200, seed=0):
    rng = np.random.default_rng(seed)
    return {name: rng.choice(answers, rows) for name in names}


def batteries(population):
    return {b.name: len(b.columns) for b in population.questionnaire.batteries if b.order}


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly Disagree|disagree|Neither agree nor disagree|AGREE|Strongly agree",
        "Disagree strongly|Disagree a little|Agree a little|Agree strongly",
        "Strongly disagree|Disagree|Somewhat disagree|Undecided|Somewhat agree|Agree|Strongly agree",
        "Do not agree at all|Do not agree|Agree|Totally agree",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all satisfied|Not very satisfied|Fairly satisfied|Very satisfied",
        "Not important|Of little importance|Moderately important|Important|Essential",
        "Not at all important|Slightly important|Neutral|Very important|Extremely important",
        "Extremely unlikely|Somewhat unlikely|Somewhat likely|Extremely likely",
        "Definitely would not buy|Probably would not buy|Probably would buy|Definitely would buy",
        "Not at all concerned|Not too concerned|Somewhat concerned|Very concerned",
        "Not at all|A little|Somewhat|Quite a bit|Very much",
        "Never|Seldom|Occasionally|Frequently|Very frequently",
        "Never|Less than once a month|Monthly|A few times a month|Once a week|2-3 times a week|Every day",
        "Very poor|Poor|Fair|Good|Excellent",
        "Under 18|18-24|25-34|65 or older",
        "Less than $40k|$40-75k|$75-125k|$125k or more",
        "Under 1 wk|2 to 4 wks|1 to 6 mths|2 to 3 yrs",
        "1 - Dreadful|2|3|4|5 - Superb",
        "Strongly disagree|2|3|4|5|6|Strongly agree",
        "Very unlikely|2|Neutral|4|Very likely",
        "Strongly disagree|Disagree|Not sure|Agree|Strongly agree",
        "Does not describe me|Describes me slightly well|Describes me very well|Describes me extremely well",
        "Not at all|To a small extent|To some extent|To a great extent|To a very great extent",
        "Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll und ganz zu",
        "nie|selten|manchmal|oft|immer",
        "Muy en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Muy de acuerdo",
        "Nada útil|Poco útil|Bastante útil|Muy útil",
        "Muy insatisfecho/a|Insatisfecho/a|Satisfecho/a|Muy satisfecho/a",
        "Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord",
        "Discordo totalmente|Discordo|Não concordo nem discordo|Concordo|Concordo totalmente",
        "Per niente d'accordo|Poco d'accordo|Abbastanza d'accordo|Molto d'accordo",
        "Helemaal mee oneens|Mee oneens|Neutraal|Mee eens|Helemaal mee eens",
    ],
)
def test_a_scale_is_known_by_its_words(scale):
    answers = scale.split("|")
    variable = population_of({"x": [*answers[::-1], "Don't know", "Refused"] * 3}).variable("x")
    expected = [*range(len(answers), 0, -1), np.nan, np.nan]
    np.testing.assert_array_equal(variable.values[: len(expected)], expected)


@pytest.mark.parametrize(
    "kinds",
    [
        "North|South|East",
        "1 North|2 South|3 East",
        "Store 1|Store 2|Store 3",
        "Yes|No|Maybe",
        "Employed|Unemployed|Self employed",
        "Month-to-month|One year|Two year",
        "2020-21|2021-22|2022-23",
        "Agree|Satisfied|Often",
        "Ja|Nein|Vielleicht",
        "Sí|No|Nada",
    ],
)
def test_kinds_have_no_order(kinds):
    assert population_of({"x": kinds.split("|") * 20}).variable("x").order is None


def test_bands_that_begin_with_their_number_are_amounts(tmp_path):
    labels = dict(enumerate(["15 and under", "16-19 yrs", "20-24 yrs", "25 and over"], 1))
    frame = pd.DataFrame(items(["age"], list(labels)))
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels={"age": labels})
    assert population_of(tmp_path / "a.sav").variable("age").order.is_amount


def test_an_answer_may_begin_like_a_refusal():
    assert not any(map(is_no_answer, ["Declined a lot", "No se preocupa", "Skip breakfast"]))
    assert all(map(is_no_answer, ["Declined", "No sé", "-9. Legitimate skip", "keine Angabe"]))


def test_a_number_in_the_text_is_the_score():
    cells = ["I love it!+5", "+2", "0", "-3", "I hate it!-5"]
    assert population_of({"x": cells * 9}).variable("x").values[:5].tolist() == [5, 2, 0, -3, -5]


def test_an_answer_that_nobody_chose_keeps_its_place():
    for answers in (AGREE[1:], ["Never", "Rarely", "Often", "Always"]):
        order = population_of({"x": answers * 9}).variable("x").order
        assert list(order.labels) in (AGREE, OFTEN)
    found = population_of(items("ab", AGREE) | items("c", ["AGREE", "strongly agree"]))
    assert set(found.variable("c").values) == {4, 5}
    assert batteries(found) == {"a to c": 3}


def test_a_typo_is_blank_and_is_said_to_be():
    columns = items("abc", [*AGREE, "Don't know"], rows=300)
    columns["b"][:2] = ["Agre", "22"]
    analysis = sg.analyze(pd.DataFrame(columns))
    assert np.isnan(analysis.population.variable("b").values[:2]).all()
    notice = next(notice for notice in analysis.notices() if notice.code == "off_the_scale")
    assert notice.cells == ("Don't know", "22", "Agre")
    unsure = sum((cells == "Don't know").sum() for cells in columns.values())
    assert notice.text.startswith(f"{unsure + 2} answers")


def test_value_labels_give_an_order_only_if_they_have_one(tmp_path):
    agree = dict(enumerate(AGREE[::-1], 1)) | {9: "DON'T KNOW"}
    brands = {1: "Optus", 2: "Orange", 3: "Telstra", 4: "None of them"}
    muddled = {1: "Agree", 2: "Disagree", 3: "Neither"}
    frame = pd.DataFrame(
        items(["q1a", "q1b", "q1c"], [1, 2, 3, 4, 5, 9]) | items(["q2a", "q2b", "q2c"], [1, 2, 3, 4])
    )
    frame["q3"], frame.loc[0, "q1a"] = np.resize([1, 2, 3], len(frame)), 22
    labels = {name: {"1": agree, "2": brands, "3": muddled}[name[1]] for name in frame}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    found = population_of(tmp_path / "a.sav")
    assert found.recipe.features == ("q1a", "q1b", "q1c")
    first = found.variable("q1a")
    np.testing.assert_array_equal(first.values, frame["q1a"].where(frame["q1a"] <= 5))
    assert (first.order.poles, first.top_words) == (("agrees", "disagrees"), "Strongly agree or Agree")
    assert found.variable("q2a").order is None
    assert found.variable("q3").values[:3].tolist() == [3, 1, 2]


def test_codes_decide_whether_not_sure_is_a_step_and_which_end_agrees(tmp_path):
    unsure = dict(enumerate(["Agree strongly", "Agree", "Not sure", "Disagree", "Disagree strongly"], 1))
    german = dict(
        enumerate(["trifft voll zu", "trifft eher zu", "trifft eher nicht zu", "trifft nicht zu"], 1)
    )
    labels = {"a": unsure, "b": german | {8: "Not sure"}}
    frame = pd.DataFrame({name: np.resize(list(codes), 50) for name, codes in labels.items()})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    found = population_of(tmp_path / "a.sav")
    assert (found.variable("a").blanks, found.variable("b").blanks) == (0, 10)
    assert found.variable("b").top_words == "trifft voll zu or trifft eher zu"


@pytest.mark.parametrize(
    "ends", [("Strongly disagree", "Strongly agree"), ("Very likely", "Not at all likely")]
)
def test_words_at_the_ends_alone_take_the_numbers_beside_them(ends):
    rng = np.random.default_rng(0)
    codes = pd.DataFrame(rng.normal([3, 5, 3.3, 4.8], 1.4, (300, 4)).round().clip(1, 7).astype(int))
    cells = codes.astype(str).replace(dict(zip("17", ends, strict=True))).add_prefix("Q1_")
    found = population_of(cells)
    np.testing.assert_array_equal([found.variable(name).values for name in cells], codes.T)
    assert found.dataset.notices and not found.questionnaire.unsettled(found.dataset.notices)


def test_a_battery_that_the_file_calls_ordinal_is_ordered_in_any_language(tmp_path):
    frame = pd.DataFrame(items(["a1", "a2", "a3", "b1", "b2", "b3"], [1, 2, 3]))
    words = {"a": ["Vähän", "Jonkin verran", "Paljon"], "b": ["Aldi", "Lidl", "Tesco"]}
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        variable_value_labels={name: dict(enumerate(words[name[0]], 1)) for name in frame},
        variable_measure={name: "ordinal" if name < "b" else "nominal" for name in frame},
    )
    assert list(population_of(tmp_path / "a.sav").questionnaire.orders) == ["a1", "a2", "a3"]


def test_one_more_answer_beside_a_whole_scale_is_blank():
    cells = [*AGREE, "I have no car"] * 9
    np.testing.assert_array_equal(
        population_of({"x": cells}).variable("x").values[:6], [1, 2, 3, 4, 5, np.nan]
    )
    # Here it may be the missing step.
    assert population_of({"x": [*AGREE[:4], "Could not agree more"] * 9}).variable("x").order is None


@pytest.mark.parametrize(("top", "unknown"), [(5, [7, 8, 9]), (6, [7, 8, 9]), (7, [8]), (7, [8, 9]), (9, [])])
def test_rare_codes_just_above_a_scale_are_blank(top, unknown):
    table = items(["trust", "pride", "hope", "fear", "anger"], [*range(1, top + 1)] * 10 + unknown, rows=500)
    found = population_of(table)
    for name, codes in table.items():
        np.testing.assert_array_equal(found.variable(name).values, np.where(codes > top, np.nan, codes))


@pytest.mark.parametrize("answers", [["Vähän", "Jonkin verran", "Paljon"], ["Yes", "No"], range(101)])
def test_any_battery_of_questions_comes_before_age_and_income(answers):
    names = [f"Q4_{n}" for n in range(6)]
    table = items(names, answers) | items(["Age"], range(18, 80)) | items(["Income"], range(900, 5000))
    analysis = sg.analyze(pd.DataFrame(table))
    assert list(analysis.recipe.features) == names
    assert ("unknown_order" in [notice.code for notice in analysis.notices()]) == (len(answers) == 3)
    assert population_of(table, unordered=True).recipe.features[-2:] == ("Age", "Income")


def test_boxes_that_are_1_or_the_code_for_no_answer_describe_the_segments():
    boxes = items([f"Q9_{n}" for n in range(4)], [1, -1, -1])
    found = population_of(items(["Q2_1", "Q2_2", "Q2_3"], [1, 2, 3, 4] * 9 + [-1]) | boxes)
    for name, codes in boxes.items():
        assert found.roles[name].name == "descriptor"
        np.testing.assert_array_equal(found.variable(name).values, codes == 1)


def test_the_users_order():
    sizes = {"size": ["M", "s", "L", "Other", "Don't know"] * 9, "n": range(45)}
    found = population_of(sizes, columns={"size": {"levels": "S|M|L|XL|[Other]"}}).variable("size")
    np.testing.assert_array_equal(found.values[:5], [2, 1, 3, np.nan, np.nan])
    assert population_of(items("a", AGREE), columns={"a": {"levels": []}}).variable("a").order is None
    for levels, words in {"S|M|L": 'omits "Other"', "S|M|m|L|Other": "twice", "S": "two answers"}.items():
        with pytest.raises(sg.SegmentationError, match=f'^The order of "size" .*{words}'):
            sg.analyze(pd.DataFrame(sizes), ["n"], columns={"size": {"levels": levels}})


def test_words_of_unknown_order_become_a_battery_once_they_are_given_one():
    answers = ["Ei koskaan", "Harvoin", "Usein", "Aina"]
    table = items(["F1", "F2", "F3"], answers) | {"Alter": np.arange(200) % 50 + 18.5}
    assert batteries(population_of(table)) == {}
    found = population_of(table, columns={name: {"levels": answers} for name in ("F1", "F2", "F3")})
    assert (batteries(found), found.recipe.features) == ({"F1 to F3": 3}, ("F1", "F2", "F3"))


def test_a_code_off_a_batterys_scale_is_blank_throughout_the_file():
    table = items(["Q2_1", "Q2_2", "Q2_3"], [1, 2, 3, 4] * 9 + [-1])
    table |= items(["Q3"], [0, 1, -1]) | items(["Q4"], [1, -1]) | items(["change"], [-2, -1, 0, 1, 2, 7])
    found = population_of(table)
    assert found.recipe.features == ("Q2_1", "Q2_2", "Q2_3")
    for name, values in table.items():
        assert found.variable(name).blanks == (0 if name == "change" else (values == -1).sum())
    assert population_of(table, columns={"Q3": {"unknown": []}}).variable("Q3").blanks == 0


def test_counts_and_amounts_are_no_battery():
    rng = np.random.default_rng(0)
    for table in (
        {name: rng.poisson(2, 500) for name in ("Q1", "Q2", "Q3", "Q4")},
        {name: 1 + rng.poisson(1, 500) for name in ("apples", "pears", "plums", "figs", "limes", "nuts")},
        items(["orders_1", "orders_2", "orders_3"], range(1, 6)),
        items(["week1", "week2", "week3", "week4", "week5"], range(1, 8)),
        items(["r_score", "f_score", "m_score"], range(1, 6)),
        items(["bedrooms", "bathrooms", "stories", "garages", "sheds"], range(1, 5)),
        {f"Q{n}": rng.gamma(2, 50, 500).round() for n in range(1, 5)},
    ):
        assert population_of(table).questionnaire.orders == {}


def test_bare_codes_are_a_battery_under_any_usual_names():
    things = ["price", "quality", "service", "speed", "range"]
    for names in (things, [f"q7{letter}" for letter in "lmn"], ["trust1", "trust2", "trust3"], ["Q1", "Q2"]):
        found = population_of(
            items(["gender"], [1, 2]) | items(names, range(1, 6)) | items(["age"], range(18, 80))
        )
        assert (found.recipe.features, len(batteries(found))) == (tuple(names), 1)


def test_an_item_that_is_to_be_logged_is_an_amount():
    names = ["Q1_1", "Q1_2", "Q1_3"]
    found = population_of(items(names, range(1, 6)), features=names, columns={"Q1_1": {"log": "plain"}})
    assert (found.preparation().encoder("Q1_1").log, batteries(found)) == ("plain", {"Q1": 2})


def test_a_few_ratings_do_not_displace_a_customer_files_measurements():
    rng = np.random.default_rng(0)
    amounts = {name: rng.gamma(2, 50, 200) for name in ("spend", "tenure", "basket")}
    found = population_of(amounts | items(["speed", "staff", "range"], AGREE))
    assert found.recipe.features == tuple(amounts)
    stars = items(["room", "bed", "staff", "value", "breakfast"], [1, 2, 3, 4] + [5] * 9)
    analysis = sg.analyze(pd.DataFrame(amounts | stars))
    assert analysis.recipe.features == (*amounts, *stars)
    assert "one_answer" not in [notice.code for notice in analysis.notices()]


def test_attitudes_put_to_everybody_are_chosen_among_batteries():
    rng = np.random.default_rng(0)
    routed = pd.DataFrame(items([f"Q3_{n}" for n in range(9)], ["Unlikely", "Likely", "Very likely"]))
    routed[:40] = None
    table = items([f"Q1_{n}" for n in range(8)], OFTEN) | items([f"Q2_{n}" for n in range(4)], AGREE)
    found = population_of(
        table | dict(routed) | {"age": rng.normal(40, 9, 200), "income": rng.gamma(9, 9, 200)}
    )
    assert batteries(found) == {"Q1": 8, "Q2": 4, "Q3": 9}
    assert found.recipe.features == ("Q2_0", "Q2_1", "Q2_2", "Q2_3")


def test_the_reference_surveys(reference):
    def features(file):
        found = population_of(reference / file)
        return found, list(found.recipe.features)

    assert features("surveys/phone.sav")[1] == [f"q23{letter}" for letter in "abcdefghijklmnopqrstuvwxy"]
    assert features("surveys/election.csv")[1] == list(pd.read_csv(reference / "surveys/election.csv"))[:12]
    assert features("cases/survey_metadata.csv")[1] == ["Q1_1", "Q1_2"]
    voters, chosen = features("surveys/nonvoters.csv")
    assert {name.split("_")[0] for name in chosen} == {"Q2", "Q3", "Q4", "Q8", "Q9", "Q17"}
    assert not any((voters.variable(name).values == -1).any() for name in voters.roles)
    diners, chosen = features("business/mcdonalds.csv")
    raw = pd.read_csv(reference / "business/mcdonalds.csv")
    assert chosen == list(raw)[:11]
    assert diners.variable("Like").values.tolist() == raw["Like"].str[-2:].astype(int).tolist()
    assert diners.variable("VisitFrequency").order.labels[1:3] == ("Once a year", "Every three months")
    for file in (reference / "business").glob("*.csv"):
        found = population_of(file)
        assert not found.questionnaire.batteries
        assert found.recipe.features == Population(found.source, Recipe(unordered=True)).recipe.features
    segments = sg.analyze(reference / "cases/forms_worded.csv").at().rows["segment"]
    assert (segments[::2].nunique(), segments[1::2].nunique(), segments.nunique()) == (1, 1, 2)
