"""Passes over all rows. Each partition returns a few sums, and only those travel."""

from dataclasses import dataclass, replace

import dask
import numpy as np
import pandas as pd
from distributed import default_client

from segmentation import engine, tables
from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.features import target
from segmentation.features.partition import Partition
from segmentation.features.population import Census, Population
from segmentation.features.preparation import Preparation
from segmentation.features.recipe import Recipe
from segmentation.features.target import FOLDS, MOST_CLASSES, Label
from segmentation.features.variables import without
from segmentation.partitioned.table import PartitionedTable
from segmentation.tables import Dataset

MOST_PASSES = 30
# A pass that lowers inertia by less than this share is the last.
SETTLED = 1e-6
# Prepared rows stay on the workers between passes if they take at most this share of their memory.
KEPT_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Passes:
    """Supplies the totals of a population that is the sample of `table`."""

    table: PartitionedTable

    def finish(self, population: Population, partition: Partition) -> Partition:
        settled = Partition.around(_settle(self.table, population.preparation(), partition.centres))
        sizes = population.census(settled).sizes
        return settled.renumbered(np.argsort(np.argsort(-sizes, kind="stable")))

    def census(self, population: Population, partition: Partition) -> Census:
        progress.report(f"Counting all {self.table.n_rows:,} rows")
        preparation, recipe, label = population.preparation(), population.recipe, population.label()
        columns = [*preparation.sources, *filter(None, [recipe.label, recipe.total])]
        for column in map(population.dataset.column, filter(None, [recipe.label, recipe.total])):
            if column.tick or column.is_duration:
                raise SegmentationError(
                    f'"{column.name}" is read from ticks or durations, so it cannot be the label or the '
                    "total across partitions; store it as numbers, or give the table as one file."
                )
        unknown = population.variable(recipe.total).unknown if recipe.total else ()
        total_is_yesno = bool(recipe.total and population.dataset.column(recipe.total).kind == "yesno")
        tasks = self.table.map(_count, columns, preparation, partition, recipe, unknown, total_is_yesno)
        parts = filter(None, dask.compute(*tasks, traverse=False))
        sizes, inertias, totals, texts = zip(*parts, strict=True)
        by_text = pd.concat(texts).groupby(level=[0, 1, 2]).sum()
        outcomes = _outcomes(population, label, by_text, partition.k) if label else None
        return Census(np.sum(sizes, axis=0), sum(inertias), np.sum(totals, axis=0), outcomes)


def _outcomes(population: Population, sampled: Label, by_text: pd.Series, k: int) -> tuple[Label, np.ndarray]:
    """The label with the classes of all rows, as the sample may have missed a rare one; and its tally."""
    texts, folds, clusters = (by_text.index.get_level_values(level).to_numpy() for level in range(3))
    column = tables.read(pd.DataFrame({sampled.column: texts, "": 0})).column(sampled.column)
    # Its kind comes from the sample, because here a stray answer weighs as much as a common one.
    column = column.as_kind(population.dataset.column(sampled.column).kind)
    codes, classes = target.classes_of(column)
    known, counts = ~np.isnan(codes), by_text.to_numpy()
    if column.kind == "yesno":
        classes = sampled.classes
    else:
        order = np.lexsort([np.array(classes), -np.bincount(codes[known].astype(int), counts[known])])
        classes, codes = tuple(classes[i] for i in order), np.argsort(order)[np.nan_to_num(codes).astype(int)]
    tally = np.zeros((FOLDS, k, len(classes)), np.int64)
    np.add.at(tally, (folds[known], clusters[known], codes[known].astype(int)), counts[known])
    positive = target.positive_class(column, classes, tally.sum(axis=(0, 1)), population.recipe.positive)
    return replace(sampled, classes=classes, positive=positive, unlabelled=int(counts[~known].sum())), tally


def _settle(table: PartitionedTable, preparation: Preparation, centres: np.ndarray) -> np.ndarray:
    """Lloyd's passes from the sample's centres."""
    if table.sample.n_rows == table.n_rows:
        return centres
    matrices = table.map(_prepared, preparation.sources, preparation)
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


def _count(
    number: int,
    dataset: Dataset,
    preparation: Preparation,
    partition: Partition,
    recipe: Recipe,
    unknown: tuple[float, ...],
    total_is_yesno: bool,
) -> tuple[np.ndarray, float, np.ndarray, pd.Series] | None:
    """One part's sizes, inertia and totals, and its rows by label text (blank as ""), fold and cluster."""
    prepared, k = preparation.apply(dataset), partition.k
    if not prepared.index.size:
        return None
    cells, distances = partition.locate(prepared.X)
    labels = partition.clusters[cells]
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
    return (
        np.bincount(labels, minlength=k),
        float(distances.sum()),
        np.bincount(labels, amounts, k),
        outcomes,
    )
