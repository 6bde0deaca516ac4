"""The label column as classes, and which of them is the one to find."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segmentation import engine
from segmentation.core import phrases, weighted
from segmentation.core.notices import SegmentationError
from segmentation.features.variables import categories
from segmentation.tables import Column
from segmentation.tables.yesno import read_yesno

MOST_CLASSES = 100
FOLDS = 5
# The last axis of a tally.
ROWS, MASS, SQUARES = range(3)

_POSITIVE = {"fraud", "fraudulent", "scam", "fake", "churn", "churned", "bad", "default", "positive"}


@dataclass(frozen=True, eq=False)
class Label:
    """The label of each clustered row that has one (`rows`), as a position in `classes`.

    `weights` are those rows', or None if they count alike.
    """

    column: str
    classes: tuple[str, ...]
    positive: int
    rows: np.ndarray
    codes: np.ndarray
    folds: np.ndarray
    unlabelled: int
    weights: np.ndarray | None = None

    def tally(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """By fold, group and class: the rows, their weight, and their squared weights."""
        cells = self.folds.astype(np.intp) * n_groups + groups[self.rows]
        shape = (FOLDS * n_groups, len(self.classes))
        sums = [weighted.crosstab(cells, self.codes, shape)] * 3
        if self.weights is not None:
            sums[1:] = (weighted.crosstab(cells, self.codes, shape, weights=self.weights**p) for p in (1, 2))
        return np.stack(sums, axis=-1).reshape(FOLDS, n_groups, -1, 3)

    def rows_and_positives(self, tally: np.ndarray) -> np.ndarray:
        """A tally with two classes: all rows, and the positives."""
        return np.stack([tally.sum(axis=-2), tally[..., self.positive, :]], axis=-2)

    def sums(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        return self.rows_and_positives(self.tally(groups, n_groups))


def make_label(
    column: str,
    classes: tuple[str, ...],
    positive: int,
    values: np.ndarray,
    seed: int,
    *,
    weights: np.ndarray | None = None,
) -> Label:
    rows = np.flatnonzero(~np.isnan(values))
    codes = values[rows].astype(np.int8)
    order = engine.generator(seed, "folds").permutation(rows.size)
    folds = np.empty(rows.size, np.int8)
    folds[order[np.argsort(codes[order] == positive, kind="stable")]] = np.arange(rows.size) % FOLDS
    own = None if weights is None or weighted.are_even(weights) else weights[rows]
    return Label(column, classes, positive, rows, codes, folds, values.size - rows.size, own)


def read_label(
    column: Column, rows: np.ndarray, chosen: str | None, seed: int, *, weights: np.ndarray
) -> Label:
    """The label of these segmented rows."""
    values, classes = classes_of(column)
    values = values[rows]
    known = ~np.isnan(values)
    masses = np.bincount(values[known].astype(np.intp), weights[known], len(classes))
    positive = positive_class(column, classes, masses, chosen)
    return make_label(column.name, classes, positive, values, seed, weights=weights)


def _meaning(text: str) -> float:
    """1 for a spelling of yes, 0 for one of no, otherwise NaN."""
    return float(read_yesno(pa.chunked_array([[text]])).values[0])


def classes_of(column: Column) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's class (NaN if it has none) and the classes."""
    codes, classes = categories(column)
    if column.kind == "yesno":
        # Each class goes by its commonest spelling, which is the last to be set.
        names = {_meaning(text): text for text in reversed(classes)}
        return column.values, (names.get(0, "no"), names.get(1, "yes"))
    if not classes:
        raise SegmentationError(f'The label "{column.name}" is blank in every row; choose another column.')
    if len(classes) > MOST_CLASSES:
        raise SegmentationError(
            f'The label "{column.name}" has {len(classes):,} different values, but a label sorts rows into '
            f"at most {MOST_CLASSES} classes; choose a column such as fraud or churn."
        )
    return codes, classes


def positive_class(column: Column, classes: tuple[str, ...], masses: np.ndarray, chosen: str | None) -> int:
    """The user's choice; otherwise yes, a class named like trouble, or the rarest.

    `masses` are of the segmented rows: a class that is only in rows left out is nowhere to be found.
    """
    if chosen is None:
        if column.kind == "yesno":
            return 1
        present = np.flatnonzero(masses).tolist() or [len(classes) - 1]
        named = (i for i in present if classes[i].lower() in _POSITIVE)
        shares = weighted.settled(weighted.shares(masses))
        return next(named, min(reversed(present), key=lambda i: shares[i]))
    if chosen in classes:
        return classes.index(chosen)
    if column.kind == "yesno" and (meaning := _meaning(chosen)) in (0, 1):
        return int(meaning)
    raise SegmentationError(
        f'The label "{column.name}" has no class "{chosen}"; choose {phrases.quoted(classes, last="or")}.'
    )
