"""Measure the engine beside its peers, and print Markdown tables.

python benchmarks/engine.py [PART]... [--threads N] [--seed N] [--k K...]
"""

import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import version
from itertools import chain

import numpy as np
import pandas as pd
import psutil
from engine_peers import PEERS, limit_threads, ours, scikit_learn
from engine_tables import enlarged, overlapping, reference_folder
from sklearn import metrics

from segmentation import engine
from segmentation.core import progress
from segmentation.core.threads import thread_count

Row = Iterable[object]


def timed[Result](work: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    began = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - began, result


def optima(options: Namespace) -> Iterator[Row]:
    """The 40 certified optima, with default settings."""
    folder = reference_folder() / "optima"
    certified = pd.read_csv(folder / "certified.csv")
    tables = {name: pd.read_csv(folder / f"{name}.csv").to_numpy(float) for name in set(certified.dataset)}
    a3 = pd.read_csv(reference_folder() / "groups" / "a3.csv")
    groups = a3.groupby("label").mean().to_numpy()
    figures = ("reached", "mean gap", "seconds")
    yield "Seed", *figures, *(f"scikit-learn: {figure}" for figure in figures), "a3 groups", "missed"
    for each in range(options.seed, options.seed + 5):
        row: list[object] = [each]
        for fitter in (ours, scikit_learn):
            times, centres = zip(
                *(timed(fitter, tables[name], k, each) for name, k, _ in certified.values), strict=True
            )
            inertias = [
                engine.assign(tables[name], c)[1].sum()
                for name, c in zip(certified.dataset, centres, strict=True)
            ]
            gaps = inertias / certified.objective - 1
            row += [(gaps <= 1e-5).sum(), f"{gaps.mean():.4%}", f"{sum(times):.2f}"]
            if fitter is ours:
                missed = ", ".join(f"{name} k={k}" for name, k, _ in certified[gaps > 1e-5].values)
        found = engine.assign(ours(a3[["x", "y"]].to_numpy(float), 50, each), groups)[0]
        yield *row, len(set(found)), missed


def _sweeps(tables: dict[str, Callable[[], np.ndarray]], options: Namespace) -> Iterator[Row]:
    seed, ks = options.seed, options.k
    yield "Table", "Size", "Engine, s", *(f"{name}, s" for name in PEERS), "Worst inertia", "Mean inertia"
    for name, make in tables.items():
        X = make()
        seconds, inertias = np.zeros(1 + len(PEERS)), np.empty((len(ks), 1 + len(PEERS)))
        # Taking turns at each k spreads any change in the machine's load over all of them.
        for row, k in enumerate(ks):
            for column, fitter in enumerate((ours, *PEERS.values())):
                took, centres = timed(fitter, X, k, seed)
                seconds[column] += took
                inertias[row, column] = engine.assign(X, centres)[1].sum()
        ratios = inertias[:, 0] / inertias[:, 1]
        peers = (f"{took:.1f} ({took / seconds[0]:.1f}x)" for took in seconds[1:])
        size = f"{len(X):,} x {X.shape[1]}"
        yield (
            name.split(",")[0],
            size,
            f"{seconds[0]:.2f}",
            *peers,
            f"{ratios.max():.5f}",
            f"{ratios.mean():.5f}",
        )


def sweeps(options: Namespace) -> Iterator[Row]:
    """A sweep over k with 10 restarts on 100,000 rows. Inertia is the engine's over scikit-learn's."""
    tables = {}
    for d, name in ((2, "used_devices"), (10, "marketing_campaign"), (40, "telco_churn")):
        tables[f"synthetic, {d}"] = partial(overlapping, 100_000, d, options.seed)
        tables[name] = partial(enlarged, name, 100_000, d, options.seed)
    return _sweeps(tables, options)


def million(options: Namespace) -> Iterator[Row]:
    """A sweep over k with 10 restarts on a million synthetic rows."""
    return _sweeps({"synthetic": partial(overlapping, 1_000_000, 10, options.seed)}, options)


def million_real(options: Namespace) -> Iterator[Row]:
    """A sweep over k with 10 restarts on a business file enlarged to a million rows."""
    return _sweeps(
        {"shill_bidding": partial(enlarged, "shill_bidding", 1_000_000, 10, options.seed)}, options
    )


def silhouette(options: Namespace) -> Iterator[Row]:
    """The exact silhouette of 30,000 x 10 synthetic rows in 6 clusters."""
    X = overlapping(30_000, 10, options.seed)
    labels = engine.fit(X, 6).labels
    took, values = timed(engine.silhouette_samples, X, labels)
    theirs, expected = timed(metrics.silhouette_samples, X, labels)
    yield "Engine, s", "scikit-learn, s", "Largest difference"
    yield f"{took:.2f}", f"{theirs:.1f} ({theirs / took:.0f}x)", f"{abs(values - expected).max():.1e}"


_EVERY_KERNEL = """
from segmentation.engine import fit, generator, silhouette_samples
X = generator(0, "rows").random((30_000, 10))
silhouette_samples(X[:500], fit(X, 8, restarts=1).labels[:500])
"""


def start(options: Namespace) -> Iterator[Row]:
    """A whole process that uses every kernel, with an empty cache and with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        run = partial(
            subprocess.check_call,
            [sys.executable, "-c", _EVERY_KERNEL],
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
        )
        yield "First run, s", "Later runs, s"
        yield f"{timed(run)[0]:.1f}", f"{timed(run)[0]:.1f}"


class _Stopwatch(threading.Event):
    """A stop signal that is never set, and notes the longest wait between a thread's looks at it."""

    def __init__(self) -> None:
        super().__init__()
        self.last, self.longest, self.memory = time.perf_counter(), 0.0, 0
        self.process, self.sampled = psutil.Process(), 0.0

    def is_set(self) -> bool:
        now = time.perf_counter()
        self.longest, self.last = max(self.longest, now - self.last), now
        if now > self.sampled + 0.02:
            self.memory, self.sampled = max(self.memory, self.process.memory_info().rss), now
        return False


def limits(options: Namespace) -> Iterator[Row]:
    """One default fit of large synthetic tables. Memory is beyond the table's own."""
    yield "Size", "k", "Seconds", "Table, MB", "Memory, MB", "Longest wait to cancel, s"
    for n, d, k in ((10**6, 10, 8), (10**7, 10, 8), (10**5, 10, 100), (10**4, 2000, 8)):
        X = overlapping(n, d, options.seed)
        watch = _Stopwatch()
        before = watch.process.memory_info().rss
        with progress.watching(progress.Watcher(lambda step, done: None, watch)):
            took = timed(ours, X, k, options.seed)[0]
        yield (
            f"{n:,} x {d:,}",
            k,
            f"{took:.1f}",
            X.nbytes // 10**6,
            (watch.memory - before) // 10**6,
            f"{watch.longest:.2f}",
        )


PARTS = {part.__name__: part for part in (optima, sweeps, million, million_real, silhouette, start, limits)}


def main() -> None:
    parser = ArgumentParser(description="Measure the engine beside its peers.")
    parser.add_argument(
        "parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)}; by default all but million_real"
    )
    parser.add_argument("--threads", type=int, default=thread_count(), help="for every library")
    parser.add_argument("--seed", type=int, default=0, help="for the tables and the fits")
    parser.add_argument("--k", type=int, nargs="+", default=list(range(2, 11)), help="for the sweeps")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}")
    limit_threads(options.threads)
    exec(_EVERY_KERNEL, {})
    for fitter in PEERS.values():
        fitter(overlapping(2000, 2, 0), 2, 0)
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("numba", "scikit-learn", "scikit-learn-intelex", "faiss-cpu")
    )
    print(f"{platform.machine()}, {options.threads} threads, k in {options.k}")
    print(f"Python {platform.python_version()}, {packages}")
    for name in options.parts or [name for name in PARTS if name != "million_real"]:
        print(f"\n{PARTS[name].__doc__}\n")
        rows = PARTS[name](options)
        header = list(next(rows))
        for row in chain([header, ["---"] * len(header)], rows):
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
