"""The rows that a map selects and a grid lists, and the values that cards and headlines quote."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import segmentation as sg
from dashboard.rows import GridRows
from segmentation import tables
from segmentation.data import sample_path
from segmentation.description.portraits import highlights
from segmentation.figures import (
    alphabet,
    brief,
    choosing,
    comparing,
    maps,
    plane,
    restarts,
    row_lists,
    selection,
)


def listed(dataset, column, **options):
    rows = GridRows(row_lists.RowList(dataset, np.arange(dataset.n_rows)), **options)
    return [row[column] for row in rows.page({"startRow": 0, "endRow": 100})["rowData"]]


@pytest.mark.parametrize("rows", [600, 12_000])
def test_a_filled_in_value_is_neither_drawn_nor_selected(rows):
    table = pd.DataFrame(np.random.default_rng(0).random((rows, 3)), columns=list("abc"))
    table.loc[:199, "a"] = np.nan
    result = sg.analyze(table, list("abc"), k_max=2, restarts=1).at(2)
    axes = plane.make_plane(result, ("feature:a", "feature:b"))
    everything = {"x0": -1, "x1": 2, "y0": 2, "y1": -1}
    assert selection.inside(result, axes, [everything]).tolist() == table["a"].notna().tolist()
    assert "for lack of a value on these axes: 200 rows" in maps.map_note(result, axes)
    assert "blanks filled in, as in the fit: 200 rows" in maps.map_note(result, plane.make_plane(result))
    assert "filled in" not in maps.map_note(result, plane.make_plane(result, ("feature:a", "component:1")))
    drawn = np.concatenate([trace["x"] for trace in maps.segment_map(result, axes)["data"][:2]])
    blank = result.prepared.index[result.evidence.drawn().rows] < 200
    assert np.isnan(drawn).sum() == blank.sum() > 0
    whole = maps.whole_map(result, axes)
    if rows > maps.MOST_DOTS:
        assert whole["layout"]["images"][0]["sizex"] == pytest.approx(1, abs=0.01)
    else:
        assert sum(len(trace["x"]) for trace in whole["data"][:2]) == rows - 200


def test_outlines_add_up_and_may_have_holes():
    table = pd.DataFrame(np.random.default_rng(0).random((400, 2)), columns=["a", "b"])
    result = sg.analyze(table, k_max=2).at(2)
    outlines = [
        {"path": "M0,0L1,0L0,1ZM1e-1,0.1L0.3,0.1L0.3,0.3L0.1,0.3Z"},
        {"x0": 0.4, "x1": 2, "y0": 0.5, "y1": 2},
    ]
    a, b = table["a"], table["b"]
    wanted = ((a + b < 1) & ~(a.between(0.1, 0.3) & b.between(0.1, 0.3))) | ((a > 0.4) & (b > 0.5))
    assert selection.inside(result, plane.make_plane(result), outlines).tolist() == wanted.tolist()


@pytest.mark.parametrize("rows", [8_000, 60_000])
def test_the_replay_gives_the_inertia_of_all_rows(rows):
    table = pd.DataFrame(np.random.default_rng(0).random((rows, 2)), columns=["a", "b"])
    result = sg.analyze(table, k_max=2, restarts=1).at(4)
    title = restarts.steps.blocks(result, restart=0)[0].figure["frames"][-1]["layout"]["title"]["text"]
    assert 1 <= float(re.search(r"[\d,.]+$", title)[0].replace(",", "")) / result.restarts().inertia < 1.02
    assert ("about" in title) == (rows > maps.MEASURED_ROWS)


def test_a_map_names_every_segment_or_asks_for_a_legend():
    analysis = sg.analyze(sample_path("phones"), k_max=2, restarts=1)
    charts = {k: maps.segment_map(analysis.at(k)) for k in range(2, 13)}
    for k, chart in charts.items():
        assert len(chart["layout"]["annotations"]) == (0 if maps.needs_legend(chart) else k)
    assert (maps.needs_legend(charts[3]), maps.needs_legend(charts[12])) == (False, True)


def test_the_flow_takes_the_analysts_names_for_other_k():
    result = sg.analyze(sample_path("phones"), k_max=4).at(4)
    [chart] = choosing.splits.blocks(result, names={3: ["A", "<b>", "C"], 4: ["stale"] * 4})
    names = [text.rpartition(":")[0] for text in chart.figure["data"][0]["hovertext"]]
    assert names == [*result.names_at(2), "A", "&lt;b&gt;", "C", *result.names]


@pytest.fixture(scope="module")
def families():
    """The third segment has more children than the whole, but the same median."""
    kids = np.r_[np.zeros(300), np.full(50, 5), np.resize([0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2], 44)]
    spend = np.r_[np.full(300, 1), np.full(50, 50), np.full(44, 100)]
    return sg.analyze(pd.DataFrame({"spend": spend, "kids": kids}), ["spend"]).at(3)


def test_a_card_shows_only_differences(families):
    assert highlights(2, families.profile("kids"), most=2) == [("Kids (mean)", "0.91", "0.74")]
    assert highlights(0, families.profile("spend"), most=2) == [("Spend (mean)", "1", "18.3")]


def test_a_portrait_leads_with_the_figures_behind_its_name():
    """Three sensors differ more than the price does, which the names prefer."""
    rng, side = np.random.default_rng(0), np.repeat([-1, 1], 200)
    table = pd.DataFrame({name: rng.normal(20 + 5 * side, 0.5) for name in ("depth", "tilt", "glare")})
    table["price"] = rng.normal(100 + 20 * side, 9)
    result = sg.analyze(table, list(table), k_max=2).at(2)
    for c, portrait in enumerate(brief.portraits(result)):
        assert "Price" not in [line.title for line in highlights(c, result.profiles_of("feature"), most=3)]
        assert re.search("Cheap|Premium", portrait.name)
        assert "Price" in [line.title for line in portrait.traits[:2]]


@pytest.mark.parametrize("pair", [(0, 1), (1, 2), (2, 0)])
def test_the_headline_of_a_comparison_quotes_its_table(families, pair):
    finding, table = comparing.pair.blocks(families, a=pair[0], b=pair[1])
    title, first, second, _ = (cell.text.lstrip("▲▼ ") for cell in table.rows[1])
    assert finding.endswith(f"{title}: {first} against {second}.")
    assert all(row[1].value != row[2].value for row in table.rows)


@pytest.mark.parametrize("search", ["425000", "425,000", "4,25,000", "425 000", "425000.0", "swift 425000"])
def test_a_number_is_found_however_its_digits_are_grouped(search):
    dataset = tables.read(pd.DataFrame({"car": ["Swift", "Alto"], "price": ["4,25,000", "1,80,000"]}))
    assert listed(dataset, "c1", search=search) == ["Swift"]


@pytest.mark.parametrize(
    "texts",
    [
        ["apple", "Banana", "cherry", "Éclair", "Egg", "item 2 b", "Item 10 a", "Łódź", "zebra", None],
        ["гора", "Ґанок", "дім", "Євген", "жито", "Іван", "їжак", "йод", "Київ", "яр"],
        [f"C{n}" for n in range(30_000)],
    ],
)
def test_text_sorts_as_people_expect(texts):
    ranks = alphabet.ranks(pa.array(texts[::-1]).dictionary_encode()).to_pylist()[::-1]
    assert ranks == [None if text is None else place for place, text in enumerate(texts)]


def test_the_grid_sorts_its_own_columns_and_the_files_alike():
    names = ["b", "C", "a"]
    lead = {"Name": pa.DictionaryArray.from_arrays([0, 1, 2], names), "Note": pa.array(names)}
    rows = GridRows(row_lists.RowList(tables.read(pd.DataFrame({"x": names})), np.arange(3), lead))
    for field in ("c1", "c2", "c3"):
        page = rows.page({"startRow": 0, "endRow": 9, "sortModel": [{"colId": field, "sort": "asc"}]})
        assert [row[field] for row in page["rowData"]] == ["a", "b", "C"]


@pytest.mark.parametrize("name", ["sales.csv", "sales.xlsx"])
def test_rows_have_the_sheets_own_numbers(tmp_path, name):
    lines = pd.DataFrame([[None, None], ["Sales", None], ["a", "b"], [1, 2], [None, None], [3, 4], [5, 6]])
    (lines.to_csv if name.endswith("csv") else lines.to_excel)(tmp_path / name, header=False, index=False)
    assert listed(tables.read(tmp_path / name), "c0") == ["4", "6", "7"]


def test_skipped_transactions_are_listed_with_the_reason(tmp_path):
    lines = [f"c{n % 7},2024-01-{n + 1:02},{n + 1}" for n in range(20)]
    lines[3], lines[8] = ",2024-01-04,", "c1,2024-01-09,"
    (tmp_path / "t.csv").write_text("\n".join(["customer,date,amount", *lines]))
    population = sg.analyze(tmp_path / "t.csv", transactions={}).population
    page = GridRows(row_lists.checked(population, "skipped")).page({"startRow": 0, "endRow": 9})
    assert [(row["c0"], row["c1"]) for row in page["rowData"]] == [("5", "No customer"), ("10", "No amount")]


def test_a_grid_groups_the_digits_of_computed_figures_alone():
    dataset = tables.read(pd.DataFrame({"year": np.arange(1000, 2200)}))
    lead = {"Expected": pa.array(np.arange(1200) * 1000.5)}
    rows = GridRows(row_lists.RowList(dataset, np.array([1101]), lead))
    (row,) = rows.page({"startRow": 0, "endRow": 1})["rowData"]
    assert list(row.values()) == ["1102", "1,101,550.5", "2101"]


def test_a_component_names_one_long_feature_in_full_and_not_the_beginnings_of_two():
    names = [f"Would like the next phone to play {what}" for what in ("music", "videos", "games")]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=names)
    for side in plane.make_plane(sg.analyze(table, names, k_max=2, restarts=1).at(2)):
        assert re.search(r"to play (music|videos|games) →", side.layout["title"]["text"])
