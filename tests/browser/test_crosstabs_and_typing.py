import openpyxl

from segmentation.data import sample_path


def test_a_survey_is_crossed_and_shortened(user):
    user.upload(sample_path("survey")).visit("segments/profiles")
    card = user.page.locator("section.box:has(h2:text-is('Crosstabs'))")
    assert "took no part in the fit" in card.inner_text()
    user.type("Find a column", "REGION")
    assert card.locator("td:first-child.strong").all_inner_texts() == ["region"]
    assert "%" in card.locator("tbody tr:nth-child(2) td:nth-child(4)").inner_text()
    user.choose("Show", "Index (all rows are 100)")
    assert "%" not in card.locator("tbody tr:nth-child(2) td:nth-child(4)").inner_text()

    user.visit("export/typing").choose("Questions", "3")
    finding = user.page.locator("h1").inner_text()
    asked = user.page.locator("section.box:has(h2:text-is('Questions to ask')) td:first-child")
    with user.download("Download typing.xlsx").open("rb") as file:
        form = openpyxl.load_workbook(file)["One respondent"]
    assert finding.startswith("From 3 of")
    assert form["A2"].value == finding
    assert [form.cell(row, 1).value for row in (6, 7, 8)] == asked.all_inner_texts()
    assert user.faults == []
