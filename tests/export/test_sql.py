import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

import segmentation as sg
from segmentation import tables
from segmentation.export.sql import DIALECTS
from segmentation.sql import cells as sql_cells
from segmentation.sql.building import KNOWN_DIALECTS, Stages


def segments(frame, name="segment"):
    return [0 if pd.isna(value) else int(value) for value in frame[name]]


def fit(frame, k, **settings):
    return sg.analyze(frame, list(frame), k_max=2, restarts=1, **settings).at(k).model


def properly_typed(dataset):
    """The table as a careful load would type it."""

    def typed(found):
        blank = np.isnan(found.values)
        if found.kind == "date":
            return pa.array(pd.to_datetime(found.values, unit="D").round("s"))
        if found.kind == "yesno":
            return pa.array(found.values == 1, mask=blank)
        if found.kind == "number":
            is_whole = (found.values[~blank] % 1 == 0).all()
            return pa.array(found.values, mask=blank).cast(pa.int64() if is_whole else pa.float64())
        return found.text

    return pa.table({name: typed(found) for name, found in dataset.columns.items()})


@pytest.mark.parametrize("loaded", ["typed", "text"])
def test_business_files_agree_row_for_row(business, database, loaded):
    path, result = business
    source = result.population.source
    found = database.assign(result.model, properly_typed(source) if loaded == "typed" else source.cells)
    expected = result.model.assign(path)
    if result.model.recipe.transactions:
        found = found.sort_values("CustomerID")
        expected = expected.sort_values("CustomerID")
        assert list(found["CustomerID"].astype(int)) == list(expected["CustomerID"].astype(int))
        for measure in ("recency", "frequency", "monetary"):
            assert list(found[measure]) == pytest.approx(list(expected[measure]), abs=1e-9)
    else:
        assert list(found) == [*source.columns, "position", "segment", "segment_name", "segment_note"]
    assert segments(found) == segments(expected)
    assert list(found["segment_name"].fillna("")) == list(expected["segment_name"].fillna(""))


@pytest.mark.parametrize(
    ("name", "features"),
    [
        ("telco_churn", ["tenure", "TotalCharges", "Partner", "SeniorCitizen", "Contract", "PaymentMethod"]),
        ("marketing_campaign", ["Dt_Customer", "Income", "Marital_Status", "Kidhome", "MntWines"]),
    ],
)
def test_business_files_with_dates_answers_and_categories(reference, database, name, features):
    dataset = tables.read(reference / "business" / f"{name}.csv")
    result = sg.analyze(dataset, features, k_max=2, restarts=1).at(12)
    for table in (dataset.cells, properly_typed(dataset)):
        assert segments(database.assign(result.model, table.select(features))) == segments(result.rows)


def test_every_kind_of_preparation(database):
    rng = np.random.default_rng(1)

    def table(n, spread):
        frame = pd.DataFrame(
            {
                "spend": rng.lognormal(3, 1.5 * spread, n) - 3,
                "size": rng.lognormal(0, spread, n),
                "age": np.where(rng.random(n) < 0.2, 999, rng.normal(40, 5 * spread, n)),
                "joined": pd.Timestamp("1999-12-01") + pd.to_timedelta(rng.uniform(0, 900, n), unit="D"),
                "member": pd.array(rng.random(n) < 0.4, "boolean"),
                "town": rng.choice(["Kyiv", "Lviv", "Odesa", "Rivne"], n, p=[0.6, 0.39, 0.005, 0.005]),
            }
        )
        return frame.assign(joined=frame["joined"].dt.floor("s")).mask(rng.random(frame.shape) < 0.2)

    columns = {"size": {"log": "plain"}, "age": {"unknown": [999], "weight": 2}}
    model, new = fit(table(1500, 1), 25, columns=columns), table(1500, 4)
    new.loc[::7, "town"] = "Poltava"
    new.loc[::11, "size"] = -1
    assert model.preparation.encoder("town").pooled
    assert model.preparation.encoder("spend").log == "scaled"
    found, expected = database.assign(model, new), model.assign(new)
    assert segments(found) == segments(expected)
    assert 50 < segments(found).count(0) < 500
    assert set(found["segment_note"][found["segment"].isna()]) == {
        "Left out: half or more of the features are blank"
    }
    assert set(found["segment_note"][::7][found["segment"].notna()]) == {"Unseen category in town"}


def test_a_tie_goes_to_the_lowest_segment(database):
    model = fit(pd.DataFrame({"x": [2.0, 2, 2, 6, 6, 6]}), 2)
    assert segments(database.assign(model, pd.DataFrame({"x": [4.0]}))) == [1]
    swapped = model.but(centres=model.centres[::-1])
    assert segments(database.assign(swapped, pd.DataFrame({"x": [4.0]}))) == [1]


def test_one_segment(database):
    model = fit(pd.DataFrame({"x": [2.0, 3, 7]}), 1)
    assert segments(database.assign(model, pd.DataFrame({"x": [4.0, None]}))) == [1, 0]


def test_a_hundred_segments_on_dozens_of_features(database):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(400, 24))).add_prefix("x")
    frame["shop"] = rng.choice(list("abcdefghij"), 400)
    model = fit(frame, 100)
    assert segments(database.assign(model, frame)) == segments(model.assign(frame))


def read_in(database, cells, reader, **options):
    """What SQL makes of each cell: its value, None if blank, or "?" if doubtful."""
    database.load(pa.table({"cell": cells, "position": range(len(cells))}), "t")
    stages = Stages(KNOWN_DIALECTS[database.dialect], "_")
    reading = reader(stages, "cell", **options)
    query = stages.select(sqlglot.table("t"), reading._asdict(), keep=True).sql(database.dialect)
    found = database.run(query).sort_values("position")
    return ["?" if odd else value for value, odd in zip(found["value"], found["doubtful"], strict=True)]


@pytest.mark.parametrize(
    ("decimal", "unit", "cells"),
    [
        (None, "", {" 12\t": 12, "-1.5e3": -1500, "1 100": 1100, "1,234": "?", "１２": "?", "1e999": "?"}),
        (None, "", {" ": None, "N/A": None, "Ask For Price": None, "NaN": None, "inf": None, "a\n1": "?"}),
        (".", "", {"4,25,000": 425000, "1,234.5": 1234.5, "(1,200)": -1200, "−5": -5, "1,5": "?", "5k": "?"}),
        (".", "kms", {"45,000 kms": 45000, "12 KM": 12, "7км": 7, "40": 40, "12 miles": "?", "1-2": "?"}),
        (".", "$", {"-$5": -5, "$-5": -5, "($1,200.50)": -1200.5, "3 USD": 3, "€5": "?", "$1.2M": "?"}),
        (",", "грн", {"-1\xa0100,50": -1100.5, "1.234": 1234, "1.234,5 грн.": 1234.5, "1.5": 1.5}),
        (".", "$", {" $-   ": 0, " -   ": "?", "€ -": "?", "-": None}),
        (".", "%", {"12%": 12, "-0.5 %": -0.5}),
    ],
)
def test_numbers_as_people_write_them(database, decimal, unit, cells):
    assert read_in(database, list(cells), sql_cells.number, decimal=decimal, unit=unit) == [*cells.values()]


@pytest.mark.parametrize(
    ("usual", "pieces"),
    [
        ("1,234.56", "1 23 456 0 000 , . - + ( ) e3 k x _"),
        ("1.234,56 €", "1 23 456 0 000 , . - + ( ) € eur $ _"),
        ("$1,234.56", "1 23 456 0 , . - ( ) $ usd s m _"),
        ("Rs. 1,234.56", "1 23 456 , . - ( ) rs Rs. ₹ _"),
        ("1.5 kg", "1 23 456 , . - kg g кг s _"),
        ("25/12/2020", "1/2/ 31/04/ 02.03.21 2020-2-29 2021 20 _8:30 _23:59:60 pm +05:30 -11 z"),
    ],
)
def test_sql_reads_a_cell_as_the_library_does_or_admits_doubt(database, usual, pieces):
    rng, pieces = np.random.default_rng(4), [piece.replace("_", " ") for piece in pieces.split()]
    cells = sorted({"".join(rng.choice(pieces, rng.integers(1, 6))) for _ in range(4000)})
    known = tables.read(pd.DataFrame({"cell": cells + [usual] * 40_000})).column("cell")
    if known.kind == "date":
        found, values = read_in(database, cells, sql_cells.day, order="dmy"), np.floor(known.values)
    else:
        found = read_in(database, cells, sql_cells.number, decimal=known.decimal, unit=known.unit)
        values = known.values
    read = {cell: value for cell, value in zip(cells, found, strict=True) if value != "?"}
    expected = dict(zip(cells, (None if np.isnan(value) else value for value in values), strict=False))
    assert {cell: (value, expected[cell]) for cell, value in read.items() if value != expected[cell]} == {}
    assert sum(value is not None for value in read.values()) > 10


def test_a_typed_number_is_not_read_with_the_files_decimal_comma(database):
    for cells in ([1.234, None], [Decimal("1.234"), None]):
        assert read_in(database, cells, sql_cells.number, decimal=",", unit="") == [1.234, None]


def test_yes_and_no(database):
    cells = {"Yes": 1, " no ": 0, "ТАК": 1, "Ні": 0, "1.0": 1, "0": 0, "maybe": None, "2": "?"}
    assert read_in(database, list(cells), sql_cells.yesno) == list(cells.values())


def days(year, month, day):
    return (dt.date(year, month, day) - dt.date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("order", "cells"),
    [
        ("dmy", {"04-09-2012": (2012, 9, 4), "29.02.00": (2000, 2, 29), "1/3/69 8:26 pm": (1969, 3, 1)}),
        ("dmy", {"31/02/2020": "?", "29/02/1900": "?", "12/25/2020": "?", "4 May 2020": "?", "n/a": None}),
        ("mdy", {"04/09/2012": (2012, 4, 9), "2012-09-04": (2012, 9, 4), "12/31/2020": (2020, 12, 31)}),
        (None, {"04/09/2012": "?", "25/12/2020": (2020, 12, 25), "2020-13-01": "?"}),
        (None, {"2024-01-01T01:00:00+02:00": (2023, 12, 31), "2024-01-01 23:45-0030": (2024, 1, 2)}),
    ],
)
def test_dates(database, order, cells):
    expected = [days(*day) if isinstance(day, tuple) else day for day in cells.values()]
    assert read_in(database, list(cells), sql_cells.day, order=order) == expected


def test_typed_dates_in_any_session_time_zone(database):
    database.connection.execute("SET TIME ZONE 'Asia/Kolkata'")
    moments = pd.date_range("1899-12-25", "2101-01-05", periods=500, tz="UTC").floor("s")[100:]
    expected = [days(m.year, m.month, m.day) for m in moments]
    for cells in (pa.array(moments), pa.array(moments.date)):
        assert read_in(database, cells, sql_cells.day, order="dmy") == expected


def test_a_doubtful_cell_gives_no_segment_and_says_where(database, phones):
    found = database.assign(phones.model, pa.table({"price": ["9k", "9000"], "year": ["2020", "2020"]}))
    assert list(found["segment_note"]) == ["Left out: SQL cannot read price", None]
    assert segments(found) == [
        0,
        *segments(phones.model.assign(pd.DataFrame({"price": [9000], "year": 2020}))),
    ]


def test_categories_that_the_database_stores_as_numbers_or_booleans(database):
    frame = pd.DataFrame({"grade": ["1.50", "2", "10"] * 8, "member": ["Yes", "No"] * 12})
    result = sg.analyze(frame, list(frame), columns={name: {"categorical": True} for name in frame}).at(6)
    typed = pd.DataFrame({"grade": frame["grade"].astype(float), "member": frame["member"] == "Yes"})
    assert segments(database.assign(result.model, typed)) == segments(result.rows)


def test_categories_match_however_they_are_padded_or_composed(database):
    model = fit(pd.DataFrame({"town": ["Київ", "San José", "a\\b\nc"] * 4}), 3)
    new = pd.DataFrame({"town": ["\tКиі\u0308в ", "San\xa0Jose\u0301", "a\\b\nc"]})
    found = database.assign(model, new)
    assert segments(found) == segments(model.assign(new))
    assert found["segment_note"].isna().all()


def test_awkward_names_stay_text(database, awkward, awkward_texts):
    found = database.assign(awkward.model, awkward.population.dataset.cells)
    assert list(found["segment_name"]) == list(awkward.rows["segment_name"])
    assert set(found["segment_name"]) == set(awkward_texts)


def test_added_columns_do_not_clash(database):
    frame = pd.DataFrame({"Segment": [1.0, 2, 8, 9], "_sg_text_2": [3.0, 4, 20, 21]})
    model = fit(frame, 2)
    found = database.assign(model, frame.assign(segment2_name="old"), columns=["segment2_name"])
    assert list(found)[-3:] == ["segment3", "segment3_name", "segment3_note"]
    assert segments(found, "segment3") == segments(model.assign(frame), "segment2")


@pytest.mark.parametrize(
    ("stored", "given"),
    [("order", "ORDER"), ("My.Table", '"My.Table"'), ("t; drop table t --", "t; drop table t --")],
)
def test_table_names(database, phones, stored, given):
    database.load(pa.table({"price": [9000], "year": [2020]}), stored)
    assert len(database.run(sg.to_sql(phones.model, given, dialect=database.dialect))) == 1


@pytest.fixture(scope="module")
def purchases():
    rng = np.random.default_rng(3)
    who = rng.integers(0, 80, 600)
    frame = pd.DataFrame(
        {
            "customer": [f"c{n}" for n in who],
            "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60, 600), "D")).astype(str),
            "amount": np.where(who == 0, -5, rng.normal(30, 30, 600).round(2)),
            "order": rng.integers(0, 9, 600).astype(str),
            "online": rng.random(600) < 0.1,
            "town": np.array(["Kyiv", "lviv", "Odesa"])[who % 3],
        }
    )
    holes = ["customer", "date", "amount", "order"]
    frame[holes] = frame[holes].mask(rng.random((600, 4)) < 0.05)
    return frame


@pytest.mark.parametrize("returns", ["subtract", "ignore"])
def test_transactions_with_returns_blanks_and_traits(database, purchases, returns):
    features = ["recency", "frequency", "monetary", "online", "town"]
    model = sg.analyze(purchases, features, transactions={"returns": returns}, k_max=2).at(6).model
    earlier = purchases[purchases["date"].fillna("") < "2024-02-01"]
    later = purchases.assign(date=purchases["date"].str.replace("2024", "2028"))
    guests = purchases.assign(customer=purchases["customer"].mask(purchases.index < 20, "NULL"))
    for table in (purchases, earlier, later, guests):
        found, expected = database.assign(model, table).sort_values("customer"), model.assign(table)
        for name in ("customer", "recency", "frequency", "monetary"):
            assert list(found[name]) == list(expected[name])
        assert segments(found) == segments(expected)


def test_transactions_are_read_as_the_fitted_file_wrote_them(database):
    lines = pd.DataFrame(
        {
            "customer": list("abcc"),
            "date": ["31/01/2024", "01/02/2024", "03/04/2024", "02/04/2024"],
            "amount": ["$1,200.50", "$5", "$1,200", "$7"],
        }
    )
    model = sg.analyze(lines, transactions={}).at(2).model
    later = lines[1:]
    for found in (
        database.assign(model, pa.table(later.to_dict("list"))).sort_values("customer"),
        model.assign(later),
    ):
        assert (list(found["recency"]), list(found["monetary"])) == ([63, 1], [5, 1207])


def test_a_segment_column_of_the_fitted_table_is_not_repeated(database):
    frame = pd.DataFrame({"x": [1, 2, 9], "Segment": list("aab")})
    found = database.assign(sg.analyze(frame, ["x"]).at(2).model, pa.table(frame))
    assert (list(found["Segment"]), segments(found, "segment2")) == (list("aab"), [1, 1, 2])


def test_transactions_that_sql_cannot_read(database, purchases):
    model = sg.analyze(purchases, transactions={}, k_max=2).at(3).model
    lines = {"customer": ["a", "a", "b"], "order": ["1", "2", "3"], "date": ["2024-03-01"] * 3}
    found = database.assign(model, pa.table(lines | {"amount": ["5", "2k", "7"]})).sort_values("customer")
    assert list(found["segment"].isna()) == [True, False]
    odd_date = lines | {"amount": ["5"] * 3, "date": ["2024-03-01", "5 June 2024", "2024-03-01"]}
    assert segments(database.assign(model, pa.table(odd_date))) == [0, 0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_one_select(awkward, awkward_texts, purchases, dialect, caplog):
    customers = sg.analyze(purchases, transactions={}, k_max=2, restarts=1).at(2).model
    for model in (customers, awkward.model):
        (query,) = sqlglot.parse(sg.to_sql(model, "shop.listings", dialect=dialect), dialect)
        assert isinstance(query, sqlglot.exp.Select)
    assert {literal.name for literal in query.find_all(sqlglot.exp.Literal)} >= set(awkward_texts)
    assert not caplog.records


@pytest.mark.parametrize("table", ["", "a..b", 'a"b', "a.b.c.d"])
def test_a_bad_table_name(phones, table):
    with pytest.raises(sg.SegmentationError, match="is not the name of a table; write it like"):
        sg.to_sql(phones.model, table)


def test_an_unknown_dialect(phones):
    with pytest.raises(sg.SegmentationError, match='for "dbase"; choose duckdb, postgres'):
        sg.to_sql(phones.model, "t", dialect="dbase")


def test_ticks_lists_durations_and_the_dates_of_forms(database):
    rng = np.random.default_rng(2)
    lists = ["Bus;Tram (old)", "Tram (old)", "Bus; Taxi;", "Taxi", "Taxi;Tram (old)", "Minibus", "", "N/A"]
    zones = ["GMT+1", "GMT-11", "GMT+5:30", "EST"]
    frame = pd.DataFrame(
        {
            "by": rng.choice(lists, 300),
            "Pets Cat": rng.choice(["Cat", ""], 300),
            "wait": [
                f"{n // 60:02}:{n % 60:02}:30" if n % 9 else "#DIV/0!" for n in rng.integers(0, 90, 300)
            ],
            "born": [f"25/03/{n}" for n in rng.integers(35, 99, 300)],
            "sent": [
                f"2024/03/0{n % 2 + 1} {n % 12 + 1}:10:05 {rng.choice(['AM', 'PM'])} {rng.choice(zones)}"
                for n in rng.integers(0, 99, 300)
            ],
        }
    )
    features = ["by: Bus", "by: Tram (old)", "Pets Cat", "wait", "born", "sent"]
    result = sg.analyze(frame, features, k_max=2, restarts=1).at(40)
    assert segments(database.assign(result.model, pa.table(frame))) == segments(result.rows)
    for dialect in DIALECTS:
        assert sqlglot.parse_one(sg.to_sql(result, "t", dialect=dialect), dialect).args["expressions"]


def test_a_header_with_a_line_break(database, tmp_path):
    frame = pd.DataFrame(
        {"Spend\n(last year)": np.arange(30) % 7, "Visits \r\n a\xa0week": np.arange(30) % 4}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    result = sg.analyze(tmp_path / "t.csv", k_max=2, restarts=1).at(3)
    assert segments(database.assign(result.model, pa.table(frame))) == segments(result.rows)
    assert '"Spend (last year)"' in sg.to_sql(result, "t", columns=result.rows.columns)


def test_every_spelling_of_an_offset(database):
    offsets = {"+5": 0, "+05": 0, "+6": -1, "+530": -1, "+0515": 0, "+05:16": -1, "+0030": 0, "-18:45": 1}
    cells = [f"1970-01-01 05:15:00{offset}" for offset in offsets]
    assert read_in(database, cells, sql_cells.day, order=None) == list(offsets.values())
