import gzip

import pytest

from segmentation.core import progress
from segmentation.core.notices import SegmentationError
from segmentation.tables import ReadOptions, delimited, limits, read, short_rows

HEADER = "місто,year,price\n"
ROWS = "Київ,2020,10.5\nЛьвів,2021,20\nІвано-Франківськ,2019,30\nЗапоріжжя,2018,40\n"
CLEAN = HEADER + ROWS
TABLE = {
    "місто": ["Київ", "Львів", "Івано-Франківськ", "Запоріжжя"],
    "year": [2020, 2021, 2019, 2018],
    "price": [10.5, 20, 30, 40],
}

SAVED = {
    "clean": (CLEAN, []),
    "semicolons": (CLEAN.replace(",", ";").replace(".", ","), []),
    "tabs": (CLEAN.replace(",", "\t"), []),
    "pipes": (CLEAN.replace(",", "|"), []),
    "crlf": (CLEAN.replace("\n", "\r\n"), []),
    "cr": (CLEAN.replace("\n", "\r"), []),
    "bom": (CLEAN.encode("utf-8-sig"), []),
    "utf-16": (CLEAN.encode("utf-16"), []),
    "utf-16 without a mark": (CLEAN.encode("utf-16-le"), []),
    "windows-1251": (CLEAN.encode("cp1251"), ["guessed_encoding"]),
    "sep line": ("sep=^\n" + CLEAN.replace(",", "^"), []),
    "trailing separators": (CLEAN.replace("\n", ",\n"), []),
    "trailing separators under the header": (HEADER + ROWS.replace("\n", ",\n"), []),
    "margins": ("\n,,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()) + ",,,\n\n", []),
    "title": ("Sales, by city\n\n" + CLEAN, ["skipped_title"]),
    "padded title": ("Sales,,\n" + CLEAN, ["skipped_title"]),
    "export details": ("Exported,2024-01-31\nBy,Ann\n" + CLEAN, ["skipped_title"]),
    "group names": ("Where,Sale,Sale\n" + CLEAN, ["skipped_title"]),
    "units": (HEADER + ",-,$\n" + ROWS, ["skipped_subheader"]),
    "no units": (HEADER + ",-,-\n" + ROWS, ["skipped_subheader"]),
    "empty rows": (CLEAN.replace("20\n", "20\n\n  \n,,\n"), ["skipped_rows"]),
    "header again": (CLEAN.replace("20\n", "20\n" + HEADER), ["skipped_rows"]),
    "total": (CLEAN + "Разом,,100.5\n", ["skipped_footer"]),
    "total with no gaps": (CLEAN + "Total,8078,100.5\n", ["skipped_footer"]),
    "total with no label": (CLEAN + ",,100.5\n", ["skipped_footer"]),
    "total under another name": (CLEAN + "All cities,8078,100.5\n", ["skipped_footer"]),
    "comments": ("# a, b\n# c, d\n# e, f\n" + CLEAN.replace(",", ";").replace(".", ","), ["skipped_title"]),
    "total and notes": (CLEAN + "Total,,100.5\nAverage,,25.1\n\nMade by Ann\n", ["skipped_footer"]),
    "code fence": ("```csv\n" + CLEAN + "```\n", ["skipped_title", "skipped_footer"]),
}


def codes(data):
    return [notice.code for notice in data.notices]


@pytest.mark.parametrize(("content", "notices"), SAVED.values(), ids=SAVED)
def test_however_it_was_saved(load, content, notices):
    data = load(content)
    assert data.frame().to_dict("list") == TABLE
    assert codes(data) == notices


def test_short_rows_keep_their_places(load, monkeypatch):
    monkeypatch.setattr(short_rows, "_PIECE", 4)
    rows = [[f"r{n}", f"two\nlines {n}", f"c{n}"][: 3 - n % 3] for n in range(20)]
    lines = ["id,note,code", *(",".join(f'"{cell}"' for cell in row) for row in rows)]
    cells = load("\n".join(lines), header_row=1).cells.to_pylist()
    assert [[cell for cell in row.values() if cell] for row in cells] == rows


def test_the_layout_can_be_given_back_as_options(load):
    content = ("Sales\n\n" + CLEAN.replace(",", ";")).encode("cp1251")
    layout = load(content).layout
    assert (layout.format, layout.separator, layout.encoding, layout.header_row) == ("text", ";", "cp1251", 3)
    data = load(content, separator=";", encoding="cp1251", header_row=3)
    assert data.frame().to_dict("list") == TABLE


@pytest.mark.parametrize(
    ("content", "table"),
    [
        ("price\n1,5\n2,25\n", {"price": [1.5, 2.25]}),
        ("price, $\n5\n6\n", {"price, $": [5, 6]}),
        ("name\nSmith, Jo\nAnn\nBob\n", {"name": ["Smith, Jo", "Ann", "Bob"]}),
        ("price\nask\n5\n6\n", {"price": ["ask", "5", "6"]}),
        ("a,b\n1,x", {"a": [1], "b": ["x"]}),
        ("price, $;mass, kg\n1,5;2,5\n", {"price, $": [1.5], "mass, kg": [2.5]}),
        ("id,tags\n1,a|b\n2,c|d\n", {"id": [1, 2], "tags": ["a|b", "c|d"]}),
        ('a, b\n1, "x, y"\n2, "z"\n', {"a": [1, 2], "b": ["x, y", "z"]}),
        ('a,b\n1,"x\ny"\n2,5" screen\n', {"a": [1, 2], "b": ["x\ny", '5" screen']}),
        (",v\n0,5\n1,7\n", {"column_1": [0, 1], "v": [5, 7]}),
        (",a,b\nr,x,y\ns,z,w\n", {"column_1": ["r", "s"], "a": ["x", "z"], "b": ["y", "w"]}),
        ("a,a,a_2, b \n1,2,3,4\n", {"a": [1], "a_3": [2], "a_2": [3], "b": [4]}),
        ("area,2022,2023\nN,5,6\nS,7,8\n", {"area": ["N", "S"], "2022": [5, 7], "2023": [6, 8]}),
        ("0,1\n5.5,6\n7,8\n", {"0": [5.5, 7], "1": [6, 8]}),
        ("N,5\nS,7\n", {"column_1": ["N", "S"], "column_2": [5, 7]}),
        ("id,Sales,\n,Q1,Q2\na,5,6\nb,7,8\n", {"id": ["a", "b"], "Sales Q1": [5, 7], "Sales Q2": [6, 8]}),
        ("firm,n\nShell,5\nBP,6\nTotal,7\n", {"firm": ["Shell", "BP", "Total"], "n": [5, 6, 7]}),
        ("PAR1,b\n5,6\n", {"PAR1": [5], "b": [6]}),
    ],
)
def test_small_and_odd_tables(load, content, table):
    assert load(content).frame().to_dict("list") == table


def test_rows_that_are_mostly_blank_are_data(load):
    assert load(HEADER + "Суми,,\n" + ROWS + "Рівне,,\n").n_rows == 6


def test_a_large_file_streams_to_the_same_table(load, monkeypatch):
    monkeypatch.setattr(delimited, "_READ_AT_ONCE", 0)
    assert load(CLEAN).frame().to_dict("list") == TABLE


def test_no_header_on_request(load):
    data = load(CLEAN, header_row=0)
    assert (data.n_rows, list(data.columns)) == (5, ["column_1", "column_2", "column_3"])


def test_uneven_rows_are_kept_and_named(load):
    data = load("a,b\n" + "1,2\n" * 300 + "3\n4,5,6\n7,8\n")
    assert data.cells.slice(300).to_pydict() == {
        "a": ["3", "4", "7"],
        "b": [None, "5", "8"],
        "column_3": [None, "6", None],
    }
    long, short = (notice.text for notice in data.notices if notice.code == "uneven_rows")
    assert "more cells than column names in row 303" in long
    assert "fewer cells than column names in row 302" in short


def test_cells_are_untouched_and_text_is_tidy(load):
    data = load("a,b\n 007 ,e\u0301\xa0x\n8, \n")
    assert data.cells.to_pydict() == {"a": [" 007 ", "8"], "b": ["e\u0301\xa0x", " "]}
    assert data.column("b").text.to_pylist() == ["é x", None]


@pytest.mark.parametrize("cell", ["plain", "a, b", "two\nlines"])
def test_quotes_that_first_appear_far_down(load, cell):
    data = load("name,n\n" + f"{'x' * 200},5\n" * 2_000 + f'"{cell}",6\nlast,7\n')
    assert data.cells[-2:].to_pydict() == {"name": [cell, "last"], "n": ["6", "7"]}


def test_letters_that_first_appear_megabytes_down(load):
    content = (HEADER.replace("місто", "city") + f"{'x' * 200},2020,5\n" * 12_000 + ROWS).encode("cp1251")
    with pytest.raises(SegmentationError, match="set the encoding"):
        load(content)
    data = load(content, encoding="cp1251")
    assert data.column("city").text[-4:].to_pylist() == TABLE["місто"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("\ufeff", {}, "is empty"),
        (" \n,,\n", {}, "is empty"),
        (HEADER, {}, "no rows"),
        (gzip.compress(CLEAN.encode(), mtime=0), {}, "known format|not valid"),
        (bytes(range(256)) * 4, {}, "known format"),
        ('[{"a": 1, "b": 2}]', {}, "JSON"),
        (b"PAR1\x15\x04 and no more", {}, "damaged"),
        ('a,b\n1,"x\n2,y\n3,z\n', {}, "Line 2 .* quotation mark"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', {}, "Line 2 .* quotation mark"),
        ("a,b\n1,2,5\n2,3,5\n", {}, "more cells than column names"),
        (CLEAN.encode("cp1251"), {"encoding": "utf-8"}, "not valid utf-8"),
        (CLEAN, {"encoding": "zlib"}, "not a known encoding"),
        (CLEAN, {"header_row": 99}, "Row 99"),
        (CLEAN, {"header_row": -1}, "--header-row"),
        (CLEAN, {"separator": "ab"}, "--separator"),
        (CLEAN, {"decimal": ";"}, "--decimal"),
        (CLEAN, {"date_order": "ymd"}, "--date-order"),
        ("a," * 6000 + "\n1", {}, "5,000 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and value.isascii() else "",
)
def test_refusals_name_the_cause(load, content, options, cause):
    with pytest.raises(SegmentationError, match=cause):
        load(content, **options)


def test_only_local_files_are_read(tmp_path):
    for source, cause in [
        (tmp_path, "folder"),
        (tmp_path / "x", "no file"),
        ("file:///x.csv", "local"),
        ([1], "list"),
    ]:
        with pytest.raises(SegmentationError, match=cause):
            read(source)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(SegmentationError, match="limit"):
        load(CLEAN)


def test_a_dataset_passes_through_and_suggests_names(load):
    data = load(CLEAN)
    assert read(data, ReadOptions(separator="tab")) is data
    with pytest.raises(SegmentationError, match='did you mean "price"'):
        data.column("Prise")


def test_a_long_read_can_be_cancelled(load):
    watcher = progress.Watcher(lambda step, done: watcher.stop.set())
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        load(CLEAN)


@pytest.mark.parametrize("footer", [["Total,45,30", "Average,9,6"], ["Median,8,6"], ["Max,20,10", "Min,2,2"]])
def test_statistics_under_the_table_are_skipped(load, footer):
    lines = ["name,a,b", "Lea,2,2", "Ann,8,4", "Eve,5,6", "Ivo,20,8", "Uma,10,10"]
    assert load("\n".join(lines + footer)).column("a").values.tolist() == [2, 8, 5, 20, 10]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "España"), ("cp1252", "Crème"), ("cp1252", "50 m²"), ("cp1250", "Łódź"), ("cp1252", "£5.10")],
)
def test_a_code_page_with_one_word_to_go_on_is_a_question(load, encoding, word):
    content = "".join(["n,place\n", *(f"{n},{word if n % 3 else 'none'}\n" for n in range(300))]).encode(
        encoding
    )
    with pytest.raises(SegmentationError, match=r"which code page .* \(--encoding\)"):
        load(content)
    assert load(content, encoding=encoding).cells["place"][1].as_py() == word


@pytest.mark.parametrize("last", ["Average,3,3", "Max,3,1"])
def test_a_last_row_that_only_sounds_like_a_statistic_is_kept(load, last):
    assert load("grade,a,b\nAverage,1,1\nGood,5,5\nPoor,2,2\nGood,4,4\nPoor,3,3\n" + last).n_rows == 6
