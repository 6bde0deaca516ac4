from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.data import sample_path
from segmentation.description.portraits import in_words
from segmentation.features.variables import Variable
from segmentation.figures import bubbles, lettering
from segmentation.figures.measures import axes, check_axes, measures


def some_customers():
    return pd.read_csv(sample_path("customers"), nrows=500)


@pytest.fixture(scope="module")
def customers():
    return sg.analyze(some_customers(), label="responded", k_max=2, restarts=1)


def test_the_default_is_the_rate_against_the_worth_and_equals_a_group_by(customers):
    result = customers.at(4)
    rows = some_customers().assign(segment=result.rows["segment"].to_numpy())
    groups = rows.assign(
        spend=rows.filter(like="spend_").sum(axis=1), yes=rows["responded"] == "yes"
    ).groupby("segment")
    chart, _ = bubbles.targets.blocks(result)
    dots, order = chart.figure["data"][0], np.argsort(-result.shares)
    assert dots["x"] == pytest.approx(groups["spend"].mean().to_numpy()[order])
    assert dots["y"] == pytest.approx(groups["yes"].mean().to_numpy()[order])
    areas = dots["marker"]["size"] ** 2
    assert areas / areas.sum() == pytest.approx(groups.size().to_numpy()[order] / len(rows))


def test_the_recipe_chooses_the_axes_of_every_output():
    def at(**settings):
        return sg.analyze(some_customers(), ["income", "visits"], k_max=2, restarts=1, **settings).at(3)

    result = at(across="income", up="visits")
    chosen, _ = bubbles.targets.blocks(result)
    medians = result.rows.groupby("segment")[["income", "visits"]].median()
    assert [[cell.value for cell in row[1:3]] for row in chosen.plotted.rows] == medians.to_numpy().tolist()
    for result in (at(across="worth"), at(up="income"), at(across="income")):
        assert len(set(axes(result, measures(result)))) == 2
    with pytest.raises(sg.SegmentationError, match='no measure "incom"; choose "worth", '):
        check_axes(at(up="incom"))


def test_the_default_axes_do_not_echo_each_other():
    rng = np.random.default_rng(0)
    a, b = 10 * rng.integers(2, size=(2, 400)) + rng.normal(size=(2, 400))
    result = sg.analyze(pd.DataFrame({"a": a, "twin": 2 * a + 1, "b": b}), k_max=2, restarts=1).at(4)
    assert "b" in axes(result, measures(result))


def test_an_axis_never_runs_against_its_words():
    answers = np.array(["1 Strongly agree", "2 Agree", "3 Neutral", "4 Disagree", "5 Strongly disagree"])
    table = pd.DataFrame({"I cook": answers[[0, 1, 2, 3, 4] * 20], "I bake": answers[[0, 0, 4, 4, 3] * 20]})
    found = measures(sg.analyze(table, list(table), k_max=2, restarts=1).at(2))
    assert {measure.title for measure in found.values()} == {f"{name}: agrees (top two)" for name in table}
    rfm = [
        Variable("recency", np.zeros(1), unit="days"),
        *(Variable(n, np.zeros(1)) for n in ("frequency", "monetary")),
    ]
    assert in_words("recency (days, median)", rfm) == "Days since last purchase (median)"


def test_one_segment_has_no_chart(customers):
    assert bubbles.targets.blocks(customers.at(1)) == []


def test_no_label_covers_another_in_a_browser(browser, customers):
    from plotly.offline import get_plotlyjs

    from segmentation.export.report import _script_json

    page = browser.new_page()
    page.set_content('<div id="chart"></div>')
    page.add_script_tag(content=get_plotlyjs())
    named = 0
    for k in (3, 8, 20):
        result = customers.at(k).renamed(1, "Заможні покупці, які щомісяця замовляють за каталогом " * 2)
        figure = bubbles.targets.blocks(result)[0].figure
        for width in (900, 1500):
            figure["layout"]["width"] = width
            page.evaluate(f"Plotly.newPlot('chart', {_script_json(figure)}).then(() => 0)")
            boxes = page.locator(".annotation-text").evaluate_all(
                "all => all.map(e => e.getBoundingClientRect())"
            )
            assert len(boxes) in (k, 2 * k)
            named += len(boxes) == 2 * k
            for a, b in combinations(boxes, 2):
                assert (
                    max(
                        a["left"] - b["right"],
                        b["left"] - a["right"],
                        a["top"] - b["bottom"],
                        b["top"] - a["bottom"],
                    )
                    >= 0
                )
    assert named >= 4


def test_shortened_text_fits_and_keeps_its_answer():
    question = "How much do you agree that the shops in your area are open for long enough: Strongly agree"
    short = lettering.fitted(question, 14, 2)
    assert len(lettering.lines(short, 14)) == 2
    assert short.startswith("How much")
    assert short.endswith("…: Strongly agree")
    assert all(lettering.width(line) <= 10 for line in lettering.name_lines("W" * 120, 10, 3))


def test_a_long_question_is_called_by_its_own_words():
    stem = "Thinking of your last three visits to our stores, do you agree that the {} met what you expected?"
    variables = [Variable(stem.format(topic), np.zeros(1)) for topic in ("long queues", "staff", "music")]
    assert in_words(f"{variables[0].name}: yes", variables) == "Long queues: yes"
    assert in_words(variables[0].name, variables[:1]) == variables[0].name
