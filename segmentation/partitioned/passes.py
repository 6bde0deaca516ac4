"""Passes over all rows. Each partition returns a few sums, and only those travel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
import pandas as pd
from distributed import default_client

from segmentation import engine, tables
from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.core.read_options import Codebook
from segmentation.features import target, transforms
from segmentation.features.money import find_money
from segmentation.features.partition import Partition
from segmentation.features.population import Census, Population
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.recipe import Recipe
from segmentation.features.target import FOLDS, MASS, MOST_CLASSES, ROWS, Label
from segmentation.features.transforms.base import Transform
from segmentation.features.variables import without
from segmentation.features.weighting import Counted, usable
from segmentation.partitioned.table import PartitionedTable
from segmentation.tables import Dataset, Kind

MOST_PASSES = 30
# A pass that lowers inertia by less than this share is the last.
SETTLED = 1e-6
# Prepared rows stay on the workers between passes if they take at most this share of their memory.
KEPT_SHARE = 0.3


@dataclass(frozen=True)
class _Rows:
    """How a worker makes its part's rows. Weights are in the sample's `unit`, so that the parts add up."""

    preparation: Preparation
    weight: str | None
    unit: float
    shaping: tuple[Transform, ...]
    codebooks: dict[str, Codebook]

    @classmethod
    def of(cls, population: Population) -> "_Rows":
        weighting, shaping = population.weighting, tuple(population.transforms)
        codebooks = population.source.codebooks(population.source.columns)
        return cls(population.preparation(), weighting.column, weighting.unit, shaping, codebooks)

    @property
    def columns(self) -> list[str]:
        return [*self.preparation.sources, *filter(None, [self.weight])]

    def map(
        self, table: PartitionedTable, function: Callable[..., Any], more: list[str], *arguments: Any
    ) -> list[Any]:
        """`table.map` on filtered parts that have its own columns and `more`, derived ones included."""
        columns = [*self.columns, *more]
        shaped = partial(_call_shaped, function, columns)
        return table.map(shaped, transforms.sources(self.shaping, columns), self, *arguments)

    def prepared(self, dataset: Dataset) -> tuple[Prepared, int]:
        """The rows that count, and the number that lack only a weight."""
        rows = self.preparation.apply(dataset)
        if self.weight is None:
            return rows, 0
        weights = usable(dataset.column(self.weight))[rows.index] / self.unit
        return replace(rows, weights=weights).taking(np.flatnonzero(weights)), int((weights == 0).sum())


def _call_shaped(
    function: Callable[..., Any], columns: list[str], number: int, dataset: Dataset, rows: _Rows, *more: Any
) -> Any:
    shaped = transforms.replayed(rows.shaping, dataset.with_codebooks(rows.codebooks), columns)
    return function(number, shaped, rows, *more)


@dataclass(frozen=True)
class _Summed:
    """A column to add up, and how the sample's was read."""

    name: str
    kind: Kind
    is_duration: bool
    unknown: tuple[float, ...]

    @classmethod
    def of(cls, population: Population, name: str) -> "_Summed":
        column = population.dataset.column(name)
        kind: Kind = "yesno" if column.kind == "yesno" else "number"
        return cls(name, kind, column.is_duration, population.variable(name).unknown)

    def values(self, dataset: Dataset) -> np.ndarray:
        column = dataset.column(self.name)
        column = column.as_duration() if self.is_duration else column.as_kind(self.kind)
        return np.nan_to_num(without(self.unknown, column.values))


class _Sums(NamedTuple):
    """Of one part. The arrays are by cluster."""

    sizes: np.ndarray
    masses: np.ndarray
    totals: np.ndarray
    inertia: float
    squared_weights: float
    weightless: int


@dataclass(frozen=True, eq=False)
class Passes:
    """Supplies the totals of a population that is the sample of `table`."""

    table: PartitionedTable

    def finish(self, population: Population, partition: Partition) -> Partition:
        settled = Partition.around(_settle(self.table, _Rows.of(population), partition.centres))
        masses = population.census(settled).masses
        return settled.renumbered(np.argsort(np.argsort(-masses, kind="stable")))

    def census(self, population: Population, partition: Partition) -> Census:
        progress.report(f"Counting all {self.table.n_rows:,} rows")
        rows, recipe, label = _Rows.of(population), population.recipe, population.label()
        money = find_money(population)
        summed = [_Summed.of(population, name) for name in (money.columns if money else ())]
        columns = [*filter(None, [recipe.label]), *(amount.name for amount in summed)]
        for column in map(population.dataset.column, filter(None, [recipe.label, recipe.total])):
            if column.tick or column.is_duration:
                raise SegmentationError(
                    f'"{column.name}" is read from ticks or durations, so it cannot be the label or the '
                    "total across partitions; store it as numbers, or give the table as one file."
                )
        tasks = rows.map(self.table, _count, columns, partition, recipe, summed)
        parts, texts = zip(*dask.compute(*tasks, traverse=False), strict=True)
        sums = _Sums._make(map(sum, zip(*parts, strict=True)))
        n, mass = int(sums.sizes.sum()), float(sums.masses.sum())
        # As in memory, the weights of the segmented rows have a mean of 1.
        scale, counted = n / mass, Counted(n, mass**2 / sums.squared_weights, sums.weightless)
        outcomes = None
        if label:
            by_text = pd.concat(texts).groupby(level=[0, 1, 2], observed=True).sum() * scale ** np.arange(3)
            outcomes = _outcomes(population, label, by_text, partition.k)
        masses, totals = sums.masses * scale, sums.totals * scale
        return Census(sums.sizes, masses, counted, sums.inertia * scale, totals, outcomes)


def _outcomes(
    population: Population, sampled: Label, by_text: pd.DataFrame, k: int
) -> tuple[Label, np.ndarray]:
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
        order = np.lexsort([np.array(classes), -np.bincount(codes[known].astype(int), counts[known, ROWS])])
        classes, codes = tuple(classes[i] for i in order), np.argsort(order)[np.nan_to_num(codes).astype(int)]
    tally = np.zeros((FOLDS, k, len(classes), 3))
    np.add.at(tally, (folds[known], clusters[known], codes[known].astype(int)), counts[known])
    positive = target.positive_class(
        column, classes, tally[..., MASS].sum(axis=(0, 1)), population.recipe.positive
    )
    unlabelled = int(counts[~known, ROWS].sum())
    return replace(sampled, classes=classes, positive=positive, unlabelled=unlabelled), tally


def _settle(table: PartitionedTable, rows: _Rows, centres: np.ndarray) -> np.ndarray:
    """Lloyd's passes from the sample's centres."""
    if table.sample.n_rows == table.n_rows:
        return centres
    matrices = rows.map(table, _prepared, [])
    if table.n_rows * (rows.preparation.width + 1) * 8 <= KEPT_SHARE * _worker_memory():
        matrices = list(dask.persist(*matrices))
    before = np.inf
    for done in range(MOST_PASSES):
        progress.report(f"Pass {done + 1} over all {table.n_rows:,} rows")
        parts = dask.compute(*(dask.delayed(_sums)(matrix, centres) for matrix in matrices))
        sums, counts, inertia = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
        centres = np.where(counts[:, None] > 0, sums / np.maximum(counts, 1e-300)[:, None], centres)
        if before - inertia <= SETTLED * inertia:
            break
        before = float(inertia)
    return centres


def _worker_memory() -> int:
    try:
        workers = default_client().scheduler_info(n_workers=-1)["workers"]
    except ValueError:
        # Dask's threads run in this process, which must not hold the table.
        return 0
    return sum(worker["memory_limit"] or 0 for worker in workers.values())


_Matrix = tuple[np.ndarray, np.ndarray | None]


def _prepared(number: int, dataset: Dataset, rows: _Rows) -> _Matrix:
    prepared = rows.prepared(dataset)[0]
    return prepared.X, prepared.weights if rows.weight else None


def _sums(matrix: _Matrix, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    X, weights = matrix
    labels, distances = engine.assign(X, centres)
    inertia = distances.sum() if weights is None else (distances * weights).sum()
    return *engine.cluster_sums(X, labels, len(centres), weights), float(inertia)


def _count(
    number: int,
    dataset: Dataset,
    rows: _Rows,
    partition: Partition,
    recipe: Recipe,
    summed: list[_Summed],
) -> tuple[_Sums, pd.DataFrame | None]:
    """One part's sums, and its share of the label's tally: by text (blank as ""), fold and cluster."""
    (prepared, weightless), k = rows.prepared(dataset), partition.k
    labels, distances = partition.locate(prepared.X)
    weights, totals = prepared.weights, np.zeros(k)
    for amount in summed:
        totals += np.bincount(labels, amount.values(dataset)[prepared.index] * weights, k)
    sizes, masses = np.bincount(labels, minlength=k), np.bincount(labels, weights, k)
    sums = _Sums(
        sizes, masses, totals, float((distances * weights).sum()), float((weights**2).sum()), weightless
    )
    if not (recipe.label and labels.size):
        return sums, None
    texts = (
        dataset.column(recipe.label).text.take(prepared.index).fill_null("").dictionary_encode().to_pandas()
    )
    if len(texts.cat.categories) > MOST_CLASSES + 1:
        raise SegmentationError(
            f'The label "{recipe.label}" has over {MOST_CLASSES} classes; choose another.'
        )
    folds = engine.generator(recipe.seed, "partitioned folds", number).integers(FOLDS, size=labels.size)
    tally = pd.DataFrame({"rows": 1.0, "mass": weights, "squares": weights**2})
    return sums, tally.groupby([texts, folds, labels], observed=True).sum()
