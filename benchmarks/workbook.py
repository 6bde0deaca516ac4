"""Time the workbook against plain XlsxWriter on the same rows, in CPU seconds, on synthetic tables.

python benchmarks/workbook.py [--rows N ...] [--shape NAME ...] [--seed N]

The baseline writes the rows alone, with no formatting but the dates', in XlsxWriter's constant-memory mode.
Its cells are Python objects before the clock starts. The result's figures are computed before it too.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from product import SHAPES, synthetic

import segmentation as sg
from segmentation.export.files import FILES

VARIANTS = {"unrounded": "ten", "orders": "mixed"}


def table_of(rows: int, shape: str, seed: int) -> tuple[pd.DataFrame, list[str]]:
    """The table and its features.

    "unrounded" is "ten" with all 17 digits, which are the slowest to spell and to compress. "orders" adds
    ids, dates, free text, flags and blanks to "mixed".
    """
    table, rng = synthetic(rows, VARIANTS.get(shape, shape), seed), np.random.default_rng(seed)
    features = list(table)[:-1]
    if shape == "unrounded":
        table[features] += rng.random((rows, len(features))) / 100
    if shape == "orders":
        remarks = ["Left at the door", "Fish & chips", "Größe < 40", " call first", None]
        table = table.assign(
            order=[f"{number:09}" for number in rng.permutation(rows)],
            placed=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=rows), "s"),
            remark=[remarks[n % 5] and f"{remarks[n % 5]} {n}" for n in rng.integers(10**6, size=rows)],
            gift=rng.random(rows) < 0.1,
            margin=np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
        )
    return table, features


def plain(rows: pd.DataFrame, path: Path) -> float:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    lines = [list(rows), *rows.astype(object).where(rows.notna(), None).to_numpy().tolist()]

    def write() -> None:
        with xlsxwriter.Workbook(path, options) as workbook:
            sheet = workbook.add_worksheet()
            for at, line in enumerate(lines):
                sheet.write_row(at, 0, line)

    return cpu_seconds(write)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(rows: int, shape: str, seed: int, folder: Path) -> str:
    table, features = table_of(rows, shape, seed)
    result = sg.analyze(table, features, k_max=6).at(6)
    ours, theirs = folder / "segments.xlsx", folder / "plain.xlsx"
    FILES[ours.name](result, None, ours)
    whole = cpu_seconds(lambda: FILES[ours.name](result, None, ours))
    alone = cpu_seconds(lambda: sg.save_rows(result, folder / "rows.xlsx"))
    baseline = plain(result.rows, theirs)
    times = " | ".join(f"{seconds:.2f} s, {baseline / seconds:.1f}x" for seconds in (whole, alone))
    sizes = " and ".join(f"{path.stat().st_size / 1e6:.1f}" for path in (ours, theirs))
    return f"| {rows:,} {shape} | {baseline:.2f} s | {times} | {sizes} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000])
    parser.add_argument("--shape", nargs="+", choices=[*SHAPES, *VARIANTS], default=["ten", *VARIANTS])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Table | Plain XlsxWriter | segments.xlsx | Rows alone | MB, ours and plain |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in options.rows:
            for shape in options.shape:
                print(compare(rows, shape, options.seed, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
