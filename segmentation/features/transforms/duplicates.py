"""Rows that repeat an earlier one: telling them from rows that agree by chance, and counting them once."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self
from zlib import crc32

import numpy as np

from segmentation import engine
from segmentation.core import phrases
from segmentation.core.notices import Notice, Option
from segmentation.features.headings import named_as_id
from segmentation.features.recipe import Recipe
from segmentation.features.transforms.base import Transform
from segmentation.tables import Column, Dataset, Kind
from segmentation.tables.reshaping import Kept

if TYPE_CHECKING:
    from segmentation.sql.building import Reasons, Sql, Stages

# More rows alike than this share a state, such as never having bought, and were not entered twice.
_MOST_COPIES = 10
# A few respondents give the same answer to every question.
_FEW_PATTERNS = 5
_WIDE = 8
_SAMPLE_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Repeats:
    """`firsts` has, for each row, the first like it. `keys` are the ids in which some of them differ."""

    firsts: np.ndarray
    keys: list[str]

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.firsts != np.arange(self.firsts.size))

    def said(self) -> str:
        n, apart = self.rows.size, f", apart from {phrases.quoted(self.keys)}" if self.keys else ""
        return f"{phrases.count(n, 'row')} {'repeats' if n == 1 else 'repeat'} an earlier row{apart}"


class Duplicates(Transform):
    """Marks the repeats, which stay in the table: they shape no segment, and get that of their first."""

    setting = "count_once"
    needs_whole_table = "Duplicates cannot be found across partitions; remove them first, or count every row."

    @classmethod
    def fit(cls, dataset: Dataset, recipe: Recipe) -> tuple[Self, Dataset]:
        transform = cls(recipe=recipe)
        return transform, transform.apply(dataset, ())

    def apply(self, dataset: Dataset, features: Collection[str]) -> Dataset:
        found = find_repeats(dataset, exact=bool(self.recipe.transactions), asked=True)
        if found is None:
            return dataset
        notice = Notice("counted_once", f"{found.said()}; each such set of rows counts once.")
        return replace(dataset, firsts=found.firsts, notices=(*dataset.notices, notice))

    def to_sql(self, table: "Sql", stages: "Stages", features: Mapping[str, Kind]) -> "tuple[Sql, Reasons]":
        """A repeated row gets its segment like any other, but a repeated purchase must not be added."""
        from segmentation.sql.building import exp

        distinct = exp.select("*").distinct().from_(table).subquery()
        return distinct if self.recipe.transactions else table, []

    def describe(self) -> dict[str, object]:
        return {}

    def columns(self) -> list[str]:
        return []


def offer(dataset: Dataset, recipe: Recipe) -> list[Notice]:
    """On duplicates that each count."""
    found = None if recipe.count_once else find_repeats(dataset, exact=bool(recipe.transactions))
    if found is None:
        return []
    text = f"{found.said()}, and each counts; if they are duplicates, count them once"
    return [Notice("duplicates", text, Option("count_once"), ".")]


def find_repeats(dataset: Dataset, *, exact: bool, asked: bool = False) -> Repeats | None:
    """Rows alike in every column or, unless `exact`, in all but an id of their own.

    Those that may be alike by chance are passed over; but if `asked`, rows alike in every column never are.
    Rows that are set aside and derived columns play no part.
    """
    kept = Kept.of(dataset)
    own = {name: column for name, column in kept.dataset.columns.items() if column.heading.made_from is None}
    found = _repeats(replace(kept.dataset, columns=own), exact, asked) if kept.dataset.n_rows else None
    if found is None:
        return None
    firsts = np.arange(dataset.n_rows)
    firsts[kept.in_whole(np.arange(found.firsts.size))] = kept.in_whole(found.firsts)
    return replace(found, firsts=firsts)


def _repeats(dataset: Dataset, exact: bool, asked: bool) -> Repeats | None:
    ids = [column for column in dataset.columns.values() if _is_id(column)]
    others = [column for column in dataset.columns.values() if column not in ids]
    rest = _hashed(others, dataset.n_rows)
    if not others or not _sizes(rest).size:
        return None
    whole = rest + _hashed(ids, dataset.n_rows)
    distinct, firsts, at = np.unique(whole, return_index=True, return_inverse=True)
    keys = [column for column in ids if len(column.tally[1]) == distinct.size]
    if keys and not exact:
        # In the order of the file, so that the first of each set is the one that counts.
        originals = np.sort(firsts)
        loose = (whole - _hashed(keys, dataset.n_rows))[originals]
        compared = [column for column in dataset.columns.values() if column not in keys]
        if _beyond_chance(loose, compared, originals, least=_FEW_PATTERNS):
            _, first, among, sizes = np.unique(
                loose, return_index=True, return_inverse=True, return_counts=True
            )
            merged = np.arange(dataset.n_rows)
            merged[originals] = np.where(sizes[among] <= _MOST_COPIES, originals[first[among]], originals)
            return Repeats(merged[firsts[at]], [column.name for column in keys])
    if distinct.size == dataset.n_rows:
        return None
    is_sure = asked or keys or _beyond_chance(whole, dataset.columns.values(), np.arange(dataset.n_rows))
    return Repeats(firsts[at], []) if is_sure else None


def _is_id(column: Column) -> bool:
    values = column.values
    is_counter = column.kind == "number" and values.size >= 10 and np.ptp(values) == values.size - 1
    return named_as_id(column) or bool(is_counter and np.unique(values).size == values.size)


def _beyond_chance(
    hashes: np.ndarray, columns: Collection[Column], rows: np.ndarray, *, least: int = 0
) -> bool:
    """Where rows agree by chance, many more agree in all but one column, and show how many to expect."""
    repeated = int((_sizes(hashes) <= _MOST_COPIES).sum())
    if repeated <= least:
        return False
    size = min(rows.size, max(2000, _SAMPLE_CELLS // len(columns)))
    taken = engine.generator(0, "duplicates").choice(rows.size, size, replace=False)
    hashes, rows, scale = hashes[taken], rows[taken], (rows.size / size) ** 2
    # In a wide table, true copies may differ in one column, such as an outcome that was recorded later.
    equal, pardons = _pairs(hashes), int(len(columns) >= _WIDE)
    for column in columns:
        own = _hash(column, rows)
        alike = _pairs(own)
        odds = alike / max(1, size * (size - 1) // 2 - alike)
        expected = (_pairs(hashes - own) - equal) * odds * scale
        pardons -= repeated <= 3 * (expected + np.sqrt(expected))
        if pardons < 0:
            return False
    return True


def _sizes(hashes: np.ndarray) -> np.ndarray:
    """Of the sets of two or more equal values."""
    ordered = np.sort(hashes)
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]])))
    return sizes[sizes > 1]


def _pairs(hashes: np.ndarray) -> int:
    sizes = _sizes(hashes)
    return int((sizes * (sizes - 1) // 2).sum())


def _hashed(columns: Iterable[Column], n_rows: int) -> np.ndarray:
    """A sum, so that a column can be taken out again."""
    total = np.zeros(n_rows, np.uint64)
    for column in columns:
        total += _hash(column, slice(None))
    return total


def _hash(column: Column, rows: np.ndarray | slice) -> np.ndarray:
    if column.kind == "text" or column.unreadable.size or column.digits_only_code:
        values = column.tally[0].indices.fill_null(-1).to_numpy()[rows].astype(float)
    else:
        # Every blank becomes the same infinity, and -0.0 becomes 0.0.
        values = np.fmin(column.values[rows], np.inf) + 0.0
    bits = values.view(np.uint64)
    bits += np.uint64(crc32(column.name.encode(errors="replace")))
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(29))
