"""Lists of input rows that are worth a look, with the columns that say why."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from segmentation.evaluation.opinions import NOISE
from segmentation.evaluation.resampling import BORDERLINE
from segmentation.features.assignment import Assignment, row_notes
from segmentation.features.population import Population
from segmentation.figures import restarts
from segmentation.result import Segmentation
from segmentation.tables import Dataset
from segmentation.tables.reshaping import not_aside

GUIDES = {
    "assigned": "Confidence is the share of refits on resampled rows that keep the row in its segment.",
    "borderline": f"Rows that under {BORDERLINE:.0%} of refits keep in their segment, least certain first.",
    "typical": "The five rows nearest each segment's centre.",
    "unusual": "Distance is from the nearest centre, before capping, as a multiple of the typical row's.",
}


@dataclass(frozen=True, eq=False)
class RowList:
    """Some `rows` of a dataset, in order. `lead` and `trail` have a value for every row of the dataset.

    The dataset's columns stand between them, those of `first` ahead of the others.
    """

    dataset: Dataset
    rows: np.ndarray
    lead: dict[str, pa.Array] = field(default_factory=dict)
    first: tuple[str, ...] = ()
    trail: dict[str, pa.Array] = field(default_factory=dict)

    def numbers(self) -> tuple[str, np.ndarray]:
        """A title, and each row's number. Customers summed from transactions have no row in the file."""
        is_counted = self.dataset.sheet_rows is None and self.dataset.layout.format == "frame"
        return "No." if is_counted else "Row", self.dataset.row_numbers


def checked(population: Population, which: str) -> RowList:
    """ "all" rows, those "kept" by the filter, with "unreadable" cells, "skipped", or of `Prepared.rows`."""
    dataset = population.dataset
    if which == "skipped":
        return _skipped(population.source, dataset.skipped)
    if which in ("all", "kept"):
        # Beyond the last column, what the analyst has just derived would be out of sight.
        first = next(iter(dataset.columns)), *(n for n in population.recipe.derive if n in dataset.columns)
        rows = np.arange(dataset.n_rows) if which == "all" else np.flatnonzero(not_aside(dataset))
        return RowList(dataset, rows, first=first)
    if which == "unreadable":
        return RowList(dataset, np.unique(np.concatenate([c.unreadable for c in dataset.columns.values()])))
    prepared = population.prepared()
    return RowList(dataset, prepared.rows(which), {"Note": row_notes(prepared)})


def _skipped(source: Dataset, by_reason: dict[str, np.ndarray]) -> RowList:
    """Each with the first reason that applies to it."""
    reason = np.zeros(source.n_rows, np.int8)
    for number, rows in reversed(list(enumerate(by_reason.values(), 1))):
        reason[rows] = number
    notes = pa.DictionaryArray.from_arrays(reason, ["", *by_reason])
    return RowList(source, np.flatnonzero(reason), {"Note": notes})


def with_segments(assignment: Assignment, rows: np.ndarray | None = None) -> RowList:
    """These rows or all, with their features first, between their segments and any notes on them."""
    dataset, left_out = assignment.dataset, assignment.segment == 0
    lead = {"Segment": pa.array(assignment.segment, mask=left_out), "Name": _names(assignment)}
    if assignment.confidence is not None:
        lead["Confidence, %"] = pa.array((100 * assignment.confidence + 0.5).astype(np.int8), mask=left_out)
    notes = {"Note": assignment.notes} if assignment.notes.null_count < left_out.size else {}
    first = (next(iter(dataset.columns)), *(assignment.recipe.features or ()))
    return RowList(dataset, np.arange(dataset.n_rows) if rows is None else rows, lead, first, notes)


def borderline(result: Segmentation) -> RowList:
    """Least certain first."""
    confidence = result.evidence.confidence(result.recipe.resampling)
    wavering = np.flatnonzero(confidence < BORDERLINE)
    rows = result.prepared.index[wavering]
    return with_segments(result.assignment(), rows[np.lexsort((rows, confidence[wavering]))])


def typical(result: Segmentation) -> RowList:
    return _named(result, np.concatenate(result.typical_rows()))


def noise(result: Segmentation) -> RowList:
    dbscan = result.evidence.dbscan()
    return _named(result, np.sort(result.prepared.index[dbscan.rows[dbscan.groups == NOISE]]))


def unusual(result: Segmentation) -> RowList:
    found = result.unusual_rows()
    place = np.full(result.prepared.n_rows, -1)
    place[found.rows] = np.arange(found.rows.size)
    columns = {
        "Distance": pa.array(found.distance.round(1)),
        "Unusual in": pa.array(found.feature, pa.string()),
        "Capped": pa.array(np.where(found.is_capped, "yes", "no")),
    }
    at = pa.array(place, mask=place < 0)
    return _named(result, found.rows, {title: values.take(at) for title, values in columns.items()})


def moved(result: Segmentation, restart: int) -> RowList:
    """Those that a restart has in another segment than the best."""
    prepared, own, other = result.prepared, result.evidence.labels, restarts.labels_of(result, restart)
    lead = {
        title: pa.array(result.names).take(prepared.spread(labels, 0))
        for title, labels in (("In the best", own), ("In this restart, nearest to", other))
    }
    return RowList(result.population.dataset, np.sort(prepared.index[own != other]), lead)


def _named(result: Segmentation, rows: np.ndarray, lead: dict[str, pa.Array] | None = None) -> RowList:
    assignment = result.assignment(confidence=False)
    return RowList(assignment.dataset, rows, (lead or {}) | {"Segment": _names(assignment)})


def _names(assignment: Assignment) -> pa.Array:
    return pa.DictionaryArray.from_arrays(assignment.segment, ["(left out)", *assignment.names])
