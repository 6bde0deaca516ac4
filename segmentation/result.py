"""The segments at one k, with their names: what every front end shows and exports."""

from collections.abc import Collection
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from segmentation import summary
from segmentation.core import phrases
from segmentation.core.notices import Notice
from segmentation.description import checks, findings, portraits
from segmentation.evidence import Evidence
from segmentation.features.assignment import Assignment
from segmentation.model import Model
from segmentation.succession import Succession, trace

if TYPE_CHECKING:
    from segmentation.analysis import Analysis


class Segmentation:
    """The result of `Analysis.at`. Never changed: `renamed`, `noted` and `following` give a new one.

    Examples
    --------
    >>> import segmentation as sg
    >>> from segmentation.data import sample_path
    >>> result = sg.analyze(sample_path("phones"), ["price", "year"]).at(3).renamed(1, "Mainstream")
    >>> result.summary()["segments"][0]["name"]
    'Mainstream'
    """

    def __init__(
        self, analysis: "Analysis", evidence: Evidence, model: Model, succession: Succession | None = None
    ) -> None:
        self.analysis, self.evidence, self.model, self.succession = analysis, evidence, model, succession
        self.solution, self.k, self.names = evidence.solution, model.k, model.names

    @property
    def rows(self) -> pd.DataFrame:
        """Every input row, in order, with its segment, name, confidence and a note."""
        return self.analysis.rows_of(self)

    @property
    def segments(self) -> pd.DataFrame:
        """One row a segment, in original units."""
        return summary.segment_table(self)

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
        return self.solution.verdict().answer

    def summary(self, *, flagged: Collection[int] | None = None) -> dict[str, Any]:
        """The figures, findings and notices as plain JSON values.

        `flagged` are the segments (from 1) to score against the label; by default, those with the best F1.
        """
        return summary.as_json(self, flagged)

    def renamed(self, segment: int, name: str) -> "Segmentation":
        """The same segments, with a name of your own for one (counted from 1)."""
        return Segmentation(self.analysis, self.evidence, self.model.renamed(segment, name), self.succession)

    def noted(self, segment: int, note: str) -> "Segmentation":
        """The same segments, with a note on one (counted from 1)."""
        return Segmentation(self.analysis, self.evidence, self.model.noted(segment, note), self.succession)

    def following(self, earlier: Model) -> "Segmentation":
        """The same segments with the names, notes and colours of their clear matches in an earlier model."""
        succession = self.compared_with(earlier)
        return Segmentation(self.analysis, self.evidence, succession.carry(self.model), succession)

    def compared_with(self, earlier: Model) -> Succession:
        """Who moved between an earlier model's segments and these."""
        return trace(earlier, self.assignment(confidence=False), self.model.preparation)

    def assignment(self, *, confidence: bool = True) -> Assignment:
        return replace(self.evidence.assignment(confidence), names=self.names)

    def descriptions(self) -> list[str]:
        """One or two sentences on each segment."""
        features, others = self.evidence.profiles(descriptors=False), self.evidence.profiles(features=False)
        return [
            portraits.describe(c, self.evidence.sizes, features, others, self.evidence.study.noun)
            for c in range(self.k)
        ]

    def finding(self, topic: str) -> str | None:
        """The plain answer on "segments", "k", "verdict", "stability", "restarts", "label" or "moves"."""
        evidence, solution = self.evidence, self.solution
        match topic:
            case "segments":
                features = evidence.study.variables("feature")
                shares = {features[name].spoken: share for name, share in evidence.separation().items()}
                return findings.segments(self.names, evidence.sizes, shares, evidence.study.noun)
            case "k":
                return self.analysis.finding()
            case "verdict":
                return findings.verdict(solution.verdict(), self.names)
            case "stability":
                return findings.stability(evidence.resampling(), self.names)
            case "restarts":
                return findings.restarts(evidence.sweep.restarts(solution, evidence.sweep.init))
            case "label":
                check = evidence.label_check()
                return findings.label(check, evidence.column_rule(), self.names) if check else None
            case "moves":
                return self.succession.finding() if self.succession else None
        raise ValueError(f"There is no finding on {topic!r}.")

    def findings(self) -> dict[str, str]:
        topics = ("segments", "verdict", "k", "stability", "restarts", "label", "moves")
        return {topic: text for topic in topics if (text := self.finding(topic))}

    def segment_notices(self) -> list[Notice]:
        """On what drives the segments. Quick, unlike `notices`."""
        return checks.of_segments(self.evidence.separation(), self.evidence.sizes, self.names)

    def notices(self) -> list[Notice]:
        """Everything worth a warning, from reading the file to second opinions."""
        sweep = self.evidence.sweep
        return [
            *self.analysis.notices(),
            *checks.of_output(self.analysis.dataset),
            *self.segment_notices(),
            *checks.of_sweep(sweep.candidates(), sweep.suggestion(), self.analysis.recipe.k_max),
            *checks.of_estimates(self.solution),
            *checks.of_shapes(self.solution.dbscan()),
            *checks.of_label(self.evidence.label_check()),
        ]

    def __repr__(self) -> str:
        return f"<Segmentation: {phrases.listing(map(repr, self.names), most=10)}>"

    def _repr_html_(self) -> str:
        said = [self.finding(topic) for topic in ("segments", "verdict", "label")]
        table = summary.brief_table(self).to_html(index=False, border=0)
        return "".join(f"<p>{escape(text)}</p>" for text in said if text) + table
