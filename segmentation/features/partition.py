"""A division of the prepared space into segments."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from segmentation import engine
from segmentation.core.weighted import crosstab

# With refinement, two starts find what ten do.
REFIT_RESTARTS = 2


@dataclass(frozen=True, eq=False)
class Partition:
    """A cell is the region nearest one of `centres`, ties going to the first; `clusters` has each cell's."""

    centres: np.ndarray
    clusters: np.ndarray

    @classmethod
    def around(cls, centres: ArrayLike) -> Self:
        """One cluster for each centre."""
        found = np.array(centres, float)
        return cls(found, np.arange(len(found)))

    @property
    def k(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def is_plain(self) -> bool:
        """Whether each cluster is the cell of the same number."""
        return np.array_equal(self.clusters, np.arange(self.clusters.size))

    def locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cell, and its squared distance from that centre."""
        return engine.assign(X, self.centres) if len(X) else (np.empty(0, np.intp), np.empty(0))

    def assign(self, X: np.ndarray) -> np.ndarray:
        """Each row's cluster."""
        cells = self.locate(X)[0]
        return cells if self.is_plain else self.clusters[cells]

    def refit(self, X: np.ndarray, weights: np.ndarray, *, seed: int) -> "Partition":
        """What a fit to these rows would have given. Its search knows only the number of cells."""
        cells = len(self.centres)
        most = engine.distinct_rows(X, cells)
        fit = engine.fit(X, most, restarts=REFIT_RESTARTS, seed=seed, weights=weights)
        # With too few distinct rows a centre is repeated, and then wins no row.
        fresh = Partition.around(fit.centres[np.minimum(np.arange(cells), most - 1)])
        if self.is_plain:
            return fresh
        overlap = crosstab(fit.labels, self.assign(X), (cells, self.k), weights=weights)
        return fresh.renumbered(overlap.argmax(axis=1))

    def renumbered(self, numbers: np.ndarray) -> "Partition":
        """With cluster ``c`` as ``numbers[c]``; clusters that get the same number become one."""
        clusters = numbers[self.clusters]
        order = np.argsort(clusters, kind="stable")
        return Partition(self.centres[order], clusters[order])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Partition) and self._bytes() == other._bytes()

    def __hash__(self) -> int:
        return hash(self._bytes())

    def _bytes(self) -> bytes:
        return self.centres.tobytes() + self.clusters.tobytes()
