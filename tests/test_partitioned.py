"""On a real cluster of worker processes."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.metrics import adjusted_rand_score

import segmentation as sg
from dashboard.backend import Backend
from dashboard.workspace import Workspace

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as found:
        yield found


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    group = rng.choice(4, 30_000, p=[0.4, 0.3, 0.2, 0.1])
    values = np.array([(0, 0, 0), (7, 0, 1), (0, 7, 2), (7, 7, 9)])[group] + rng.normal(
        20, 1, (group.size, 3)
    )
    values[rng.random(values.shape) < 0.01] = np.nan
    fraud = pd.Series(np.where(rng.random(group.size) < 0.05 * (1 + group), "yes", "no")).mask(
        rng.random(group.size) < 0.02
    )
    frame = pd.DataFrame(values, columns=["a", "b", "c"]).assign(
        fraud=fraud, id=[f"{i:06d}" for i in range(group.size)]
    )
    return frame.sort_values("a", ignore_index=True)


@pytest.fixture
def folder(table, tmp_path, monkeypatch):
    monkeypatch.setattr("segmentation.partitioned.table.SAMPLE_ROWS", 3000)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "big").mkdir()
    for n, (start, end) in enumerate([(0, 9000), (9000, 9000), (9000, 21_000), (21_000, 30_000)]):
        table[start:end].to_parquet(tmp_path / f"big/part.{n}.parquet", index=False)
    return tmp_path / "big"


def test_a_sorted_folder_gives_the_in_memory_segments(cluster, table, folder, tmp_path, run):
    scheduler = f"--scheduler {cluster.scheduler_address}"
    assert run(f"fit big --label fraud --total c --k-max 5 --out out {scheduler}")[0] == 0
    rows, summary = pd.read_parquet("out/rows"), json.loads((tmp_path / "out/summary.json").read_text())
    pd.testing.assert_frame_equal(rows[list(table)], table, check_dtype=False)
    in_memory = sg.analyze(table, label="fraud", k_max=2).at(4).rows
    assert adjusted_rand_score(in_memory["segment"].fillna(0), rows["segment"].fillna(0)) >= 0.99

    by_segment = rows.groupby("segment")
    assert (summary["rows_read"], summary["rows_segmented"]) == (len(table), rows["segment"].count())
    assert [s["size"] for s in summary["segments"]] == by_segment.size().tolist()
    rates = by_segment["fraud"].agg(lambda found: (found.dropna() == "yes").mean())
    assert [s["precision"] for s in summary["label"]["segments"]] == pytest.approx(rates.tolist())
    assert pd.read_csv("out/segments.csv")["c (total)"].tolist() == pytest.approx(
        by_segment["c"].sum().tolist()
    )

    assert run(f"assign out/model.json big --out scored {scheduler}")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet("scored"), rows)
    assert run(f"assign out/model.json big --out big {scheduler}")[0] == 2

    backend, model = Backend(Workspace(tmp_path / "workspace")), sg.Model.load("out/model.json")
    with (tmp_path / "out/sample.parquet").open("rb") as stream:
        key = backend.workspace.create_fitted(stream, "sample.parquet", model)
    assert backend.shown(backend.workspace.get(key)).result.model == model


def test_python_takes_a_dask_frame_and_finishes_on_all_rows(cluster, table, folder):
    with cluster.get_client():
        result = sg.analyze(dd.read_parquet(folder), k_max=2, cap=False).at(4)
        assert isinstance(result.rows, dd.DataFrame)
        rows = result.rows.compute()
    filled = rows["a"].fillna(result.model.preparation.encoder("a").fill)
    means = filled.groupby(rows["segment"].to_numpy(float, na_value=np.nan)).mean()
    assert result.segments["a (centre)"].tolist() == pytest.approx(means.tolist(), abs=1e-3)


def test_the_sample_is_never_passed_off_as_all_rows(folder):
    result = sg.analyze(folder, k_max=2, restarts=1).at(2)
    with pytest.raises(sg.SegmentationError, match=r"Only a sample of big .* use sg\.save"):
        sg.save_rows(result, "rows.csv")
    for source in (folder, dd.read_parquet(folder)):
        with pytest.raises(sg.SegmentationError, match="use assign"):
            result.model.score(source)


def test_only_a_folder_larger_than_the_sample_speaks_of_one(cluster, table, folder):
    (folder.parent / "small").mkdir()
    table[::20].to_parquet("small/part.0.parquet", index=False)
    with cluster.get_client():
        said = {name: [n.text for n in sg.analyze(name).notices()] for name in ("small", "big")}
    assert said["small"]
    assert not any("sample" in text for text in said["small"])
    assert all("sample" in text for text in said["big"])
