import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy import nan

from segmentation.core.notices import SegmentationError
from segmentation.tables import read

DAY = pd.Timestamp("2024-01-31")
COLUMNS = {
    "int": (pd.Series([2, 3]), "number", [2, 3], ["2", "3"]),
    "nullable": (pd.Series([2, None], dtype="Int8"), "number", [2, nan], ["2", None]),
    "float": (pd.Series([123456789012.0, 1.234]), "number", [123456789012, 1.234], ["123456789012", "1.234"]),
    "half": (pd.Series([2.5, nan], dtype="float16"), "number", [2.5, nan], ["2.5", None]),
    "infinite": (pd.Series([2, np.inf]), "number", [2, nan], ["2", "inf"]),
    "decimal": (pd.Series([Decimal("1.234"), None]), "number", [1.234, nan], ["1.234", None]),
    "sparse": (pd.Series([2, nan], dtype="Sparse[float]"), "number", [2, nan], ["2", None]),
    "mixed": (pd.Series([1.234, "2,5"]), "number", [1.234, 2.5], ["1.234", "2,5"]),
    "huge": (pd.Series([10**20, 2]), "number", [1e20, 2], [str(10**20), "2"]),
    "bool": (pd.Series([True, None]), "yesno", [1, nan], ["true", None]),
    "flag": (pd.Series([1.0, 0.0]), "yesno", [1, 0], ["1", "0"]),
    "category": (pd.Series(["a ", None], dtype="category"), "text", [nan, nan], ["a", None]),
    "coded": (pd.Series([5, 7], dtype="category"), "number", [5, 7], ["5", "7"]),
    "stamp": (pd.Series([DAY, pd.NaT]), "date", [19753, nan], ["2024-01-31", None]),
    "date": (pd.Series([DAY.date(), None]), "date", [19753, nan], ["2024-01-31", None]),
    "zoned": (pd.Series([DAY.tz_localize("UTC"), None]), "date", [19753, nan], None),
    "dates": (pd.Series([DAY.date(), dt.datetime(2024, 1, 31, 6)]), "date", [19753, 19753.25], None),
    "period": (pd.Series([DAY.to_period("M"), None]), "date", [19723, nan], ["2024-01", None]),
    "duration": (pd.Series([pd.Timedelta(hours=36), None]), "number", [1.5, nan], None),
    "time": (pd.Series([dt.time(10), None]), "text", [nan, nan], None),
    "bins": (pd.cut(pd.Series([1, 9]), [0, 5, 10]), "text", [nan, nan], ["(0, 5]", "(5, 10]"]),
    "lists": (pd.Series([["a"], None]), "text", [nan, nan], ["['a']", None]),
    "complex": (pd.Series([1 + 2j, 2 + 1j]), "text", [nan, nan], None),
    "surrogate": (pd.Series(["a\ud800", "b"], dtype=object), "text", [nan, nan], ["a?", "b"]),
    "none": (pd.Series([None, None]), "empty", [nan, nan], [None, None]),
    "nan": (pd.Series([nan, nan]), "empty", [nan, nan], [None, None]),
}


@pytest.mark.parametrize(("series", "kind", "values", "text"), COLUMNS.values(), ids=COLUMNS)
def test_any_dtype(series, kind, values, text):
    column = read(series.to_frame("x")).column("x")
    assert column.kind == kind
    np.testing.assert_array_equal(column.values, values)
    assert column.text.to_pylist() == text or text is None
    for other in ("number", "date", "yesno", "text"):
        assert column.as_kind(other).values.shape == (2,)


def test_the_frame_comes_back_as_it_was_and_stays_apart():
    frame = pd.DataFrame([[2.5, "a", 3], [4.5, "b", 5]], index=["r", "r"], columns=[0, ("x", "y"), 0])
    original = frame.copy()
    data = read(frame)
    frame.iloc[0, 0] = 99
    handed_out = data.frame()
    handed_out["added"] = 1
    handed_out.iloc[1, 0] = 99
    assert frame.iloc[:, 0].tolist() == [99, 4.5]
    assert list(data.columns) == ["0", "x y", "0_2"]
    assert data.column("0").values.tolist() == [2.5, 4.5]
    pd.testing.assert_frame_equal(data.frame(), original)


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame({"a": []}), pd.DataFrame(index=[1])])
def test_an_empty_frame_is_refused(frame):
    with pytest.raises(SegmentationError, match="has no"):
        read(frame)


def test_parquet_keeps_its_types(load):
    frame = pd.DataFrame(
        {"id": pd.array([2**62 + 1, None]), "day": [DAY, DAY], "price": ["$5", "$6"], "n": [2, 3]}
    )
    data = load(frame.to_parquet())
    assert data.layout.format == "parquet"
    assert data.column("id").digits_only_code
    assert data.column("price").values.tolist() == [5, 6]
    back = data.frame()
    assert (back["id"][0], back["day"][0]) == (2**62 + 1, DAY)
    back.loc[0, "n"] = 9
    assert data.column("n").values.tolist() == [2, 3]
