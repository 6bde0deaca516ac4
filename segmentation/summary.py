"""A result as plain tables and JSON values."""

from collections.abc import Collection
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from segmentation.core import phrases
from segmentation.evaluation import choosing
from segmentation.evaluation.labels import Score
from segmentation.evaluation.opinions import NOISE
from segmentation.evaluation.resampling import band
from segmentation.features.assignment import added_stem, check_segment

if TYPE_CHECKING:
    from segmentation.result import Segmentation


def as_json(result: "Segmentation", flagged: Collection[int] | None) -> dict[str, Any]:
    analysis, evidence, solution = result.analysis, result.evidence, result.solution
    sweep, verdict = evidence.sweep.candidates(), solution.verdict()
    elbow = choosing.elbow([row.inertia for row in sweep])
    restarts = evidence.sweep.restarts(solution, evidence.sweep.init)
    return {
        "rows_read": evidence.rows_read,
        "rows_segmented": int(evidence.sizes.sum()),
        "features": list(analysis.recipe.features or ()),
        "k": result.k,
        "inertia": evidence.inertia,
        "silhouette": solution.silhouette().mean if result.k > 1 else None,
        "verdict": verdict.answer,
        "verdict_evidence": {
            "stability": verdict.stability,
            "borders": [
                {"segments": [b.a + 1, b.b + 1], "valley": b.valley, "standard_errors": b.sureness}
                for b in verdict.borders
            ],
        },
        "suggested_k": analysis.suggested_k,
        "runners_up": list(evidence.sweep.suggestion().runners_up),
        "elbow": elbow and asdict(elbow),
        "sweep": [asdict(row) for row in sweep],
        "segments": _segments(result),
        "separation": evidence.separation(),
        "restarts": {
            "inertias": [ending.restart.inertia for ending in restarts.endings],
            "solutions": restarts.solutions,
            "reached_best": restarts.reached_best,
            "agreement": restarts.agreement,
        },
        "label": _label(result, flagged),
        "second_opinions": _opinions(result),
        "columns": analysis.columns.to_dict("records"),
        "findings": result.findings(),
        "notices": [notice.as_json() for notice in result.notices()],
    }


def _segments(result: "Segmentation") -> list[dict[str, Any]]:
    evidence, sizes = result.evidence, result.evidence.sizes
    centroids, jaccard, descriptions = (
        evidence.centroids(),
        evidence.resampling().jaccard,
        result.descriptions(),
    )
    stands_apart = result.solution.verdict().stands_apart
    return [
        {
            "segment": c + 1,
            "name": segment.name,
            "size": int(sizes[c]),
            "share": float(sizes[c] / sizes.sum()),
            "stability": float(jaccard[c]),
            "stands_apart": stands_apart[c],
            "centre": {name: float(values[c]) for name, values in centroids.items()},
            "description": descriptions[c],
            "note": segment.note,
        }
        for c, segment in enumerate(result.model.segments)
    ]


def _score(score: Score) -> dict[str, Any]:
    return {name: getattr(score, name) for name in ("precision", "recall", "f1", "lift", "error")}


def _opinions(result: "Segmentation") -> dict[str, Any]:
    ward, dbscan = result.solution.ward(), result.solution.dbscan()
    return {
        "rows": int(ward.rows.size),
        "ward_ari": ward.ari,
        "dbscan_ari": dbscan.ari,
        "dbscan_groups": int(dbscan.groups.max()) + 1,
        "dbscan_noise": float(np.mean(dbscan.groups == NOISE)),
    }


def _label(result: "Segmentation", segments: Collection[int] | None) -> dict[str, Any] | None:
    check, rule = result.evidence.label_check(), result.evidence.column_rule()
    if check is None or rule is None:
        return None
    for segment in segments or ():
        check_segment(segment, result.k)
    flagged = sorted({segment - 1 for segment in segments}) if segments else check.best_flagged()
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


def segment_table(result: "Segmentation") -> pd.DataFrame:
    evidence = result.evidence
    table = pd.DataFrame(_segments(result)).drop(columns="centre")
    words = table[["description", "note"]]
    columns: dict[str, Any] = dict(table.drop(columns=list(words)).items())
    columns["stability_band"] = [band(value) for value in table["stability"]]
    if (totals := evidence.totals()) is not None:
        name = evidence.study.recipe.total
        columns |= {f"{name} (total)": totals, f"{name} (share of total)": totals / (totals.sum() or np.nan)}
    columns |= {f"{name} (centre)": values for name, values in evidence.centroids().items()}
    for line in evidence.profiles(descriptors=False):
        what = f"share {line.level or 'yes'}" if line.is_share else "median"
        columns[f"{line.variable.name} ({what})"] = line.typical[:-1]
    if check := evidence.label_check():
        columns |= {key: [getattr(s, key) for s in check.clusters] for key in ("precision", "recall", "lift")}
    rules = evidence.rules()
    columns["rule"] = [rule.text for rule in rules]
    columns["rule_precision"] = [rule.precision for rule in rules]
    columns["rule_coverage"] = [rule.coverage for rule in rules]
    return pd.DataFrame(columns | dict(words.items()))


def profile_table(result: "Segmentation") -> pd.DataFrame:
    """For a category or a yes/no column, `mean` is the share of the level."""
    rows = []
    for line in result.evidence.profiles():
        level = line.level or ("yes" if line.is_share else None)
        for c, name in enumerate(result.names):
            quartiles = [np.nan] * 3 if line.quantiles is None else line.quantiles[c, 1:4]
            rows.append(
                (
                    c + 1,
                    name,
                    line.variable.name,
                    level,
                    line.count[c],
                    line.mean[c],
                    *quartiles,
                    line.marked[c],
                )
            )
    names = ["segment", "name", "column", "level", "count", "mean", "q1", "median", "q3", "stands_out"]
    return pd.DataFrame(rows, columns=names)


def unusual_table(result: "Segmentation") -> pd.DataFrame:
    found = result.evidence.unusual()
    rows = result.assignment(confidence=False).frame().iloc[found.rows]
    stem = added_stem(list(result.analysis.dataset.columns))
    return rows.assign(**{f"{stem}_distance": found.distance, f"{stem}_unusual_in": found.feature})


def brief_table(result: "Segmentation") -> pd.DataFrame:
    """Sizes and typical values as text, for a terminal or a notebook."""
    sizes = result.evidence.sizes
    columns = [
        ("Segment", [f"{c} {name}" for c, name in enumerate(result.names, 1)]),
        ("Rows", [f"{size:,}" for size in sizes]),
        ("Share", [phrases.percent(size / sizes.sum()) for size in sizes]),
    ]
    for name in list(result.evidence.separation())[:4]:
        for line in result.evidence.profile(name)[:1]:
            columns.append((line.title, [line.format(value) for value in line.typical[:-1]]))
    if check := result.evidence.label_check():
        columns.append((f"{check.label.column} rate", [phrases.percent(s.precision) for s in check.clusters]))
    return pd.DataFrame([values for _, values in columns], index=[title for title, _ in columns]).T
