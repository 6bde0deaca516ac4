"""Rules on ordered answers name the answers, not their scores."""

import numpy as np
import pandas as pd

import segmentation as sg

SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def test_a_rule_and_the_label_s_rival_are_in_the_answers_own_words():
    rng = np.random.default_rng(0)
    keen = np.arange(200) < 80
    answers = np.where(keen, rng.integers(3, 5, 200), rng.integers(3, size=200))
    table = pd.DataFrame({"taste": SCALE[answers], "buys": np.where(keen, "yes", "no")})
    result = sg.analyze(table, ["taste"], "buys", k_max=2).at(2)
    assert result.column_rule().text == "taste is Agree or Strongly agree"
    assert [rule.text for rule in result.rules()] == [
        "taste is from Strongly disagree to Neutral",
        "taste is Agree or Strongly agree",
    ]
