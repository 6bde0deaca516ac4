"""The one entry for every front end: a table and a recipe in, lazy results for any k out."""

from collections.abc import Iterable
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from segmentation import engine
from segmentation.core import phrases, progress
from segmentation.core.lazy import Lazy, once
from segmentation.core.notices import Notice, SegmentationError
from segmentation.description import checks, findings
from segmentation.description.names import name_segments
from segmentation.evaluation import drift
from segmentation.evaluation.labels import Label, make_label
from segmentation.evaluation.solution import Solution
from segmentation.evaluation.sweep import Sweep
from segmentation.evidence import Evidence, Fitting
from segmentation.features import target, transforms
from segmentation.features.preparation import Preparation
from segmentation.features.recipe import MAX_K, Recipe
from segmentation.features.study import Study
from segmentation.model import Model, Segment
from segmentation.result import Segmentation

if TYPE_CHECKING:
    from segmentation.partitioned.table import PartitionedTable


class Analysis(Lazy):
    """A table and a recipe. `at` gives the segments for any k; every result is computed once."""

    table: "PartitionedTable | None" = None  # all the rows, where `dataset` is only a sample of them

    def __init__(
        self, study: Study, *, preparation: Preparation | None = None, fitting: Fitting | None = None
    ) -> None:
        super().__init__()
        self.study, self.recipe, self.dataset = study, study.recipe, study.dataset
        self.fitting = fitting or Fitting(study, preparation)

    def checked(self) -> "Analysis":
        """This analysis, once it is sure that the features can be segmented and the label used."""
        self.fitting.check()
        self.label()
        return self

    def revised(self, recipe: Recipe) -> "Analysis":
        """The same table under another recipe. What the change does not touch is not fitted again."""
        return Analysis(Study(self.study.source, recipe)).sharing([self])

    def sharing(self, others: Iterable["Analysis"]) -> "Analysis":
        """This analysis, on the fits of any other that has the same table and would fit it the same way."""
        key = self.recipe.fit_key(), self.recipe.k_max
        for other in others:
            if (
                other.study.source is self.study.source
                and (other.recipe.fit_key(), other.recipe.k_max) == key
            ):
                return other if other.recipe == self.recipe else Analysis(self.study, fitting=other.fitting)
        return self

    def at(self, k: int | None = None, *, after: Model | None = None) -> Segmentation:
        """The segments for `k`, or for the suggested k.

        With `after`, segments that clearly match one of that earlier model take over its name and colour.
        """
        k = self.suggested_k if k is None else k
        if not isinstance(k, Integral) or not 1 <= k <= MAX_K:
            raise SegmentationError(f"k must be a whole number from 1 to {MAX_K}, not {k}; choose another.")
        result = self.restore(self._model(int(k)))
        return result if after is None else result.following(after)

    def restore(self, model: Model) -> Segmentation:
        """The segments of a model fitted earlier on this table and preparation, without a refit."""
        if model.preparation != self.fitting.preparation():
            # Another release may have prepared the table differently; the stored way holds.
            stored = self._once(
                model.preparation, lambda: Analysis(self.study, preparation=model.preparation)
            )
            return stored.restore(model)
        solution = self._sweep.around(np.array(model.centres))
        evidence = self._once(solution, lambda: self._evidence(solution))
        if any(model.recipe.choice(n).alias != self.recipe.choice(n).alias for n in model.preparation.spans):
            named = zip(model.segments, self._names(solution), strict=True)
            model = model.but(segments=[segment.but(automatic_name=name) for segment, name in named])
        return Segmentation(self, evidence, model.but(recipe=self.recipe))

    @property
    def suggested_k(self) -> int:
        return self._sweep.suggestion().k

    @property
    def sweep(self) -> pd.DataFrame:
        """One row for each k: inertia, silhouette, stability and the other evidence."""
        return pd.DataFrame(self._sweep.candidates())

    @property
    def columns(self) -> pd.DataFrame:
        """One row for each column: its kind, its role and the reason."""
        found = self.study.roles.items()
        rows = [(name, self.dataset.columns[name].kind, role.name, role.reason) for name, role in found]
        return pd.DataFrame(rows, columns=["column", "kind", "role", "reason"])

    def rows_of(self, result: Segmentation) -> pd.DataFrame:
        return result.assignment().frame()

    def finding(self) -> str:
        """The suggested k, with its reason."""
        return findings.choice(self._sweep.candidates(), self._sweep.suggestion())

    @once
    def notices(self) -> tuple[Notice, ...]:
        """On how the table was read and prepared."""
        prepared = self.fitting.prepared()
        return (
            *self.dataset.notices,
            *checks.of_study(self.study),
            *checks.of_rows(prepared),
            *checks.of_features(self.study, self.fitting.preparation(), prepared),
        )

    @once
    def label(self) -> Label | None:
        if self.recipe.label is None:
            return None
        column = self.dataset.column(self.recipe.label)
        values, classes = target.classes_of(column)
        values = values[self.fitting.prepared().index]
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=len(classes))
        positive = target.positive_class(column, classes, counts, self.recipe.positive)
        return make_label(column.name, classes, positive, values, self.recipe.seed)

    @property
    def _sweep(self) -> Sweep:
        return self.fitting.sweep()

    def _solve(self, k: int) -> Solution:
        return self._sweep.solution(k)

    def _evidence(self, solution: Solution) -> Evidence:
        return Evidence(self.study, self.fitting, solution, self.label)

    def _names(self, solution: Solution) -> list[str]:
        return name_segments(solution, self.fitting.preparation(), self.study.variables("feature"))

    @once
    def _model(self, k: int) -> Model:
        if (most := engine.distinct_rows(self._sweep.X, k)) < k:
            raise SegmentationError(
                f"{self.dataset.name} has only {phrases.count(most, 'distinct row')} on these features, "
                f"too few for {k} segments; choose a k of at most {most}."
            )
        progress.report(f"Finding {phrases.count(k, 'segment')}")
        solution, preparation = self._solve(k), self.fitting.preparation()
        return Model(
            recipe=self.recipe,
            **transforms.learned(self.study.transforms),
            taken_names=tuple(name for name in self.dataset.columns if name.lower().startswith("segment")),
            preparation=preparation,
            centres=solution.centres.tolist(),
            segments=tuple(Segment(automatic_name=n, colour=i) for i, n in enumerate(self._names(solution))),
            baseline=drift.describe(preparation, self.fitting.prepared(), solution.centres, solution.labels),
        )

    def __repr__(self) -> str:
        features = phrases.listing(self.recipe.features or ())
        return f"<Analysis of {self.dataset.name}: {phrases.count(self.dataset.n_rows, 'row')} on {features}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self)[1:-1])}</p>{self.columns.to_html(index=False, border=0)}"
