"""A survey on the Data view."""

import numpy as np
import pandas as pd

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def test_a_battery_is_one_line_whose_order_and_role_can_be_set(user, tmp_path):
    rng = np.random.default_rng(0)
    steps = np.clip(rng.choice([1, 3], (120, 1)) + rng.integers(-1, 2, (120, 6)), 0, 4)
    frame = pd.DataFrame(np.array(AGREE)[steps], columns=[f"Q1_{n}" for n in range(6)])
    frame = frame.assign(
        **{f"Q2_{n}": rng.choice(["Never ever", "Loads", "Bits"], 120, p=[0.5, 0.3, 0.2]) for n in range(3)}
    )
    frame.to_csv(tmp_path / "survey.csv", index=False)
    others = {f"What do you pay in shop {n}?": rng.normal(size=120) for n in range(20)}
    frame.assign(**others).to_csv(tmp_path / "long.csv", index=False)
    lines = user.upload(tmp_path / "long.csv").page.locator(".column-check tbody tr")
    assert lines.count() == 1
    user.press("Show the other 23 columns")
    assert lines.count() == 22

    lines = user.upload(tmp_path / "survey.csv").page.locator(".column-check tbody tr")
    assert lines.count() == 2 and "6 features" in user.text("h1")
    user.click("[data-battery=Q1] .opener").choose("Role of Q1_0", "Descriptor")
    assert lines.count() == 8 and user.control("Role of Q1", "select").input_value() == "mixed"
    user.choose("Role of Q1", "Feature").click("[data-battery=Q1] .opener")

    user.visit("segments").press("Centre each respondent's answers")
    assert "how they use the scale" not in user.text()
    assert "how they use the scale" in user.press("Stop centring").text()

    user.visit("data").click("[data-battery=Q2] summary").press("Put the answers in order").press(
        "Move Bits up"
    )
    assert user.text(".order .answer").splitlines() == ["Never ever", "Bits", "Loads"]
    assert "on Q2_0, Q2_1 and Q2_2" in user.press("Segment on these alone").text("h1")
    assert "Q2_1=Never ever|Bits|Loads" in user.visit("export/code").text()
