"""The segments at one k, with every decision on them: what each front end shows and exports."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from html import escape
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from segmentation import engine
from segmentation.core import phrases, progress
from segmentation.core.notices import Notice, SegmentationError
from segmentation.core.weighted import crosstab
from segmentation.description import crosstabs, peers, summary
from segmentation.description.facts import Facts
from segmentation.description.names import name_segments
from segmentation.description.succession import Succession, inherited, not_replayed
from segmentation.evaluation import drift
from segmentation.evaluation.sweep import Sweep
from segmentation.features.assignment import Assignment, check_segment
from segmentation.features.partition import Edit, Partition, split
from segmentation.features.population import Population
from segmentation.features.recipe import MAX_K
from segmentation.model import MOST_EDITS, Model
from segmentation.typing_tool.tool import TypingTool


class Segmentation(Facts):
    """The result of `Analysis.at`: a model on its population. It never changes; an edit gives a new one.

    Examples
    --------
    >>> import segmentation as sg
    >>> from segmentation.data import sample_path
    >>> result = sg.analyze(sample_path("phones"), ["price", "year"]).at(3).renamed(1, "Mainstream")
    >>> result.summary()["segments"][0]["name"]
    'Mainstream'
    """

    def __init__(
        self, population: Population, sweep: Sweep, model: Model, succession: Succession | None = None
    ) -> None:
        super().__init__(population, sweep, model.partition, model.segments, succession)
        self.model = model

    @property
    def rows(self) -> pd.DataFrame:
        """Every input row, in order, with its segment, name, confidence and a note."""
        if all_rows := self.population.all_rows:
            return self.model.place_partitions(all_rows.table).frame()
        return self.assignment().frame()

    @property
    def segments(self) -> pd.DataFrame:
        """One row a segment, in original units."""
        return pd.DataFrame({name: values for name, _, values in summary.segment_columns(self)})

    @property
    def profiles(self) -> pd.DataFrame:
        """One row for each segment and column (or category level): count, mean and quartiles."""
        return summary.profile_table(self)

    @property
    def crosstabs(self) -> pd.DataFrame:
        """One row for each other column, level and segment: share or mean, index, the column's p, a mark."""
        return crosstabs.as_frame(crosstabs.crossed(self))

    @property
    def unusual(self) -> pd.DataFrame:
        """Capped rows and those far from every centre, oddest first, with the feature that makes them so."""
        return summary.unusual_table(self)

    @property
    def verdict(self) -> str:
        """ "distinct", "mixed", "overlapping" or "slices"."""
        return self.evidence.verdict().answer

    @property
    def suggested_k(self) -> int:
        return self.sweep.suggestion().k

    def flagged_clusters(self) -> list[int]:
        """Those that are scored against the label: the analyst's, or else those with the best F1."""
        if self.model.flags is not None:
            return [segment - 1 for segment in self.model.flags]
        return super().flagged_clusters()

    def against_peers(self, value: str) -> pd.DataFrame:
        """Every input row, in order: the `value` expected from like rows, the ratio to that, and its rank."""
        return peers.find(self.population, value).frame(self.population.dataset.frame_index)

    def typing_tool(self, questions: int | None = None) -> TypingTool:
        """The few features that best recover the segments: by default eight, or half of a short list."""
        return TypingTool(self, self.model, questions)

    def summary(self, *, flagged: Collection[int] | None = None) -> dict[str, Any]:
        """The figures, findings and notices as plain JSON values; with `flagged`, as if after `flagged`."""
        return summary.as_json(self, (self.flagged(flagged) if flagged else self).flagged_clusters())

    def renamed(self, segment: int, name: str) -> "Segmentation":
        """The same segments, with a name of your own for one (counted from 1)."""
        return self._with(self.model.renamed(segment, name))

    def noted(self, segment: int, note: str) -> "Segmentation":
        """The same segments, with a note on one (counted from 1)."""
        return self._with(self.model.noted(segment, note))

    def flagged(self, segments: Collection[int] | None) -> "Segmentation":
        """The same segments, with these (from 1) scored against the label; with None, the best by F1."""
        return self._with(self.model.flagged(segments))

    def merged(self, segments: Collection[int]) -> "Segmentation":
        """With these segments (from 1) as one, under the lowest of their numbers. Nobody else moves."""
        chosen = list(segments) if isinstance(segments, Iterable) else [segments]
        for segment in chosen:
            check_segment(segment or 0, self.k)
        if len(set(chosen)) < 2:
            raise SegmentationError("A merge takes at least two different segments; name two, as 2 and 4.")
        return self.edited(self.evidence.partition.merge({segment - 1 for segment in chosen}, self.shares))

    def split(self, segment: int, *, into: int = 2) -> "Segmentation":
        """With one segment (from 1) cut up by k-means. Nobody else moves.

        The largest part keeps its number, and the others come after the last segment.
        """
        check_segment(segment or 0, self.k)
        if not isinstance(into, Integral) or into < 2:
            raise SegmentationError(f"A segment cannot be split into {into}; choose 2 or more parts.")
        if self.k + into - 1 > MAX_K:
            raise SegmentationError(f"There can be at most {MAX_K} segments; choose fewer parts.")
        rows = self.evidence.labels == segment - 1
        X, weights = self.prepared.X[rows], self.prepared.weights[rows]
        if (most := engine.distinct_rows(X, int(into)) if len(X) else 0) < into:
            remedy = f"choose at most {most}" if most > 1 else "choose another segment"
            raise SegmentationError(
                f"Segment {segment} has only {phrases.count(most, 'distinct row')} on these features, "
                f"too few for {into} parts; {remedy}."
            )
        progress.report(f"Splitting segment {segment}")
        return self.edited(split(int(segment) - 1, self.sweep.search(X, weights, int(into))))

    def edited(self, *edits: Edit) -> "Segmentation":
        """With merges and splits whose centres are already known."""
        if len(self.model.edits) + len(edits) > MOST_EDITS:
            raise SegmentationError(
                f"A fit can take at most {MOST_EDITS} merges and splits; start again from another k."
            )
        result = self
        for edit in edits:
            partition = result.evidence.partition.then(edit)
            result = result._reshaped(partition, partition.untouched(len(partition.edits) - 1))
        return result

    def unedited(self) -> "Segmentation":
        """The fit as it was before any merge or split."""
        if not (partition := self.evidence.partition).edits:
            return self
        same = {then: now for now, then in partition.untouched().items()}
        return self._reshaped(partition.unedited, same)

    def _reshaped(self, partition: Partition, same: dict[int, int]) -> "Segmentation":
        """`same` has the present number of each of its clusters that has not changed."""
        evidence, flags = self.sweep.evidence(partition), self.model.flags

        def describe() -> tuple[np.ndarray, list[str], drift.Baseline]:
            return (
                crosstab(
                    self.evidence.labels, evidence.labels, (self.k, evidence.k), weights=self.prepared.weights
                ),
                name_segments(evidence, self.population.variables("feature")),
                drift.describe(self.prepared, partition, evidence.labels),
            )

        table, names, baseline = self.remember(partition, describe)
        if flags is not None:
            # A segment is flagged if most of its rows were.
            flagged = table[[segment - 1 for segment in flags]].sum(axis=0)
            flags = tuple((np.flatnonzero(2 * flagged > table.sum(axis=0)) + 1).tolist())
        segments = inherited(self.named, table, names, same)
        model = self.model.but(edits=partition.edits, segments=segments, flags=flags, baseline=baseline)
        result = Segmentation(self.population, self.sweep, model)
        return result._after(self.succession.again(result._placed())) if self.succession else result

    def replaying(self, earlier: Model) -> tuple["Segmentation", Notice | None]:
        """With an earlier model's merges and splits on the matching segments; and a notice of the rest."""
        if not earlier.edits:
            return self, None
        if self.k != earlier.fitted_k:
            return self, not_replayed(earlier.edits, f"it was fitted with k = {earlier.fitted_k}")
        own, rows = self.evidence.partition, self.prepared
        found, missed = own.replaying(
            earlier.edits_on(self._placed()), rows.X, rows.weights, self.sweep.search
        )
        result = self
        # Made anew, so that the result is to the last digit what its shown command gives.
        for edit in found.edits[len(own.edits) :]:
            result = result.merged(edit.segments) if edit.is_merge else result.edited(edit)
        return result, not_replayed(missed, "this fit has no matching segments") if missed else None

    def following(self, earlier: Model) -> "Segmentation":
        """With an earlier model's merges and splits, and the names, notes and colours of clear matches."""
        result, unrepeated = (self, None) if self.model.edits else self.replaying(earlier)
        found = replace(earlier.succession(result._placed()), is_followed=True, unrepeated=unrepeated)
        return result._with(result.model.but(segments=found.carry(result.named)))._after(found)

    def beside(self, earlier: Model) -> "Segmentation":
        """The same segments and names, compared with an earlier model's."""
        return self._after(earlier.succession(self._placed()))

    def finding(self, topic: str) -> str | None:
        text = super().finding(topic)
        if self.model.edits and topic == "restarts":
            return f"{text} That is for the fit of {self.model.fitted_k} segments, before merges and splits."
        if self.model.edits and topic == "k":
            return f"{text} Each k is judged as fitted, without the merges and splits."
        return text

    def notices(self, *topics: str) -> list[Notice]:
        if topics or not self.succession:
            return super().notices(*topics)
        return [*self.succession.notices(self.named), *super().notices()]

    def _placed(self) -> Assignment:
        return self.assignment(confidence=False)

    def _after(self, succession: Succession) -> "Segmentation":
        return Segmentation(self.population, self.sweep, self.model, succession)

    def _with(self, model: Model) -> "Segmentation":
        return Segmentation(self.population, self.sweep, model, self.succession)

    def __repr__(self) -> str:
        return f"<Segmentation: {phrases.listing(map(repr, self.names), most=10)}>"

    def _repr_html_(self) -> str:
        said = [self.finding(topic) for topic in ("segments", "verdict", "label")]
        brief = summary.brief_columns(self)
        table = pd.DataFrame([map(c.format.spell, c.values) for c in brief], [c.title for c in brief]).T
        paragraphs = "".join(f"<p>{escape(text)}</p>" for text in said if text)
        return paragraphs + table.to_html(index=False, border=0)
