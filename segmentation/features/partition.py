"""A division of the prepared space into segments: a k-means fit, then any merges and splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from segmentation import engine
from segmentation.core import phrases
from segmentation.core.documents import Record
from segmentation.core.weighted import crosstab

# With refinement, two starts find what ten do.
REFIT_RESTARTS = 2
# Two groups nearly match when each holds more than this of the other.
NEAR = 0.5

# Finds the centres of so many clusters in weighted rows.
Search = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


class Edit(Record):
    """The rows of `segments` (from 1) go to the nearest of `centres`: one for a merge, several for a split.

    The first centre takes the lowest of these numbers, and any others come after the last segment.
    """

    segments: tuple[int, ...] = Field(min_length=1)
    centres: tuple[tuple[float, ...], ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (len(self.segments) > 1) == (len(self.centres) > 1):
            raise ValueError("an edit must either merge or split")
        if list(self.segments) != sorted(set(self.segments)) or self.segments[0] < 1:
            raise ValueError("an edit lists its segments wrongly")
        return self

    @property
    def is_merge(self) -> bool:
        return len(self.segments) > 1

    @property
    def clusters(self) -> list[int]:
        return [segment - 1 for segment in self.segments]

    def numbers(self, k: int) -> np.ndarray:
        """What each of `k` clusters becomes; for one that is split, its first part."""
        first, *joined = self.clusters
        numbers = np.arange(k) - np.searchsorted(joined, np.arange(k))
        numbers[joined] = first
        return numbers

    def made(self, k: int) -> np.ndarray:
        """The cluster of each centre, when there were `k` before."""
        return np.array([self.clusters[0], *range(k, k + len(self.centres) - 1)])

    def __str__(self) -> str:
        if self.is_merge:
            return f"merged segments {phrases.listing(self.segments, most=len(self.segments))}"
        return f"split segment {self.segments[0]} into {len(self.centres)}"


@dataclass(frozen=True, eq=False)
class Partition:
    """A row goes to the nearest of the `fitted` centres, ties to the first, and then through the `edits`."""

    fitted: np.ndarray
    edits: tuple[Edit, ...] = ()

    @classmethod
    def around(cls, centres: ArrayLike, edits: tuple[Edit, ...] = ()) -> Self:
        return cls(np.array(centres, float), edits)

    @cached_property
    def centres(self) -> np.ndarray:
        """One for each cluster."""
        centres = self.fitted
        for edit in self.edits:
            centres = np.vstack([np.delete(centres, edit.clusters[1:], axis=0), *edit.centres[1:]])
            centres[edit.clusters[0]] = edit.centres[0]
        return centres

    @property
    def k(self) -> int:
        return len(self.centres)

    @property
    def unedited(self) -> "Partition":
        return Partition(self.fitted)

    def steps(self) -> Iterator[tuple[Edit, int]]:
        """Each edit, with the number of clusters before it."""
        k = len(self.fitted)
        for edit in self.edits:
            yield edit, k
            k += len(edit.centres) - len(edit.segments)

    def untouched(self, since: int = 0) -> dict[int, int]:
        """The clusters that no edit from number `since` on has changed, each with its number before those."""
        steps = list(self.steps())[since:]
        found = {cluster: cluster for cluster in range(steps[0][1] if steps else self.k)}
        for edit, k in steps:
            numbers = edit.numbers(k).tolist()
            found = {numbers[now]: then for now, then in found.items() if now not in edit.clusters}
        return found

    def locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster, and its squared distance from that cluster's centre."""
        labels, squares = engine.assign(X, self.fitted)
        for edit, k in self.steps():
            rows = np.flatnonzero(np.isin(labels, edit.clusters))
            squares[rows] = engine.assign(X.take(rows, axis=0), np.array(edit.centres))[1]
            labels = _edited(X, labels, edit, k)
        return labels, squares

    def assign(self, X: np.ndarray) -> np.ndarray:
        """Each row's cluster."""
        return next(assign_to_each([self], X))

    def history(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Each row's cluster in the fit, and then after each edit."""
        yield (labels := self.unedited.assign(X))
        for edit, k in self.steps():
            yield (labels := _edited(X, labels, edit, k))

    def cells(self, X: np.ndarray) -> np.ndarray:
        """Each row's compact piece of its cluster: a merge keeps the pieces that it joins."""
        history = self.history(X)
        cells, first = next(history), len(self.fitted)
        for (edit, k), labels in zip(self.steps(), history, strict=True):
            if not edit.is_merge:
                cells = np.where(np.isin(labels, edit.made(k)), first + labels, cells)
                first += k + len(edit.centres)
        return cells

    def then(self, edit: Edit) -> "Partition":
        return Partition(self.fitted, (*self.edits, edit))

    def merge(self, clusters: Iterable[int], masses: np.ndarray) -> Edit:
        """`masses` has the weight of every cluster's rows."""
        chosen = sorted(map(int, clusters))
        centre = np.average(self.centres[chosen], axis=0, weights=masses[chosen].clip(1e-300))
        return Edit(segments=tuple(cluster + 1 for cluster in chosen), centres=(centre.tolist(),))

    def refit(
        self, X: np.ndarray, weights: np.ndarray, rng: np.random.Generator, *, categories: Sequence[slice]
    ) -> "Partition":
        """What a fit to these rows would have given, with the edits replayed. Its searches know only k."""

        def search(X: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
            return engine.search(X, k, rng, restarts=REFIT_RESTARTS, weights=weights, categories=categories)

        k = len(self.fitted)
        most = engine.distinct_rows(X, k)
        # With too few distinct rows a centre is repeated, and then wins no row.
        fresh = Partition.around(search(X, weights, most)[np.minimum(np.arange(k), most - 1)])
        if not self.edits:
            return fresh
        return fresh.replaying(zip(self.edits, self.history(X), strict=False), X, weights, search)[0]

    def replaying(
        self, earlier: Iterable[tuple[Edit, np.ndarray]], X: np.ndarray, weights: np.ndarray, search: Search
    ) -> tuple["Partition", list[Edit]]:
        """With another fit's edits made on the matching clusters; and those edits that found no match.

        Each comes with the clusters that these rows had just before it, or -1. Clusters are matched by the
        rows that they share, and what is merged as a whole, since a refit may cut that up another way.
        """
        partition, labels, missed = self, self.assign(X), []
        for edit, before in earlier:
            k, shared = partition.k, weights * (before >= 0)
            outside, inside = crosstab(np.isin(before, edit.clusters), labels, (2, k), weights=shared)
            mostly = np.flatnonzero(inside > NEAR * (inside + outside))
            if not edit.is_merge:
                mostly = mostly[inside[mostly] == inside.max()][:1]
            rows, parts, made = np.isin(labels, mostly), len(edit.centres), None
            if inside[mostly].sum() > NEAR * inside.sum():
                if edit.is_merge and mostly.size > 1:
                    made = partition.merge(mostly, np.bincount(labels, weights, k))
                elif not edit.is_merge and engine.distinct_rows(X[rows], parts) >= parts:
                    made = split(int(mostly[0]), search(X[rows], weights[rows], parts))
            if made:
                partition, labels = partition.then(made), _edited(X, labels, made, k)
            else:
                missed.append(edit)
        return partition, missed

    def renumbered(self, numbers: np.ndarray) -> "Partition":
        """The fit with cluster ``c`` as ``numbers[c]``."""
        assert not self.edits
        return Partition(self.fitted[np.argsort(numbers)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Partition) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bytes, tuple[Edit, ...]]:
        return self.fitted.tobytes(), self.edits


def assign_to_each(partitions: Sequence[Partition], X: np.ndarray) -> Iterator[np.ndarray]:
    """Each row's cluster in one partition after another."""
    nearest = engine.assign_to_each(X, [partition.fitted for partition in partitions])
    for partition, narrow in zip(partitions, nearest, strict=True):
        labels = narrow.astype(np.int32)
        for edit, k in partition.steps():
            labels = _edited(X, labels, edit, k)
        yield labels


def split(cluster: int, centres: np.ndarray) -> Edit:
    return Edit(segments=(cluster + 1,), centres=centres.tolist())


def _edited(X: np.ndarray, labels: np.ndarray, edit: Edit, k: int) -> np.ndarray:
    """The labels after an edit. It is made in every refit, so a merge measures no distances."""
    if edit.is_merge:
        return edit.numbers(k).take(labels)
    rows, after = np.flatnonzero(labels == edit.clusters[0]), labels.copy()
    after[rows] = edit.made(k).take(engine.assign_to_each(X.take(rows, axis=0), [np.array(edit.centres)])[0])
    return after
