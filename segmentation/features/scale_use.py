"""What ordered answers do together: a battery has one spread, and a respondent one average."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from segmentation.core.weighted import Distribution
from segmentation.features.encoders.base import GRID, ColumnSql, Encoder
from segmentation.features.encoders.ordered import OrderedEncoder

if TYPE_CHECKING:
    from segmentation.sql.building import Stages

Items = Sequence[OrderedEncoder]

# Fewer answers are often alike by chance, and say nothing of a habit.
FEWEST_ITEMS = 5


def on_one_scale(encoders: Sequence[Encoder]) -> list[list[OrderedEncoder]]:
    """The items of batteries, by the answers that they offer. A respondent has a habit for each scale."""
    scales: dict[object, list[OrderedEncoder]] = {}
    for encoder in encoders:
        if isinstance(encoder, OrderedEncoder) and encoder.battery:
            scales.setdefault((encoder.levels, encoder.scores), []).append(encoder)
    return [items for items in scales.values() if len(items) > 1]


def one_answer(encoders: Sequence[Encoder], values: Mapping[str, np.ndarray]) -> np.ndarray:
    """The rows that answered most items on one scale, and all of them alike."""
    found = np.empty(0, np.intp)
    scales = on_one_scale(encoders)
    # Five stars for everything, among a guest's spend and nights, is praise and no sign of haste.
    for items in scales if 4 * sum(map(len, scales)) >= 3 * len(encoders) else ():
        if len(items) >= FEWEST_ITEMS:
            scores = [values[item.column] for item in items]
            answered = sum((~np.isnan(column) for column in scores), np.zeros(len(scores[0]), int))
            are_alike = reduce(np.fmin, scores) == reduce(np.fmax, scores)
            is_most = answered >= max(FEWEST_ITEMS, 0.8 * len(items))
            found = np.union1d(found, np.flatnonzero(are_alike & is_most))
    return found


def centred(items: Items, values: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each item's scores from its own average, less the row's average of those; 0 for a blank.

    Measured so, skipping an item that most people like does not make the other answers look high.
    """
    gaps = [scores - item.mean for item, scores in zip(items, values, strict=True)]
    total, answered = np.zeros(len(gaps[0])), np.zeros(len(gaps[0]))
    for gap in gaps:
        total += np.nan_to_num(gap)
        answered += ~np.isnan(gap)
    own = total / np.maximum(answered, 1)
    return [np.nan_to_num(gap - own) for gap in gaps]


def centred_sql(items: Items, columns: Mapping[str, ColumnSql], stages: "Stages") -> dict[str, ColumnSql]:
    """The counterpart of `centred`, scaled and on the grid."""
    from segmentation.sql.building import call, case, divided, exp, null, sql, total

    gaps = [stages.named("gap", columns[item.column].value - sql(item.mean)) for item in items]
    answered = call(exp.Greatest, total([case((null(gap), 0), otherwise=1) for gap in gaps]), 1)
    summed = stages.named("gaps", total([call(exp.Coalesce, gap, 0.0) for gap in gaps]))
    own = stages.named("own", exp.Div(this=summed, expression=answered, typed=True))
    found = {}
    for item, gap in zip(items, gaps, strict=True):
        x = call(exp.Coalesce, gap - own, 0.0) * sql(item.factor) * sql(GRID)
        found[item.column] = columns[item.column]._replace(coordinates=[divided(call(exp.Round, x), GRID)])
    return found


def scaled_as_one(
    encoders: Sequence[Encoder], values: Mapping[str, np.ndarray], weights: np.ndarray, *, centre: bool
) -> list[Encoder]:
    """With each battery's items divided by one spread, so that an item on which all agree stays small."""
    ordered = [encoder for encoder in encoders if isinstance(encoder, OrderedEncoder)]
    gaps = {item.column: np.nan_to_num(values[item.column] - item.mean) for item in ordered}
    for items in on_one_scale(ordered) if centre else ():
        names = [item.column for item in items]
        gaps |= zip(names, centred(items, [values[name] for name in names]), strict=True)
    variances: dict[object, list[float]] = {}
    for item in ordered:
        found = Distribution.of(gaps[item.column], weights)
        variances.setdefault(item.battery or (item.column,), []).append(found.average(found.values**2))
    spreads = {battery: float(np.sqrt(np.mean(found))) for battery, found in variances.items()}
    # Where everyone gave one answer throughout, centring leaves only rounding.
    factors = {e.column: e.factor / max(spreads[e.battery or (e.column,)], 1e-3) for e in ordered}
    return [e.but(factor=factors[e.column]) if e.column in factors else e for e in encoders]
