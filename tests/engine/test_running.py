"""Threads, random streams and compiling."""

import subprocess
import sys
import threading

import numpy as np
import pytest

from segmentation import SegmentationError
from segmentation.core import progress
from segmentation.core.lazy import Lazy
from segmentation.core.threads import parallel_map, thread_count, working_ahead
from segmentation.engine import (
    assign,
    compiling,
    fit,
    generator,
    silhouette_samples,
)


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("SEGMENTATION_THREADS", "3")


def test_maps_keep_their_order_and_nest():
    result = parallel_map(lambda i: parallel_map(lambda j: i * j, range(4)), range(20))
    assert result == [[i * j for j in range(4)] for i in range(20)]
    assert parallel_map(abs, []) == []


def test_every_thread_works_and_reports_to_the_watcher():
    heard, together = [], threading.Barrier(3, timeout=30)

    def work(item):
        together.wait()
        progress.report(item)

    with progress.watching(progress.Watcher(lambda step, done: heard.append(step))):
        parallel_map(work, "abc")
    assert sorted(heard) == list("abc")


def test_a_short_job_finishes_while_a_long_one_holds_every_thread():
    started, release = threading.Barrier(4, timeout=30), threading.Event()
    long = threading.Thread(
        target=parallel_map, args=(lambda _: (started.wait(), release.wait(30)), range(3))
    )
    long.start()
    started.wait()
    assert parallel_map(abs, [-1, -2, -3]) == [1, 2, 3]
    assert long.is_alive()
    release.set()
    long.join()


def test_the_earliest_error_is_raised():
    with pytest.raises(ValueError, match="'x'"):
        parallel_map(int, ["1", "x", "y", "4"])


def test_a_bad_thread_count_is_explained(monkeypatch):
    assert thread_count() == 3
    monkeypatch.setenv("SEGMENTATION_THREADS", "many")
    with pytest.raises(SegmentationError, match="SEGMENTATION_THREADS"):
        thread_count()


def test_streams_depend_on_every_part_of_their_key():
    keys = [
        (0, "a"),
        (1, "a"),
        (0, "b"),
        (0, "a", 0),
        (0, "a", 1, 2),
        (0, "a", 2, 1),
        (0, "a", 12),
        (2**70, "a"),
    ]
    assert len({generator(*key).random() for key in keys}) == len(keys)
    assert generator(np.int64(4), "a", np.int32(2)).random() == generator(4, "a", 2).random()


def test_another_process_gets_the_same_fit_without_heavy_imports():
    script = """
import sys
from segmentation.engine import fit, generator
assert not {"sklearn", "pandas"} & set(sys.modules)
print(fit(generator(0, "rows").normal(size=(9000, 3)), 5).centres.tobytes().hex())
from segmentation.engine.compiling import KERNELS
assert any(kernel.stats.cache_misses for kernel in KERNELS) or "scipy.linalg" not in sys.modules
"""
    here = fit(generator(0, "rows").normal(size=(9000, 3)), 5).centres.tobytes().hex()
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == here


def test_no_kind_of_input_compiles_a_kernel_twice():
    X = np.random.default_rng(0).normal(size=(9000, 4))
    for table in (X[:99], np.asfortranarray(X), X[:99:2, ::2], compiling.frozen(X[:99]), X[:99].astype("f4")):
        result = fit(table, np.int8(3), restarts=1, weights=compiling.frozen(np.ones(len(table))))
        assign(table, compiling.frozen(result.centres))
        silhouette_samples(table, result.labels.astype(np.uint8), rows=np.arange(9, dtype=np.int16))
    assert {kernel.__name__ for kernel in compiling.KERNELS if len(kernel.signatures) > 1} == set()


def test_compiling_is_announced_once_and_loading_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "KERNELS", [])
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def double(x):
        return 2 * x

    heard = []
    with progress.watching(progress.Watcher(lambda step, done: heard.append(step))):
        assert [compiling.kernel(double)(4) for _ in range(2)] == [8, 8]
    assert len(heard) == 1
    assert heard[0].startswith("Compiling")


def test_work_ahead_is_shared_stopped_and_never_fails_alone(monkeypatch):
    monkeypatch.setenv("SEGMENTATION_THREADS", "2")
    results, started, threads = Lazy(), threading.Event(), []

    def first():
        return results.remember("first", lambda: threads.append(threading.current_thread()))

    def endless():
        started.set()
        while True:
            progress.checkpoint()

    with working_ahead(first, endless):
        started.wait()
        first()
    [thread] = threads
    assert thread is not threading.current_thread() and not thread.is_alive()
    with (
        pytest.raises(ZeroDivisionError),
        working_ahead(lambda: results.remember("bad", lambda: 1 / 0)),
    ):
        results.remember("bad", lambda: 1 / 0)
