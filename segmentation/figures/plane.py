"""The two axes of a map: any feature in original units, or a principal component."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from segmentation import engine
from segmentation.core import phrases
from segmentation.description.traits import towards
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.preparation import Prepared
from segmentation.figures.style import axis, safe
from segmentation.result import Segmentation

_HINT_LETTERS = 70
FEW_VALUES = 25
COMPONENTS = ("component:1", "component:2")


@dataclass(frozen=True, eq=False)
class Axis:
    """A view of the prepared rows. Values that repeat are shaken apart by up to `jitter`.

    `blank` marks the rows whose value was filled in for the fit, and so is not theirs to draw.
    """

    key: str
    of: Callable[[np.ndarray], np.ndarray]
    layout: dict[str, Any]
    jitter: float = 0.0
    blank: np.ndarray | None = None

    def of_rows(self, X: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """Where these rows are drawn: each always in the same place, or NaN if it has no value."""
        at = self.of(X[rows]) + self._shake(len(X), rows) if self.jitter else self.of(X[rows])
        return at if self.blank is None else np.where(self.blank[rows], np.nan, at)

    def _shake(self, n: int, rows: np.ndarray | slice) -> np.ndarray:
        # Multiples of an irrational number spread evenly, and need no table of a million draws.
        irrational = np.sqrt(engine.generator(0, f"jitter {self.key}").uniform(2, 3))
        shake = (np.arange(n)[rows] if isinstance(rows, slice) else rows) * irrational % 1
        return (2 * shake - 1) * self.jitter


Plane = tuple[Axis, Axis]


def choices(result: Segmentation) -> dict[str, str]:
    """The keys that `make_axis` takes, with their titles."""
    features = result.population.variables("feature")
    found = {f"feature:{name}": variable.alias or name for name, variable in features.items()}
    if result.model.preparation.width > 1:
        found |= {key: f"Principal component {key[-1]}" for key in COMPONENTS}
    return found


def default_keys(result: Segmentation) -> tuple[str, str]:
    """Two features are shown as they are; more, on their principal components."""
    keys = list(choices(result))
    if len(result.model.preparation.encoders) > 2 or len(keys) == 3:
        return COMPONENTS
    return keys[0], keys[min(1, len(keys) - 1)]


def make_plane(result: Segmentation, keys: tuple[str, str] | None = None) -> Plane:
    x, y = keys or default_keys(result)
    if x == y:
        # One feature alone: a strip, spread sideways so that its rows can be told apart.
        strip = axis("Rows, spread at random", showticklabels=False, showgrid=False)
        return make_axis(result, x), Axis("strip", lambda X: np.zeros(len(X)), strip, 1)
    return make_axis(result, x), make_axis(result, y)


def make_axis(result: Segmentation, key: str) -> Axis:
    name = key.partition(":")[2]
    if key in COMPONENTS:
        return _component(result, int(name))
    encoder, span = result.model.preparation.encoder(name), result.model.preparation.spans[name]
    variable, scale = result.population.variable(name), result.model.preparation.scales.get(name)
    title, blank = safe(variable.title, most=60), _blank(result.prepared, name)

    def position(X: np.ndarray) -> np.ndarray:
        return encoder.position(X[:, span])

    if scale is None:
        return Axis(key, position, axis(title, **_level_ticks(encoder.coordinate_levels)), 0.3, blank)
    shown = position(result.evidence.X[result.evidence.shown().rows])
    drawn, ticks = np.unique(shown), {}
    if scale.log != "none":
        ticks, title = log_ticks(scale, drawn[0], drawn[-1]), f"{title}, log scale"
    elif variable.order and not (variable.order.is_bare or result.model.preparation.is_centred):
        ticks = _level_ticks(variable.order.labels) | {"tickvals": list(variable.order.scores)}
    elif variable.levels:
        ticks = _level_ticks(variable.levels)
    elif variable.is_year:
        ticks = ({"tickformat": "d"} if np.ptp(drawn) >= 5 else {}) | {"separatethousands": False}
    has_repeats = 1 < drawn.size <= min(FEW_VALUES, shown.size / 5)
    jitter = 0.35 * float(np.median(np.diff(drawn))) if has_repeats else 0
    return Axis(key, position, axis(title, **ticks), jitter, blank)


def _blank(prepared: Prepared, feature: str) -> np.ndarray | None:
    if not prepared.blank[feature].size:
        return None
    is_blank = np.zeros(prepared.n_rows, bool)
    is_blank[prepared.blank[feature]] = True
    return is_blank[prepared.index]


def _level_ticks(levels: tuple[str | None, ...]) -> dict[str, Any]:
    return {"tickvals": list(range(len(levels))), "ticktext": [safe(str(level), most=18) for level in levels]}


def log_ticks(scale: ScaleEncoder, low: float, high: float) -> dict[str, Any]:
    """Round values in original units, spaced well apart between two logged values."""
    reach = np.abs(scale.unlogged(np.array([low, high]))).max() or 1
    powers = 10.0 ** np.arange(np.floor(np.log10(reach)), np.floor(np.log10(reach)) - 12, -1)
    candidates = [0.0, *(sign * m * power for m in (1, 5, 2, 3) for power in powers for sign in (1, -1))]
    ticks: dict[float, float] = {}
    for value in candidates:
        at, margin = float(scale.logged(np.array(value))), (high - low) / 30
        is_free = all(abs(at - other) > (high - low) / 11 for other in ticks)
        is_tiny = 0 < abs(value) < scale.log_unit / 2
        is_floored = scale.log == "plain" and value < scale.log_unit
        if low - margin <= at <= high + margin and is_free and not is_tiny and not is_floored:
            ticks[at] = value
    return {"tickvals": list(ticks), "ticktext": [phrases.number(value) for value in ticks.values()]}


def _component(result: Segmentation, number: int) -> Axis:
    shares, directions = result.evidence.components()
    direction = directions[number - 1]
    loads, leading = result.model.preparation.by_feature(direction**2), []
    for i in np.argsort(-loads)[:2]:
        encoder = result.model.preparation.encoders[i]
        sign = direction[result.model.preparation.spans[encoder.column].start]
        variable = result.population.variable(encoder.column)
        leading.append(variable.spoken if encoder.width > 1 else towards(variable, bool(sign > 0)))
    # One feature in full says more than the beginnings of two, which are alike in a battery.
    both = ", ".join(leading)
    hint = safe(both if len(both) <= _HINT_LETTERS else leading[0], most=_HINT_LETTERS)
    share = phrases.percent(shares[number - 1])
    title = f"Component {number} ({share} of variance)<br><sub>{hint} →</sub>"
    return Axis(f"component:{number}", lambda X: X @ direction, axis(title, showticklabels=False))
