"""How each column is read: as a number, category, date or text, or not at all."""

import numpy as np
import polars as pl

from fewlabel.features import notation
from fewlabel.features.cells import (
    as_moments,
    as_numbers,
    as_text,
    check_readable,
    filled,
    has_day_first,
    has_decimal_comma,
)
from fewlabel.features.identifiers import is_numbered, is_serial
from fewlabel.features.text import UNSPACED
from fewlabel.runtime.state import stored

LEFT_OUT = "left out"
IDENTIFIER = "looks like an id or row number"
CONSTANT = "the same in every row, or empty"
_TICKED = "filled or empty"
_GLANCE = 100


@stored("column_reading")
class ColumnReading:
    """How a column was read. `kind` is "number", "category", "date", "text" or "left out"."""

    name: str
    kind: str
    note: str = ""


def read_numbers(names: list[str], values: np.ndarray) -> list[ColumnReading]:
    """Sort columns of numbers into features, constants and identifiers."""
    finite = np.isfinite(values)
    highest = values.max(axis=0, where=finite, initial=-np.inf)
    lowest = values.min(axis=0, where=finite, initial=np.inf)
    counts = finite.sum(axis=0)
    # Distinct whole numbers need room, which rules most columns out before any is sorted.
    roomy = ((values == np.rint(values)) | ~finite).all(axis=0) & (highest + 1 >= lowest + 0.9 * counts)
    readings = []
    for column, name in enumerate(names):
        if highest[column] == lowest[column] and counts[column] < len(values):
            readings.append(ColumnReading(name, "category", _TICKED))
        elif highest[column] <= lowest[column]:
            readings.append(ColumnReading(name, LEFT_OUT, CONSTANT))
        elif roomy[column] and is_numbered(name, values[finite[:, column], column]):
            readings.append(ColumnReading(name, LEFT_OUT, IDENTIFIER))
        else:
            readings.append(ColumnReading(name, "number"))
    return readings


def read_cells(name: str, cells: pl.Series) -> ColumnReading:
    """Decide how to read a column whose type is not a number."""
    if cells.dtype in (pl.Date, pl.Datetime) and cells.drop_nulls().n_unique() > 1:
        return ColumnReading(name, "date")
    if cells.dtype in (pl.Duration, pl.Time):
        return read_numbers([name], cell_numbers(cells)[:, None])[0]
    text = as_text(cells)
    values = text.unique()
    if len(values) < 2:
        return ColumnReading(name, LEFT_OUT, CONSTANT)
    measurable = cells.dtype == pl.String and values.str.contains(r"(?i)\d|^true$").any()
    if measurable and (measured := _read_measurements(name, text)):
        return measured
    distinct, count = values.count(), text.count()
    unique = distinct > max(8, 0.95 * count)
    if (
        distinct > 3
        and _is_prose(values.drop_nulls(), count)
        and not (unique and is_serial(name, values.drop_nulls()))
    ):
        return ColumnReading(name, "text")
    if unique:
        return ColumnReading(name, LEFT_OUT, IDENTIFIER)
    return ColumnReading(name, "category", f"{distinct:,} values" if distinct > 1 else _TICKED)


def cell_numbers(cells: pl.Series, decimal_comma: bool = False) -> np.ndarray:
    """Return any column as floats, with NaN where a cell is not a number."""
    if cells.dtype in (pl.Duration, pl.Time):
        return cells.cast(pl.Duration("us")).to_physical().cast(pl.Float64).to_numpy() / 1e6
    text = as_text(cells)
    values = as_numbers(text, decimal_comma)
    check_readable(cells.name, text, values, "numbers")
    return values.to_numpy()


def _read_measurements(name: str, text: pl.Series) -> ColumnReading | None:
    """Recognise numbers or dates that were stored as text, with stray words among them."""
    words = filled(text)
    glance = words.gather_every(1 + len(words) // _GLANCE)
    if 4 * glance.str.contains(r"(?i)^.{0,10}\d|^(true|false)$").sum() < len(glance):
        return None
    if _may_be_numbers(glance):
        values = as_numbers(words, has_decimal_comma(words))
        reading = read_numbers([name], values.to_numpy()[:, None])[0]
    elif 4 * max(readings.count() for readings in notation.read_dates(glance)) >= len(glance):
        values = as_moments(words, has_day_first(words))
        reading = ColumnReading(name, "date")
    else:
        return None
    if values.drop_nulls().n_unique() < 2 or not _are_strays(words.filter(values.is_null()), values):
        return None
    strays = text.count() - values.count()
    if strays and reading.kind != LEFT_OUT:
        noun = "cell" if strays == 1 else "cells"
        return ColumnReading(name, reading.kind, f"{strays:,} other {noun} read as empty")
    return reading


def _may_be_numbers(glance: pl.Series) -> bool:
    """Tell whether a fair share of cells are numbers, in one unit. 12A and 7B are codes, and 1st a rank."""
    plain = glance.str.contains(r"(?i)^([-+]?[\d.]+(e[-+]?\d+)?|true|false)$")
    if plain.all():
        return True
    readings = notation.read_numbers(glance.filter(~plain))
    units = readings.filter(pl.coalesce("first", "second").is_not_null())["unit"]
    return 4 * (plain.sum() + len(units)) >= len(glance) and (
        units.drop_nulls().n_unique() < 2 or units.count() <= 0.1 * len(glance)
    )


def _are_strays(others: pl.Series, values: pl.Series) -> bool:
    """Tell whether the unreadable cells are few, or a few words like "not measured" among many values."""
    if len(others) <= max(0.1 * len(values), min(1, len(values) - 2)):
        return True
    return values.n_unique() > 5 * (others.n_unique() + 1)


def _is_prose(values: pl.Series, count: int) -> bool:
    """Tell whether the distinct `values` of `count` cells are free text rather than categories."""
    varied = len(values) > min(50, count / 2)
    if not varied and len(values) <= 12:
        return False
    words = values.str.head(100).str.count_matches(rf"{UNSPACED}|\S*\p{{L}}\S*").to_numpy()
    return bool(words.mean() >= (1.5 if varied else 4))
