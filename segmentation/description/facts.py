"""What is known of a population's segments, beside the table's columns. Clusters count from 0."""

from dataclasses import replace

import numpy as np

from segmentation.core import progress, weighted
from segmentation.core.lazy import Lazy, once
from segmentation.core.notices import Notice
from segmentation.description import answers, checks, findings, outcomes, peers, portraits
from segmentation.description.names import cited_columns, name_segments
from segmentation.description.peers import Peers
from segmentation.description.profiles import Profile, profile
from segmentation.description.rules import Rule, find_rules
from segmentation.description.succession import Segment, Succession
from segmentation.description.worth import Worth, measure_worth
from segmentation.evaluation.baseline import ColumnRule, column_rule
from segmentation.evaluation.labels import LabelCheck, Score
from segmentation.evaluation.resampling import Resampling, confidence
from segmentation.evaluation.restarts import Restarts
from segmentation.evaluation.sweep import Sweep
from segmentation.evaluation.unusual import Unusual, find_unusual, most_typical
from segmentation.features.assignment import Assignment
from segmentation.features.partition import Partition
from segmentation.features.population import Population
from segmentation.features.roles import RoleName

TOPICS = ("segments", "verdict", "k", "stability", "restarts", "label", "peers", "moves")


class Facts(Lazy):
    """The base of `Segmentation`. No `once` result depends on names or flags, so all copies share them."""

    def __init__(
        self,
        population: Population,
        sweep: Sweep,
        partition: Partition,
        named: tuple[Segment, ...],
        succession: Succession | None,
    ) -> None:
        super().__init__(shared=population.remember(partition, Lazy))
        self.population, self.recipe, self.prepared = population, population.recipe, population.prepared()
        self.sweep, self.evidence, self.k = sweep, sweep.evidence(partition), partition.k
        self.named, self.names, self.succession = named, [segment.name for segment in named], succession
        self._census = population.census(partition) if population.all_rows else None
        counted = self._census or self.evidence
        self.sizes, self.inertia = counted.sizes, counted.inertia
        self.shares = weighted.shares(counted.masses)

    @once
    def members(self) -> list[np.ndarray]:
        """Each cluster's input rows, ascending."""
        order = np.argsort(self.prepared.spread(self.evidence.labels, self.k), kind="stable")
        return np.split(order, np.cumsum(self.evidence.sizes))[:-1]

    def centroids(self) -> dict[str, np.ndarray]:
        """The centres in original units, for each feature that is a number."""
        spans, scales = self.prepared.preparation.spans, self.prepared.preparation.scales
        ordered = (name for name in self.recipe.features or () if name in scales)
        return {name: scales[name].original(self.evidence.centres[:, spans[name].start]) for name in ordered}

    def separation(self) -> dict[str, float]:
        """Each feature's share of the variance between segments, largest first."""
        between = self.prepared.preparation.by_feature(self.evidence.between())
        shares = zip(self.prepared.preparation.spans, (between / (between.sum() or 1)).tolist(), strict=True)
        return dict(sorted(shares, key=lambda pair: -pair[1]))

    @once
    def profile(self, column: str) -> list[Profile]:
        progress.report("Profiling the segments")
        comparisons = self.k * len(self.population.roles)
        variable, weights = self.population.variable(column), self.population.weights
        return profile(variable, self.members(), comparisons=comparisons, weights=weights)

    def profiles_of(self, *roles: RoleName) -> list[Profile]:
        return [line for column in self.population.variables(*roles) for line in self.profile(column)]

    def descriptions(self) -> list[str]:
        """One or two sentences on each segment."""
        features, others, noun = (
            self.profiles_of("feature"),
            self.profiles_of("descriptor"),
            self.population.noun,
        )
        return [
            portraits.describe(c, int(self.sizes[c]), self.shares[c], features, others, noun)
            for c in range(self.k)
        ]

    @once
    def cited(self) -> list[list[frozenset[str]]]:
        """The columns behind each trait of each automatic name."""
        return cited_columns(self.evidence, self.population.variables("feature"))

    @once
    def worth(self) -> Worth | None:
        """Each cluster's part of the recipe's `total`, or of the spend or price that the table has."""
        return measure_worth(self.population, self.members(), self._census)

    @once
    def rules(self) -> list[Rule]:
        return find_rules(self.evidence, list(self.population.variables("feature").values()))

    @once
    def typical_rows(self) -> list[np.ndarray]:
        return most_typical(self.prepared, self.evidence.partition)

    @once
    def unusual_rows(self) -> Unusual:
        progress.report("Looking for unusual rows")
        return find_unusual(self.prepared, self.evidence.partition, self.population.variables("feature"))

    def resampling(self) -> Resampling:
        progress.report("Refitting on resampled rows")
        return self.evidence.resampling(self.recipe.resampling)

    def restarts(self, init: str | None = None) -> Restarts:
        """By default, those of the recipe's own kind of start."""
        return self.sweep.restarts(self.evidence, init or self.recipe.init)

    def names_at(self, k: int) -> list[str]:
        """The automatic names of another k."""
        return name_segments(self.sweep.at(k), self.population.variables("feature"))

    def assignment(self, *, confidence: bool = True) -> Assignment:
        return replace(self._assignment(confidence), names=self.names)

    @once
    def _assignment(self, with_confidence: bool) -> Assignment:
        evidence, method = self.evidence, self.recipe.resampling
        if not with_confidence:
            dataset, partition = self.population.dataset, evidence.partition
            return Assignment.of(
                dataset, self.prepared, evidence.labels, (), self.recipe, partition=partition
            )

        def measure(X: np.ndarray) -> np.ndarray:
            return confidence(X, evidence.partition.assign(X), evidence.resampling(method))

        found = self.prepared.for_every_row(evidence.confidence(method), 0, find=measure)
        return replace(self._assignment(False), confidence=found)

    @once
    def label_check(self) -> LabelCheck | None:
        if (label := self.population.label()) is None:
            return None
        if self._census and self._census.outcomes:
            return LabelCheck(*self._census.outcomes, self.recipe.seed)
        return LabelCheck.of(label, self.evidence.labels, self.k, self.recipe.seed)

    @once
    def lift_by_k(self) -> dict[int, Score]:
        """The best segment's score at each k of the sweep."""
        if (label := self.population.label()) is None:
            return {}
        scores = {}
        for k in self.sweep.ks[1:]:
            progress.report(f"Checking the label at k = {k}", k / len(self.sweep.ks))
            check = LabelCheck.of(label, self.sweep.at(k).labels, k, self.recipe.seed)
            scores[k] = check.clusters[check.best]
        return scores

    def column_rule(self) -> ColumnRule | None:
        """The same at every k."""
        return column_rule(self.population)

    def label_among(self, rows: np.ndarray) -> Score | None:
        """How the label would be caught by flagging these input rows."""
        if (label := self.population.label()) is None:
            return None
        others, chosen = label.sums(np.isin(self.prepared.index, rows), 2).sum(axis=0)
        return Score.of(chosen, chosen + others)

    def flagged_clusters(self) -> list[int]:
        """Those that are scored against the label."""
        return sorted(check.best_flagged()) if (check := self.label_check()) else []

    def peers(self) -> Peers | None:
        """For the recipe's value, if it names one."""
        return peers.find(self.population, self.recipe.peers) if self.recipe.peers else None

    def _peers_finding(self) -> str | None:
        if (found := self.peers()) is None:
            return None
        text, check = found.finding(self.population.noun), self.label_check()
        if not (check and check.is_mixed and (listed := self.label_among(found.suspects))):
            return text
        segments = check.score(self.flagged_clusters()) if self.k > 1 else None
        return f"{text} {peers.against_label(listed, segments, outcomes.positives(check.label))}"

    def finding(self, topic: str) -> str | None:
        """The plain answer on one of `TOPICS`, or on "profiles", "opinions" or "unusual"."""
        match topic:
            case "segments":
                return findings.headline(
                    self.population, self.names, self.sizes, self.separation(), self.worth()
                )
            case "profiles":
                return (
                    findings.drivers(self.population, self.separation())
                    if self.k > 1
                    else self.finding("segments")
                )
            case "opinions":
                return findings.opinions(self.evidence.ward(), self.evidence.dbscan())
            case "unusual":
                found = self.unusual_rows()
                return findings.unusual(found, self.label_among(found.rows), self.population.label())
            case "k":
                return findings.choice(self.sweep.candidates(), self.sweep.suggestion())
            case "verdict":
                return findings.verdict(self.evidence.verdict(), self.names)
            case "stability":
                return findings.stability(self.resampling(), self.names)
            case "restarts":
                return findings.restarts(self.restarts())
            case "label":
                check = self.label_check()
                return (
                    outcomes.label(check, self.column_rule(), self.names, self.population.noun)
                    if check
                    else None
                )
            case "peers":
                return self._peers_finding()
            case "moves":
                return self.succession.finding() if self.succession else None
        raise ValueError(f"There is no finding on {topic!r}.")

    def findings(self) -> dict[str, str]:
        return {topic: text for topic in TOPICS if (text := self.finding(topic))}

    def notices(self, *topics: str) -> list[Notice]:
        """Everything worth a warning, from reading the file to second opinions; or only on these topics."""
        found = {
            "data": lambda: checks.of_population(self.population),
            "output": lambda: checks.of_output(self.population.dataset),
            "segments": lambda: [
                *checks.of_segments(self.separation(), self.sizes, self.names),
                *answers.of_scale_use(self.evidence),
            ],
            "k": lambda: checks.of_sweep(self.sweep.candidates(), self.sweep.suggestion(), self.recipe.k_max),
            "samples": lambda: checks.of_estimates(self.evidence),
            "shapes": lambda: checks.of_shapes(self.evidence.dbscan()),
            "label": lambda: checks.of_label(self.label_check()),
        }
        # This one bears on no decision but that of k.
        asked = found | {
            "indices": lambda: checks.of_indices(self.sweep.candidates(), self.sweep.suggestion())
        }
        return [notice for topic in topics or found for notice in asked[topic]()]
