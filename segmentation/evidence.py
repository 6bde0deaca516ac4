"""The costly facts about one table: those of a preparation, and those of one set of centres.

Nothing here depends on what the segments are called, so renaming computes nothing again.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from segmentation import engine
from segmentation.core import phrases, progress
from segmentation.core.lazy import Lazy, once
from segmentation.core.notices import SegmentationError
from segmentation.description.profiles import Profile, profile
from segmentation.description.rules import Rule, find_rules
from segmentation.evaluation.baseline import ColumnRule, best_column_rule
from segmentation.evaluation.labels import Label, LabelCheck, Score
from segmentation.evaluation.resampling import Resampling
from segmentation.evaluation.solution import Solution
from segmentation.evaluation.sweep import Sweep
from segmentation.evaluation.unusual import Unusual, find_unusual, most_typical
from segmentation.features.assignment import Assignment
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.study import Study


class Fitting(Lazy):
    """The prepared matrix and its fits, shared by recipes that differ only in what is reported."""

    def __init__(self, study: Study, stored: Preparation | None) -> None:
        super().__init__()
        self._study, self._stored = study, stored

    def preparation(self) -> Preparation:
        return self._stored or self._study.preparation()

    @once
    def prepared(self) -> Prepared:
        return self._study.prepare(self.preparation())

    def check(self) -> None:
        """Raise now if the table cannot be segmented."""
        if engine.distinct_rows(self.prepared().X, 2) < 2:
            raise SegmentationError(
                f"All rows of {self._study.dataset.name} are the same on "
                f"{phrases.quoted(self.preparation().spans)}; choose features that vary."
            )

    @once
    def sweep(self) -> Sweep:
        self.check()
        r = self._study.recipe
        return Sweep(
            self.prepared().X,
            k_max=r.k_max,
            restarts=r.restarts,
            init=r.init,
            seed=r.seed,
            preparation=self.preparation(),
        )


class Evidence(Lazy):
    """One solution beside the table's columns. Clusters count from 0."""

    def __init__(
        self, study: Study, fitting: Fitting, solution: Solution, label: Callable[[], Label | None]
    ) -> None:
        super().__init__()
        self.study, self.solution, self._label = study, solution, label
        self.preparation, self.prepared, self.sweep = (
            fitting.preparation(),
            fitting.prepared(),
            fitting.sweep(),
        )
        self.rows_read, self.sizes, self.inertia = study.dataset.n_rows, solution.sizes, solution.inertia

    @once
    def members(self) -> list[np.ndarray]:
        """Each cluster's input rows, ascending."""
        order = np.argsort(self.prepared.spread(self.solution.labels, self.solution.k), kind="stable")
        return np.split(order, np.cumsum(self.solution.sizes))[:-1]

    def centroids(self) -> dict[str, np.ndarray]:
        """The centres in original units, for each feature that is a number."""
        spans, scales = self.preparation.spans, self.preparation.scales
        ordered = (name for name in self.study.recipe.features or () if name in scales)
        return {name: scales[name].original(self.solution.centres[:, spans[name].start]) for name in ordered}

    def separation(self) -> dict[str, float]:
        """Each feature's share of the variance between segments, largest first."""
        between = self.preparation.by_feature(self.solution.between())
        shares = zip(self.preparation.spans, (between / (between.sum() or 1)).tolist(), strict=True)
        return dict(sorted(shares, key=lambda pair: -pair[1]))

    @once
    def profile(self, column: str) -> list[Profile]:
        progress.report("Profiling the segments")
        comparisons = self.solution.k * len(self.study.roles)
        return profile(self.study.variable(column), self.members(), comparisons=comparisons)

    def profiles(self, *, features: bool = True, descriptors: bool = True) -> list[Profile]:
        columns = [*self.study.variables("feature")] * features + [
            *self.study.variables("descriptor")
        ] * descriptors
        return [line for column in columns for line in self.profile(column)]

    @once
    def totals(self) -> np.ndarray | None:
        """Each cluster's sum of the recipe's `total` column."""
        name = self.study.recipe.total
        if name is None:
            return None
        variable = self.study.variable(name)
        if not variable.has_total:
            raise SegmentationError(f'"{name}" is not a number, so it has no total; choose another column.')
        return np.array([np.nansum(variable.values[rows]) for rows in self.members()])

    @once
    def rules(self) -> list[Rule]:
        return find_rules(self.solution, list(self.study.variables("feature").values()), self.prepared.index)

    @once
    def typical_rows(self) -> list[np.ndarray]:
        return most_typical(self.prepared, self.solution.centres)

    @once
    def unusual(self) -> Unusual:
        progress.report("Looking for unusual rows")
        features = self.study.variables("feature")
        return find_unusual(self.preparation, self.prepared, self.solution.centres, features)

    def resampling(self) -> Resampling:
        progress.report("Refitting on resampled rows")
        return self.solution.resampling(self.study.recipe.resampling)

    def confidence(self) -> np.ndarray:
        return self.solution.confidence(self.study.recipe.resampling)

    @once
    def assignment(self, with_confidence: bool) -> Assignment:
        """With no names yet."""
        if with_confidence:
            return replace(self.assignment(False), confidence=self.prepared.spread(self.confidence(), 0))
        return Assignment.of(self.study.dataset, self.prepared, self.solution.labels, (), self.study.recipe)

    @once
    def label_check(self) -> LabelCheck | None:
        return self.label_check_of(self.solution)

    def label_check_of(self, solution: Solution) -> LabelCheck | None:
        label = self._label()
        return label.check(solution.labels, solution.k, solution.seed) if label else None

    @once
    def lift_by_k(self) -> dict[int, Score]:
        """The best segment's score at each k of the sweep."""
        checks = {}
        for k in self.sweep.ks[1:]:
            progress.report(f"Checking the label at k = {k}", k / len(self.sweep.ks))
            checks[k] = self.label_check_of(self.sweep.solution(k))
        return {k: check.clusters[check.best] for k, check in checks.items() if check}

    @once
    def column_rule(self) -> ColumnRule | None:
        label, variables = self._label(), self.study.variables("feature", "descriptor").values()
        return best_column_rule(label, variables, self.prepared.index) if label else None

    def label_among(self, rows: np.ndarray) -> Score | None:
        """How the label would be caught by flagging these input rows."""
        label = self._label()
        if label is None:
            return None
        others, chosen = label.counts(np.isin(self.prepared.index, rows), 2).sum(axis=0).tolist()
        return Score(chosen[1], chosen[0], chosen[1] + others[1], chosen[0] + others[0])
