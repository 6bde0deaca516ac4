"""An analysis that settles the recipe, k and the starts on a sample, and finishes on all rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from segmentation import tables
from segmentation.analysis import Analysis
from segmentation.core import phrases
from segmentation.core.lazy import once
from segmentation.core.notices import Notice, SegmentationError
from segmentation.evaluation.labels import FOLDS, LabelCheck
from segmentation.evaluation.solution import Solution
from segmentation.evidence import Evidence
from segmentation.features import target
from segmentation.features.recipe import Recipe
from segmentation.features.study import Study
from segmentation.partitioned import passes
from segmentation.partitioned.table import PartitionedTable, in_sample
from segmentation.result import Segmentation


class PartitionedAnalysis(Analysis):
    """`dataset` is the sample. A result's `rows` are a Dask DataFrame of the whole table."""

    table: PartitionedTable

    def __init__(self, table: PartitionedTable, recipe: Recipe) -> None:
        if recipe.transactions:
            raise SegmentationError(
                "Transactions cannot be turned into customers across partitions; "
                "sum them by customer first, then segment that table."
            )
        super().__init__(Study(table.sample, recipe))
        self.table = table

    def revised(self, recipe: Recipe) -> Analysis:
        return PartitionedAnalysis(self.table, recipe)

    def rows_of(self, result: Segmentation) -> Any:
        return result.model.place_partitions(self.table).frame()

    def notices(self) -> tuple[Notice, ...]:
        text = (
            f"Centres, sizes, inertia, totals and the segments' label figures are from all "
            f"{self.table.n_rows:,} "
            f"rows; everything else is from a sample of {phrases.count(self.dataset.n_rows, 'row')}."
        )
        return Notice("partitioned", text), *in_sample(super().notices())

    @once
    def census(self, solution: Solution) -> passes.Census:
        unknown = self.study.variable(self.recipe.total).unknown if self.recipe.total else ()
        return passes.count(self.table, self.fitting.preparation(), solution.centres, self.recipe, unknown)

    def _solve(self, k: int) -> Solution:
        sweep = self.fitting.sweep()
        solution = sweep.around(passes.finish(self.table, self.fitting.preparation(), sweep.fit(k).centres))
        return sweep.around(solution.centres[np.argsort(-self.census(solution).sizes, kind="stable")])

    def _evidence(self, solution: Solution) -> Evidence:
        return _CountedEvidence(self, solution)


class _CountedEvidence(Evidence):
    """Evidence from the sample, with exact counts in place of the sample's."""

    def __init__(self, analysis: PartitionedAnalysis, solution: Solution) -> None:
        super().__init__(analysis.study, analysis.fitting, solution, analysis.label)
        self._census = analysis.census(solution)
        self.rows_read, self.sizes, self.inertia = (
            analysis.table.n_rows,
            self._census.sizes,
            self._census.inertia,
        )

    def totals(self) -> np.ndarray | None:
        return None if super().totals() is None else self._census.totals

    @once
    def label_check(self) -> LabelCheck | None:
        sampled = self._label()
        if sampled is None:
            return None
        outcomes = self._census.outcomes
        texts, folds, clusters = (outcomes.index.get_level_values(level).to_numpy() for level in range(3))
        # The classes come from all rows: the sample may have missed a rare one.
        column = tables.read(pd.DataFrame({sampled.column: texts, "": 0})).column(sampled.column)
        # Its kind comes from the sample, because here a stray answer weighs as much as a common one.
        column = column.as_kind(self.study.dataset.column(sampled.column).kind)
        codes, classes = target.classes_of(column)
        known, counts = ~np.isnan(codes), outcomes.to_numpy()
        if column.kind == "yesno":
            classes = sampled.classes
        else:
            order = np.lexsort([np.array(classes), -np.bincount(codes[known].astype(int), counts[known])])
            classes, codes = (
                tuple(classes[i] for i in order),
                np.argsort(order)[np.nan_to_num(codes).astype(int)],
            )
        table = np.zeros((FOLDS, self.solution.k, len(classes)), np.int64)
        np.add.at(table, (folds[known], clusters[known], codes[known].astype(int)), counts[known])
        positive = target.positive_class(column, classes, table.sum(axis=(0, 1)), self.study.recipe.positive)
        label = replace(sampled, classes=classes, positive=positive, unlabelled=int(counts[~known].sum()))
        return LabelCheck(label, table, self.solution.seed)
