import gc
import os
import shlex
import shutil
import sys
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import segmentation as sg
from segmentation.cli import main
from segmentation.data import sample_path
from segmentation.evaluation import resampling
from segmentation.evaluation.sweep import Sweep
from segmentation.features.encoders.number import NumberEncoder
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.recipe import Recipe

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
gc.set_threshold(200_000)  # The libraries' objects are many, and last.


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile the engine before the workers start, or each of them and of their servers would."""
    if session.config.getoption("numprocesses", 0):
        sg.analyze(sample_path("phones"), k_max=2).at().summary()


RESAMPLE, RESAMPLED = resampling.resample, {}


def resample_once(prepared, partition, labels, seed, method):
    rows = blake2b(b"".join(array.tobytes() for array in (prepared.X, prepared.weights, labels)))
    key = rows.digest(), str(prepared.preparation.categories), partition, seed, method
    if key not in RESAMPLED:
        RESAMPLED[key] = RESAMPLE(prepared, partition, labels, seed, method)
    return RESAMPLED[key]


@pytest.fixture(autouse=True)
def shared_refits(request, monkeypatch):
    """Many tests analyse the same rows. Those of the refits themselves are marked `own_refits`."""
    if not request.node.get_closest_marker("own_refits"):
        monkeypatch.setattr(resampling, "resample", resample_once)


@pytest.fixture(scope="session")
def reference():
    """The folder of public reference files, which the project does not ship."""
    folder = os.environ.get("SEGMENTATION_REFERENCE_DATA")
    if not folder:
        pytest.skip("SEGMENTATION_REFERENCE_DATA does not name the folder of reference files")
    return Path(folder).resolve()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in a folder that holds the demo; gives the exit status, output and errors."""
    shutil.copy(sample_path("phones"), tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["segmentation", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def browser(launch_browser):
    with launch_browser() as launched:
        yield launched


@pytest.fixture(scope="session")
def launch_browser():
    """While a browser is open its event loop runs, and Dask's cannot, so none lasts the session."""
    # The shell opens no window of its own beside each page, which saves a quarter of the time.
    path = (
        shutil.which("chromium-headless-shell")
        or shutil.which("chromium")
        or shutil.which("chromium-browser")
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")

    @contextmanager
    def launch():
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])

    return launch


@pytest.fixture(scope="session")
def sweep():
    """The fits of a matrix as it is: not scaled, and in its own order."""

    def sweep(X, k_max=4, **settings):
        X = np.array(X, float)
        encoders = [NumberEncoder(column=f"x{j}", fill=0) for j in range(X.shape[1])]
        rows = Prepared(
            X, np.arange(len(X)), np.ones(len(X)), len(X), Preparation(encoders=encoders), {}, {}, {}, {}
        )
        return Sweep(rows, Recipe(k_max=k_max, **settings))

    return sweep
