"""How each column is read: as a number, category, date or text, or not at all."""

import re

import numpy as np
import polars as pl

from fewlabel.features.cells import as_moments, as_numbers, as_text, filled
from fewlabel.features.text import UNSPACED
from fewlabel.runtime.state import stored

LEFT_OUT = "left out"
IDENTIFIER = "looks like an id or row number"
CONSTANT = "the same in every row, or empty"
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|ids|uid|uuid|guid|key|index|idx|row|rowid|rownum|no|nr|serial)\.?$|^id[\W_]|^unnamed|^#$)"
    r"|[a-z](Id|ID|No)$|编号|序号"
)
# The share of filled cells that must be numbers or dates, for the others to count as strays.
_MOSTLY = 0.9


@stored("column_reading")
class ColumnReading:
    """How a column was read. `kind` is "number", "category", "date", "text" or "left out"."""

    name: str
    kind: str
    note: str = ""


def read_numbers(names: list[str], values: np.ndarray) -> list[ColumnReading]:
    """Sort columns of numbers into features, constants and identifiers."""
    finite = np.isfinite(values)
    varied = values.max(axis=0, where=finite, initial=-np.inf) > values.min(
        axis=0, where=finite, initial=np.inf
    )
    whole = ((values == np.rint(values)) | ~finite).all(axis=0)
    readings = []
    for column, name in enumerate(names):
        if not varied[column]:
            readings.append(ColumnReading(name, LEFT_OUT, CONSTANT))
        elif whole[column] and _is_identifier(name, values[finite[:, column], column]):
            readings.append(ColumnReading(name, LEFT_OUT, IDENTIFIER))
        else:
            readings.append(ColumnReading(name, "number"))
    return readings


def read_cells(name: str, cells: pl.Series) -> ColumnReading:
    """Decide how to read a column whose type is not a number."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return (
            ColumnReading(name, "date")
            if cells.drop_nulls().n_unique() > 1
            else ColumnReading(name, LEFT_OUT, CONSTANT)
        )
    if cells.dtype.is_temporal():
        return read_numbers([name], cell_numbers(cells)[:, None])[0]
    text = as_text(cells)
    if text.n_unique() < 2:
        return ColumnReading(name, LEFT_OUT, CONSTANT)
    if cells.dtype == pl.String and (measured := _read_measurements(name, text)):
        return measured
    text = text.drop_nulls()
    distinct = text.n_unique()
    if (distinct > 50 or distinct > max(8, len(text) / 2)) and _is_prose(text):
        return ColumnReading(name, "text")
    if distinct > max(8, 0.95 * len(text)):
        return ColumnReading(name, LEFT_OUT, IDENTIFIER)
    return ColumnReading(name, "category", f"{distinct:,} values" if distinct > 1 else "filled or empty")


def cell_numbers(cells: pl.Series) -> np.ndarray:
    """Return any column as floats, with NaN where a cell is not a number."""
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    elif cells.dtype.is_temporal():
        cells = cells.to_physical()
    else:
        cells = as_numbers(cells.cast(pl.String).str.to_lowercase().replace({"true": "1", "false": "0"}))
    return cells.cast(pl.Float64).to_numpy()


def _read_measurements(name: str, text: pl.Series) -> ColumnReading | None:
    """Recognise numbers or dates that were stored as text, a few stray words among them."""
    words = filled(text)
    if len(words) == 0:
        return None
    readable = as_numbers(words).count()
    if readable >= min(_MOSTLY * len(words), max(2, len(words) - 1)):
        reading = read_numbers([name], cell_numbers(text)[:, None])[0]
    elif words.str.contains(r"^\d{4}-").any() and (readable := as_moments(words).count()) >= _MOSTLY * len(
        words
    ):
        reading = read_cells(name, as_moments(words))
    else:
        return None
    strays = text.count() - readable
    if strays and reading.kind != LEFT_OUT:
        return ColumnReading(
            name, reading.kind, f"{strays:,} other {'cell' if strays == 1 else 'cells'} read as empty"
        )
    return None if reading.note == CONSTANT else reading


def _is_prose(text: pl.Series) -> bool:
    words = text.str.count_matches(rf"{UNSPACED}|\S*\p{{L}}\S*").to_numpy()
    return bool(words.mean() >= 1.5)


def _is_identifier(name: str, values: np.ndarray) -> bool:
    """Tell ids from whole-number measurements, which repeat by chance when they are packed as closely."""
    count, span = len(values), np.ptp(values) + 1
    if count < 8 or span < 0.9 * count:
        return False
    distinct = len(np.unique(values))
    if distinct < count or _ID_NAME.search(name):
        return distinct >= 0.9 * count and bool(_ID_NAME.search(name))
    steps = np.diff(values)
    chance_repeats = count**2 / (2 * span)
    if (steps > 0).all() or (steps < 0).all():
        return span == count or chance_repeats >= 10
    return chance_repeats >= 50 or (span <= 1.5 * count and count >= 30)
