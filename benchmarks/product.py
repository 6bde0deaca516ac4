"""Time every feature through Python, the command line and the browser, on synthetic tables.

python benchmarks/product.py features|process|browser|scale|kinds [--rows N ...] [--shape NAME ...]
"""

import argparse
import compileall
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv

# Columns of numbers and of categories.
SHAPES = {"narrow": (2, 0), "ten": (10, 0), "wide": (40, 0), "mixed": (6, 4)}

BASELINE = """
import sys, numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import StandardScaler
table = pd.read_csv(sys.argv[1])
X = StandardScaler().fit_transform(pd.get_dummies(table.drop(columns="fraud")))
fits = {k: KMeans(k, n_init=10, random_state=0).fit(X) for k in range(1, 11)}
scores = {k: silhouette_score(X, fits[k].labels_, sample_size=10_000, random_state=0) for k in range(2, 11)}
k, rng = int(sys.argv[3]), np.random.default_rng(0)
for seed in range(20):
    refit = KMeans(k, n_init=3, random_state=seed).fit(X[rng.integers(len(X), size=len(X))])
    adjusted_rand_score(fits[k].labels_, refit.predict(X))
table.assign(segment=fits[k].labels_).to_csv(sys.argv[2], index=False)
"""


def synthetic(rows: int, shape: str, seed: int) -> pd.DataFrame:
    """Six overlapping groups of unequal size; every third number is skewed; one rare label."""
    numbers, categories = SHAPES[shape]
    rng = np.random.default_rng([seed, numbers])
    centres = rng.normal(0, 2.2 / numbers**0.25, (6, numbers))
    group = rng.choice(6, rows, p=[0.35, 0.25, 0.17, 0.12, 0.07, 0.04])
    table: dict[str, Any] = {}
    for j in range(numbers):
        values = centres[group, j] + rng.normal(size=rows)
        table[f"x{j}"] = (200 * np.exp(values / 2) if j % 3 == 0 else 50 + 5 * values).round(2)
    for j in range(categories):
        level = np.where(rng.random(rows) < 0.5, group % (3 + j), rng.integers(3 + j, size=rows))
        table[f"kind{j}"] = pd.Categorical.from_codes(level, [f"level {n}" for n in "ABCDEFG"[: 3 + j]])
    return pd.DataFrame(table | {"fraud": (rng.random(rows) < 0.02 + 0.03 * group).astype(int)})


def written(folder: Path, rows: int, shape: str, seed: int) -> tuple[Path, list[str]]:
    """The CSV file, and its features."""
    table, path = synthetic(rows, shape, seed), folder / f"{shape}-{rows}.csv"
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
    return path, list(table)[:-1]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*line: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole Python process."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, *map(str, line)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as running:
        while running.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, running.memory_info().rss)
            time.sleep(0.01)
        if running.returncode:
            sys.exit(running.stderr.read().decode())
    return time.perf_counter() - start, peak / 1e6


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    """Of each figure, with the worst of those that have a limit to keep."""
    found = pd.DataFrame(runs)
    worst = {
        f"{name}, worst": found[name].agg(extreme)
        for name, extreme in (("Times as fast", "min"), ("Ratio", "max"), ("Its peak memory, MB", "max"))
        if name in found and len(runs) > 1
    }
    return found.median().to_dict() | worst


def show(columns: dict[str, dict[str, float]]) -> None:
    print("| | " + " | ".join(columns) + " |\n|---" + "|--:" * len(columns) + "|")
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        figures = (column.get(name) for column in columns.values())
        print(
            f"| {name} | "
            + " | ".join(
                "–" if f is None else f"{f:,.{0 if f >= 100 else 1 if f >= 10 else 2}f}" for f in figures
            )
            + " |"
        )


def features(path: Path, names: list[str]) -> dict[str, float]:
    """Seconds for each step in one Python process, each building on those before it."""
    import segmentation as sg
    from segmentation import tables
    from segmentation.export.files import FILES

    times: dict[str, float] = {}

    def timed(name: str, work: Callable[[], Any]) -> Any:
        found: list[Any] = []
        times[name] = seconds(lambda: found.append(work()))
        return found[0]

    dataset = timed("Read", lambda: tables.read(path))
    analysis = timed("Prepare", lambda: sg.analyze(dataset, names, "fraud"))
    sweep = analysis.at(1).sweep
    timed("Fit k = 1 to 10", lambda: [sweep.at(k) for k in sweep.ks])
    timed("Silhouette, stability and verdict of each k", lambda: analysis.suggested_k)
    result = timed("Names and model", analysis.at)
    timed("Row confidence and restarts", lambda: (result.assignment(), result.finding("restarts")))
    timed("Label check", lambda: (result.label_check(), result.column_rule(), result.lift_by_k()))
    timed(
        "Second opinions", lambda: (result.evidence.ward(), result.evidence.dbscan(), result.unusual_rows())
    )
    timed("Profiles", result.descriptions)
    timed("Rules", result.rules)
    first, second = names[:2]
    fewer = sg.analyze(dataset, [first, second], k_max=2).at(4)
    timed("Crosstabs of all but two columns", lambda: fewer.crosstabs)
    timed("Typing tool", lambda: result.typing_tool(len(names) // 2).accuracy)
    timed("Merge", lambda: result.merged([1, 2]))
    timed("Split", lambda: result.split(1, into=2))
    shaping = {"derive": {"ratio": f"{first} / {second}"}, "where": f"{second} > 45"}
    timed("Prepare, with a new column and a filter", lambda: sg.analyze(dataset, names, **shaping))
    timed("Prepare, with row weights", lambda: sg.analyze(dataset, names[1:], row_weight=first))
    timed("Against peers", lambda: result.against_peers(first))
    for file in (
        "summary.json",
        "report.html",
        "rows.csv",
        "rows.parquet",
        "segments.xlsx",
        "slides.pptx",
        "rows.sav",
    ):
        timed(f"Write {file}", lambda file=file: FILES[file](result, None, path.with_name(file)))
    timed("Assign, with drift", lambda: result.model.score(dataset).rows)
    earlier = dataset.frame().rename_axis("id").reset_index()
    later = earlier.sample(frac=0.9, random_state=0)
    timed("Who moved", lambda: result.model.moves(earlier, later))
    rng, n = np.random.default_rng(0), dataset.n_rows
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(365, size=n), "D")
    lines = pd.DataFrame(
        {"customer": rng.integers(n // 10, size=n), "date": days, "amount": rng.lognormal(3, 1, n)}
    )
    timed("Transactions to customers", lambda: sg.analyze(lines, transactions={}))
    return times


def _fit(path: Path, names: list[str], *more: object) -> tuple[float, float]:
    chosen = [part for name in names for part in ("--feature", name)]
    return process(
        "-m", "segmentation", "fit", path, *chosen, "--label", "fraud", "--out", path.parent / "out", *more
    )


def scale(path: Path, names: list[str]) -> dict[str, float]:
    """Whole processes, without the baseline."""
    shutil.rmtree(path.parent / "out", ignore_errors=True)
    fit, peak = _fit(path, names)
    assign = process(
        "-m",
        "segmentation",
        "assign",
        path.parent / "out/model.json",
        path,
        "--out",
        path.parent / "scored.csv",
    )
    return {
        "`fit --out`, s": fit,
        "Its peak memory, MB": peak,
        "`assign`, s": assign[0],
        "`--help`, s": process("-m", "segmentation", "--help")[0],
    }


def against_baseline(path: Path, names: list[str]) -> dict[str, float]:
    found = scale(path, names)
    k = len(pd.read_csv(path.parent / "out/segments.csv"))
    baseline = process("-c", BASELINE, path, path.parent / "baseline.csv", k)[0]
    return found | {"Baseline, s": baseline, "Times as fast": baseline / found["`fit --out`, s"]}


def kinds(folder: Path, seed: int) -> dict[str, dict[str, float]]:
    """Categories and a survey's answers, against as many numbers, beside eight columns to cross."""
    rng, rows, found = np.random.default_rng(seed), 6_000, {}
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    group = rng.integers(4, size=rows)
    for title, width in (("12 categories of 12 levels", 12), ("80 survey answers", 80)):
        numbers = 0.6 * rng.normal(size=(4, width))[group] + rng.normal(size=(rows, width))
        if width == 12:
            own = rng.integers(12, size=(4, width))[group]
            levels = np.where(rng.random(own.shape) < 0.3, own, rng.integers(12, size=own.shape))
            words = np.array([f"level {letter}" for letter in "ABCDEFGHIJKL"])[levels]
        else:
            words = scale[np.digitize(numbers, [-1.5, -0.5, 0.5, 1.5])]
        names = [f"q{j + 1}" for j in range(width)]
        others = {f"group{j}": rng.choice(list("abcde"), rows) for j in range(8)}
        times = []
        for values in (words, numbers.round(3)):
            table = pd.DataFrame(values, columns=names).assign(**others, fraud=rng.integers(2, size=rows))
            table.to_csv(folder / "kinds.csv", index=False)
            times.append(_fit(folder / "kinds.csv", names)[0])
        found[title] = {
            "`fit --out`, s": times[0],
            "As many numbers, s": times[1],
            "Ratio": times[0] / times[1],
        }
    return found


def main() -> None:
    parts: dict[str, Any] = {
        "features": features,
        "process": against_baseline,
        "scale": scale,
        "browser": None,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*parts, "kinds"])
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--shape", choices=SHAPES, nargs="+", default=["ten"])
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other groups")
    parser.add_argument("--tables", type=int, default=1, help="give medians over so many seeds")
    asked = parser.parse_args()
    if asked.part == "browser":
        from product_browser import browse

        parts["browser"] = browse
    columns, seeds = {}, range(asked.seed, asked.seed + asked.tables)
    # As an installation does; a checkout may have no compiled files.
    for package in ("segmentation", "dashboard"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        # Compiles the kernels if need be, and for `features` loads the libraries.
        (features if asked.part == "features" else _fit)(*written(Path(folder), 500, "ten", 0))
        if asked.part == "kinds":
            each = [kinds(Path(folder), seed) for seed in seeds]
            show({title: medians([found[title] for found in each]) for title in each[0]})
            return
        if asked.part == "browser":
            columns["demo"] = parts["browser"](None, [])
        for shape in asked.shape:
            for rows in asked.rows:
                runs = [parts[asked.part](*written(Path(folder), rows, shape, seed)) for seed in seeds]
                columns[f"{rows:,} {shape}"] = medians(runs)
    show(columns)


if __name__ == "__main__":
    main()
