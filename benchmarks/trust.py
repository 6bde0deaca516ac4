"""The calibration runs behind docs/trust-measured.md. Each prints a Markdown table.

    python benchmarks/trust.py [RUN ...] [--seed 1000] [--scale 1]

Tables are synthetic, except those in the folder that SEGMENTATION_REFERENCE_DATA names. The thresholds
were tuned on seeds below 1000.
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, metrics

import segmentation as sg
from segmentation import tables
from segmentation.data import sample_path
from segmentation.evaluation.labels import LabelCheck
from segmentation.features.target import make_label

Rng = np.random.Generator
Table = Iterator[Iterable[Any]]

BUSINESS: dict[str, dict[str, Any]] = {
    "shill_bidding": {"label": "Class"},
    "used_devices": {},
    "wholesale": {"label": "Channel"},
    "bank": {"label": "y"},
    "marketing_campaign": {"label": "Response"},
    "telco_churn": {"label": "Churn"},
    "mcdonalds": {},
    "quikr_car": {},
    "online_retail": {"transactions": {}},
}


def correlated(rng: Rng, n: int, d: int) -> np.ndarray:
    """Unit Gaussians that share one to three factors."""
    loadings = rng.normal(size=(rng.integers(1, 4), d)) * rng.uniform(0.5, 2)
    X = rng.normal(size=(n, len(loadings))) @ loadings + rng.normal(size=(n, d))
    return X / np.sqrt(1 + (loadings**2).sum(axis=0))


def either(rng: Rng, n: int, d: int) -> np.ndarray:
    return correlated(rng, n, d) if rng.random() < 0.5 else rng.normal(size=(n, d))


def likert(rng: Rng, n: int, d: int) -> np.ndarray:
    top = rng.choice([5, 5, 7])
    if rng.random() < 0.25:
        return rng.integers(1, top + 1, (n, d))
    answers = (top + 1) / 2 + rng.uniform(-0.7, 0.7, d) + either(rng, n, d) * top / 5 * rng.uniform(0.8, 1.4)
    return np.round(answers).clip(1, top).astype(int)


def heaped(rng: Rng, n: int, d: int) -> np.ndarray:
    """Whole numbers, of which many are rounded to a coarser step."""
    exact, step = 100 + 20 * either(rng, n, 1 + d // 3), rng.choice([5, 10, 25])
    is_rounded = rng.random(exact.shape) < rng.uniform(0.2, 0.8)
    return np.where(is_rounded, np.round(exact / step) * step, exact.round())


def categories(rng: Rng, n: int, d: int) -> pd.DataFrame:
    """Unrelated, of two to six levels, even or uneven."""
    shares = [rng.dirichlet(np.full(levels, rng.choice([2, 100]))) for levels in rng.integers(2, 7, d)]
    return pd.DataFrame({f"c{j}": rng.choice(list("ABCDEF")[: p.size], n, p=p) for j, p in enumerate(shares)})


STRUCTURELESS: dict[str, Callable[[Rng, int, int], Any]] = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": correlated,
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "log-normal": lambda rng, n, d: np.exp(either(rng, n, d) * rng.uniform(0.4, 1.5)),
    "Likert": likert,
    "counts": lambda rng, n, d: rng.poisson(rng.uniform(1, 12, d), (n, d)),
    "yes/no": lambda rng, n, d: 1 * (rng.random((n, d)) < rng.uniform(0.15, 0.85, d)),
    "categories": categories,
    "categories and numbers": lambda rng, n, d: categories(rng, n, 1 + d // 4).join(
        frame(either(rng, n, 1 + d // 3))
    ),
    "16 to 80 columns": lambda rng, n, d: either(rng, min(n, 1_000), 8 * d),
    "floors and ceilings": lambda rng, n, d: either(rng, n, 1 + d // 3).clip(
        rng.uniform(-1.5, 0), rng.uniform(0.8, 3)
    ),
    "heaped on round values": heaped,
}


def blobs(rng: Rng, n: int, d: int, *, gap: float, k: int, unequal: bool = False) -> np.ndarray:
    """Round Gaussians, each `gap` SD (the mean of the pair's) from its nearest neighbour."""
    spreads = rng.uniform(0.3, 2, k) if unequal else np.ones(k)
    centres = np.zeros((k, d))
    for c in range(1, k):
        room = gap * (spreads[:c] + spreads[c]) / 2
        while (np.linalg.norm(centres[:c] - centres[c], axis=1) < 0.999 * room).any():
            beside, way = rng.integers(c), rng.normal(size=d)
            centres[c] = centres[beside] + room[beside] * way / np.linalg.norm(way)
    shares = rng.uniform(1, 10 if unequal else 1.5, k)
    group = rng.choice(k, n, p=shares / shares.sum())
    return centres[group] + rng.normal(size=(n, d)) * spreads[group, None]


def some_blobs(rng: Rng, n: int, d: int, *, unequal: bool) -> np.ndarray:
    return blobs(
        rng, n, min(d, rng.choice([2, 2, d])), gap=rng.uniform(4, 12), k=rng.integers(2, 7), unequal=unequal
    )


def stripes(rng: Rng, n: int, d: int) -> np.ndarray:
    across = rng.integers(rng.integers(2, 5), size=n) + rng.normal(0, rng.uniform(0.04, 0.12), n)
    along = rng.uniform(0, rng.uniform(8, 15), n)
    turn = rng.uniform(0.3, 1.2)
    return np.column_stack([along, across]) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]


SHAPED: dict[str, Callable[[Rng, int, int], np.ndarray]] = {
    "rings": lambda rng, n, d: datasets.make_circles(
        n, noise=rng.uniform(0.02, 0.07), factor=rng.uniform(0.3, 0.5), random_state=rng.integers(2**31)
    )[0],
    "moons": lambda rng, n, d: datasets.make_moons(
        n, noise=rng.uniform(0.02, 0.1), random_state=rng.integers(2**31)
    )[0],
    "stripes": stripes,
}
ROUND = {"blobs": partial(some_blobs, unequal=False), "unequal blobs": partial(some_blobs, unequal=True)}


def frame(X: np.ndarray | pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


def analyses(
    make: Callable[..., np.ndarray], seed: int, count: int, *, least: int = 100
) -> Iterator[sg.Analysis]:
    """Tables of `least` to 20,000 rows, evenly on a log scale, and 2 to 10 columns."""
    for trial in range(seed, seed + count):
        rng = np.random.default_rng(trial)
        n = int(np.exp(rng.uniform(np.log(least), np.log(20_000))))
        table = frame(make(rng, n, int(rng.integers(2, 11))))
        yield sg.analyze(table, list(table), seed=trial)


def reference(folder: str, name: str) -> Path:
    return Path(os.environ["SEGMENTATION_REFERENCE_DATA"], folder, f"{name}.csv")


def share(hits: Iterable[Any]) -> str:
    found = [bool(hit) for hit in hits]
    return f"{sum(found)}/{len(found)}"


def tally(values: Iterable[Any]) -> str:
    return ", ".join(f"{value} ({times})" for value, times in Counter(values).most_common())


def verdict_at(analysis: sg.Analysis, k: int) -> str:
    return analysis.at(1).sweep.at(k).verdict().answer


def has_shapes(analysis: sg.Analysis) -> bool:
    return analysis.at(1).sweep.at(1).dbscan().has_shapes


def stability(seed: int, scale: float) -> Table:
    yield "Table", "Mean difference", "Largest difference", "At k = 10: shown", "Fresh fits"
    rng = np.random.default_rng(seed)
    tables = {name: sg.analyze(reference("business", name), **options) for name, options in BUSINESS.items()}
    tables |= {
        f"Noise, {n:,} x {d}": sg.analyze(frame(rng.normal(size=(n, d)))) for n, d in ((1_000, 2), (3_000, 8))
    }
    for name, analysis in tables.items():
        X, shown, fresh = analysis.population.prepared().X, analysis.sweep["stability"].to_numpy()[1:], []
        for k in range(2, 11):
            own, samples = (
                sg.KMeans(k).fit(X).labels_,
                rng.integers(len(X), size=(round(100 * scale), len(X))),
            )
            fits = (sg.KMeans(k, random_state=n).fit(X[rows]) for n, rows in enumerate(samples))
            fresh.append(np.mean([metrics.adjusted_rand_score(own, fit.predict(X)) for fit in fits]))
        off = np.abs(shown - fresh)
        yield name, f"{off.mean():.3f}", f"{off.max():.3f}", f"{shown[-1]:.2f}", f"{fresh[-1]:.2f}"


def structureless(seed: int, scale: float) -> Table:
    yield "Table", "`slices` at every k of 2 to 10", "Shape notice"
    for number, (name, make) in enumerate(STRUCTURELESS.items()):
        found = [
            ((analysis.sweep["verdict"][1:] == "slices").all(), has_shapes(analysis))
            for analysis in analyses(make, seed + 1000 * number, round(20 * scale))
        ]
        yield name, *map(share, zip(*found, strict=True))


def cases(seed: int, scale: float) -> Table:
    yield "Table", "Right answer", "Draws"

    def two_long(rng: Rng) -> bool:
        X = np.c_[rng.normal(50, 10, 60), rng.normal(20 + 8 * (np.arange(60) % 2))]
        result = sg.analyze(frame(X)).at()
        return (result.k, result.verdict) == (2, "distinct")

    def crossed(rng: Rng) -> bool:
        table = pd.DataFrame({"age": rng.normal(40, 12, 600).round(), "gender": rng.choice(["F", "M"], 600)})
        table["plan"] = rng.choice(list("abc"), 600)
        return sg.analyze(table, list(table)).at(7).verdict == "slices"

    def one_apart(rng: Rng) -> bool:
        X = np.r_[rng.normal(size=(540, 2)), rng.normal(9, 0.3, (60, 2))]
        segments = sg.analyze(frame(X)).at(4).segments
        return segments["size"][segments["stands_apart"]].tolist() == [60]

    for name, answer, is_right in (
        ("60 rows: two groups 8 SD apart in one of two columns", "k = 2, `distinct`", two_long),
        ("600 rows: unrelated age, gender and plan", "`slices` at k = 7", crossed),
        ("540 rows in a cloud, and 60 far off", "At k = 4, only the 60 stand apart", one_apart),
    ):
        yield (
            name,
            answer,
            share(is_right(np.random.default_rng(seed + n)) for n in range(round(100 * scale))),
        )


def mixtures(seed: int, scale: float) -> Table:
    answers = ("distinct", "mixed", "overlapping", "slices")
    yield "Gap between centres (SD)", *(f"`{answer}`" for answer in answers), "True k suggested"
    for gap in (3, 3.5, 4, 6, 8):
        found, suggested = [], []
        for k in (2, 3, 5):
            for analysis in analyses(
                partial(blobs, gap=gap, k=k), seed + 1000 * k, round(4 * scale), least=300
            ):
                found.append(verdict_at(analysis, k))
                suggested.append(analysis.suggested_k == k)
        yield gap, *map(found.count, answers), share(suggested)


def known(seed: int, scale: float) -> Table:
    yield "Data", "True k", "Suggested k (seeds)", "Verdict (seeds)", "Best silhouette"
    tables = {path.stem: pd.read_csv(path) for path in sorted(reference("groups", "*").parent.glob("*.csv"))}
    for name in ("wine", "iris", "breast_cancer"):
        tables[name] = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(
            columns={"target": "label"}
        )
    for name, table in tables.items():
        k = table["label"].nunique()
        found = [sg.analyze(table, label="label", k_max=max(10, k + 5), seed=s) for s in (0, seed, seed + 1)]
        best = found[0].sweep.set_index("k")["silhouette"].idxmax()
        yield name, k, tally(a.suggested_k for a in found), tally(a.at().verdict for a in found), best


def business(seed: int, scale: float) -> Table:
    yield "File", "k, seeds 0 to 4", "k, all seeds", "Sets of five with four alike", "Verdict", "Shape notice"
    for name, options in BUSINESS.items():
        ks, verdicts, shapes = [], [], []
        for s in (*range(5), *range(seed, seed + 5 * round(2 * scale))):
            analysis = sg.analyze(reference("business", name), seed=s, **options)
            ks.append(analysis.suggested_k)
            verdicts.append(verdict_at(analysis, ks[-1]))
            shapes.append(has_shapes(analysis))
        steady = (max(Counter(five).values()) >= 4 for five in np.reshape(ks, (-1, 5)))
        yield name, " ".join(map(str, ks[:5])), tally(ks), share(steady), tally(verdicts), share(shapes)


def shapes(seed: int, scale: float) -> Table:
    yield "Table", "Shape notice"
    for name in ("rings", "moons", "stripes", "phones"):
        yield f"data/{name}.csv", share(has_shapes(sg.analyze(sample_path(name), seed=s)) for s in range(5))
    for name, make in SHAPED.items():
        yield name, share(map(has_shapes, analyses(make, seed, round(50 * scale), least=200)))
    for name, make in ROUND.items():
        yield name, share(map(has_shapes, analyses(make, seed, round(150 * scale))))


def labels(seed: int, scale: float) -> Table:
    yield "Rows", "Positives", "k", "Shuffled label called telling"
    rng = np.random.default_rng(seed)
    for n, positives, k in ((100, 5, 4), (1_100, 139, 4), (1_100, 11, 10), (20_000, 6_000, 6)):
        clusters, values = rng.choice(k, n, p=rng.dirichlet(np.full(k, 2))), 1.0 * (np.arange(n) < positives)
        shuffled = (
            make_label("y", ("no", "yes"), 1, rng.permutation(values), s)
            for s in range(seed, seed + round(500 * scale))
        )
        checks = (LabelCheck.of(label, clusters, k, s) for s, label in enumerate(shuffled, seed))
        yield f"{n:,}", f"{positives:,}", k, share(check.is_telling for check in checks)


def customers(rng: Rng, n: int, *, web: float = 0.5, blanks: float = 0.03) -> pd.DataFrame:
    X = rng.normal(size=(n, 5)) + rng.normal(size=(n, 1))
    return pd.DataFrame(
        {
            "age": np.where(rng.random(n) < blanks, np.nan, 45 + 8 * X[:, 0]),
            "spend": 100 * np.exp(0.7 * X[:, 1]),
            "rating": np.round(3 + 0.6 * X[:, 2]).clip(1, 5),
            "visits": rng.poisson(4 * np.exp(0.3 * X[:, 3])),
            "score": X[:, 4],
            "channel": rng.choice(["web", "shop", "phone"], n, p=[web, 0.8 - web, 0.2]),
        }
    )


def drift(seed: int, scale: float) -> Table:
    yield (
        "Fitted rows",
        "New rows",
        "Same population",
        "A feature ±0.5 SD",
        "A level 50% to 25%",
        "Blanks 3% to 20%",
    )
    for fitted, new in (
        (100, 100),
        (100, 10_000),
        (1_000, 30),
        (1_000, 100),
        (1_000, 300),
        (1_000, 10_000),
        (100_000, 100_000),
    ):
        alarms = []
        for trial in range(seed, seed + round((30 if fitted < 10_000 else 5) * scale)):
            rng = np.random.default_rng([trial, fitted, new])
            table = customers(rng, fitted)
            model = sg.analyze(table, list(table), seed=trial).at(int(rng.integers(2, 8))).model
            moved, column = customers(rng, new), table.columns[trial % 5]
            moved[column] = moved[column] + rng.choice([-0.5, 0.5]) * table[column].std()
            tried = customers(rng, new), moved, customers(rng, new, web=0.25), customers(rng, new, blanks=0.2)
            alarms.append([model.score(rows).drift.needs_refit for rows in tried])
        yield f"{fitted:,}", f"{new:,}", *map(share, zip(*alarms, strict=True))


def peers(seed: int, scale: float) -> Table:
    """Average precision of the ranking, with 2% of real prices cut to 30%."""
    yield "File", "Draws", "Average precision", "Least", "Greatest"
    for name, value in (("used_devices", "normalized_used_price"), ("quikr_car", "Price")):
        dataset = tables.read(Path(os.environ["SEGMENTATION_REFERENCE_DATA"], "business", f"{name}.csv"))
        table = dataset.frame().assign(**{value: dataset.column(value).values}).dropna(subset=value)
        logged = [column for column in table if column.startswith("normalized")]
        table[logged] = np.exp(table[logged])
        found = []
        for trial in range(seed, seed + round(10 * scale)):
            is_cut = np.random.default_rng(trial).permutation(len(table)) < 0.02 * len(table)
            cut = table.assign(**{value: table[value] * np.where(is_cut, 0.3, 1)})
            ratios = sg.analyze(cut).at(1).against_peers(value)["ratio"]
            found.append(metrics.average_precision_score(is_cut, -ratios))
        yield name, len(found), *(f"{figure(found):.2f}" for figure in (np.mean, min, max))


RUNS = {
    run.__name__: run
    for run in (stability, structureless, cases, mixtures, known, business, shapes, labels, drift, peers)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="*", choices=list(RUNS))
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of trials")
    given = parser.parse_args()
    for name in given.runs or RUNS:
        print(f"\n### {name}\n")
        if name in ("stability", "known", "business", "peers") and not os.environ.get(
            "SEGMENTATION_REFERENCE_DATA"
        ):
            print("Skipped: SEGMENTATION_REFERENCE_DATA does not name the folder of reference files.")
            continue
        for number, row in enumerate(RUNS[name](given.seed, given.scale)):
            cells = list(map(str, row))
            print("|", " | ".join(cells), "|", flush=True)
            if not number:
                print("|---" * len(cells) + "|")


if __name__ == "__main__":
    main()
