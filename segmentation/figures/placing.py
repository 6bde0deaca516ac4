"""Where a map's numbered centres and their names go, so that none covers another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from segmentation.figures.style import label, wrapped

BADGE = 21
# The smallest plotting areas, in pixels, of the main map and of one among several.
LARGE, SMALL = (470, 380), (250, 300)
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 1), (-0.8, 1), (0.8, -1), (-0.8, -1)])
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


@dataclass(frozen=True)
class Area:
    """A plot of so many pixels around some points."""

    size: np.ndarray
    origin: np.ndarray
    scale: np.ndarray

    @classmethod
    def around(cls, points: np.ndarray, size: tuple[int, int]) -> "Area":
        points = points[~np.isnan(points).any(axis=1)]
        if not points.size:
            points = np.zeros((1, 2))
        spans = np.where(np.ptp(points, axis=0), np.ptp(points, axis=0), 1)
        return cls(np.array(size), points.min(axis=0) - spans / 18, 0.9 * np.array(size) / spans)

    def pixels(self, places: np.ndarray) -> np.ndarray:
        return (places - self.origin) * self.scale

    def apart(self, centres: np.ndarray) -> np.ndarray:
        """A place for each centre's badge: the centre itself or, if that is taken, the nearest free one."""
        turns = np.arange(1000)
        spiral = (4 * np.sqrt(turns) * [np.cos(turns * _GOLDEN_ANGLE), np.sin(turns * _GOLDEN_ANGLE)]).T
        taken = self.pixels(centres)
        for c in range(1, len(centres)):
            tried = taken[c] + spiral
            is_free = np.linalg.norm(tried[:, None] - taken[:c], axis=2).min(axis=1) >= BADGE + 2
            taken[c] = tried[is_free.argmax()]
        return centres + (taken - self.pixels(centres)) / self.scale

    def names_beside(self, badges: np.ndarray, names: list[str]) -> list[dict[str, Any]]:
        """Each name next to its badge, where it covers no other name or badge. If one cannot be, none is."""
        boxes = [(at, np.array([12.0, 12.0])) for at in self.pixels(badges)]
        placed = []
        for badge, at, name in zip(badges, self.pixels(badges), names, strict=True):
            lines = wrapped(name)
            half = np.array([3.4 * max(map(len, lines)) + 6, 2 + 8 * len(lines)])
            for shift in _SIDES * (half + 14):
                # Slid inwards where it would stick out of the plot.
                shift = (at + shift).clip(half, self.size - half) - at
                if all((np.abs(at + shift - middle) >= half + other).any() for middle, other in boxes):
                    boxes.append((at + shift, half))
                    where = {"x": badge[0], "y": badge[1], "xshift": shift[0], "yshift": shift[1]}
                    look = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.88)", "borderpad": 2}
                    placed.append({"text": f"<b>{label(name)}</b>", **where, **look})
                    break
            else:
                return []
        return placed
