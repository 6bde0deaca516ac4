import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.export.report import report


def words(page):
    return html.unescape(page.partition("<main>")[2].partition("</main>")[0])


def charts(page):
    return json.loads(re.search(r'id="charts">(.*?)</script>', page)[1])


def test_the_report_says_what_the_dashboard_says(phones):
    result = phones.following(sg.Analysis(phones.population).at(2).model).noted(1, "Call them first.")
    page = report(result)
    rules = [rule.text for rule in result.rules()]
    for text in (
        *result.findings().values(),
        *result.descriptions(),
        *rules,
        "Call them first.",
        "Against the earlier model",
    ):
        assert text in words(page)
    found = charts(page)
    assert found["config"]["showSendToCloud"] is False
    assert found["charts"]["inertia"]["data"][0]["y"] == list(sg.Analysis(result.population).sweep["inertia"])
    assert "Against the earlier model" not in words(report(phones))


def test_no_id_or_free_text_from_the_rows(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "customer_id": [f"SECRET{n}" for n in range(200)],
            "comment": [f"SECRET remark {n}" for n in range(200)],
            "shelf": [f"SECRET bay {n // 3}" for n in range(200)],
            "spend": ['ask "SECRET" first', "SECRET", *rng.normal(500, 9, 197).round(2), 512.3456],
            "visits": rng.normal(50, 9, 200).round(),
        }
    )
    frame.loc[5, "shelf"] = "secret bay 1"
    path = tmp_path / "customers.csv"
    path.write_text("For SECRET only\n\n" + frame.to_csv(index=False))
    result = sg.analyze(path, k_max=2, restarts=1).at(2)
    assert sum("SECRET" in notice.text for notice in result.notices()) >= 3
    page = report(result)
    assert "SECRET" not in page[: page.index("<script>")]
    assert 'Column "spend" has 2 cells that could not be read as a number' in words(page)
    assert not any("customdata" in trace for trace in charts(page)["charts"]["map"]["data"])


@pytest.mark.parametrize("k", [1, 35])
def test_every_segment_has_a_column_in_the_heat_table(phones, k):
    page = report(sg.Analysis(phones.population).at(k))
    heat = page.partition("How the segments differ")[2].partition('class="guide"')[0]
    assert heat.count('class="dot"') == page.count('<article class="segment"') == k


def test_in_a_browser_it_draws_offline_and_awkward_texts_stay_text(browser, awkward, awkward_texts, tmp_path):
    path = sg.save(awkward, tmp_path)[-1]
    requests, complaints = [], []
    page = browser.new_page(offline=True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(path.as_uri())
    page.wait_for_selector("#rates .bars")
    assert page.locator(".chart").count() == page.locator(".chart:has(.main-svg)").count() == 7
    assert page.locator("h1").inner_text() == "=<img src=x>"
    assert page.locator(".name").all_inner_texts() == awkward_texts
    assert page.locator(".note").all_inner_texts() == [f"{text}\nnote" for text in awkward_texts]
    assert set(page.locator(".heat td.text").all_inner_texts()) >= {
        *awkward_texts[:3],
        "</script>",
        "Ціна, грн",
    }
    ticks = page.locator("#rates .ytick").all_text_contents()
    assert [tick.split(maxsplit=1)[1] for tick in ticks] == awkward_texts
    assert page.locator("img").count() == 0
    assert (requests, complaints) == ([path.as_uri()], [])
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert page.evaluate("typeof ran") == "undefined"
