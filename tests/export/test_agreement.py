"""Every export of one result says the same."""

import html
import json
import re

import pandas as pd
import pytest

import segmentation as sg
from segmentation import tables
from segmentation.core import phrases
from segmentation.export.files import FILES


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_exports_of_a_business_file_agree_row_for_row(business, tmp_path):
    path, result = business
    sg.save(result, tmp_path)
    for name in ("rows.parquet", "segments.parquet", "segments.xlsx"):
        FILES[name](result, None, tmp_path / name)
    sheets = pd.read_excel(tmp_path / "segments.xlsx", ["Rows", "Segments"], engine="calamine")

    expected = result.rows
    for rows in (
        pd.read_csv(tmp_path / "rows.csv"),
        pd.read_parquet(tmp_path / "rows.parquet"),
        sheets["Rows"],
        sg.Model.load(tmp_path / "model.json").assign(path),
    ):
        assert list(rows["segment"].fillna(0)) == list(expected["segment"].fillna(0))
        assert list(rows["segment_name"].fillna("")) == list(expected["segment_name"].fillna(""))

    counted = list(expected.groupby(["segment", "segment_name"]).size().reset_index().itertuples(index=False))
    summary = json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))
    for segments in (
        pd.DataFrame(summary["segments"]),
        pd.read_csv(tmp_path / "segments.csv"),
        pd.read_parquet(tmp_path / "segments.parquet"),
        sheets["Segments"],
    ):
        assert list(segments[["segment", "name", "size"]].itertuples(index=False)) == counted
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    cards = re.findall(r'"number">(\d+)</span> <span class="name">(.*)</span></h3>\s*<p>([\d,]+ \w+)', page)
    assert [(int(n), html.unescape(name), rows) for n, name, rows in cards] == [
        (n, name, phrases.count(size, result.population.noun)) for n, name, size in counted
    ]

    original, again = result.population.dataset, tables.read(tmp_path / "rows.csv")
    for name in result.recipe.features:
        assert again.columns[name].values == pytest.approx(original.columns[name].values, nan_ok=True)
