"""What Ward's hierarchy and DBSCAN make of the same rows, and the rows that fit nowhere."""

from collections.abc import Iterator

import numpy as np

from segmentation.core import phrases
from segmentation.figures import maps
from segmentation.figures.sections import Block, Chapter, Chart, Output, Remark, section
from segmentation.figures.style import ACCENT, axis, figure, rule
from segmentation.result import Segmentation

LEAVES = 30


@section("k-means", outputs=Output.PAGE, narrow=True)
def own_map(result: Segmentation) -> Iterator[Block]:
    yield Chart("own", maps.segment_map(result, small=True))
    if (sampled := result.evidence.ward().rows.size) < len(result.prepared.X):
        yield Remark(
            f"The other two ran on a random sample of {sampled:,} of {len(result.prepared.X):,} rows."
        )


@section(
    "Ward",
    "Merges the most similar groups, again and again, until k are left.",
    outputs=Output.PAGE,
    narrow=True,
)
def ward_map(result: Segmentation) -> Iterator[Block]:
    ward = result.evidence.ward()
    yield Chart("ward", maps.opinion_map(result, ward))
    yield Remark(f"ARI {phrases.score(ward.ari)} with k-means.")


@section(
    "DBSCAN",
    "Groups are regions where rows lie close together. Crosses are noise.",
    outputs=Output.PAGE,
    narrow=True,
)
def dbscan_map(result: Segmentation) -> Iterator[Block]:
    found = result.evidence.dbscan()
    yield Chart("dbscan", maps.opinion_map(result, found))
    yield Remark(
        f"ARI {phrases.score(found.ari)} with k-means. Close means {found.neighbours} rows within "
        f"{phrases.number(found.radius)}, in scaled units."
    )


@section(
    "Ward's dendrogram",
    "Long upright lines mean groups that are costly to merge, so are well apart.",
    outputs=Output.PAGE,
)
def dendrogram(result: Segmentation) -> Iterator[Block]:
    """The top of Ward's tree, with the height at which it gives k groups."""
    from scipy.cluster import hierarchy

    linkage, k = result.evidence.ward().linkage, result.k
    tree = hierarchy.dendrogram(linkage, p=max(LEAVES, k + 5), truncate_mode="lastp", no_plot=True)
    x, y = ([at for link in tree[key] for at in (*link, None)] for key in ("icoord", "dcoord"))
    line = {"color": ACCENT, "width": 1.5}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}
    heights = np.concatenate([[0], linkage[:, 2], linkage[-1:, 2] * 1.05])
    cut = rule("y", float(heights[-min(k + 1, heights.size) :][:2].mean()), phrases.count(k, "group"))
    # Room on the left for the cut's label.
    width, bare = 10 * len(tree["leaves"]), {"showticklabels": False, "showgrid": False}
    x_axis = axis("Groups of similar rows", range=[-0.08 * width, width], **bare)
    yield Chart("dendrogram", figure([trace], x_axis, axis("Cost of merging", **bare), height=280, **cut))


CHAPTER = Chapter("Second opinions", "Stability", ("opinions",), (own_map, ward_map, dbscan_map, dendrogram))
