import numpy as np
import pytest

from segmentation.core.notices import SegmentationError

LAST_OF_JANUARY = 19753  # 2024-01-31


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "2024.01.31", "31/01/2024", "1/31/2024", "31.01.2024", "31-01-24"],
        *["31 Jan 2024", "31-Jan-24", "31JAN2024", "January 31st, 2024", "Wed, 31 Jan 2024", "2024-Jan-31"],
        *["31 січня 2024 р.", "31 января 2024", "31. Januar 2024", "1/31/2024 12:00 AM"],
    ],
)
def test_the_usual_spellings(column, cell):
    found = column(cell, "N/A", cell)
    assert (found.kind, found.ambiguity) == ("date", None)
    np.testing.assert_array_equal(found.values, [LAST_OF_JANUARY, np.nan, LAST_OF_JANUARY])


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31 18:00:00", "2024-01-31T18:00:00.000Z", "2024-01-31T20:00+02:00", "1/31/2024 6:00 PM"],
        *["31.01.2024 18:00", "2024-01-31 14:30:00 -0330"],
    ],
)
def test_times_are_fractions_of_a_day(column, cell):
    assert column(cell).values.tolist() == [LAST_OF_JANUARY + 0.75]


def test_months_begin_on_their_first_day(column):
    assert column("2024-01", "Jan 2024", "01/2024").values.tolist() == [LAST_OF_JANUARY - 30] * 3


def test_one_clear_date_gives_the_order(column):
    assert column("01/02/2024", "31/01/2024").values.tolist() == [LAST_OF_JANUARY + 1, LAST_OF_JANUARY]
    assert column("02/01/2024", "01/31/2024", date_order="dmy").values[0] == LAST_OF_JANUARY + 1


def test_an_ambiguous_column_says_how_to_settle_it(column, load):
    found = column("02/01/2024", "03/04/2024")
    assert all(
        part in str(SegmentationError(found.ambiguity)) for part in ('"x"', "02/01/2024", "--date-order")
    )
    for settled in (
        found.as_kind("date", date_order="mdy"),
        column("02/01/2024", date_order="mdy"),
        load("x,y\n02/01/2024,12/31/2024\n").column("x"),
    ):
        assert (settled.values[0], settled.date_order, settled.ambiguity) == (
            LAST_OF_JANUARY + 1,
            "mdy",
            None,
        )


def test_a_column_in_both_orders_is_ambiguous(column):
    assert column("31/01/2024", "01/31/2024", "02/01/2024").ambiguity


def test_impossible_dates_are_unreadable(column):
    assert column(*["2024-01-31"] * 3, "2024-02-30", "9999-12-31").unreadable.tolist() == [3, 4]


@pytest.mark.parametrize("cell", ["45322", "20240131"])
def test_day_numbers_are_dates_by_name_or_on_request(load, cell):
    data = load(f"order_date,updates\n{cell},{cell}\n")
    assert (data.column("order_date").kind, data.column("updates").kind) == ("date", "number")
    assert (
        data.column("order_date").values[0]
        == data.column("updates").as_kind("date").values[0]
        == LAST_OF_JANUARY
    )


def test_day_numbers_under_another_name_are_pointed_out(load):
    data = load("listed\n" + "".join(f"{45300 + day}\n" for day in range(30)))
    assert data.column("listed").kind == "number"
    assert "spreadsheet's dates" in data.notices[0].text


def test_one_date_gives_the_order_of_many_only_if_they_then_lie_together(column):
    assert column(*[f"03/{day:02}/2024" for day in range(1, 13)] * 9, "13/03/2024").ambiguity
    found = column(*[f"{day:02}/03/2024" for day in range(1, 13)] * 9, "13/03/2024")
    assert (found.ambiguity, np.ptp(found.values)) == (None, 12)


def test_several_clear_dates_among_firsts_of_the_month_give_the_order(column):
    found = column(
        *[f"01/{month:02}/2024" for month in range(1, 13)] * 20, "15/03/2024", "28/06/2024", "20/07/2024"
    )
    assert (found.ambiguity, found.date_order) == (None, "dmy")
