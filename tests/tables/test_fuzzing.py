"""Whatever the input, the outcome is a consistent table or a SegmentationError."""

import csv
import io
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmentation.core.notices import SegmentationError
from segmentation.tables import ReadOptions, numbers, read

PIECES = [
    *"0159.,-+()/: '%$€ekKT\xa0²٣",
    "12",
    "000",
    "2024",
    "Jan",
    "kg",
    "грн",
    "NA",
    "yes",
    "Total",
    "pm",
    "e99",
]
cells = st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=6)
lines = st.lists(cells | st.sampled_from([*',,,;\t|"\r\n\n\n', "sep=;\n"]), max_size=40).map("".join)
options = st.builds(
    ReadOptions,
    separator=st.sampled_from([None, None, ",", " "]),
    encoding=st.sampled_from([None, None, "utf-8", "utf-16", "cp1251"]),
    header_row=st.none() | st.integers(0, 4),
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing") / "table"


def check(data):
    assert data.n_rows == len(data.frame()) > 0
    assert list(data.columns) == data.cells.column_names
    for name, column in data.columns.items():
        assert name == name.strip() != ""
        for each in (column, *map(column.as_kind, ("number", "date", "yesno"))):
            assert len(each.values) == len(each.text) == data.n_rows
            assert not np.isinf(each.values).any()
            assert np.isnan(each.values[each.unreadable]).all()


def typed(cells, kind, **settled):
    return read(pd.DataFrame({"x": cells})).column("x").as_kind(kind, **settled)


@given(lines.map(str.encode) | st.binary(max_size=60), options)
def test_any_bytes(path, content, options):
    path.write_bytes(content)
    with suppress(SegmentationError):
        check(read(path, options))


@given(st.lists(st.lists(cells, max_size=4), max_size=8), st.sampled_from(",;\t"))
def test_any_layout(path, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    path.write_bytes(text.getvalue().encode())
    with suppress(SegmentationError):
        check(read(path))


@given(st.lists(cells, min_size=1, max_size=8))
def test_any_cells_in_any_order(cells):
    forward, backward = (read(pd.DataFrame({"x": order})) for order in (cells, cells[::-1]))
    check(forward)
    assert forward.column("x").kind == backward.column("x").kind
    np.testing.assert_array_equal(forward.column("x").values, backward.column("x").values[::-1])


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} грн", "{}%"]),
)
def test_formatted_numbers_come_back(cents, marks, form):
    cells = [form.format(f"{n / 100:,.2f}".translate(str.maketrans(",.", marks))) for n in cents]
    assert typed(cells, "number").values.tolist() == [n / 100 for n in cents]


ODD_NUMBERS = [
    "1e5",
    "2,5E-3",
    "45 m2",
    "7 м²",
    "３4",
    "9" * 17,
    "0.1234567890123456",
    "007",
    "0,00",
    "0.5",
    None,
]


@given(
    st.lists(
        cells
        | st.sampled_from(ODD_NUMBERS)
        | st.from_regex(r"[-$(]?[0-9]{1,4}([., ][0-9]{1,3}){0,3}(%|k|[)]| kg)?", fullmatch=True),
        min_size=1,
        max_size=8,
    )
)
def test_reading_by_shape_changes_nothing(cells):
    def facts():
        found = typed(cells, "number")
        about = found.unit, found.decimal, found.ambiguity, found.digits_only_code
        return repr(found.values.tolist()), found.unreadable.tolist(), about

    by_cell = facts()
    with patch.object(numbers, "_is_varied", return_value=True):
        assert facts() == by_cell


@given(
    st.lists(st.integers(-20_000, 40_000), min_size=1, max_size=5),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%Y/%m/%d"]),
)
def test_formatted_dates_come_back(days, form):
    cells = pd.to_datetime(days, unit="D").strftime(form)
    assert typed(cells, "date", date_order="mdy" if form.startswith("%m") else "dmy").values.tolist() == days
