"""The id by which the rows of two tables are the same customers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation.core import phrases
from segmentation.core.notices import Option, SegmentationError
from segmentation.features.headings import is_personal, named_as_id
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.rfm.columns import keys_of
from segmentation.tables import Column, Dataset

MISSING = -1
# These count a file's rows, and so give one number to other people each month.
_POSITIONS = {"unnamed", "row", "index", "idx", "line", "#", "№"}
_MOSTLY_DISTINCT = 0.5


@dataclass(frozen=True, eq=False)
class SharedIds:
    """`ids` has each once, as the later table writes it. The arrays have each row's place in it."""

    column: str
    ids: pd.Series
    earlier: np.ndarray
    later: np.ndarray

    @classmethod
    def of(cls, earlier: Dataset, later: Dataset, column: str) -> "SharedIds":
        written = [keys_of(table.column(column)) for table in (later, earlier)]
        are_numbers = all(table.column(column).kind == "number" for table in (later, earlier))
        keys = [_folded(keys) for keys in written]
        if are_numbers:
            keys = _unpadded(keys)
        places = pd.factorize(pd.concat(keys))[0]
        found, firsts = np.unique(places, return_index=True)
        ids = pd.concat(written).iloc[firsts[found != MISSING]].reset_index(drop=True)
        return cls(later.column(column).name, ids, places[later.n_rows :], places[: later.n_rows])

    @property
    def in_both(self) -> int:
        seen = np.zeros((2, self.ids.size + 1), bool)
        seen[0, self.earlier] = seen[1, self.later] = True
        return int(seen[:, :MISSING].all(axis=0).sum())


def _folded(keys: pd.Series) -> pd.Series:
    """E-mail addresses that differ only in capitals are one."""
    return keys.mask(keys.str.contains("@", regex=False, na=False), keys.str.lower())


def _unpadded(both: list[pd.Series]) -> list[pd.Series]:
    """A spreadsheet saves 00123 as 123. The zeros go only if they tell no two ids of one table apart."""
    if not any(keys.str.startswith("0", na=False).any() for keys in both):
        return both
    bare = [keys.str.replace(r"^0+(\d)", r"\1", regex=True) for keys in both]
    return bare if all(a.nunique() == b.nunique() for a, b in zip(both, bare, strict=True)) else both


def possible_ids(earlier: Dataset, later: Dataset, recipe: Recipe) -> list[str]:
    """The columns of both tables whose values mostly differ from row to row, features apart."""
    return [
        name
        for name in later.columns
        if name in earlier.columns and name not in (recipe.features or ())
        if all(_tells_rows_apart(table.columns[name]) for table in (earlier, later))
    ]


def _tells_rows_apart(column: Column) -> bool:
    if column.kind not in ("number", "text") or (column.values % 1 > 0).any():
        return False
    counts = column.tally[1]
    return counts.size > _MOSTLY_DISTINCT * counts.sum()


def find_ids(earlier: Dataset, later: Dataset, recipe: Recipe) -> SharedIds:
    """By the column that is named like an id and has most ids in both tables; or else by names or e-mails."""

    def is_id(column: Column) -> bool:
        is_named = named_as_id(column) and _POSITIONS.isdisjoint(phrases.words(column.name))
        return is_named or recipe.choice(column.name).role == "id"

    columns = [later.columns[name] for name in possible_ids(earlier, later, recipe)]
    for wanted in (filter(is_id, columns), (c for c in columns if c.kind == "text" and is_personal(c))):
        found = [SharedIds.of(earlier, later, column.name) for column in wanted]
        if (best := max(found, key=lambda ids: ids.in_both, default=None)) and best.in_both:
            return best
    raise SegmentationError(
        f"Found no id that {earlier.name} and {later.name} have in common; choose the column that says "
        "who a row is",
        Option("id"),
        ".",
    )
