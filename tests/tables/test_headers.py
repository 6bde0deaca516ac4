"""Headers of several rows and the ends of tables; and the ordinary rows that resemble them."""

import csv
import io

import pytest


def text(*rows, end="\n"):
    file = io.StringIO()
    csv.writer(file, lineterminator=end).writerows(rows)
    return file.getvalue()


def codes(data):
    return [notice.code for notice in data.notices]


CODES = ["StartDate", "Progress", "ResponseId", "Q1", "Q2", "Q3"]
QUESTIONS = ["Start Date", "Progress", "Response ID", "Wie alt sind Sie?", "Fahren Sie\nRad?", "Warum?"]
KEYS = [f'{{"ImportId":"QID{n}"}}' for n in range(6)]
ANSWERS = [
    [f"2024-03-{n + 1:02} 10:00:00", 100, f"R_{n}x", 20 + n, ["Oft", "Nie"][n % 2], f"Grund {n}" * (n % 2)]
    for n in range(24)
]
ASKED = ["Start Date", "", "Response ID", "Wie alt sind Sie?", "Fahren Sie Rad?", "Warum?"]


@pytest.mark.parametrize(
    "content",
    [
        text(CODES, QUESTIONS, KEYS, *ANSWERS),
        text(CODES, QUESTIONS, *ANSWERS),
        text(CODES, QUESTIONS, KEYS, *ANSWERS, end="\n\n"),
        text(["Wave 3"], [], CODES, QUESTIONS, KEYS, *ANSWERS),
        text(CODES, QUESTIONS, KEYS, *ANSWERS[:9], CODES, QUESTIONS, KEYS, *ANSWERS[9:]),
    ],
    ids=["three rows", "two rows", "double spaced", "title", "joined files"],
)
def test_codes_are_the_names_and_questions_are_kept(load, content):
    data = load(content)
    assert (data.n_rows, list(data.columns)) == (24, CODES)
    assert [column.question for column in data.columns.values()] == ASKED
    assert data.column("Q1").values.tolist() == list(range(20, 44))
    assert "unreadable_cells" not in codes(data)


@pytest.mark.parametrize("keys", [[KEYS], []])
def test_a_repeated_code_or_question_leaves_every_column_its_own_name(load, keys):
    data = load(
        text([*CODES[:5], "Q2"], [*QUESTIONS[:3], "Wie alt sind Sie?", "Warum?", "Warum?"], *keys, *ANSWERS)
    )
    assert (data.n_rows, list(data.columns)) == (24, [*CODES[:5], "Q2_2"])
    assert [column.question for column in data.columns.values()][3:] == ["Wie alt sind Sie?", "", ""]


def test_codes_under_their_questions(load):
    data = load(
        text(["How old are you?", "How many cars?"], ["q1", "q2"], *([20 + n, n % 4] for n in range(9)))
    )
    assert (data.n_rows, data.column("q2").question) == (9, "How many cars?")


def test_a_description_that_only_goes_on_from_a_plain_name_is_no_alias(load):
    data = load(
        text(["age", "v2"], ["in whole years", "visits last month"], *([20 + n, n % 4] for n in range(9)))
    )
    assert (data.n_rows, [c.question for c in data.columns.values()]) == (9, ["", "visits last month"])


def test_one_number_among_the_questions(load):
    assert load(text([*CODES, "Q9"], [*QUESTIONS, 1], *([*row, 3] for row in ANSWERS))).n_rows == 24


def test_a_header_that_pandas_has_saved_again(load):
    rows = ([70 + n, "FM"[n % 2], n % 5, n % 4] for n in range(5))
    data = load(
        text(["Respondent ID", "Sex", "Rate", "Unnamed: 3"], ["", "Response", "Price", "Taste"], *rows)
    )
    assert (data.n_rows, list(data.columns)[1:]) == (5, ["Sex", "Rate Price", "Rate Taste"])


def test_descriptions_over_words_alone(load):
    rows = [[["Agree", "Disagree"][n % step == 0] for step in (2, 3, 5)] for n in range(30)]
    data = load(text(["a", "b", "c"], ["Is it cheap?", "Is it fast?", "Is it near?"], *rows))
    assert (data.n_rows, data.column("c").question) == (30, "Is it near?")


@pytest.mark.parametrize("filler", ["Response", "Respuesta"])
@pytest.mark.parametrize("options", [["Bus", "Tram"], ["Bus", "Tram", "Taxi", "Boat", "Bike", "Foot"]])
def test_questions_are_joined_to_their_parts(load, filler, options):
    upper = ["Respondent ID", "Sex", "Zone", "Travel by", *[""] * (len(options) - 1)]
    rows = [
        [700 + n, "FM"[n % 2], "ABC"[n % 3], *(o if n % (at + 2) else "" for at, o in enumerate(options))]
        for n in range(30)
    ]
    data = load(text(upper, ["", filler, filler, *options], *rows))
    assert list(data.columns) == [*upper[:3], *(f"Travel by {option}" for option in options)]
    assert data.column("Travel by Tram").values.tolist() == [n % 3 > 0 for n in range(30)]
    assert data.sheet_rows[0] == 3
    assert list(data.answering_to([f"{filler}_2", "Bus"]).frame())[2:4] == [f"{filler}_2", "Bus"]


PEOPLE = [
    [f"C{n:03}", ["Ann Lee", "Bo Ray", "Cy Fox"][n % 3] + "a" * n, 20 + n, 7 * n + 5] for n in range(1, 21)
]
NAMES = ["id", "name", "age", "spend"]
ODD_ROWS = [
    ["C000", "Di Poe", "unknown", "not given"],
    ["C000", "Di Poe", "forty", "on request"],
    ["C000", "Di Poe", "", ""],
    ["", "", "unknown", "refused"],
    ["", "", 41, 150],
    ["", "Di Poe", 41, 90_000],
    ["", "", 41, 90_000],
    ["guest", "a walk-in who left no name", "adult", 30],
    ["C000", "Total", 30, 50],
    ["C000", "Di Poe", "#DIV/0!", "#REF!"],
]


@pytest.mark.parametrize("row", ODD_ROWS, ids=str)
def test_an_odd_row_of_data_is_kept_wherever_it_is(load, row):
    for rows in ([row, *PEOPLE], [*PEOPLE, row], [*PEOPLE[:9], [], row, *PEOPLE[9:]]):
        data = load(text(NAMES, *rows))
        assert (data.n_rows, list(data.columns)) == (21, NAMES)


def test_a_first_row_of_rare_categories_is_kept(load):
    rows = [[["France", "Spain"][n % 2], ["red", "blue"][n % 3 > 0], "SML"[n % 3]] for n in range(30)]
    assert load(text(["land", "colour", "size"], ["New Zealand", "dark green", "XXL"], *rows)).n_rows == 31


def test_the_height_of_the_header_can_be_set(load):
    assert load(text(CODES, QUESTIONS, *ANSWERS), header_height=1).n_rows == 25
    assert load(text(NAMES, *PEOPLE), header_height=2).n_rows == 19


PAGES = [[f"/page{n}", 100 + 7 * n, 60 + n, f"{40 + n}.5%", f"00:0{n % 7}:15"] for n in range(10)]
REPORT = ["Page", "Views", "Users", "Exits", "Time"]
DAYS = [["Day", "Views"], *([f"2024-01-{n:02}", 9 * n] for n in range(1, 29)), ["", 3654]]


@pytest.mark.parametrize(
    "rows",
    [
        [*PAGES, ["", 1315, 580, "44.1%", "00:02:40"]],
        [*PAGES, ["", 9100, 4000, "44.1%", "00:02:40"]],
        [["", 1315, 580, "44.1%", "00:02:40"], *PAGES],
        [["Total", 1315, 580, "44.1%", "00:02:40"], *PAGES],
    ],
    ids=["sums", "of more rows than are shown", "on top", "labelled on top"],
)
def test_totals_among_rates_and_averages(load, rows):
    data = load(text(REPORT, *rows))
    assert (data.column("Views").values.tolist(), codes(data)) == ([r[1] for r in PAGES], ["skipped_footer"])
    assert data.column("Time").values[:2].tolist() == [15, 75]


@pytest.mark.parametrize(
    "below",
    [DAYS, [["# By day"], ["# 2024"], *DAYS], [["Device", "A", "B", "C", "D"], *[["tv", 1, 2, 3, 4]] * 3]],
)
def test_a_second_table_is_left_out_and_can_be_chosen(load, below):
    content = text(REPORT, *PAGES, [], *below)
    data = load(content)
    assert (data.n_rows, list(data.columns), codes(data)) == (10, REPORT, ["second_table"])
    row = int(data.notices[0].text.rpartition(" ")[2].rstrip("."))
    assert next(iter(load(content, header_row=row).columns)) in ("Day", "Device")


WIDER = [["Day", *"ABCDEFG"], *([f"2024-01-{n:02}", *range(n, n + 7)] for n in range(1, 29))]


@pytest.mark.parametrize("between", [[[]], [[], ["By day"]], [[], [*"TUVWXY"], *[["tv", *range(5)]] * 9, []]])
def test_a_wider_table_underneath_does_not_displace_the_first(load, between):
    data = load(text(REPORT, *PAGES, *between, *WIDER))
    assert (data.n_rows, list(data.columns), codes(data)) == (10, REPORT, ["second_table"])


@pytest.mark.parametrize(
    "above",
    [
        [["Detail", "Value", "Set by"], *([name, 7, "Ann"] for name in ("Rows", "Shop", "Till", "Week"))],
        [["Period", "Views", "Users"], ["This", 70, 50], ["Last", 60, 40]],
    ],
    ids=["details", "summary"],
)
def test_what_stands_above_a_table_and_is_none(load, above):
    assert load(text(*above, [], *WIDER)).n_rows == 28


def test_a_detail_is_not_joined_to_a_header_whose_first_name_is_blank(load):
    data = load(text(["Exported by", "Ann"], ["", *NAMES[1:]], *PEOPLE))
    assert (data.n_rows, list(data.columns)) == (20, ["column_1", *NAMES[1:]])
    rows = ([70 + n, n % 5, n % 4, n % 3] for n in range(20))
    data = load(text(["Respondent ID", "Rate", "", ""], ["", "Price", "Taste", "Size"], *rows))
    assert list(data.columns) == ["Respondent ID", "Rate Price", "Rate Taste", "Rate Size"]


@pytest.mark.parametrize("row", [["Gesamtergebnis", "", "", 1570], ["All users", "any", 610, 1570]], ids=str)
def test_sums_are_totals_under_any_label_and_at_either_end(load, row):
    for rows in ([row, *PEOPLE], [*PEOPLE, row]):
        assert load(text(NAMES, *rows)).column("spend").values.tolist() == [person[3] for person in PEOPLE]


def test_a_small_count_that_happens_to_be_the_sum_is_kept(load):
    rows = [[f"p{n}", "a", 1, 30 + n] for n in range(6)]
    assert load(text(NAMES, *rows, ["p6", "", 6, 31])).n_rows == 7


@pytest.mark.parametrize("label", ["{} Total", "Summe {}", "Subtotal"])
def test_subtotals_are_skipped(load, label):
    groups = {"North": PEOPLE[:7], "South": PEOPLE[7:8], "West": PEOPLE[8:]}
    rows = [
        row
        for name, group in groups.items()
        for row in (*group, ["", label.format(name), "", sum(person[3] for person in group)])
    ]
    data = load(text(NAMES, *rows, ["", "Grand Total", "", 1570]))
    assert data.column("spend").values.tolist() == [person[3] for person in PEOPLE]
    assert "rows 9, 11, 24 as subtotals" in data.notices[0].text


def test_a_product_called_total_is_no_subtotal(load):
    rows = [[f"C{n}", ["Soap", "Comb", "Paste Total"][n % 3], 20 + n, 3 + n % 4] for n in range(30)]
    assert load(text(NAMES, *rows)).n_rows == 30


def test_a_word_in_every_row_does_not_hide_the_totals(load):
    rows = [*PAGES, ["", 1315, 580, "44.1%", "00:02:40"]]
    assert load(text([*REPORT, "Currency"], *([*row, "EUR"] for row in rows))).n_rows == 10


def test_a_gap_or_the_same_header_starts_no_table(load):
    assert load(text(REPORT, *PAGES[:5], [], *PAGES[5:], [], REPORT, *PAGES)).n_rows == 20


def test_what_holds_for_many_columns_is_said_once(load):
    rows = [[n + 1] * 40 for n in range(30)]
    data = load(text([f"q{n}" for n in range(40)], *rows, ["skipped"] * 20 + ["-"] * 20, *rows))
    assert codes(data) == ["unreadable_cells", "column_reading"]
    assert all("and 14 more" in notice.text for notice in data.notices)
