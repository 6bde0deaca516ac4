"""Passes over all rows. Each partition returns a few sums, and only those travel."""

from dataclasses import dataclass

import dask
import numpy as np
import pandas as pd
from distributed import default_client

from segmentation import engine
from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.evaluation.labels import FOLDS
from segmentation.features.preparation import Preparation
from segmentation.features.recipe import Recipe
from segmentation.features.target import MOST_CLASSES
from segmentation.features.variables import without
from segmentation.partitioned.table import PartitionedTable
from segmentation.tables import Dataset

MOST_PASSES = 30
# A pass that lowers inertia by less than this share is the last.
SETTLED = 1e-6
# Prepared rows stay on the workers between passes if they take at most this share of their memory.
KEPT_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Census:
    """Exact figures by cluster. `outcomes` counts rows by label text (blank as ""), fold and cluster."""

    sizes: np.ndarray
    inertia: float
    totals: np.ndarray
    outcomes: pd.Series


def finish(table: PartitionedTable, preparation: Preparation, centres: np.ndarray) -> np.ndarray:
    """Lloyd's passes from the sample's centres."""
    if table.sample.n_rows == table.n_rows:
        return centres
    matrices = table.map(_prepared, list(preparation.spans), preparation)
    if table.n_rows * preparation.width * 8 <= KEPT_SHARE * _worker_memory():
        matrices = list(dask.persist(*matrices))
    before = np.inf
    for done in range(MOST_PASSES):
        progress.report(f"Pass {done + 1} over all {table.n_rows:,} rows")
        parts = dask.compute(*(dask.delayed(_sums)(X, centres) for X in matrices))
        sums, counts, inertia = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
        centres = np.where(counts[:, None] > 0, sums / np.maximum(counts, 1)[:, None], centres)
        if before - inertia <= SETTLED * inertia:
            break
        before = inertia
    return centres


def count(
    table: PartitionedTable,
    preparation: Preparation,
    centres: np.ndarray,
    recipe: Recipe,
    unknown: tuple[float, ...],
) -> Census:
    """`unknown` holds the values of the recipe's `total` column that mean blank."""
    progress.report(f"Counting all {table.n_rows:,} rows")
    columns = [*preparation.spans, *filter(None, [recipe.label, recipe.total])]
    total_is_yesno = bool(recipe.total and table.sample.column(recipe.total).kind == "yesno")
    tasks = table.map(_census, columns, preparation, centres, recipe, unknown, total_is_yesno)
    parts = dask.compute(*tasks, traverse=False)
    parts = [part for part in parts if part is not None]
    return Census(
        sizes=np.sum([part.sizes for part in parts], axis=0),
        inertia=sum(part.inertia for part in parts),
        totals=np.sum([part.totals for part in parts], axis=0),
        outcomes=pd.concat([part.outcomes for part in parts]).groupby(level=[0, 1, 2]).sum(),
    )


def _worker_memory() -> int:
    try:
        workers = default_client().scheduler_info(n_workers=-1)["workers"]
    except ValueError:
        # Dask's threads run in this process, which must not hold the table.
        return 0
    return sum(worker["memory_limit"] or 0 for worker in workers.values())


def _prepared(number: int, dataset: Dataset, preparation: Preparation) -> np.ndarray:
    return preparation.apply(dataset).X


def _sums(X: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    labels, distances = engine.assign(X, centres)
    return *engine.cluster_sums(X, labels, len(centres)), float(distances.sum())


def _census(
    number: int,
    dataset: Dataset,
    preparation: Preparation,
    centres: np.ndarray,
    recipe: Recipe,
    unknown: tuple[float, ...],
    total_is_yesno: bool,
) -> Census | None:
    prepared, k = preparation.apply(dataset), len(centres)
    if not prepared.index.size:
        return None
    labels, distances = engine.assign(prepared.X, centres)
    amounts, texts = np.zeros(labels.size), pd.Series("", range(labels.size), "category")
    if recipe.total:
        total = dataset.column(recipe.total).as_kind("yesno" if total_is_yesno else "number")
        amounts = np.nan_to_num(without(unknown, total.values)[prepared.index])
    if recipe.label:
        texts = (
            dataset.column(recipe.label)
            .text.take(prepared.index)
            .fill_null("")
            .dictionary_encode()
            .to_pandas()
        )
        if len(texts.cat.categories) > MOST_CLASSES + 1:
            raise SegmentationError(
                f'The label "{recipe.label}" has over {MOST_CLASSES} classes; choose another.'
            )
    folds = engine.generator(recipe.seed, "partitioned folds", number).integers(FOLDS, size=labels.size)
    outcomes = texts.groupby([texts, folds, labels]).size()
    return Census(
        np.bincount(labels, minlength=k), float(distances.sum()), np.bincount(labels, amounts, k), outcomes
    )
