import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewlabel import InputError
from fewlabel.features.encoder import fit_encoder
from fewlabel.features.kinds import IDENTIFIER, read_numbers

N = 150
ROWS = np.arange(N)
RNG = np.random.default_rng(0)
VALUES = RNG.normal(2000, 500, N).round(2)
DAYS = [date(2020, 1, 1) + timedelta(int(days)) for days in RNG.integers(0, 900, N)]
MOMENTS = [datetime.combine(day, time(row % 24, row % 60)) for row, day in enumerate(DAYS)]
COLOURS = RNG.choice(["red", "green", "blue"], N).tolist()
WORDS = ["late", "parcel", "broken", "refund", "thanks", "invoice", "wrong", "size"]


def encode(cells, name="column", frame=pd.DataFrame):
    """Return how a column is read beside another, and its features."""
    table = frame({name: cells, "other": np.sin(np.arange(len(cells)))})
    encoder, readings = fit_encoder(table, np.arange(len(cells)) % 10 == 0, np.random.default_rng(0))
    features = encoder.transform(table)
    assert features.dtype == np.float32 and np.isfinite(features).all()
    return readings[0], features[:, np.array(encoder.used)[encoder.sources] == name]


IDS = {
    "row number": ROWS,
    "from 1001, as floats": ROWS + 1001.0,
    "falling": ROWS[::-1],
    "shuffled": RNG.permutation(N),
    "in steps of 100": ROWS * 100,
    "with gaps": np.cumsum(RNG.integers(1, 5, N)),
    "a block per class": ROWS % 50 + 10_000 * (ROWS // 50),
    "with repeated rows": np.sort([*ROWS[:-4], 3, 40, 41, 90]),
    "with empty cells": np.where(ROWS % 40 == 7, np.nan, ROWS),
    "twelve rows": np.arange(12),
    "a sample of ten million": np.sort(RNG.choice(10**7, 10_000, replace=False)),
    "as text": [f"{row:04}" for row in ROWS],
    "with a prefix": [f"INV-{row:04}" for row in ROWS],
    "with words": [f"Lab sample {row}" for row in ROWS],
    "in Chinese": [f"样本{row}号" for row in ROWS],
    "UUID": [uuid.UUID(bytes=RNG.bytes(16)) for _ in ROWS],
    "e-mail": [f"user{row}@example.org" for row in ROWS],
    "categorical": pd.Categorical([f"r{row}" for row in ROWS]),
}


@pytest.mark.parametrize("cells", IDS.values(), ids=IDS)
def test_ids_are_left_out_whatever_their_name(cells):
    reading, features = encode(cells)
    assert (reading.kind, reading.note, features.size) == ("left out", IDENTIFIER, 0)


@pytest.mark.parametrize("name", ["id", "Customer ID", "customerId", "Unnamed: 0", "order_number", "编号"])
def test_a_name_settles_far_spread_ids(name):
    spread = np.sort(np.random.default_rng(0).choice(10**8, N, replace=False))
    assert encode(spread, name)[0].note == IDENTIFIER
    assert encode(spread, "income")[0].kind == "number"


def test_ids_too_long_for_a_float():
    assert encode(2**60 + 7 * ROWS, "id")[0].note == IDENTIFIER


@pytest.mark.parametrize("rows", [10, 30, 150, 2_000, 10_000])
@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_measurements_are_kept_sorted_or_not(rows, order):
    rng = np.random.default_rng(rows)
    columns = [order(rng.normal(0, 10**power, rows).round()) for power in range(1, 8) for _ in range(20)]
    columns += [order(rng.lognormal(11, 1, rows).round(-2)), np.linspace(0, 1, rows)]
    readings = read_numbers(["paid"] * len(columns), np.column_stack(columns))
    assert {reading.kind for reading in readings} == {"number"}


@pytest.mark.parametrize("name", ["heat index", "Reynolds number", "humid", "width"])
def test_measurements_with_names_like_ids_are_kept(name):
    assert encode(np.random.default_rng(0).choice(10**6, N, replace=False), name)[0].kind == "number"


NUMBERS = {
    "text": [f" {value} " for value in VALUES],
    "objects": pd.Series(VALUES, dtype=object),
    "decimals": [Decimal(str(value)) for value in VALUES],
    "nullable": pd.array(VALUES, "Float64"),
    "Arrow": pd.array(VALUES, "double[pyarrow]"),
    "sparse": pd.arrays.SparseArray(VALUES),
    "money": [f"${value:,.2f}" for value in VALUES],
    "decimal comma": [f"{value:.2f}".replace(".", ",") for value in VALUES],
    "a unit": [f"{value} kg" for value in VALUES],
    "durations": pd.to_timedelta(VALUES + 0.001, unit="s"),
    "huge": VALUES * 1e300,
    "tiny": VALUES * 1e-300,
}


@pytest.mark.parametrize("cells", NUMBERS.values(), ids=NUMBERS)
def test_numbers_are_the_same_however_they_are_held(cells):
    reading, features = encode(cells)
    assert (reading.kind, reading.note) == ("number", "")
    np.testing.assert_allclose(features, encode(VALUES)[1], atol=1e-5)


@pytest.mark.parametrize(
    ("stray", "count"), [("n/a", 1), ("?", 100), ("see note 3", 2), ("not measured", 60)]
)
@pytest.mark.parametrize("values", [VALUES, VALUES // 10], ids=["fractions", "whole"])
def test_stray_words_are_read_as_empty_and_counted(values, stray, count):
    reading, features = encode([stray] * count + [str(value) for value in values[count:]])
    assert reading.kind == "number" and reading.note.startswith(f"{count} other cell")
    np.testing.assert_array_equal(features, encode(np.where(count > ROWS, np.nan, values))[1])


DATES = {
    "objects": MOMENTS,
    "ISO": [moment.isoformat() for moment in MOMENTS],
    "ISO with a zone": [f"{moment}+02:00" for moment in MOMENTS],
    "ISO without seconds": [f"{moment:%Y-%m-%d %H:%M}" for moment in MOMENTS],
    "month first": [f"{moment:%m/%d/%Y %I:%M %p}" for moment in MOMENTS],
    "day first": [f"{moment:%d/%m/%Y %H:%M}" for moment in MOMENTS],
    "named month": [f"{moment:%d %b %Y %H:%M}" for moment in MOMENTS],
    "zoned": pd.to_datetime(MOMENTS).tz_localize("Asia/Tokyo"),
    "seconds": np.array(MOMENTS, "datetime64[s]"),
    "Arrow": pd.array(MOMENTS, "timestamp[ns][pyarrow]"),
}


@pytest.mark.parametrize("cells", DATES.values(), ids=DATES)
def test_dates_are_the_same_however_they_are_held(cells):
    reading, features = encode(cells)
    assert reading.kind == "date"
    np.testing.assert_allclose(features, encode(MOMENTS, frame=pl.DataFrame)[1], atol=1e-5)


def test_a_date_gives_its_order_season_weekend_and_hour():
    features = encode(MOMENTS)[1]
    assert np.corrcoef(features[:, 0], [day.toordinal() for day in DAYS])[0, 1] > 0.999
    assert features[:, 3].tolist() == [day.weekday() >= 5 for day in DAYS]
    np.testing.assert_allclose(
        features[:, 5], np.cos((ROWS % 24 + ROWS % 60 / 60) * np.pi / 12) / 2, atol=1e-5
    )
    assert encode(DAYS)[1].shape[1] == 4


def test_empty_and_stray_dates():
    clean = encode([None, *DAYS[1:]], frame=pl.DataFrame)[1]
    for cells in (["soon", *map(str, DAYS[1:])], pd.array([None, *DAYS[1:]], "date32[pyarrow]")):
        np.testing.assert_array_equal(encode(cells)[1], clean)


@pytest.mark.parametrize(
    "cells",
    [
        COLOURS,
        pd.Series(COLOURS, dtype=object),
        pd.Series(COLOURS, dtype="string[python]"),
        pd.Categorical(COLOURS, ["unused", "red", "green", "blue"]),
        [f"{colour}{' ' * (row % 2)}" for row, colour in enumerate(COLOURS)],
        [colour.encode() for colour in COLOURS],
        [[colour] for colour in COLOURS],
    ],
)
def test_categories_match_one_hot_encoding(cells):
    reading, features = encode(cells)
    assert (reading.kind, reading.note) == ("category", "3 values")
    np.testing.assert_array_equal(features, pd.get_dummies(COLOURS))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pd.Categorical(ROWS % 4), "category"),
        (pd.cut(VALUES, 3), "category"),
        (pd.period_range("2020", periods=6, freq="M").repeat(25), "category"),
        (["1", "2", "3", "4+", "more"] * 30, "category"),
        (["1st", "2nd", "3rd"] * 50, "category"),
        (["1A", "1B", "2A"] * 50, "category"),
        (["none", "unknown"] * 75, "category"),
        (["Strongly agree", "Neither agree nor disagree"] * 75, "category"),
        (["x", None] * 75, "category"),
        ([1, np.nan] * 75, "category"),
        ([True, False, None] * 50, "number"),
        (["TRUE", "FALSE"] * 75, "number"),
        (["1", "2", "3"] * 49 + ["n/a"] * 3, "number"),
        (["1.5", "n/a", "2.5"], "number"),
        ([" ".join(RNG.choice(WORDS, 3)) for _ in ROWS], "text"),
        ([f"Order {row} was {WORDS[row % 3]}" for row in ROWS], "text"),
        ([" ".join(RNG.choice(WORDS, 6)) for _ in range(30)] * 5, "text"),
        (["".join(RNG.choice(list("包裹迟到退款谢发票"), 6)) for _ in ROWS], "text"),
        ([5] * N, "left out"),
        ([np.nan] * N, "left out"),
        ([None] * N, "left out"),
        (["same"] * N, "left out"),
        (["", " ", None] * 50, "left out"),
        (pd.to_datetime([None] * N), "left out"),
        (pd.Categorical([None] * N), "left out"),
    ],
)
def test_the_kind_of_a_column(cells, kind):
    assert encode(cells)[0].kind == kind


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pl.Series(COLOURS, dtype=pl.Categorical), "category"),
        (pl.Series(COLOURS, dtype=pl.Enum(["red", "green", "blue"])), "category"),
        (pl.Series([b"\xff", b"\x00"] * 75), "category"),
        (pl.Series([{"a": row % 2} for row in ROWS]), "category"),
        (pl.Series([True, None] * 75), "category"),
        (pl.Series([moment.time() for moment in MOMENTS]), "number"),
        (pl.Series([timedelta(hours=int(value) // 100) for value in VALUES]), "number"),
        (pl.Series(VALUES).cast(pl.Decimal(10, 2)), "number"),
        (pl.Series([None] * N), "left out"),
    ],
    ids=lambda value: str(getattr(value, "dtype", "")),
)
def test_the_kind_of_a_polars_column(cells, kind):
    reading, features = encode(cells, frame=pl.DataFrame)
    assert reading.kind == kind and (kind == "left out" or features.std() > 0)


def test_our_own_columns_are_never_features():
    assert encode(COLOURS, "fewlabel_label")[0].note == "added by fewlabel"


def test_a_table_with_no_usable_column_names_the_reasons():
    table = pd.DataFrame({"id": ROWS, "site": "north"})
    with pytest.raises(InputError, match=r"'id': looks like an id.*'site': the same"):
        fit_encoder(table, ROWS < 9, RNG)
