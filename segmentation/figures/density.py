"""Every row of a large table as one picture, which a browser draws as fast as a few."""

from typing import Any

import numpy as np

from segmentation.figures.plane import Plane
from segmentation.figures.style import colours
from segmentation.result import Segmentation

_ACROSS, _UP = 300, 180


def density_image(result: Segmentation, plane: Plane) -> dict[str, Any]:
    """A layout image. Each pixel mixes the colours of its rows' segments, and is stronger for more rows."""
    from plotly.utils import image_array_to_data_uri  # slow to import

    evidence = result.evidence
    x, y = (side.of_rows(evidence.X, slice(None)) for side in plane)
    labels, weights = evidence.labels, evidence.rows.weights
    if (is_blank := np.isnan(x + y)).any():
        x, y, labels, weights = (values[~is_blank] for values in (x, y, labels, weights))
    # Fewer rows get larger pixels, and a column of few values no more than it can fill.
    sides = ((x, _ACROSS), (y, _UP))
    across, up = (int(min(n, n * len(x) ** 0.5 / 500, np.unique(at[:20_000]).size)) for at, n in sides)
    (left, width), (bottom, height) = ((at.min(), np.ptp(at) or 1) for at in (x, y))
    column = np.minimum((x - left) * (across / width), across - 1).astype(np.intp)
    line = np.minimum((y - bottom) * (up / height), up - 1).astype(np.intp)
    cells = (line * across + column) * result.k + labels
    counts = np.bincount(cells, weights, minlength=up * across * result.k).reshape(up, across, -1)[::-1]
    rows = counts.sum(axis=2, keepdims=True)
    shades = np.array([list(bytes.fromhex(shade[1:])) for shade in colours(result.model)], float)
    # A single row stays visible, however crowded the fullest pixel.
    opacity = np.where(rows, 110 + 145 * np.log(rows.clip(1)) / np.log(max(2, rows.max())), 0)
    pixels = np.concatenate([counts @ shades / rows.clip(1e-300), opacity], axis=2).round().astype(np.uint8)
    return {
        "source": image_array_to_data_uri(pixels, backend="pypng"),
        **{"xref": "x", "x": left, "sizex": width, "yref": "y", "y": bottom + height, "sizey": height},
        **{"sizing": "stretch", "layer": "below"},
    }
