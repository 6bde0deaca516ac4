"""Rows that no segment describes well, and rows that describe theirs best."""

from dataclasses import dataclass

import numpy as np

from segmentation.core.weighted import Distribution
from segmentation.features.partition import Partition
from segmentation.features.preparation import Prepared
from segmentation.features.variables import Variable


@dataclass(frozen=True, eq=False)
class Unusual:
    """Input rows, oddest first. `distance` is from the nearest centre, in typical distances."""

    rows: np.ndarray
    distance: np.ndarray
    feature: list[str]
    is_capped: np.ndarray


def find_unusual(prepared: Prepared, partition: Partition, variables: dict[str, Variable]) -> Unusual:
    """Capped rows, and those beyond Tukey's far fence of distance, ranked by their uncapped values."""
    preparation, (labels, squares) = prepared.preparation, partition.locate(prepared.X)
    distances = np.sqrt(squares)
    spread = Distribution.of(distances, prepared.weights)
    low, typical, high = spread.quantile([0.25, 0.5, 0.75])
    typical = typical or spread.mean or 1
    capped = np.isin(prepared.index, prepared.rows("capped"))
    odd = np.flatnonzero(capped | (distances > max(high + 3 * (high - low), 2 * typical)))
    rows, X = prepared.index[odd], prepared.X[odd]
    at_cap = {name: np.isin(rows, prepared.capped[name]) for name in preparation.spans}
    for name, scale in preparation.scales.items():
        uncapped = scale.scaled(variables[name].values[rows[at_cap[name]]])
        X[at_cap[name], preparation.spans[name].start] = uncapped
    parts = preparation.by_feature((X - partition.centres[labels[odd]]) ** 2)
    order = np.lexsort((rows, -parts.sum(axis=1)))
    blamed = np.where(np.column_stack(list(at_cap.values())) | ~capped[odd, None], parts, -1)
    features = [preparation.encoders[i].column for i in blamed[order].argmax(axis=1)]
    return Unusual(rows[order], np.sqrt(parts.sum(axis=1))[order] / typical, features, capped[odd][order])


def most_typical(prepared: Prepared, partition: Partition, *, count: int = 5) -> list[np.ndarray]:
    """For each cluster, the input rows nearest its centre, complete rows before filled ones."""
    labels, squares = partition.locate(prepared.X)
    squares = squares + np.isin(prepared.index, prepared.rows("filled")) * (squares.max() + 1)
    found = []
    for cluster in range(partition.k):
        members = np.flatnonzero(labels == cluster)
        if members.size > count:
            members = members[np.argpartition(squares[members], count)[:count]]
        found.append(prepared.index[members[np.argsort(squares[members], kind="stable")]])
    return found
