"""Tick boxes, lists of options, durations and the dates of survey tools."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from segmentation.tables import read

LISTS = ["Bus;Tram", "Tram", "Bus;Taxi;Tram", "Taxi", "", "Bus;Taxi", "Taxi;Tram", "Bus"] * 3


@pytest.mark.parametrize("spell", [str, lambda c: c.replace(";", ", "), lambda c: c and c + ";"])
def test_each_option_of_a_list_is_a_column_but_no_cell(spell):
    data = read(pd.DataFrame({"by": [*map(spell, LISTS), "my uncle's van"], "n": range(25)}))
    assert list(data.columns) == ["by", "by: Bus", "by: Taxi", "by: Tram", "n"]
    assert_array_equal(data.column("by: Taxi").values, [0, 0, 1, 1, np.nan, 1, 1, 0] * 3 + [0])
    assert data.cells.column_names == ["by", "n"]


def test_a_comma_in_brackets_is_part_of_its_option():
    lists = [cell.replace(";", ", ").replace("Taxi", "Taxi (app, rank)") for cell in LISTS]
    data = read(pd.DataFrame({"by": lists}))
    assert list(data.columns) == ["by", "by: Bus", "by: Taxi (app, rank)", "by: Tram"]
    assert_array_equal(data.column("by: Taxi (app, rank)").values, [0, 0, 1, 1, np.nan, 1, 1, 0] * 3)


def test_numbered_options_are_no_decimals():
    data = read(pd.DataFrame({"by": ["1,3", "2", "1,2,3", "2,3", "3", "1,2"] * 5}))
    assert data.column("by: 3").values.tolist() == [1, 0, 1, 1, 1, 0] * 5


@pytest.mark.parametrize(
    "cells",
    [
        ["Paris, France", "Lyon, France", "Rome, Italy", "Monaco"],
        ["Yes, often", "Yes, seldom", "No", "No, never"],
        ["Lee, Ann", "Ray, Ann", "Lee, Bo", "Ray, Cy"],
        ["Singapore, Singapore", "Paris, France", "Rome, Italy", "Lyon, France"],
        ["Home|Garden", "Home|Kitchen", "Toys|Dolls", "Toys"],
        ["1,5", "5,1", "2,5", "1,2"],
    ],
)
def test_commas_and_bars_that_part_no_options(cells):
    assert list(read(pd.DataFrame({"x": cells * 10})).columns) == ["x"]


@pytest.mark.parametrize(
    ("table", "are_boxes"),
    [
        ({"Pets Cat": ["Cat", "", "Cat"]}, True),
        ({"member": ["x", "", "x"]}, True),
        ({"Q4_1": [1, None, 1], "Q4_2": [None, 2, 2]}, True),
        ({"Brands? Coca Cola": [1, None, 1], "Brands? None of these": [None, 2, 2]}, True),
        ({"currency": ["EUR", "", "EUR"], "land": ["", "DE", "DE"]}, False),
        ({"Billing City": ["Rome", "", "Rome"], "Billing Land": ["IT", "", "IT"]}, False),
        ({"Q4_1": ["No", "", "No"], "Q4_2": ["", "No", "No"]}, False),
    ],
)
def test_tick_boxes(table, are_boxes):
    first = next(iter(read(pd.DataFrame(table)).columns.values()))
    assert ((first.kind, first.values.tolist()) == ("yesno", [1, 0, 1])) == are_boxes


@pytest.mark.parametrize(
    ("name", "cells", "seconds"),
    [
        ("x", ["00:01:19", "<00:00:01", "01:00:00.5"], [79, 1, 3600.5]),
        ("x", ["36:00:00", "1 day, 2:00:00", "5:00:00"], [129_600, 93_600, 18_000]),
        ("x", ["1m 19s", "45s", "2h 1m"], [79, 45, 7260]),
        ("Sitzungsdauer", ["02:00:00", "03:10:00"], [7200, 11_400]),
        ("Time", ["13:08:00", "00:29:00", "20:33:00"], None),
    ],
)
def test_durations_are_seconds_and_times_of_day_are_not(name, cells, seconds):
    found = read(pd.DataFrame({name: cells})).column(name)
    assert (found.values.tolist() if found.kind == "number" else None) == seconds


@pytest.mark.parametrize(
    ("cell", "utc"),
    [
        ("2024/03/01 1:10:05 PM GMT+1", "2024-03-01 12:10:05"),
        ("2024/03/01 12:10:05 AM GMT+5:30", "2024-02-29 18:40:05"),
        ("2024/03/01 9:10:05 p. m. GMT-6", "2024-03-02 03:10:05"),
        ("2024/03/01 1:10:05 PM EST", "2024-03-01 13:10:05"),
    ],
)
def test_the_timestamps_of_forms(column, cell, utc):
    assert pd.to_datetime(column(cell).values[0], unit="D").round("s") == pd.Timestamp(utc)


@pytest.mark.parametrize(
    ("years", "written"),
    [
        (list(range(1931, 2006, 4)), "25/03/{}"),
        (list(range(1940, 1960)), "25-Mar-{}"),
        ([2021, 2022, 2023, 2024, 1955], "25/03/{}"),
        ([1962, 1985, 2010, 2030], "25/03/{}"),
    ],
)
def test_two_digit_years_keep_the_column_together(column, years, written):
    days = column(*(written.format(str(year)[2:]) for year in years)).values
    assert [(dt.date(1970, 1, 1) + dt.timedelta(day)).year for day in days] == years
