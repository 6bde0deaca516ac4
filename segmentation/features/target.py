"""The label column as classes, and which of them is the one to find."""

import numpy as np
import pyarrow as pa

from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.features.variables import categories
from segmentation.tables import Column
from segmentation.tables.yesno import read_yesno

MOST_CLASSES = 100

_POSITIVE = {"fraud", "fraudulent", "scam", "fake", "churn", "churned", "bad", "default", "positive"}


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
