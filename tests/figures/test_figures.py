import base64
import io

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
import pytest
from _plotly_utils import png
from scipy.spatial.distance import pdist

import segmentation as sg
from segmentation.data import sample_path
from segmentation.figures import (
    distributions,
    maps,
    opinions,
    placing,
    plane,
    profiles,
    restarts,
    style,
)
from segmentation.figures.contents import CHAPTERS
from segmentation.figures.sections import Chart


def charts(result):
    pages = [
        section for chapter in (*CHAPTERS, restarts.CHAPTER, opinions.CHAPTER) for section in chapter.sections
    ]
    blocks = [block for section in pages for block in section.blocks(result)]
    blocks += [*restarts.restart_map.blocks(result, restart=0), *restarts.steps.blocks(result, restart=0)]
    yield from (block.figure for block in blocks if isinstance(block, Chart))
    yield maps.segment_map(result)
    for key in plane.choices(result):
        yield maps.segment_map(result, plane.make_plane(result, (key, key)))
        yield maps.whole_map(result, plane.make_plane(result, (key, key)))
    yield from (
        distributions.distribution(result, line) for line in result.profiles_of("feature", "descriptor")[:3]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("features", "k", "rows"),
    [
        (["price"], 2, 1200),
        (["city"], 3, 1200),
        (["price", "year", "condition", "new_account"], 12, 1200),
        (["price", "year"], 2, 7),
    ],
)
def test_every_chart_is_valid_plotly_with_titled_axes(features, k, rows):
    table = pd.read_csv(sample_path("phones"))[:rows]
    for chart in charts(sg.analyze(table, features, "fraud", k_max=4).at(k)):
        layout = go.Figure(chart).layout
        assert layout.xaxis.title.text
        assert layout.yaxis.title.text


def test_the_map_is_in_original_units():
    result = sg.analyze(sample_path("phones"), ["price", "year"], k_max=3).at(3)
    chart = maps.segment_map(result)
    centres, ticks = chart["data"][-1], chart["layout"]["yaxis"]
    assert centres["x"] == pytest.approx(result.rows.groupby("segment")["year"].mean().to_numpy())
    order = np.argsort(ticks["tickvals"])
    prices = np.array([float(text.replace(",", "")) for text in ticks["ticktext"]])[order]
    read_off = np.interp(centres["y"], np.array(ticks["tickvals"])[order], prices)
    assert read_off == pytest.approx(result.segments["price (centre)"].to_numpy(), rel=0.08)


def test_charts_of_a_large_table_stay_small_and_say_so():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": rng.normal(size=60_000), "b": rng.lognormal(size=60_000), "y": rng.random(60_000) < 0.1}
    )
    result = sg.analyze(table, label="y", k_max=3, restarts=2).at(3)
    assert max(len(pio.to_json(chart, validate=False)) for chart in charts(result)) < 1_000_000
    assert "of 60,000 rows" in maps.map_note(result, plane.make_plane(result))


def test_the_density_image_shows_each_segment_where_it_is():
    rng = np.random.default_rng(0)
    corners = np.repeat([[0, 10], [10, 0]], [7000, 5000], axis=0) + rng.random((12_000, 2))
    result = sg.analyze(pd.DataFrame(corners, columns=["a", "b"]), k_max=2).at(2)
    [image] = maps.whole_map(result, plane.make_plane(result))["layout"]["images"]
    assert [image[key] for key in ("x", "sizex", "y", "sizey")] == pytest.approx([0, 11, 11, 11], abs=0.01)
    width, height, lines, _ = png.Reader(io.BytesIO(base64.b64decode(image["source"].split(",")[1]))).read()
    pixels = np.array(list(lines), np.uint8).reshape(height, width, 4)
    top, bottom = (
        np.unique(part[part[..., 3] > 0][:, :3], axis=0) for part in (pixels[:5, :8], pixels[-5:, -8:])
    )
    assert [f"#{found.tobytes().hex()}" for found in (top, bottom)] == style.colours(result.model)
    assert not pixels[5:-5, :, 3].any()


def test_crowded_centres_stand_aside_and_others_stay():
    centres = np.vstack([np.full((19, 2), 0.5), [[0.0, 1.0]]])
    area = placing.Area.around(np.eye(2), placing.LARGE)
    badges = area.apart(centres)
    assert pdist(area.pixels(badges)).min() >= placing.BADGE
    assert badges[[0, -1]].tolist() == centres[[0, -1]].tolist()


def test_a_column_of_few_values_is_drawn_as_shares():
    table = pd.DataFrame({"spend": [1.0, 1.1, 1.2, 1.3, 9.0, 9.1], "kids": [0, 0, 1, 2, 2, 2]})
    result = sg.analyze(table, ["spend"]).at(2)
    bars = distributions.distribution(result, result.profile("kids")[0])["data"]
    assert {bar["name"]: bar["x"].tolist() for bar in bars} == {
        "0": [0.5, 0, 2 / 6],
        "1": [0.25, 0, 1 / 6],
        "2": [0.25, 1, 3 / 6],
    }


def test_users_text_is_escaped():
    assert style.safe("<a>%{x}") == "&lt;a&gt;&#37;{x}"


def test_a_line_whose_medians_hide_the_difference_shows_means():
    kids = np.r_[np.zeros(300), np.resize([0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2], 110)]
    table = pd.DataFrame({"spend": np.r_[np.linspace(1, 2, 300), np.linspace(8, 9, 110)], "kids": kids})
    result = sg.analyze(table, ["spend"]).at(2)
    [line] = profiles.heat_table(result, result.profile("kids")).rows
    assert [cell.text for cell in line] == ["kids (mean)", "0", "▲ 0.91", "0.24"]


def test_a_name_is_cut_only_past_its_last_line():
    name = "High successive outbidding, high bidding ratio"
    assert style.numbered([name]) == ["1  High successive outbidding,<br>high bidding ratio"]
    assert style.wrapped(name, width=23) == ["High successive", "outbidding, high", "bidding ratio"]
    assert style.wrapped("x" * 30, width=10, lines=2) == ["x" * 10, "x" * 9 + "…"]
