"""Stability: what Ward's hierarchy and DBSCAN make of the same rows, and the rows that fit nowhere."""

import numpy as np
import pyarrow as pa

from dashboard import components as ui
from dashboard.components import Node
from dashboard.grid import Grid, segment_names
from dashboard.rows import GridRows
from dashboard.wiring import Page
from segmentation.core import phrases
from segmentation.description import checks, findings
from segmentation.evaluation.opinions import NOISE
from segmentation.figures import maps, stability, style


def draw(page: Page) -> Node:
    result = page.result
    ward, dbscan, total = result.solution.ward(), result.solution.dbscan(), len(result.solution.X)
    sampled = (
        f"Both were run on a random sample of {ward.rows.size:,} of {total:,} rows."
        if ward.rows.size < total
        else ""
    )
    density = (
        f"Groups are regions where rows lie close together, within an automatic radius of "
        f"{phrases.number(dbscan.radius)} in scaled units that holds {dbscan.neighbours} rows. "
        f"Crosses are noise."
    )
    return [
        ui.finding(findings.opinions(ward, dbscan)),
        ui.notices(checks.of_shapes(dbscan)),
        ui.aside(sampled) if sampled else None,
        ui.legend(result.names, style.colours(result.model)),
        ui.side_by_side(
            ui.card("k-means", ui.graph(maps.segment_map(result, small=True))),
            ui.card(
                f"Ward: ARI {phrases.score(ward.ari)} with k-means",
                ui.graph(maps.opinion_map(result, ward)),
                note="Merges the most similar groups, again and again, until k are left.",
            ),
            ui.card(
                f"DBSCAN: ARI {phrases.score(dbscan.ari)} with k-means",
                ui.graph(maps.opinion_map(result, dbscan)),
                note=density,
            ),
        ),
        ui.card(
            "Ward's dendrogram",
            ui.graph(stability.dendrogram(ward, result.k)),
            note="Long upright lines mean groups that are costly to merge, so are well apart.",
        ),
        ui.card("DBSCAN's noise rows", noise_rows(page, empty="There are none.", most=6)),
    ]


@Grid
def noise_rows(page: Page) -> GridRows:
    result = page.result
    dbscan, names = result.solution.dbscan(), segment_names(result.assignment(confidence=False))
    rows = result.evidence.prepared.index[dbscan.rows[dbscan.groups == NOISE]]
    return GridRows(result.analysis.dataset, np.sort(rows), lead={"Segment": names})


def draw_unusual(page: Page) -> Node:
    evidence = page.result.evidence
    unusual = evidence.unusual()
    text = findings.unusual(unusual, evidence.label_among(unusual.rows), page.result.analysis.label())
    note = "Distance is from the nearest centre, before capping, as a multiple of the typical row's."
    return [
        ui.finding(text),
        ui.card("Oddest first", unusual_rows(page, empty="There are none.", most=16), note=note),
    ]


@Grid
def unusual_rows(page: Page) -> GridRows:
    result = page.result
    unusual, dataset = result.evidence.unusual(), result.analysis.dataset
    place = np.full(dataset.n_rows, -1)
    place[unusual.rows] = np.arange(unusual.rows.size)
    at = pa.array(place, mask=place < 0)
    lead = {
        "Distance": pa.array(unusual.distance.round(1)).take(at),
        "Unusual in": pa.array(unusual.feature, pa.string()).take(at),
        "Capped": pa.array(np.where(unusual.is_capped, "yes", "no")).take(at),
        "Segment": segment_names(result.assignment(confidence=False)),
    }
    return GridRows(dataset, unusual.rows, lead=lead)
