"""The id by which the rows of two tables are the same customers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from segmentation.core import phrases
from segmentation.core.notices import Option, SegmentationError
from segmentation.features.headings import is_personal, named_as_id
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.rfm.columns import folded_addresses, keys_of
from segmentation.tables import Column, Dataset

MISSING = -1
CHOOSE_ID = "choose the column that says who a row is", Option("id"), "."
# These count a file's rows, and so give one number to other people each month.
_POSITIONS = {"unnamed", "row", "index", "idx", "line", "#", "№"}
_MOSTLY_DISTINCT = 0.5
# A whole number with leading zeros, empty decimals, or marks between its thousands.
_DRESSED = "0[0-9]+|[0-9]+[.,]00?|[0-9]{1,3}([,. '\u00a0\u202f][0-9]{3})+([.,]00?)?"


@dataclass(frozen=True, eq=False)
class SharedIds:
    """`ids` has each once, as the later table writes it. The arrays have each row's place in it.

    `column` is the later table's, which the earlier one may call otherwise.
    """

    earlier_column: str
    column: str
    ids: pd.Series
    earlier: np.ndarray
    later: np.ndarray

    @classmethod
    def of(cls, earlier: Column, later: Column) -> "SharedIds":
        written = [keys_of(later), keys_of(earlier)]
        places = pd.factorize(pd.concat(_undressed([folded_addresses(keys) for keys in written])))[0]
        found, firsts = np.unique(places, return_index=True)
        ids = pd.concat(written).iloc[firsts[found != MISSING]].reset_index(drop=True)
        return cls(earlier.name, later.name, ids, places[written[0].size :], places[: written[0].size])

    @cached_property
    def seen(self) -> np.ndarray:
        """For the earlier table and the later one, whether it has each id."""
        seen = np.zeros((2, self.ids.size + 1), bool)
        seen[0, self.earlier] = seen[1, self.later] = True
        return seen[:, :MISSING]

    @property
    def in_both(self) -> int:
        return int(self.seen.all(axis=0).sum())


def _undressed(both: list[pd.Series]) -> list[pd.Series]:
    """Spreadsheets save 1234 as 001234, 1234.0 or 1,234. These are one id, unless a table has two of them."""
    bare = []
    for keys in both:
        dressed = keys.str.fullmatch(_DRESSED, na=False)
        if dressed.any():
            digits = keys[dressed].str.replace(r"[.,]00?$|\D", "", regex=True)
            plain = keys.mask(dressed, digits.str.replace(r"^0+(\d)", r"\1", regex=True))
            if plain.nunique() < keys.nunique():
                return both
            keys = plain
        bare.append(keys)
    return bare


def possible_ids(earlier: Dataset, later: Dataset, recipe: Recipe) -> list[str]:
    """The columns of the later table that may say who a row is, and that the earlier one has too."""
    return list(dict.fromkeys(now.name for _, now in _pairs(earlier, later, recipe)))


def _pairs(earlier: Dataset, later: Dataset, recipe: Recipe) -> list[tuple[Column, Column]]:
    """Columns of one name, and then ids whose names are each in one table only."""
    then, now = (
        {
            name: column
            for name, column in table.columns.items()
            if name not in (*(recipe.features or ()), *recipe.derive) or _is_id(column, recipe)
            if _tells_rows_apart(column)
        }
        for table in (earlier, later)
    )
    lost, gained = (
        [column for name, column in own.items() if name not in other.columns and _is_id(column, recipe)]
        for own, other in ((then, later), (now, earlier))
    )
    return [*((then[name], now[name]) for name in now if name in then), *product(lost, gained)]


def _tells_rows_apart(column: Column) -> bool:
    if column.kind not in ("number", "text") or (column.values % 1 > 0).any():
        return False
    counts = column.tally[1]
    return counts.size > _MOSTLY_DISTINCT * counts.sum()


def _is_id(column: Column, recipe: Recipe) -> bool:
    is_named = named_as_id(column) and _POSITIONS.isdisjoint(phrases.words(column.name))
    return is_named or recipe.choice(column.name).role == "id"


def find_ids(earlier: Dataset, later: Dataset, recipe: Recipe, name: str | None = None) -> SharedIds:
    """Without a `name`, the columns named like an id that share most values; or else names or e-mails."""
    if name and name in earlier.columns and name in later.columns:
        return SharedIds.of(earlier.columns[name], later.columns[name])
    pairs = _pairs(earlier, later, recipe)
    if name:
        choices = [[(then, now) for then, now in pairs if name in (then.name, now.name)]]
    else:
        choices = [
            [(then, now) for then, now in pairs if _is_id(now, recipe)],
            [(then, now) for then, now in pairs if now.kind == "text" and is_personal(now)],
        ]
    for wanted in choices:
        best = max((SharedIds.of(*pair) for pair in wanted), key=lambda ids: ids.in_both, default=None)
        if best and best.in_both:
            return best
    if name:
        return SharedIds.of(earlier.column(name), later.column(name))
    start = f"Found no id that {earlier.name} and {later.name} have in common; "
    if pairs:
        raise SegmentationError(start, *CHOOSE_ID)
    raise SegmentationError(f"{start}bring both files with a column that says who a row is.")
