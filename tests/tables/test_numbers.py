import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose

from segmentation.core.notices import SegmentationError


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1", "-2.5", "+3", "1e3", ".5", " 7 "], [1, -2.5, 3, 1000, 0.5, 7], ""),
        (["руб.50", "руб.1200", "руб.7"], [50, 1200, 7], "руб."),
        (["฿.50", "฿1.25", "฿7"], [0.5, 1.25, 7], "฿"),
        (["Rs.50", "-Rs.123", "(Rs.7)"], [50, -123, -7], "Rs."),
        (["1,5", "2,25", "1,234", "1,5E+03"], [1.5, 2.25, 1.234, 1500], ""),
        (["1 100", "12\xa0500,5", "1\u202f000\u202f000"], [1100, 12500.5, 1e6], ""),
        (["1.100,50", "2.000"], [1100.5, 2000], ""),
        (["1,100.50", "2,000"], [1100.5, 2000], ""),
        (["4,25,000", "80,000"], [425000, 80000], ""),
        (["1'234.50", "12"], [1234.5, 12], ""),
        (["1,5", "2.5"], [1.5, 2.5], ""),
        (["$10,300", "$9,125"], [10300, 9125], "$"),
        (["-$5", "$-6", "($7.50)", "$(8)", "$9", "10 USD"], [-5, -6, -7.5, -8, 9, 10], "$"),
        (["4 075 грн", "900 грн", "12грн.", "₴5"], [4075, 900, 12, 5], "грн"),
        (["Rs. 500/-", "Rs. 1,20,000"], [500, 120000], "Rs."),
        (["45,000 kms", "40 kms", "1 km"], [45000, 40, 1], "kms"),
        (["45,000 kms", "30,000 kms"], [45000, 30000], "kms"),
        (["64GB", "128GB", "32 gb"], [64, 128, 32], "GB"),
        (["50 м²", "61,5 м²"], [50, 61.5], "м2"),
        (["3 bedrooms", "2 bedrooms", "1 bedroom"], [3, 2, 1], "bedrooms"),
        (["12%", "7.5 %", "0"], [12, 7.5, 0], "%"),
        (["(1,200.00)", "5-", "−3", "１２"], [-1200, -5, -3, 12], ""),
        (["1.2k", "950", "3k"], [1200, 950, 3000], ""),
        (["$1.5M", "$900K", "$20"], [1.5e6, 9e5, 20], "$"),
        (["1,5 млн грн", "900 тис. грн"], [1.5e6, 9e5], "грн"),
        (["2", "NA", "n/a", "null", "NaN", "-", "#N/A", " ", "3"], [2, *[nan] * 7, 3], ""),
    ],
)
def test_numbers_as_people_type_them(column, cells, values, unit):
    found = column(*cells)
    assert (found.kind, found.unit, found.ambiguity, len(found.unreadable)) == ("number", unit, None, 0)
    assert_allclose(found.values, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["85123A", "71053", "22752", "21730", "84406B"],
        ["536365", "536366", "536367", "C536379"],
        ["4g", "5g", "3g"],
        ["4K", "8K"],
        ["iPhone 11", "iPhone 12"],
        ["12 Oak", "7 Elm", "9 Main Street"],
        ["18-24", "25-34"],
        ["1.2.10", "1.3.11"],
        ["192.168.0.1", "10.0.0.2"],
        ["0", "1", "2", "3+", "1", "3+"],
        ["050 123 45 67", "067 765 43 21"],
        ["NA", "EU", "NA"],
        ["10:30", "11:45"],
    ],
)
def test_codes_and_names_stay_text(column, cells):
    found = column(*cells)
    assert found.kind == "text"
    assert found.text.to_pylist() == cells
    assert np.isnan(found.values).all()


@pytest.mark.parametrize(
    "odd", ["Ask For Price", "inf", "1e999", "#DIV/0!", "150k", "500 g", "about 5", "1,23,4"]
)
def test_a_stray_cell_is_blank_and_reported(load, odd):
    data = load("x;y\n" + "".join(f"{n};a\n" for n in range(2, 40)) + f"{odd};a\n")
    assert data.column("x").unreadable.tolist() == [38]
    assert_allclose(data.column("x").values, [*range(2, 40), nan])
    assert [notice.code for notice in data.notices] == ["unreadable_cells"]
    assert odd in data.notices[0].text


@pytest.mark.parametrize("cells", [("5 kg", "500 g", "2 kg"), ("$5", "€5", "$2")])
def test_mixed_units_are_never_added_up(load, cells):
    data = load("\n".join(["x", *cells]))
    assert data.column("x").kind == "text"
    assert "mixes units" in data.notices[0].text
    assert_allclose(data.column("x").as_kind("number").values, [5, nan, 2])


def test_fractions_among_percentages_are_not_guessed(column):
    assert_allclose(column("15%", "20%", "0.12").values, [15, 20, nan])


def test_an_ambiguous_column_says_how_to_settle_it(column):
    found = column("1,234", "5,678")
    assert all(part in str(SegmentationError(found.ambiguity)) for part in ('"x"', "1,234", "--decimal"))
    assert found.values.tolist() == [1234, 5678]
    for settled in (column("1,234", "5,678", decimal=","), found.as_kind("number", decimal=",")):
        assert (settled.values.tolist(), settled.decimal, settled.ambiguity) == ([1.234, 5.678], ",", None)


def test_other_columns_settle_an_ambiguous_one(load):
    found = load("a;b\n1.234;0,5\n5.678;1,5\n").column("a")
    assert (found.values.tolist(), found.ambiguity) == ([1234, 5678], None)
    assert found.as_kind("number", decimal=".").values.tolist() == [1.234, 5.678]
    assert load("a;b\n1.234;x\n5.678;y\n").column("a").ambiguity


def test_the_option_leaves_clear_columns_alone(load):
    data = load("a,b\n1.234,2.5\n5.678,3.5\n", decimal=",")
    assert data.frame().to_dict("list") == {"a": [1.234, 5.678], "b": [2.5, 3.5]}
    assert not data.notices


@pytest.mark.parametrize(
    "cells", [["007", "120"], ["1234567890123456789", "1234567890123456788"], ["+380501234567"]]
)
def test_ids_keep_every_digit(load, cells):
    data = load("\n".join(["id", *cells]))
    assert data.column("id").digits_only_code
    assert data.frame()["id"].tolist() == data.column("id").text.to_pylist() == cells


@pytest.mark.parametrize(
    "cells",
    [("Yes", "NO"), ("true", "FALSE"), ("1", "0"), ("1.0", "0.0"), ("Так", "ні"), ("да", "Нет"), ("y", "0")],
)
def test_yes_and_no(column, cells):
    found = column(*cells, "n/a", *cells)
    assert found.kind == "yesno"
    assert_allclose(found.values, [1, 0, nan, 1, 0])


def test_a_third_answer_or_a_lone_f_is_a_category(column):
    assert column("Yes", "No", "No", "No phone service").kind == "text"
    assert column("F", "F").kind == "text"


def test_as_kind_reads_whatever_was_detected(column):
    junk = column("ask", "call", "5").as_kind("number")
    assert_allclose(junk.values, [nan, nan, 5])
    assert junk.unreadable.tolist() == [0, 1]
    assert column("0", "1").as_kind("number").kind == "number"
    assert column("5", "7").as_kind("text").text.to_pylist() == ["5", "7"]
    assert column("", " ").kind == "empty"
    for kind in ("number", "date", "yesno"):
        assert np.isnan(column("", "").as_kind(kind).values).all()


def test_one_cell_far_down_a_long_column_counts(column):
    found = column(*["1.234"] * 4000, "1.234,5", *["2"] * 1000)
    assert (found.values[0], found.values[4000]) == (1234, 1234.5)


@pytest.mark.parametrize(("form", "marks"), [("${:,.2f}", ",."), ("{:.2f}", ".,"), ("{:,.2f} грн", " ,")])
def test_a_long_column_of_different_amounts(column, form, marks):
    amounts = np.random.default_rng(0).lognormal(7, 3, 3000).round(2)
    cells = [form.format(amount).translate(str.maketrans(",.", marks)) for amount in amounts]
    found = column(*cells, "", "Ask For Price")
    np.testing.assert_array_equal(found.values, [*amounts, nan, nan])
    assert found.unreadable.tolist() == [3001]


@pytest.mark.parametrize("rows", [9, 1500])
def test_one_typo_does_not_choose_the_decimal_mark_of_dollars(column, rows):
    amounts = np.random.default_rng(0).integers(500, 90_000, rows)
    found = column(*(f"${amount:,}" for amount in amounts), "$3,06")
    assert (found.ambiguity, found.unreadable.tolist()) == (None, [rows])
    assert_allclose(found.values, [*amounts, nan])
    assert column(*["$3.459"] * rows, "$3.5").values[0] == 3.459


@pytest.mark.parametrize("cells", [["17.110"] * 1500 + ["850", "12.5"], ["1,650"] * 100 + ["2", "1,5"]])
def test_a_few_cells_against_the_look_of_many_call_for_the_option(column, cells):
    assert column(*cells).ambiguity
    assert {column(*cells, decimal=mark).values[0] for mark in ".,"} in ({17.11, 17110}, {1.65, 1650})


def test_other_columns_do_not_outvote_a_columns_own_few_cells(load):
    assert load("p;q\n1.5;12,34\n" + "1.459;12,34\n" * 100).column("p").ambiguity
    assert load("p;q\n1,5;12,34\n" + "1,459;12,34\n" * 100).column("p").values[1] == 1.459


def test_a_dash_in_an_aligned_table_is_blank(load):
    assert_allclose(
        load("a | age  | c\n1 | -    | 5\n2 | 35   | 6\n3 | 0    | 7\n").column("age").values, [nan, 35, 0]
    )


def test_the_option_settles_a_comma_separated_file_with_no_clear_column(load):
    assert load("a,b\n83.399,x\n850,y\n", decimal=",").column("a").values.tolist() == [83399, 850]


@pytest.mark.parametrize(
    ("zero", "other"), [(" $-   ", " $1,200.50 "), (" -   € ", "1.200,50 €"), (" -   ", " 1,200.50 ")]
)
def test_the_dash_of_an_accounting_format_is_zero(column, zero, other):
    assert column(zero, other, other).values.tolist() == [0, 1200.5, 1200.5]


@pytest.mark.parametrize("nothing", ["-", "None"])
def test_a_word_that_may_mean_zero_is_pointed_out(load, nothing):
    [notice] = load(f"kids,n\n2,a\n{nothing},b\n3,c\n").notices
    assert f'has no zeros, but 1 cell with "{nothing}"' in notice.text
    assert not load(f"kids,n\n2,a\n{nothing},b\n0,c\n").notices


def test_pounds_in_a_windows_code_page(load):
    data = load(
        "".join(["id,price\n", *(f"{n},£{n}.50\n" for n in range(2, 600))]).encode("cp1252"),
        encoding="cp1252",
    )
    assert_allclose(data.column("price").values, np.arange(2, 600) + 0.5)
