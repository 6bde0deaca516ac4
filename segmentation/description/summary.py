"""A result as plain tables and JSON values."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from segmentation.core.formats import COUNT, LIFT, SCORE, SHARE, TEXT, YES_NO, Format, amounts
from segmentation.description import crosstabs, outcomes
from segmentation.description.facts import Facts
from segmentation.evaluation import choosing
from segmentation.evaluation.labels import Score
from segmentation.evaluation.opinions import NOISE
from segmentation.evaluation.resampling import band
from segmentation.features.assignment import added_stem
from segmentation.features.population import Population


class BySegment(NamedTuple):
    """A column of a table that has one row a segment."""

    title: str
    format: Format
    values: Any


def as_json(result: Facts, flagged: Sequence[int]) -> dict[str, Any]:
    sweep, suggestion, verdict = (
        result.sweep.candidates(),
        result.sweep.suggestion(),
        result.evidence.verdict(),
    )
    elbow, restarts = choosing.elbow([row.inertia for row in sweep]), result.restarts()
    borders = [
        {"segments": [b.a + 1, b.b + 1], "valley": b.valley, "standard_errors": b.sureness}
        for b in verdict.borders
    ]
    return {
        "rows_read": result.population.n_rows,
        "rows_segmented": int(result.sizes.sum()),
        "row_weight": result.population.weighting.column,
        "effective_n": result.population.counted().effective_n if result.recipe.row_weight else None,
        "features": list(result.recipe.features or ()),
        "k": result.k,
        "fitted_k": len(result.evidence.partition.fitted),
        "edits": [str(edit) for edit in result.evidence.partition.edits],
        "inertia": result.inertia,
        "silhouette": result.evidence.silhouette().mean if result.k > 1 else None,
        "verdict": verdict.answer,
        "verdict_evidence": {"stability": verdict.stability, "borders": borders},
        "suggested_k": suggestion.k,
        "runners_up": list(suggestion.runners_up),
        "elbow": elbow and asdict(elbow),
        "sweep": [asdict(row) for row in sweep],
        "segments": _segments(result),
        "separation": result.separation(),
        "crosstabs": crosstabs.as_json(crosstabs.crossed(result)),
        "restarts": {
            "inertias": [ending.restart.inertia for ending in restarts.endings],
            "solutions": restarts.solutions,
            "reached_best": restarts.reached_best,
            "agreement": restarts.agreement,
        },
        "label": _label(result, flagged),
        "peers": _peers(result),
        "second_opinions": _opinions(result),
        "columns": column_table(result.population).to_dict("records"),
        "findings": result.findings(),
        "notices": [notice.as_json() for notice in result.notices()],
    }


def _segments(result: Facts) -> list[dict[str, Any]]:
    centroids, jaccard, descriptions = result.centroids(), result.resampling().jaccard, result.descriptions()
    stands_apart = result.evidence.verdict().stands_apart
    return [
        {
            "segment": c + 1,
            "name": segment.name,
            "size": int(result.sizes[c]),
            "share": float(result.shares[c]),
            "stability": float(jaccard[c]),
            "stands_apart": stands_apart[c],
            "centre": {name: float(values[c]) for name, values in centroids.items()},
            "description": descriptions[c],
            "note": segment.note,
        }
        for c, segment in enumerate(result.named)
    ]


def _score(score: Score) -> dict[str, Any]:
    return {name: getattr(score, name) for name in ("precision", "recall", "f1", "lift", "error")}


def _peers(result: Facts) -> dict[str, Any] | None:
    if (found := result.peers()) is None:
        return None
    caught = result.label_among(found.suspects)
    return {
        "column": found.variable.name,
        "expected_from": found.used,
        "limit": found.limit,
        "suspects": int(found.suspects.size),
        "label": caught and _score(caught),
    }


def _opinions(result: Facts) -> dict[str, Any]:
    ward, dbscan = result.evidence.ward(), result.evidence.dbscan()
    return {
        "rows": int(ward.rows.size),
        "ward_ari": ward.ari,
        "dbscan_ari": dbscan.ari,
        "dbscan_groups": int(dbscan.groups.max()) + 1,
        "dbscan_noise": float(np.mean(dbscan.groups == NOISE)),
    }


def _label(result: Facts, flagged: Sequence[int]) -> dict[str, Any] | None:
    check, rule = result.label_check(), result.column_rule()
    if check is None or rule is None:
        return None
    together = check.score(flagged)
    confusion = {name: getattr(together, name) for name in ("caught", "false_alarms", "missed", "cleared")}
    return {
        "column": check.label.column,
        "positive": check.label.classes[check.label.positive],
        "rows": check.rows,
        "rows_without_label": check.label.unlabelled,
        "base_rate": check.base_rate,
        "ari": check.ari,
        "p_value": check.p_value,
        "telling": check.is_telling,
        "segments": [
            {
                "segment": c,
                "positives": s.caught,
                **_score(s),
                "precision_interval": list(s.precision_interval),
            }
            for c, s in enumerate(check.clusters, 1)
        ],
        "flagged": {"segments": sorted(c + 1 for c in flagged), **_score(together), "confusion": confusion},
        "cross_validated": _score(check.cross_validated_like(flagged)),
        "baselines": {
            "random": _score(together.at_random()),
            "nobody": _score(check.score([])),
            "single_column": {"rule": rule.text, **_score(rule.score)},
        },
    }


def column_table(population: Population) -> pd.DataFrame:
    columns = population.dataset.columns
    kinds = {name: c.kind for name, c in columns.items()} | dict.fromkeys(
        population.questionnaire.orders, "ordered"
    )
    rows = [(name, kinds[name], role.name, role.reason) for name, role in population.roles.items()]
    return pd.DataFrame(rows, columns=["column", "kind", "role", "reason"])


def segment_columns(result: Facts) -> Iterator[BySegment]:
    """Those of segments.csv."""
    jaccard, rules = result.resampling().jaccard, result.rules()
    yield BySegment("segment", COUNT, np.arange(1, result.k + 1))
    yield BySegment("name", TEXT, result.names)
    yield BySegment("size", COUNT, result.sizes)
    yield BySegment("share", SHARE, result.shares)
    yield BySegment("stability", SCORE, jaccard)
    yield BySegment("stands_apart", YES_NO, result.evidence.verdict().stands_apart)
    yield BySegment("stability_band", TEXT, [band(value) for value in jaccard])
    if worth := result.worth():
        yield BySegment(f"{worth.title} (total)", amounts(worth.totals), worth.totals)
        yield BySegment(f"{worth.title} (share of total)", SHARE, worth.shares)
    for name, values in result.centroids().items():
        is_year = result.population.variable(name).is_year
        yield BySegment(f"{name} (centre)", amounts(values, is_year=is_year), values)
    for line in result.profiles_of("feature"):
        what = f"share {line.level or 'yes'}" if line.is_share else "median"
        yield BySegment(f"{line.variable.name} ({what})", line.format_of(line.typical), line.typical[:-1])
    if check := result.label_check():
        for name, form in (("precision", SHARE), ("recall", SHARE), ("lift", LIFT)):
            yield BySegment(name, form, [getattr(score, name) for score in check.clusters])
    yield BySegment("rule", TEXT, [rule.text for rule in rules])
    yield BySegment("rule_precision", SHARE, [rule.precision for rule in rules])
    yield BySegment("rule_coverage", SHARE, [rule.coverage for rule in rules])
    yield BySegment("description", TEXT, result.descriptions())
    yield BySegment("note", TEXT, [segment.note for segment in result.named])


def profile_table(result: Facts) -> pd.DataFrame:
    """For a category or a yes/no column, `mean` is the share of the level."""
    rows = []
    for line in result.profiles_of("feature", "descriptor"):
        level = line.level or ("yes" if line.is_share else None)
        for c, name in enumerate(result.names):
            quartiles = [np.nan] * 3 if line.quantiles is None else line.quantiles[c, 1:4]
            figures = line.count[c], line.mean[c], *quartiles, line.marked[c]
            rows.append((c + 1, name, line.variable.name, level, *figures))
    names = ["segment", "name", "column", "level", "count", "mean", "q1", "median", "q3", "stands_out"]
    return pd.DataFrame(rows, columns=names)


def unusual_table(result: Facts) -> pd.DataFrame:
    found = result.unusual_rows()
    rows = result.assignment(confidence=False).frame().iloc[found.rows]
    stem = added_stem(list(result.population.dataset.columns))
    return rows.assign(**{f"{stem}_distance": found.distance, f"{stem}_unusual_in": found.feature})


def brief_columns(result: Facts) -> list[BySegment]:
    """Sizes and typical values, for a terminal or a notebook."""
    columns = [
        BySegment("Segment", TEXT, [f"{c} {name}" for c, name in enumerate(result.names, 1)]),
        BySegment("Rows", COUNT, result.sizes),
        BySegment("Share", SHARE, result.shares),
    ]
    if (worth := result.worth()) and worth.is_shared_out:
        columns.append(BySegment(worth.heading, SHARE, worth.shares))
    for name in list(result.separation())[: 3 if worth else 4]:
        for line in result.profile(name)[:1]:
            columns.append(BySegment(line.title, line.format_of(line.typical), line.typical[:-1]))
    if check := result.label_check():
        columns.append(
            BySegment(outcomes.rate_title(check.label), SHARE, [s.precision for s in check.clusters])
        )
    return columns
