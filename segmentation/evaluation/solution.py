"""One partition of the rows, and the evidence on it, each piece computed when first asked for."""

import numpy as np

from segmentation import engine
from segmentation.core import progress
from segmentation.core.lazy import Lazy, once
from segmentation.evaluation import opinions, resampling, silhouette
from segmentation.evaluation.borders import measure_borders
from segmentation.evaluation.sampling import Sample, stratified
from segmentation.evaluation.verdict import Verdict
from segmentation.features.preparation import Preparation

JUDGED_ROWS = 8_000
SHOWN_ROWS = 5_000
DRAWN_ROWS = 1_500


class Solution(Lazy):
    """The rows of `X`, each at its nearest centre."""

    def __init__(
        self, X: np.ndarray, centres: np.ndarray, seed: int, preparation: Preparation | None
    ) -> None:
        super().__init__()
        self.preparation = preparation
        self.X, self.centres, self.seed, self.k = X, centres, seed, len(centres)
        labels, distances = engine.assign(X, centres)
        self.labels = labels.astype(np.int8)
        self.inertia = float(distances.sum())
        self.sizes = np.bincount(labels, minlength=self.k)

    @once
    def shown(self) -> Sample:
        """The rows on which names, rules and restarts are worked out."""
        return stratified(self.labels, SHOWN_ROWS, engine.generator(self.seed, "shown", self.k))

    @once
    def drawn(self) -> Sample:
        """The rows that a map draws: as many as a browser redraws at once."""
        return stratified(self.labels, DRAWN_ROWS, engine.generator(self.seed, "drawn"))

    @once
    def silhouette(self) -> silhouette.Silhouette:
        return silhouette.measure(self.X, self.labels, self.k, self.seed)

    @once
    def resampling(self, method: str) -> resampling.Resampling:
        return resampling.resample(self.X, self.labels, self.k, self.seed, method)

    @once
    def confidence(self, method: str) -> np.ndarray:
        return resampling.confidence(self.X, self.labels, self.resampling(method))

    @once
    def judged(self) -> Sample:
        """The rows on which borders are judged. No seed enters, so that none can change the verdict."""
        return stratified(self.labels, JUDGED_ROWS, engine.generator(0, "judged"))

    @once
    def verdict(self) -> Verdict:
        resampled, sample = self.resampling("bootstrap"), self.judged()
        X, categories = self.X[sample.rows], []
        if self.preparation:
            X, categories = self.preparation.evened(X), self.preparation.categories
        borders = measure_borders(
            X, self.labels[sample.rows], sample.weights, engine.generator(0, "borders"), categories=categories
        )
        return Verdict(self.k, tuple(borders), resampled.stability)

    @once
    def ward(self) -> opinions.Ward:
        progress.report("Asking Ward's hierarchy for a second opinion")
        return opinions.ward(self.X, self.labels, self.k, self.seed)

    @once
    def dbscan(self) -> opinions.Dbscan:
        progress.report("Looking for shapes that k-means cannot follow")
        return opinions.dbscan(self.X, self.labels, self.k, self.seed)

    @once
    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """The first two principal components: their shares of the variance, and their directions."""
        sample = self.shown()
        variances, directions = np.linalg.eigh(
            np.cov(self.X[sample.rows].T, aweights=sample.weights, bias=True)
        )
        leading = directions.T[:-3:-1]
        signs = np.sign(leading[[0, 1], np.abs(leading).argmax(axis=1)])
        return variances[:-3:-1].clip(0) / variances.sum(), leading * signs[:, None]

    def between(self) -> np.ndarray:
        """The sum of squares between clusters, for each coordinate."""
        return self.sizes @ (self.centres - np.average(self.centres, axis=0, weights=self.sizes)) ** 2

    def calinski_harabasz(self) -> float | None:
        spare = len(self.X) - self.k
        if self.k == 1 or not spare or not self.inertia:
            return None
        return float(self.between().sum() / (self.k - 1) / (self.inertia / spare))
