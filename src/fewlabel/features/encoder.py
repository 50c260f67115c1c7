"""A raw table to a dense float32 matrix."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.features.cells import as_text, has_decimal_comma
from fewlabel.features.codecs import Codec, Dates, fit_categories, fit_dates, fit_text
from fewlabel.features.kinds import (
    IDENTIFIER,
    LEFT_OUT,
    ColumnReading,
    cell_numbers,
    read_cells,
    read_numbers,
)
from fewlabel.features.numbers import CELLS_AT_ONCE, Scaler, fit_scaler
from fewlabel.features.sparse_encoder import SparseEncoder, fit_sparse
from fewlabel.features.table import column_names, numeric_columns, take_cells, take_numbers
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.state import stored

OWN_PREFIX = "fewlabel_"
_MAX_INDICATORS = 4_096
_MAX_LEVELS = 256


@stored("encoder")
class Encoder:
    """Encodes the columns `used`: the numbers first, through `scaler`, then one per codec.

    `positions` are their places in the fitted table; a frame is matched by name if `by_name`.
    `decimal_comma` marks the numbers that were text with a comma as the decimal mark.
    """

    used: list[str]
    positions: np.ndarray
    by_name: bool
    scaler: Scaler
    decimal_comma: np.ndarray
    codecs: list[Codec]

    @property
    def sources(self) -> np.ndarray:
        """For each feature, its column's index in `used`."""
        widths = [1] * len(self.scaler.fill) + [codec.width for codec in self.codecs]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def numeric(self) -> np.ndarray:
        """Mark the features that are standard scores, rather than indicators or text axes."""
        marks = [np.ones(len(self.scaler.fill), bool)]
        marks += [(np.arange(codec.width) == 0) & isinstance(codec, Dates) for codec in self.codecs]
        return np.concatenate(marks)

    def transform(self, X: Any) -> np.ndarray:
        numbers, others = np.split(
            _locate(X, self.used, self.positions, self.by_name), [len(self.scaler.fill)]
        )
        parts = [self.scaler.transform(_numbers(X, numbers, self.decimal_comma))]
        parts += [
            codec.transform(take_cells(X, int(at))) for codec, at in zip(self.codecs, others, strict=True)
        ]
        return np.hstack(parts, dtype=np.float32) if self.codecs else parts[0]


@stored("plain_encoder")
class PlainEncoder:
    """Prepares nothing: the rows go on as they are if `raw`, and otherwise as a matrix of finite numbers."""

    used: list[str]
    by_name: bool
    raw: bool

    @property
    def sources(self) -> np.ndarray:
        return np.arange(len(self.used))

    @property
    def numeric(self) -> np.ndarray:
        return np.zeros(len(self.used), bool)

    def transform(self, X: Any) -> Any:
        if self.raw:
            return X
        values = _numbers(
            X, _locate(X, self.used, self.sources, self.by_name), np.zeros(len(self.used), bool)
        )
        if not np.isfinite(values).all():
            raise InputError(
                "X holds text, NaN or infinity, which built-in learners take only with preprocess=True."
            )
        return values.astype(np.float32, order="C")


AnyEncoder = Encoder | SparseEncoder | PlainEncoder


def plain_encoder(X: Any, raw: bool) -> tuple[AnyEncoder, list[ColumnReading]]:
    """Return the encoder for `preprocess=False`."""
    names = _names(X)
    readings = [ColumnReading(name, "number", "passed on untouched") for name in names]
    return PlainEncoder(names, hasattr(X, "columns"), raw), readings


def fit_encoder(
    X: Any, labelled: np.ndarray, rng: np.random.Generator
) -> tuple[AnyEncoder, list[ColumnReading]]:
    """Fit an encoder to the rows of `X`, of which `labelled` marks some, and say how each column is read."""
    if sparse.issparse(X) and (wide := fit_sparse(sparse.csr_array(X), rng)):
        return wide
    readings = _read_columns(X)
    n_categories = sum(reading.kind == "category" for reading in readings)
    max_levels = int(np.clip(_MAX_INDICATORS // max(1, n_categories), 4, _MAX_LEVELS))
    codecs: dict[int, Codec] = {}
    for at, reading in enumerate(readings):
        if reading.kind == "category":
            codecs[at] = fit_categories(take_cells(X, at), labelled, max_levels)
        elif reading.kind == "date":
            codecs[at] = fit_dates(take_cells(X, at))
        elif reading.kind == "text":
            if text := fit_text(take_cells(X, at), rng):
                codecs[at] = text
            else:
                readings[at] = ColumnReading(reading.name, LEFT_OUT, "holds no words")
    numbers = np.flatnonzero([reading.kind == "number" for reading in readings])
    positions = np.array([*numbers, *codecs], np.intp)
    if len(positions) == 0:
        reasons = "; ".join(f"{reading.name!r}: {reading.note}" for reading in readings[:10])
        raise InputError(f"No column can tell the rows apart ({reasons}). Add columns that describe them.")
    used = [readings[at].name for at in positions]
    typed = numeric_columns(X)
    comma = np.array([not typed[at] and _has_decimal_comma(X, int(at)) for at in numbers], bool)
    scaler = fit_scaler(_numbers(X, numbers, comma))
    return Encoder(used, positions, hasattr(X, "columns"), scaler, comma, list(codecs.values())), readings


def _read_columns(X: Any) -> list[ColumnReading]:
    names = _names(X)
    typed = np.flatnonzero(numeric_columns(X))
    numbers: dict[int, ColumnReading] = {}
    for group in np.array_split(typed, 1 + X.shape[0] * len(typed) // CELLS_AT_ONCE):
        found = read_numbers([names[at] for at in group], take_numbers(X, group))
        numbers.update(zip(group.tolist(), found, strict=True))
    readings = [numbers.get(at) or read_cells(name, take_cells(X, at)) for at, name in enumerate(names)]
    for at, name in enumerate(names):
        if name.startswith(OWN_PREFIX):
            readings[at] = ColumnReading(name, LEFT_OUT, "added by fewlabel")
    if all(reading.kind == LEFT_OUT for reading in readings):
        # With nothing else to go by, distinct words are read as text, and a bare matrix is taken as it is.
        for at, reading in enumerate(readings):
            if reading.note == IDENTIFIER and at in numbers and not hasattr(X, "columns"):
                readings[at] = ColumnReading(reading.name, "number")
            elif reading.note == IDENTIFIER and _is_lettered(X, at):
                readings[at] = ColumnReading(reading.name, "text")
    return readings


def _is_lettered(X: Any, column: int) -> bool:
    """Tell whether most of a column's cells have no digit."""
    text = as_text(take_cells(X, column))
    return 2 * text.str.contains(r"\d").sum() < text.count()


def _has_decimal_comma(X: Any, column: int) -> bool:
    cells = take_cells(X, column)
    return cells.dtype == pl.String and has_decimal_comma(as_text(cells))


def _numbers(X: Any, columns: np.ndarray, decimal_comma: np.ndarray) -> np.ndarray:
    typed = numeric_columns(X)[columns]
    if typed.all():
        return take_numbers(X, columns)
    values = np.empty((X.shape[0], len(columns)))
    values[:, typed] = take_numbers(X, columns[typed])
    for at in np.flatnonzero(~typed):
        values[:, at] = cell_numbers(take_cells(X, int(columns[at])), decimal_comma[at])
    return values


def _names(X: Any) -> list[str]:
    return column_names(X) or [f"x{position}" for position in range(X.shape[1])]


def _locate(X: Any, used: list[str], positions: np.ndarray, by_name: bool) -> np.ndarray:
    """Find the columns `used` in `X`."""
    names = column_names(X) if by_name else None
    if names is None:
        return positions
    place = {name: position for position, name in enumerate(names)}
    if missing := [repr(name) for name in used if name not in place]:
        more = f" and {len(missing) - 10:,} more" if len(missing) > 10 else ""
        raise InputError(
            f"The table lacks columns that the model was fitted on: {', '.join(missing[:10])}{more}."
        )
    return np.array([place[name] for name in used], np.intp)
