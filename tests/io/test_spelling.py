"""Numbers and dates in local spellings are read right, or refused with the option that settles them."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from fewlabel import InputError
from fewlabel.io.spelling import DATE, NUMBER, apply_spellings, decide_spellings


def read(cells, other=None, usual=None, later=None, **stated):
    sample = pl.DataFrame({"x": cells} | ({"other": other} if other else {}))
    spellings = decide_spellings(sample, {NUMBER: stated.get("decimal"), DATE: stated.get("order")}, usual)
    block = pl.DataFrame({"x": later}) if later else sample
    values, strays = apply_spellings(block, spellings, np.arange(block.height))
    return values["x"].to_list(), strays


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", "0.25"],
        ["1,234.5", "-2", ".25"],
        ["1.234,5", "-2", "0,25"],
        ["1\u00a0234,5", "\u22122", "0,25"],
        ["1'234.5", "2-", "2.5e-1"],
        ["$1,234.50", "($2.00)", "$0.25"],
        ["1234,5 kg", "-2 kg", " 0,25 kg"],
        ["123450%", "-200%", "25%"],
    ],
)
def test_numbers(cells):
    assert read(cells) == ([1234.5, -2, 0.25], {})


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "01.02.2024"],
        ["31 Jan 2024", "February 1, 2024"],
        ["2024年1月31日", "2024/2/1"],
        ["2024-01-31T00:00:00Z", "2024-02-01 12:00 AM"],
    ],
)
def test_dates(cells):
    assert read(cells) == ([datetime(2024, 1, 31), datetime(2024, 2, 1)], {})


def test_an_ambiguous_number_is_refused_until_something_settles_it():
    cells = ["12", "1,234", "5,678"]
    with pytest.raises(InputError, match=r"Row 2 of the column 'x' holds '1,234'.*--decimal"):
        read(cells)
    assert read(cells, decimal=",")[0] == [12, 1.234, 5.678]
    assert read(cells, other=["0.5", "1.25", "3"])[0] == [12, 1234, 5678]


def test_an_ambiguous_date_is_refused_until_something_settles_it():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match="--date-order"):
        read(cells)
    assert read(cells, order="month")[0][0] == datetime(2024, 1, 2)
    assert read(cells, other=["25/02/2024", "03/04/2024"])[0][0] == datetime(2024, 2, 1)


def test_a_later_cell_that_belies_an_assumed_mark_is_refused():
    with pytest.raises(InputError, match="not spelled like the other cells"):
        read(["1.234", "2.345"], usual=".", later=["1.234", "7,5"])


def test_stray_words_are_counted_and_leave_the_column_numeric():
    values, strays = read(["1.5", "n/a", "2.5", "3.5", "about 4", "5", "6"])
    assert values == [1.5, None, 2.5, 3.5, None, 5, 6]
    assert (strays["x"].count, strays["x"].position, strays["x"].text) == (2, 1, "n/a")


@pytest.mark.parametrize("cells", [["12b", "7a", "3c"], ["1.2.10", "1.2.11", "2.0.1"], ["red", "green", "7"]])
def test_codes_stay_text(cells):
    assert read(cells)[0] == cells


def test_truth_values_in_any_case():
    assert read(["TRUE", "false", None, "True"])[0] == [True, False, None, True]
