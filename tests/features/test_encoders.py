"""A new kind of column needs its own classes and a place in the list, and nothing else."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import segmentation as sg
from segmentation.features import encoders
from segmentation.features.encoders.scale import ScaleEncoder
from segmentation.features.variables import Variable
from segmentation.sql import cells
from segmentation.sql.building import case, double, lookup

SIZES = {"S": 0, "M": 1, "L": 2, "XL": 3}


class SizeEncoder(ScaleEncoder):
    reads_as = "text"
    kind: str = "size"

    @classmethod
    def suits(cls, column, recipe):
        return set(column.text.drop_null().to_pylist()) == set(SIZES)

    @classmethod
    def variable(cls, column, recipe):
        return Variable(column.name, ranks(column), levels=tuple(SIZES))

    def _parse(self, column):
        return ranks(column), column.unreadable

    def _parse_sql(self, stages):
        return double(case(*lookup(cells.key(stages, self.column), SIZES))), None


def ranks(column):
    return column.text.to_pandas().map(SIZES).to_numpy(float)


def test_a_new_kind_is_fitted_described_stored_and_written_in_sql(monkeypatch):
    monkeypatch.setattr(encoders, "ENCODERS", [SizeEncoder, *encoders.ENCODERS])
    shirts = pd.DataFrame({"shirt": ["S", "S", "S", "M", "L", "XL", "XL"] * 10})
    result = sg.analyze(shirts, ["shirt"], k_max=2).at(2)
    assert result.names == ["Shirt: S", "Shirt: XL"]
    assert result.profiles["mean"][:2].tolist() == pytest.approx([1 / 4, 8 / 3])
    assert [rule.text for rule in result.rules()] == ["shirt up to 1", "shirt over 1"]

    stored = result.model.to_json()
    new = pd.DataFrame({"shirt": ["XL", "M", None, "L", "S"]})
    model = sg.Model.from_json(stored)
    in_sql = duckdb.connect().register("new", new).sql(sg.to_sql(model, "new")).df()
    for found in (model.assign(new), in_sql):
        np.testing.assert_array_equal(found["segment"].fillna(0), [2, 1, 0, 2, 1])

    monkeypatch.undo()
    with pytest.raises(sg.SegmentationError, match="no such kind of feature"):
        sg.Model.from_json(stored)
