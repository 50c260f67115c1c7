"""CSV files as people save them: the same cells come in, and the same bytes go out."""

import csv
import gzip
import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabel import InputError
from fewlabel.io import delimited
from fewlabel.io.files import beside, open_table, table_writer
from fewlabel.io.records import parse_regular
from fewlabel.io.table import MAX_CELL_CHARACTERS, MAX_COLUMNS, ReadOptions

ROWS = [
    [f"{i:03d}", f"{i}.50", ["Zürich", "São Paulo", "crème brûlée"][i % 3], "NA" if i % 2 else None]
    for i in range(9)
]
HEADER = ["id", "price", "place", "kind"]


def text_of(rows=ROWS, header=HEADER, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return stream.getvalue()


def read(path, content=None, wanted=("kind",), **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = open_table(path, ReadOptions(**options), wanted)
    return table, pl.concat(table.parts[0].blocks())


PLAIN = text_of()
SAME_CELLS = {
    "plain": PLAIN,
    "semicolons": text_of(delimiter=";"),
    "tabs": text_of(delimiter="\t"),
    "bars": text_of(delimiter="|"),
    "crlf": text_of(lineterminator="\r\n"),
    "cr": text_of(lineterminator="\r"),
    "byte-order mark": "\ufeff" + PLAIN,
    "cp1252": PLAIN.encode("cp1252"),
    "utf-16": text_of(delimiter="\t").encode("utf-16"),
}
SAME_TABLE = {
    "all quoted": text_of(quoting=csv.QUOTE_ALL),
    "no last line end": PLAIN.rstrip("\n"),
    "empty rows": PLAIN.replace("\n003", "\n\n  \n,,,\n003") + "\n\n",
    "title": "Sales, spring\n\n" + PLAIN,
    "padded title": "Sales,,,\n,,,\n" + PLAIN,
    "sep line": "sep=;\n" + text_of(delimiter=";"),
    "short rows": PLAIN.replace(",\n", "\n"),
    "trailing separators": PLAIN.replace("NA\n", "NA,,\n"),
    "spaces in the header": PLAIN.replace("id,price", " id ,price ", 1),
    "units": PLAIN.replace("kind\n", "kind\n,EUR,,\n"),
    "rule": PLAIN.replace("kind\n", "kind\n--,--,--,--\n"),
    "totals": PLAIN + "Total,40.5,,\n",
    "joined files": PLAIN.replace("\n003", "\n\ufeffid,price,place,kind\n003"),
    "remark": PLAIN + "\nSource: the shop's till\n",
}


@pytest.mark.parametrize("name", SAME_CELLS | SAME_TABLE)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    table, frame = read(tmp_path / "t.csv", (SAME_CELLS | SAME_TABLE)[name])
    assert table.columns == HEADER
    assert frame.rows() == [tuple(row) for row in ROWS]


@pytest.mark.parametrize("name", SAME_CELLS)
def test_a_file_is_written_back_byte_for_byte(tmp_path, name):
    table, frame = read(tmp_path / "t.csv", SAME_CELLS[name])
    with table_writer(tmp_path / "out.csv", table, frame.height) as write:
        write(frame[:4], np.arange(4))
        write(frame[4:], np.arange(4, 9))
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "t.csv").read_bytes()


@pytest.mark.parametrize("name", ["title", "units", "totals", "remark", "joined files", "short rows"])
def test_what_is_skipped_or_filled_is_named(tmp_path, name):
    assert read(tmp_path / "t.csv", SAME_TABLE[name])[0].notes


@pytest.mark.parametrize(
    "last", ["Total,2.50,,", "009,9.50,,Total", "Total,99,Paris,", "009,,,", "Total,99,,NA"]
)
def test_a_last_row_that_may_be_data_is_kept(tmp_path, last):
    assert read(tmp_path / "t.csv", PLAIN + last)[1].height == len(ROWS) + 1


def test_a_name_alone_in_the_last_row_is_data(tmp_path):
    assert read(tmp_path / "t.csv", "city,n,kind\n" + "Oslo,1,a\n" * 9 + "New York,,\n")[1].height == 10


def test_the_total_of_a_long_table_is_left_out(tmp_path):
    assert read(tmp_path / "t.csv", text_of(ROWS * 100) + "Total,4050,,\n")[1].height == 900


def test_a_first_row_of_gaps_is_kept(tmp_path):
    assert read(tmp_path / "t.csv", PLAIN.replace("kind\n", "kind\nn/a,n/a,,\n"))[1].height == len(ROWS) + 1


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["北京", "上海"]),
        ("cp1252", ["£12", "£5"]),
        ("cp1252", ["Müller", "20°C"]),
        ("cp932", ["東京都の天気", "りんごを買う"]),
        ("utf-8", ["é", "e"]),
    ],
)
def test_encodings_are_recognised_from_few_words(tmp_path, encoding, words):
    _, frame = read(
        tmp_path / "t.csv", text_of([[i, words[i % 2]] for i in range(50)], ["n", "kind"]).encode(encoding)
    )
    assert frame["kind"][:2].to_list() == words


def test_a_doubtful_encoding_is_named_and_the_bytes_come_back(tmp_path):
    content = text_of([[i, "猫狗"[i % 2]] for i in range(50)], ["n", "kind"]).encode("gbk")
    table, frame = read(tmp_path / "t.csv", content)
    with table_writer(tmp_path / "out.csv", table, frame.height) as write:
        write(frame, np.arange(50))
    assert (tmp_path / "out.csv").read_bytes() == content
    assert "--encoding" in table.notes[0]


def test_a_late_accent_is_found(tmp_path):
    _, frame = read(tmp_path / "t.csv", ("n,kind\n" + "1,plain\n" * 200_000 + "2,café\n").encode("cp1252"))
    assert frame["kind"][-1] == "café"


def test_a_stated_encoding_wins_and_a_wrong_one_is_named(tmp_path):
    content = "n,kind\n1,кошка\n".encode("cp1251")
    assert read(tmp_path / "t.csv", content, encoding="cp1251")[1]["kind"][0] == "кошка"
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path / "t.csv", encoding="utf-8")


def test_gzip_is_read_and_written(tmp_path):
    table, frame = read(tmp_path / "t.tsv.gz", gzip.compress(SAME_CELLS["tabs"].encode()))
    output = beside(tmp_path / "t.tsv.gz", "labelled")
    with table_writer(output, table, frame.height) as write:
        write(frame, np.arange(9))
    assert output.name == "t.labelled.tsv.gz"
    assert gzip.decompress(output.read_bytes()).decode() == SAME_CELLS["tabs"]


def test_repeated_and_empty_names_are_kept_apart_and_written_as_they_were(tmp_path):
    table, frame = read(tmp_path / "t.csv", "a,a,,kind\n1,2,3,x\n")
    assert len(set(table.columns)) == 4
    with table_writer(tmp_path / "out.csv", table, frame.height) as write:
        write(frame, np.arange(1))
    assert (tmp_path / "out.csv").read_text() == "a,a,,kind\n1,2,3,x\n"
    with pytest.raises(InputError, match="more than one column named 'a'"):
        table.find("a")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN + "9,1,New York, NY,x\n", "line 11, has 5 cells"),
        ("", "is empty"),
        (",".join(f"c{at}" for at in range(MAX_COLUMNS + 1)), "limit is 20,000"),
        (f'a,kind\n"{"x" * (MAX_CELL_CHARACTERS + 1)}",1\n', "longer than the limit"),
    ],
    ids=["long row", "empty", "too wide", "huge cell"],
)
def test_refusals_name_their_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "t.csv", content)


def test_a_cut_off_gzip_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read(tmp_path / "t.csv.gz", gzip.compress(PLAIN.encode())[:-20])


def test_quoted_line_breaks_survive_any_chunk_size(tmp_path, monkeypatch):
    rows = [[str(i), f'line one\r\nline "{i}", two', "x"] for i in range(30)]
    for size in (1, 17, 100):
        monkeypatch.setattr(delimited, "_CHUNK_CHARACTERS", size)
        assert read(tmp_path / "t.csv", text_of(rows, ["n", "text", "kind"]))[1].rows() == list(
            map(tuple, rows)
        )


def test_inch_marks_are_not_quotes(tmp_path):
    _, frame = read(tmp_path / "t.csv", 'item,kind\n12" pipe,a\nnail,b\n3" screw,a\n')
    assert frame["item"].to_list() == ['12" pipe', "nail", '3" screw']


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.text('a,"\n\r ', max_size=12))
def test_the_quick_parser_agrees_with_the_csv_module_or_declines(text):
    text = f"1,2\n{text}\n"
    block = parse_regular(text, ",", ["x", "y"])
    if block is not None:
        expected = csv.reader(io.StringIO(text, newline=""), strict=True)
        assert block.fill_null("").rows() == list(map(tuple, expected))
