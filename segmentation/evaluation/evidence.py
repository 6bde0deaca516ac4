"""A partition of the prepared rows, and the evidence on it, each piece computed when first asked for."""

import numpy as np

from segmentation import engine
from segmentation.core import progress, weighted
from segmentation.core.lazy import Lazy, once
from segmentation.evaluation import opinions, resampling, silhouette
from segmentation.evaluation.borders import Spread, measure_borders
from segmentation.evaluation.sampling import Sample, stratified
from segmentation.evaluation.verdict import Verdict
from segmentation.features.partition import Partition
from segmentation.features.preparation import Prepared

JUDGED_ROWS = 8_000
SHOWN_ROWS = 5_000
DRAWN_ROWS = 1_500


class Ground:
    """The prepared rows, and what the evidence on all their partitions has in common."""

    def __init__(self, rows: Prepared, seed: int) -> None:
        self.rows, self.seed = rows, seed
        self.opinions = opinions.Opinions(rows.X, seed, weights=rows.weights)
        self._last: tuple[np.ndarray, Spread] | None = None

    def spread(self, taken: np.ndarray) -> Spread:
        """Only the last is kept: most partitions are judged on the same rows."""
        last, preparation = self._last, self.rows.preparation
        if last is None or not np.array_equal(last[0], taken):
            X, rng = preparation.evened(self.rows.X[taken]), engine.generator(0, "borders")
            self._last = last = taken, Spread(X, rng, categories=preparation.categories)
        return last[1]


class Evidence(Lazy):
    """Nothing here depends on names, the label or the descriptors. `masses` are the weighted `sizes`."""

    def __init__(self, ground: Ground, partition: Partition) -> None:
        super().__init__()
        self._ground, self.rows, self.X, self.seed = ground, ground.rows, ground.rows.X, ground.seed
        self.partition, self.k = partition, partition.k
        labels, squares = partition.locate(self.X)
        self.labels, self.centres = labels.astype(np.int8), partition.centres
        self.inertia = weighted.total(squares, self.rows.weights)
        self.sizes = np.bincount(labels, minlength=self.k)
        self.masses = np.bincount(labels, self.rows.weights, self.k)

    @once
    def shown(self) -> Sample:
        """The rows on which names, rules and restarts are worked out."""
        return self._sample(SHOWN_ROWS, engine.generator(self.seed, "shown", self.k))

    @once
    def drawn(self) -> Sample:
        """The rows that a map draws: as many as a browser redraws at once."""
        return self._sample(DRAWN_ROWS, engine.generator(self.seed, "drawn"))

    @once
    def judged(self) -> Sample:
        """The rows on which borders are judged, which are the same for every seed."""
        return self._sample(JUDGED_ROWS, engine.generator(0, "judged"))

    def _sample(self, size: int, rng: np.random.Generator) -> Sample:
        return stratified(self.labels, self.rows.weights, size, rng)

    @once
    def silhouette(self) -> silhouette.Silhouette:
        sample = self._sample(silhouette.sample_size(self.X), engine.generator(self.seed, "silhouette"))
        return silhouette.measure(self.X, self.labels, self.k, sample)

    @once
    def resampling(self, method: str) -> resampling.Resampling:
        return resampling.resample(self.rows, self.partition, self.labels, self.seed, method)

    @once
    def confidence(self, method: str) -> np.ndarray:
        return resampling.confidence(self.X, self.labels, self.resampling(method))

    @once
    def verdict(self) -> Verdict:
        sample = self.judged()
        spread, labels = self._ground.spread(sample.rows), self.labels[sample.rows]
        cells = self.partition.cells(self.X[sample.rows]) if self.partition.edits else None
        borders = measure_borders(spread, labels, sample.weights, cells=cells)
        return Verdict(self.k, tuple(borders), self.resampling("bootstrap").stability)

    @once
    def ward(self) -> opinions.Ward:
        progress.report("Asking Ward's hierarchy for a second opinion")
        return self._ground.opinions.ward(self.labels, self.k)

    @once
    def dbscan(self) -> opinions.Dbscan:
        progress.report("Looking for shapes that k-means cannot follow")
        return self._ground.opinions.dbscan(self.labels)

    @once
    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """The first two principal components: their shares of the variance, and their directions."""
        sample = self.shown()
        covariances = np.cov(self.X[sample.rows].T, aweights=sample.weights, bias=True)
        variances, directions = np.linalg.eigh(covariances)
        leading = directions.T[:-3:-1]
        signs = np.sign(leading[[0, 1], np.abs(leading).argmax(axis=1)])
        return variances[:-3:-1].clip(0) / variances.sum(), leading * signs[:, None]

    def mean(self) -> np.ndarray:
        return np.average(self.centres, axis=0, weights=self.masses)

    def between(self) -> np.ndarray:
        """The sum of squares between clusters, for each coordinate."""
        return self.masses @ (self.centres - self.mean()) ** 2

    def calinski_harabasz(self) -> float | None:
        spare = len(self.X) - self.k
        if self.k == 1 or not spare or not self.inertia:
            return None
        return float(self.between().sum() / (self.k - 1) / (self.inertia / spare))
