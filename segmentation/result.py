"""The segments at one k, with every decision on them: what each front end shows and exports."""

from collections.abc import Collection
from html import escape
from typing import Any

import pandas as pd

from segmentation.core import phrases
from segmentation.description import summary
from segmentation.description.facts import Facts
from segmentation.description.succession import Succession
from segmentation.evaluation.sweep import Sweep
from segmentation.features.population import Population
from segmentation.model import Model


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
        return sorted(check.best_flagged()) if (check := self.label_check()) else []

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

    def following(self, earlier: Model) -> "Segmentation":
        """The same segments with the names, notes and colours of their clear matches in an earlier model."""
        found = earlier.succession(self.assignment(confidence=False))
        return Segmentation(
            self.population, self.sweep, self.model.but(segments=found.carry(self.named)), found
        )

    def beside(self, earlier: Model) -> "Segmentation":
        """The same segments and names, compared with an earlier model's."""
        found = earlier.succession(self.assignment(confidence=False))
        return Segmentation(self.population, self.sweep, self.model, found)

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
