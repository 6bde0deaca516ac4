"""Two solutions side by side: their measures, their segments, and who goes where."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from segmentation.core import phrases
from segmentation.core.formats import COUNT, LIFT, SCORE, SHARE, TEXT, Format
from segmentation.core.notices import SegmentationError
from segmentation.core.weighted import crosstab
from segmentation.description.findings import VERDICTS
from segmentation.description.succession import matches_in
from segmentation.evaluation.agreement import ari
from segmentation.figures.profiles import MARKS, heat_table
from segmentation.figures.sections import Block, Output, Remark, section
from segmentation.figures.tables import Cell, cross_table, segment_cells, table
from segmentation.result import Segmentation

COMPARED_FEATURES = 8
COMPARED_LINES = 24


class _Measure(NamedTuple):
    title: str
    value: Any
    format: Format = TEXT


@dataclass(frozen=True, eq=False)
class Overlap:
    """One solution's rows by their segment in it and in another. Line and column 0 are those left out."""

    counts: np.ndarray
    masses: np.ndarray  # weighted, of the rows that both segment

    @property
    def agreement(self) -> float | None:
        return ari(self.masses) if self.masses.any() else None

    @property
    def is_same(self) -> bool:
        """Whether they group the rows alike, whatever their numbers."""
        held = self.counts > 0
        is_one_to_one = held.sum(axis=0).max() == held.sum(axis=1).max() == 1
        return bool(is_one_to_one and not held[0, 1:].any() and not held[1:, 0].any())


def compare(result: Segmentation, other: Segmentation, *more: Segmentation) -> pd.DataFrame:
    """One row for each solution: its sizes, stability, verdict and lift, and its agreement with the first.

    They may differ in k, features, filter and edits. `agreement` is the adjusted Rand index on the first
    one's rows that both segment, and blank if the other cannot place those.

    Examples
    --------
    >>> import segmentation as sg
    >>> from segmentation.data import sample_path
    >>> plain = sg.analyze(sample_path("phones"), ["price", "year"], "fraud").at(4)
    >>> sg.compare(plain, plain.merged([2, 4]))["k"].tolist()
    [4, 3]
    """
    solutions, rows = (result, other, *more), []
    if wrong := [type(given).__name__ for given in solutions if not isinstance(given, Segmentation)]:
        raise SegmentationError(f"compare takes results, not a {wrong[0]}; give each as analysis.at(k).")
    for solution in solutions:
        found = overlap(result, solution)
        values = {name: measure.value for name, measure in measures(solution).items()}
        rows.append(values | {"agreement": found and found.agreement})
    return pd.DataFrame(rows).astype(dict.fromkeys(("silhouette", "lift", "agreement"), float))


def measures(result: Segmentation) -> dict[str, _Measure]:
    check = result.label_check()
    lift = check.clusters[check.best].lift if check and check.is_mixed else None
    silhouette = result.evidence.silhouette().mean if result.k > 1 else None
    return {
        "k": _Measure("Segments", result.k, COUNT),
        "edits": _Measure("Edits", "; ".join(map(str, result.model.edits)) or None),
        "features": _Measure(
            "Features", result.recipe.features, Format(lambda f: phrases.listing(f, most=4))
        ),
        "where": _Measure("Filter", result.recipe.where),
        "rows": _Measure(f"{result.population.noun.capitalize()}s segmented", int(result.sizes.sum()), COUNT),
        "smallest_share": _Measure("Smallest segment", float(result.shares.min()), SHARE),
        "largest_share": _Measure("Largest segment", float(result.shares.max()), SHARE),
        "stability": _Measure("Stability (ARI)", result.resampling().stability, SCORE),
        "silhouette": _Measure("Silhouette", silhouette, SCORE),
        "verdict": _Measure("Verdict", result.verdict, Format(VERDICTS.__getitem__)),
        "label": _Measure("Label", result.recipe.label),
        "lift": _Measure("Lift of the best segment", lift, LIFT),
    }


def overlap(first: Segmentation, second: Segmentation) -> Overlap | None:
    """None if the second cannot place the first's rows, as when one is of customers and one of orders."""
    if (theirs := _segments_of_rows(first, second)) is None:
        return None
    own, shape = first.assignment(confidence=False).segment, (first.k + 1, second.k + 1)
    weights = first.prepared.for_every_row(first.prepared.weights, 0)
    return Overlap(crosstab(own, theirs, shape), crosstab(own, theirs, shape, weights=weights)[1:, 1:])


def _segments_of_rows(first: Segmentation, second: Segmentation) -> np.ndarray | None:
    ours, theirs = first.recipe.transactions, second.recipe.transactions
    if (ours and ours.customer) != (theirs and theirs.customer):
        return None
    with suppress(SegmentationError):
        source, placed = first.population.source, second.assignment(confidence=False)
        if second.population.source is not source:
            placed = second.model.place(second.model.rows_of(source))
        if not (ours and ours.customer):
            return placed.segment
        # Other settings may leave other customers.
        own, other = (rows.column(ours.customer).text for rows in (first.population.dataset, placed.dataset))
        return np.append(placed.segment, 0)[pd.Index(other).get_indexer(pd.Index(own))]
    return None


def finding(first: Segmentation, second: Segmentation, titles: Sequence[str]) -> str:
    found, (a, b) = overlap(first, second), (f'"{title}"' for title in titles)
    if found is None or found.agreement is None:
        text = f"{a} and {b} segment different rows."
    elif found.is_same:
        return f"{a} and {b} have the same segments."
    else:
        matched = len(matches_in(found.masses))
        alike = f"{phrases.count(matched, 'segment')} in common" if matched else "no segment in common"
        text = f"{a} and {b} have {alike}, and agree at ARI {phrases.score(found.agreement)}."
    ours, theirs, leads = measures(first), measures(second), dict[str, list[str]]()
    for name, words, margin in (("stability", "is more stable", 0.05), ("lift", "has the higher lift", 0.2)):
        x, y, spell = ours[name].value, theirs[name].value, ours[name].format.spell
        is_comparable = name != "lift" or _sought(first) == _sought(second)
        if is_comparable and x is not None and y is not None and abs(x - y) >= margin:
            lead = f"{words} ({spell(max(x, y))} against {spell(min(x, y))})"
            leads.setdefault(a if x > y else b, []).append(lead)
    said = [f"{who} {' and '.join(what)}." for who, what in leads.items()]
    return " ".join([text, *(said or ["They are about as stable."])])


def _sought(result: Segmentation) -> tuple[str, str] | None:
    label = result.population.label()
    return (label.column, label.classes[label.positive]) if label else None


@section("At a glance", outputs=Output.PAGE)
def at_a_glance(result: Segmentation, *, other: Segmentation, titles: Sequence[str]) -> Iterator[Block]:
    pairs = zip(measures(result).values(), measures(other).values(), strict=True)
    rows = (
        [Cell(a.title), Cell(a.value, a.format), Cell(b.value, b.format)]
        for a, b in pairs
        if a.value is not None or b.value is not None
    )
    yield table(["Measure", *titles], rows, text_columns=3, look="glance")
    ours, theirs = (each.recipe.features or () for each in (result, other))
    for title, own, others in ((titles[0], ours, theirs), (titles[1], theirs, ours)):
        if only := [name for name in own if name not in others]:
            yield Remark(f'Only "{title}" uses {phrases.listing(only)}.')
    made = [each.recipe.fit_key().derive for each in (result, other)]
    for name in sorted(name for name in made[0].keys() & made[1].keys() if made[0][name] != made[1][name]):
        yield Remark(f'"{name}" is {made[0][name]} in "{titles[0]}", and {made[1][name]} in "{titles[1]}".')
    if result.prepared.preparation != other.prepared.preparation:
        yield Remark("The silhouettes are measured on different features or scales, so do not rank by them.")


@section(
    "Who goes where",
    "The same rows under both solutions. Two segments count as one when each holds three quarters of the "
    "other. The adjusted Rand index (ARI) is 1 for the same segments and 0 for chance.",
    outputs=Output.PAGE,
)
def who_goes_where(result: Segmentation, *, other: Segmentation, titles: Sequence[str]) -> Iterator[Block]:
    if (found := overlap(result, other)) is None:
        return
    # Those left out come last, and only if the two differ on them.
    counts = np.roll(found.counts, -1, axis=(0, 1))
    down = segment_cells(result.named) + ([Cell("Left out")] if counts[-1, :-1].any() else [])
    across = segment_cells(other.named) + ([Cell("Left out")] if counts[:-1, -1].any() else [])
    yield cross_table(f"{titles[0]} ↓ {titles[1]} →", counts[: len(down), : len(across)], down, across)


@section("Segments", f"Stability is a segment's overlap with refits. {MARKS}", outputs=Output.PAGE)
def segments(result: Segmentation, *, columns: Sequence[str]) -> Iterator[Block]:
    """Sizes, stability, lift and profiles of one of the two."""
    known = result.population.variables("feature", "descriptor")
    lines = [line for name in columns if name in known for line in result.profile(name)]
    found, check = heat_table(result, lines[:COMPARED_LINES], with_sizes=True), result.label_check()
    more = [
        ("Share", [*result.shares, 1.0], SHARE),
        ("Stability", [*result.resampling().jaccard, None], SCORE),
    ]
    if check and check.is_mixed:
        more.append(
            (f"Lift for {check.label.column}", [*(score.lift for score in check.clusters), 1.0], LIFT)
        )
    added = ([Cell(title), *(Cell(value, form) for value in values)] for title, values, form in more)
    yield table(found.header, [found.rows[0], *added, *found.rows[1:]], look=found.look)


def telling_columns(first: Segmentation, second: Segmentation) -> list[str]:
    """The features that do most to separate the segments of either."""
    shares = [pair for each in (first, second) for pair in each.separation().items()]
    return list(dict.fromkeys(name for name, _ in sorted(shares, key=lambda p: -p[1])))[:COMPARED_FEATURES]
