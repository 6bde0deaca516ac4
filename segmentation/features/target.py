"""The label column as classes, and which of them is the one to find."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segmentation import engine
from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.core.weighted import crosstab
from segmentation.features.variables import categories
from segmentation.tables import Column
from segmentation.tables.yesno import read_yesno

MOST_CLASSES = 100
FOLDS = 5

_POSITIVE = {"fraud", "fraudulent", "scam", "fake", "churn", "churned", "bad", "default", "positive"}


@dataclass(frozen=True, eq=False)
class Label:
    """The label of each clustered row that has one (`rows`), as a position in `classes`."""

    column: str
    classes: tuple[str, ...]
    positive: int
    rows: np.ndarray
    codes: np.ndarray
    folds: np.ndarray
    unlabelled: int

    def tally(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Rows counted by fold, group and class."""
        cells = self.folds.astype(np.intp) * n_groups + groups[self.rows]
        return crosstab(cells, self.codes, (FOLDS * n_groups, len(self.classes))).reshape(FOLDS, n_groups, -1)

    def rows_and_positives(self, tally: np.ndarray) -> np.ndarray:
        """By fold and group, the rows ``[..., 0]`` and the positives ``[..., 1]``."""
        return np.stack([tally.sum(axis=-1), tally[..., self.positive]], axis=-1)

    def counts(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        return self.rows_and_positives(self.tally(groups, n_groups))


def make_label(column: str, classes: tuple[str, ...], positive: int, values: np.ndarray, seed: int) -> Label:
    rows = np.flatnonzero(~np.isnan(values))
    codes = values[rows].astype(np.int8)
    order = engine.generator(seed, "folds").permutation(rows.size)
    folds = np.empty(rows.size, np.int8)
    folds[order[np.argsort(codes[order] == positive, kind="stable")]] = np.arange(rows.size) % FOLDS
    return Label(column, classes, positive, rows, codes, folds, values.size - rows.size)


def read_label(column: Column, rows: np.ndarray, chosen: str | None, seed: int) -> Label:
    """The label of these segmented rows."""
    values, classes = classes_of(column)
    values = values[rows]
    counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=len(classes))
    return make_label(column.name, classes, positive_class(column, classes, counts, chosen), values, seed)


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


def positive_class(column: Column, classes: tuple[str, ...], counts: np.ndarray, chosen: str | None) -> int:
    """The user's choice; otherwise yes, a class named like trouble, or the rarest.

    `counts` are of the segmented rows: a class that is only in rows left out is nowhere to be found.
    """
    if chosen is None:
        if column.kind == "yesno":
            return 1
        present = np.flatnonzero(counts).tolist() or [len(classes) - 1]
        named = (i for i in present if classes[i].lower() in _POSITIVE)
        return next(named, min(reversed(present), key=lambda i: counts[i]))
    if chosen in classes:
        return classes.index(chosen)
    if column.kind == "yesno" and (meaning := _meaning(chosen)) in (0, 1):
        return int(meaning)
    raise SegmentationError(
        f'The label "{column.name}" has no class "{chosen}"; choose {phrases.quoted(classes, last="or")}.'
    )
