"""The report's first page and the slides."""

import html
import io
import re
import zipfile
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pptx import Presentation

import segmentation as sg
from dashboard.views.segments import _card
from segmentation.core.phrases import percent
from segmentation.data import sample_path
from segmentation.export.report import report
from segmentation.export.slides import save_slides
from segmentation.figures import brief, profiles

LONG = "Заможні покупці вина та м'яса, які щомісяця замовляють за каталогом і майже ніколи не беруть знижок"


def some_customers():
    return pd.read_csv(sample_path("customers"), nrows=500)


@pytest.fixture(scope="module")
def customers():
    return sg.analyze(some_customers(), label="responded", k_max=2, restarts=1, title="Весна 2027")


@pytest.fixture
def slides(tmp_path):
    def made(result):
        save_slides(result, tmp_path / "deck.pptx")
        return Presentation(tmp_path / "deck.pptx")

    return made


def lines(frame):
    return [[cell.text for cell in row.cells] for row in frame.table.rows]


def tables(deck):
    return [lines(shape) for slide in deck.slides for shape in slide.shapes if shape.has_table]


def charts(deck):
    return [shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart]


def everything(file):
    """The text of every part, also of the charts' workbooks."""
    with zipfile.ZipFile(file) as parts:
        found = ((name, parts.read(name)) for name in parts.namelist())
        return " ".join(everything(io.BytesIO(b)) if n.endswith("xlsx") else b.decode() for n, b in found)


def first_page(page):
    part = page[page.index('<div id="summary">') : page.index("The segments one by one")]
    rows = re.findall(r"(?s)<tr style.*?</tr>", part)
    cells = [[re.sub("<.*?>", "", c).strip() for c in re.findall(r"(?s)<td.*?</td>", row)] for row in rows]
    return html.unescape(re.sub("<.*?>", " ", part)), [[html.unescape(c) for c in row] for row in cells]


@pytest.mark.parametrize("k", [3, 8])
def test_their_figures_equal_the_screens_and_a_group_by(customers, slides, k):
    result = customers.at(k)
    rows = some_customers()
    groups = rows.assign(spend=rows.filter(like="spend_").sum(axis=1), yes=rows["responded"] == "yes")
    groups = groups.groupby(result.rows["segment"].to_numpy())
    sizes, spend, rates = groups.size(), groups["spend"].sum(), groups["yes"].mean()
    expected = [
        [percent(n / sizes.sum()), f"{n:,}", percent(own / spend.sum()), percent(rate)]
        for n, own, rate in zip(sizes, spend, rates, strict=True)
    ]
    deck = slides(result)
    assert [row[1:5] for row in first_page(report(result))[1]] == expected
    assert [row[1:5] for row in tables(deck)[0][1:]] == expected
    cards = str([_card(result, c, [], "", 1, None) for c in range(k)])
    assert all(
        f"{count} customers · {share} · {worth} of the spend" in cards for share, count, worth, _ in expected
    )

    on_screen = profiles.overview.blocks(result)[0]
    profile = next(found for found in tables(deck) if found[0][0] == "Column")
    assert [row[1:] for row in profile[1:]] == [[cell.text for cell in row[1:]] for row in on_screen.rows]
    shares, worth, bubbles, *_, label = charts(deck)
    assert shares.series[0].values == pytest.approx(list(sizes / sizes.sum()))
    assert worth.series[0].values == pytest.approx(list(spend / spend.sum()))
    assert label.series[0].values == pytest.approx([*rates, (rows["responded"] == "yes").mean()])
    assert [series.values[0] for series in bubbles.series] == pytest.approx(list(rates))


@pytest.mark.parametrize("k", [1, 3, 8, 20])
def test_every_slide_has_a_title_and_nothing_overlaps_or_sticks_out(customers, slides, k):
    deck = slides(customers.at(k).renamed(1, LONG).noted(1, "Call them first. " * 280))
    assert deck.slide_width * 9 == deck.slide_height * 16
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert titles[0] == "Весна 2027"
    assert all(title and "…" not in title for title in titles)
    assert k == 1 or all(any(title.startswith(f"{n}. ") for title in titles) for n in range(1, k + 1))
    for slide in deck.slides:
        assert len({shape.shape_id for shape in slide.shapes}) == len(slide.shapes)
        boxes = [(s.left, s.top, s.left + s.width, s.top + s.height) for s in slide.shapes]
        assert all(min(b) >= 0 and b[2] <= deck.slide_width and b[3] <= deck.slide_height for b in boxes)
        for a, b in combinations(boxes, 2):
            assert max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) >= -2, slide.shapes.title.text


def test_users_text_stays_text(awkward, slides, tmp_path):
    deck = slides(awkward.noted(1, "bell\x07 and \ufffe").renamed(2, "_x0041_ https://example.com"))
    assert tables(deck)[0][1][0] == "● 1 =1+1"
    assert "bell and" in everything(tmp_path / "deck.pptx")
    formulas = pd.DataFrame({"=1+1": [1, 2, 3, 21, 22, 24] * 9, "{=A1}": [5, 6, 9, 1, 2, 4] * 9})
    cells = []
    for chart in [*charts(deck), *charts(slides(sg.analyze(formulas, k_max=2, restarts=1).at(2)))]:
        sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
        cells += [cell for row in sheet.rows for cell in row]
        for series in chart.series:
            assert series.name in {cell.value for row in sheet.rows for cell in row}
    assert any(str(cell.value).startswith("=1+1") for cell in cells)
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_nothing_of_the_template_is_left(phones, slides, tmp_path):
    properties = slides(phones).core_properties
    assert (properties.author, properties.last_modified_by, properties.comments) == ("", "", "")
    assert properties.title == "Phones"
    assert not re.search(
        'Canny|python-pptx|thumbnail|printerSettings|4x3|Id val="-', everything(tmp_path / "deck.pptx")
    )


@pytest.mark.parametrize(
    ("heading", "settings"),
    [
        ("patient", {}),
        ("seen_by", {"where": "seen_by != 'Ysolde Marsh'"}),
        ("col7", {"derive": {"who": "col7"}, "where": "who != 'Ysolde Marsh'"}),
    ],
)
def test_no_persons_name_reaches_them(heading, settings, slides, tmp_path):
    """The names make the groups and the label, so they would be the best description and baseline."""
    rng = np.random.default_rng(0)
    names = np.array(["Mary Quill", "Tobias Renn", "John Okoro", "Ysolde Marsh", "mary quill"])
    who = np.append(np.arange(299) % 4, 4)
    frame = pd.DataFrame({heading: names[who], "late": who == 1, "ward": np.array(["A", "B"])[who % 2]})
    for features in ({"cost": 9 * who + rng.normal(size=300), "stay": rng.normal(9, 2, 300)}, {}):
        result = sg.analyze(frame.assign(**features), label="late", k_max=2, restarts=1, **settings).at(2)
        slides(result)
        page = report(result)
        said = everything(tmp_path / "deck.pptx") + page[: page.index("<script>")]
        assert not re.search("(?i)quill|tobias|okoro|ysolde", said)
        assert ("whose values are not shown" in said) == bool(settings)


def test_the_method_states_filters_derived_columns_weights_and_edits(slides):
    frame = some_customers().assign(w=lambda rows: 1 + rows.index % 3)
    settings = {"where": "visits > 4", "derive": {"treats": "spend_wine + spend_deli"}, "row_weight": "w"}
    result = sg.analyze(frame, ["treats", "visits"], k_max=2, restarts=1, **settings).at(4).merged([1, 2])
    deck, page = slides(result), report(result)
    edits, weights = result.model.edits_in_words(), result.population.weighted_by()
    for said in ("visits > 4", "spend_wine + spend_deli", edits, weights):
        assert said in str(tables(deck)[-1])
        assert said in html.unescape(page.partition('class="appendix"')[2])
    rows = frame.assign(segment=result.rows["segment"].to_numpy())[frame["visits"] > 4].groupby("segment")
    shares = rows["w"].sum() / rows["w"].sum().sum()
    expected = [[percent(share), f"{n:,}"] for share, n in zip(shares, rows.size(), strict=True)]
    assert [row[1:3] for row in first_page(page)[1]] == expected


def test_trust_says_no_where_it_should():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(400, 5)), columns=list("abcde")).assign(won=rng.random(400) < 0.3)
    groups = noise.assign(a=noise["a"] + 12 * noise["won"], b=noise["b"] + 12 * noise["won"])
    for frame, features, k, answer in ((noise, list("abcde"), 5, "No"), (groups, ["a", "b"], 2, "Yes")):
        (found,) = brief.trust.blocks(sg.analyze(frame, features, "won", k_max=2, restarts=2).at(k))
        assert [row[1].text for row in found.rows] == [answer] * 3


def test_the_first_page_has_no_jargon_and_settled_notes_are_dropped(customers):
    page = report(result := customers.at(3))
    assert not re.search(r"(?i)inertia|restart|silhouette|k-means|\bARI\b|\bF1\b|--\w", first_page(page)[0])
    assert "k_at_limit" in {notice.code for notice in result.notices()}
    assert "the last one tried" not in page
    assert "Inertia" in page.partition('class="appendix"')[2]


def test_slides_speak_of_the_label_and_the_suspects_in_plain_words_and_without_ids(slides, tmp_path):
    rows = pd.read_csv(sample_path("phones"), nrows=500).assign(
        id=lambda rows: "AD-" + rows["id"].astype(str)
    )
    result = sg.analyze(rows, ["price", "year"], "fraud", peers="price", k_max=2, restarts=1).at(3)
    deck, page = slides(result), report(result)
    said = " ".join(s.text_frame.text for slide in deck.slides for s in slide.shapes if s.has_text_frame)
    assert not re.search(r"F1|Precision|Recall|Rand index", said + str(tables(deck)))
    assert result.finding("peers").partition(". ")[2] in said
    assert result.finding("peers") in first_page(page)[0]
    listed = result.against_peers("price")["suspect"].groupby(result.rows["segment"]).sum()
    counts = next(found for found in tables(deck) if found[0][1] == "Suspects")
    assert [int(row[1]) for row in counts[1:]] == listed.tolist()
    assert "AD-" not in everything(tmp_path / "deck.pptx") + page[: page.index("<script>")]
    assert not any(chart.series[0].name.startswith("Year") for chart in charts(deck))


def test_the_profile_slide_has_each_statement_once(slides):
    result = sg.analyze(pd.read_csv(sample_path("survey"), nrows=200), k_max=2, restarts=1).at(2)
    titles = [row[0] for found in tables(slides(result)) if found[0][0] == "Column" for row in found]
    assert [sum(name.lower() in t.lower() for t in titles) for name in result.recipe.features] == [1] * 12


def test_the_summary_fits_one_printed_page(browser, customers, tmp_path):
    page = browser.new_page(bypass_csp=True)
    for k in (8, 20):
        result = customers.at(k)
        for number in range(1, 9):
            result = result.renamed(number, f"{LONG} {number}")
        # The summary has no chart, and Plotly takes seconds to load.
        start, _, fitting = report(result).split("\n<script>")
        bare = f"{start}<script>const Plotly = {{newPlot() {{}}}};{fitting}"
        (tmp_path / "report.html").write_text(bare, encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        page.emulate_media(media="print")
        box = page.locator("#summary").bounding_box()
        # Inside the margins: the width of A4 and the height of Letter, which are the smaller.
        assert box["width"] <= (210 - 28) / 25.4 * 96
        assert box["height"] <= (279.4 - 30) / 25.4 * 96
        assert page.locator(".traits p").first.is_visible()
        page.emulate_media(media="screen")


def test_a_wrong_name_or_object_is_refused(phones, tmp_path):
    with pytest.raises(sg.SegmentationError, match=r"end the name .* in \.pptx"):
        save_slides(phones, tmp_path / "deck.pdf")
    with pytest.raises(sg.SegmentationError, match=r"give analysis\.at"):
        save_slides(phones.model, tmp_path / "deck.pptx")
