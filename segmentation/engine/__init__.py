"""k-means, hierarchies and the silhouette on plain arrays. The only home of numba."""

from segmentation.engine.distinct import distinct_rows
from segmentation.engine.hierarchy import groups_at, linkage, square_distances
from segmentation.engine.kmeans import fit, search
from segmentation.engine.nearest import assign, assign_to_each
from segmentation.engine.replaying import replay
from segmentation.engine.results import Fit, Restart, Step
from segmentation.engine.silhouette import silhouette_samples
from segmentation.engine.streams import generator
from segmentation.engine.totals import cluster_sums

__all__ = [
    "Fit",
    "Restart",
    "Step",
    "assign",
    "assign_to_each",
    "cluster_sums",
    "distinct_rows",
    "fit",
    "generator",
    "groups_at",
    "linkage",
    "replay",
    "search",
    "silhouette_samples",
    "square_distances",
]
