"""The rows within the outlines that a user has drawn on a map."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from segmentation.figures.plane import Plane
from segmentation.result import Segmentation

# One of Plotly's `layout.selections`: a box or, where boxes were joined or cut, a path of straight lines.
Outline = dict[str, Any]


def inside(result: Segmentation, plane: Plane, outlines: Sequence[Outline]) -> np.ndarray:
    """Whether each input row is drawn within any of the outlines."""
    x, y = (side.of_rows(result.prepared.X, slice(None)) for side in plane)
    found = np.zeros(x.size, bool)
    for outline in outlines:
        found |= _within(x, y, _rings(outline))
    return result.prepared.spread(found, False)


def _rings(outline: Outline) -> list[np.ndarray]:
    if "path" not in outline:
        left, right, bottom, top = (outline[corner] for corner in ("x0", "x1", "y0", "y1"))
        return [np.array([(left, bottom), (left, top), (right, top), (right, bottom)])]
    rings = (re.findall(r"[^ML,]+", ring) for ring in outline["path"].split("Z"))
    return [np.array(ring, float).reshape(-1, 2) for ring in rings if ring]


def _within(x: np.ndarray, y: np.ndarray, rings: list[np.ndarray]) -> np.ndarray:
    """From inside, a ray to the right crosses an odd number of edges; so a ring in a ring is a hole."""
    is_odd = np.zeros(x.size, bool)
    for ring in rings:
        for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
            if y0 != y1:
                edge = x0 if x0 == x1 else x0 + (y - y0) * (x1 - x0) / (y1 - y0)
                is_odd ^= ((y < y0) != (y < y1)) & (x < edge)
    return is_odd
