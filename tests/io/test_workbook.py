"""Workbooks keep their cells' types and formats, and text stays text."""

from datetime import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest

from fewlabel import InputError
from fewlabel.io.files import open_table, table_writer
from fewlabel.io.frames import open_frame
from fewlabel.io.table import ReadOptions

HEADER = ["code", "price", "day", "mixed", "ok", "kind"]
ROWS = [
    ["007", 1.5, datetime(2024, 1, 31), 3.125, True, "a"],
    ["12345678901234567890", 0.1 + 0.7, datetime(2024, 2, 1), "n/a", False, None],
    ["http://example.com", 2, None, 7, None, "b"],
]


@pytest.fixture
def book(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Made in spring"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], HEADER, *ROWS]:
        sheet.append(row)
    sheet["B4"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def copy_of(table, path):
    with table_writer(path, table, table.n_rows) as write:
        for block in table.parts[0].blocks():
            write(block, np.arange(block.height))
    return openpyxl.load_workbook(path).active


def test_the_sheet_with_the_target_is_found_and_comes_back_as_it_was(book, tmp_path):
    table = open_table(book, wanted=["kind"])
    assert table.columns == HEADER
    assert any("Read me" in note for note in table.notes)
    sheet = copy_of(table, tmp_path / "out.xlsx")
    assert [list(row) for row in sheet.values] == [HEADER, *ROWS]
    assert (sheet.title, sheet["B2"].number_format, sheet["A4"].hyperlink) == ("Data", "0.00", None)


def test_a_sheet_is_chosen_by_name_or_number(book):
    assert open_table(book, ReadOptions(sheet="data")).columns == HEADER
    assert open_table(book, ReadOptions(sheet="1")).columns == ["Made in spring"]
    with pytest.raises(InputError, match="'Read me', 'Data'"):
        open_table(book, ReadOptions(sheet="Other"))


def test_text_stays_text(tmp_path):
    texts = ["=1+1", "+2", "@SUM(A1)", "{=A1}", "<r>x</r>", "1.50"]
    sheet = copy_of(open_frame(pl.DataFrame({"=A2": texts})), tmp_path / "out.xlsx")
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=A2", *texts]]


def test_a_cell_too_long_for_excel_is_refused_rather_than_cut(tmp_path):
    with pytest.raises(InputError, match="32,767"):
        copy_of(open_frame(pl.DataFrame({"a": ["x" * 40_000]})), tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_more_rows_than_a_sheet_holds_are_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="1,048,576 rows"):
        copy_of(open_frame(pl.DataFrame({"a": np.zeros(1_048_576)})), tmp_path / "out.xlsx")


def test_a_repeated_header_and_formulas_without_results_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in [["n", "twice", "kind"], [1, "=2*A2", "a"], ["n", "twice", "kind"], [2, "=2*A4", "b"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table = open_table(tmp_path / "t.xlsx")
    assert next(table.parts[0].blocks()).rows() == [(1, None, "a"), (2, None, "b")]
    assert "repeat the column names" in table.notes[0]
    assert "formulas in 'twice'" in table.notes[1]


def test_a_damaged_workbook_is_named(book):
    book.write_bytes(book.read_bytes()[:500])
    with pytest.raises(InputError, match="as an Excel workbook"):
        open_table(book)
