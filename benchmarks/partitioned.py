"""Fit a synthetic table larger than the workers' summed memory, killing one worker in mid-run.

python benchmarks/partitioned.py [--rows 30000000] [--memory 900]
"""

import argparse
import logging
import resource
import tempfile
import time
from pathlib import Path
from threading import Timer

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client
from sklearn.metrics import adjusted_rand_score

import segmentation as sg
from segmentation.core import progress

PART_ROWS, COLUMNS, WORKERS = 250_000, 10, 2


def part(number: int) -> pd.DataFrame:
    """Six groups that touch, whose shares change from file to file."""
    rng = np.random.default_rng(number)
    centres = np.random.default_rng(2**20).normal(50, 2, (6, COLUMNS))
    group = rng.choice(6, PART_ROWS, p=rng.dirichlet(np.ones(6)))
    return (
        pd.DataFrame(centres[group] + rng.normal(size=(PART_ROWS, COLUMNS)))
        .add_prefix("x")
        .assign(group=group)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000_000)
    parser.add_argument("--memory", type=int, default=900, help="megabytes for each worker")
    asked = parser.parse_args()
    limits = {"n_workers": WORKERS, "threads_per_worker": 1, "memory_limit": asked.memory * 10**6}
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with tempfile.TemporaryDirectory() as scratch, Client(**limits, **quiet) as client:
        table, out = Path(scratch, "table"), Path(scratch, "out")
        table.mkdir()
        for number in range(asked.rows // PART_ROWS):
            part(number).to_parquet(table / f"part.{number}.parquet")
        victim, steps = psutil.Process(next(iter(client.run(lambda: psutil.Process().pid).values()))), {}

        def hear(step: str, done: float | None) -> None:
            if step.startswith("Pass 2") and step not in steps:
                Timer(1, victim.kill).start()
            steps.setdefault(step, time.perf_counter())

        start = time.perf_counter()
        with progress.watching(progress.Watcher(hear)):
            result = sg.analyze(table, label="group").at()
            fitted = time.perf_counter()
            sg.save(result, out)
        saved, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        rows = dd.read_parquet(out / "rows", columns=["group", "segment"])
        sizes, some = rows["segment"].value_counts().compute().sort_index(), rows.sample(frac=0.01).compute()
        passes = [at for step, at in steps.items() if step.startswith(("Pass", "Counting"))]
        print("| | |\n|---|--:|")
        for name, figure in {
            "Rows": f"{asked.rows:,}",
            "The table in memory; the workers' limit": f"{asked.rows * (COLUMNS + 1) * 8 / 1e9:.1f} GB; "
            f"{WORKERS * asked.memory / 1e3:.1f} GB",
            "Worker killed in the second pass": "no" if victim.is_running() else "yes",
            "Fit, s": f"{fitted - start:.0f}",
            "Passes; the last one, s": f"{len(passes) - 1}; {passes[-1] - passes[-2]:.1f}",
            "Writing the rows and the report, s": f"{saved - fitted:.0f}",
            "Peak memory of the calling process, MB": f"{peak:,.0f}",
            "k; ARI with the true groups": f"{result.k}; "
            f"{adjusted_rand_score(some['group'], some['segment']):.3f}",
            "Sizes equal those of the written rows": "yes"
            if sizes.tolist() == result.segments["size"].tolist()
            else "NO",
        }.items():
            print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
