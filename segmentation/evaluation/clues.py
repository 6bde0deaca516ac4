"""A column as a clue to another's value: its rows in groups, and the terms that each group adds up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # Its parts load on first use.

from segmentation.features.variables import Variable

_BINS = 1000
_PIECES = 12
# The larger a term, the less its effect is shrunk: a trend has all rows behind it, and a word few.
_TREND, _BEND, _WORD = 3.0, 0.3, 0.5
_FIRST_WORDS, _MOST_WORDS = 3, 20
_FEW_LEVELS = 60


@dataclass(frozen=True, eq=False)
class Clue:
    """Row ``i`` has the terms ``terms[groups[i]]``. The groups of a measure are in its order."""

    groups: np.ndarray
    terms: scipy.sparse.csr_array
    is_measured: bool

    @classmethod
    def of(cls, variable: Variable) -> Self:
        """The last group holds the blanks."""
        values, is_blank = variable.values, np.isnan(variable.values)
        if not variable.is_measured:
            groups = np.where(is_blank, len(variable.levels), values).astype(np.int32)
            return cls(groups, _level_terms([*variable.levels, ""], np.bincount(groups)), False)
        known = np.sort(values[~is_blank])
        edges = np.unique(known[np.linspace(0, known.size - 1, _BINS).astype(int)])
        groups = np.where(is_blank, edges.size, np.searchsorted(edges, values)).astype(np.int32)
        knots = np.unique(known[np.linspace(0, known.size - 1, _PIECES + 1).astype(int)])
        # Two trends, in the value and in its rank, and the bends. A blank starts from the median.
        at = np.append(edges, known[known.size // 2])
        steps = ((at[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
        low, high = known[[known.size // 100, -1 - known.size // 100]]
        trends = (at.clip(low, high) - low) / (high - low or 1), steps.sum(axis=1) / max(1, knots.size - 1)
        terms = [_TREND * np.column_stack(trends), _BEND * steps, np.arange(at.size) == edges.size]
        return cls(groups, scipy.sparse.csr_array(np.column_stack(terms)), True)


def _level_terms(levels: list[str], counts: np.ndarray) -> scipy.sparse.csr_array:
    """Each level; and among many, its first words and each word: a "Swift Dzire VDI" is a "Swift Dzire"."""
    whole, n = pc.utf8_lower(pa.array(levels, pa.large_string())), len(levels)
    blocks = [_marks(np.arange(n), whole, n)]
    if n > _FEW_LEVELS:
        words = pc.list_slice(pc.utf8_split_whitespace(whole), 0, _MOST_WORDS)
        space = pa.scalar(" ", pa.large_string())
        for length in range(1, _FIRST_WORDS + 1):
            blocks.append(_marks(np.arange(n), pc.binary_join(pc.list_slice(words, 0, length), space), n))
        blocks.append(_WORD * _marks(pc.list_parent_indices(words).to_numpy(), words.flatten(), n))
    terms = scipy.sparse.hstack(blocks, format="csr")
    # A term of one row tells nothing of any other.
    rows_with = np.pad(counts, (0, n - counts.size)) @ (terms > 0)
    return terms[:, np.flatnonzero(rows_with > 1)]


def _marks(owners: np.ndarray, texts: pa.Array, n: int) -> scipy.sparse.csr_array:
    encoded = texts.dictionary_encode()
    places = owners, encoded.indices.to_numpy()
    return scipy.sparse.csr_array((np.ones(owners.size), places), shape=(n, len(encoded.dictionary)))
