"""The one place that meets arrays, sparse matrices, pandas and Polars."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.runtime.errors import InputError


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def is_blank(value: Any) -> bool:
    """Tell whether a Python value is None, NaN, pandas' NA or NaT, or empty text."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_rows(X: Any) -> Any:
    """Check that `X` is a table, and return it as a frame, a CSR matrix or a 2-D array."""
    if isinstance(X, pl.LazyFrame):
        X = X.collect()
    elif sparse.issparse(X):
        X = sparse.csr_array(X)
    elif not (isinstance(X, pl.DataFrame) or is_pandas(X)):
        # A masked cell is an empty one, which `asarray` would forget.
        array = np.asarray(X.tolist() if np.ma.is_masked(X) else X)
        # NumPy would spell the numbers and NaNs of a mixed list as text.
        X = np.array(X, object) if array.dtype.kind in "US" and isinstance(X, Sequence) else array
    if len(X.shape) != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {X.shape}. "
            "Reshape your data: a single column is X.reshape(-1, 1), or frame[[name]]."
        )
    for size, what in zip(X.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(f"Found 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required.")
    if getattr(getattr(X, "dtype", None), "kind", "") == "c":
        raise InputError("Complex data not supported.")
    return X


def column_names(X: Any) -> list[str] | None:
    """Return a frame's column names, or None for a matrix."""
    if not hasattr(X, "columns"):
        return None
    names = [str(name) for name in X.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {repeated[0]!r}. Give each its own name.")
    return names


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    """Take rows by position, whatever the index."""
    return X.iloc[rows] if is_pandas(X) else X[rows]


def numeric_columns(X: Any) -> np.ndarray:
    """Mark the columns whose type is already a number or a boolean."""
    if isinstance(X, pl.DataFrame):
        return np.array([kind.is_numeric() or kind == pl.Boolean for kind in X.dtypes], bool)
    if is_pandas(X):
        return np.array([kind.kind in "biuf" for kind in X.dtypes], bool)
    return np.full(X.shape[1], X.dtype.kind in "biuf")


def take_numbers(X: Any, columns: np.ndarray) -> np.ndarray:
    """Return columns of a numeric type as one float matrix, with NaN in empty cells."""
    if len(columns) == 0:
        return np.empty((X.shape[0], 0))
    whole = len(columns) == X.shape[1] and np.array_equal(columns, np.arange(X.shape[1]))
    if isinstance(X, pl.DataFrame):
        return (X if whole else X[:, columns.tolist()]).cast(pl.Float64).to_numpy()
    if is_pandas(X):
        return (X if whole else X.iloc[:, columns]).to_numpy(np.float64, na_value=np.nan)
    block = X if whole else X[:, columns]
    return np.asarray(block.toarray() if sparse.issparse(block) else block, np.float64)


def take_cells(X: Any, column: int) -> pl.Series:
    """Return any one column, under its name, as a Polars series of numbers, dates, categories or text."""
    if isinstance(X, pl.DataFrame):
        cells = X.to_series(column)
        opaque = cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)
        return _spell(cells.to_list()).rename(cells.name) if opaque else cells
    if is_pandas(X):
        name = X.columns[column]
        return _from_pandas(X[name]).rename(str(name))
    values = X[:, [column]].toarray()[:, 0] if sparse.issparse(X) else X[:, column]
    return _from_array(values).rename(f"x{column}")


def _from_pandas(series: Any) -> pl.Series:
    kind = series.dtype
    if kind.name == "category":
        present, index = np.unique(series.cat.codes.to_numpy(), return_inverse=True)
        levels = kind.categories.take(present[present >= 0]).tolist()
        return _spell([None] * (len(present) - len(levels)) + levels).cast(pl.Categorical).gather(index)
    if getattr(kind, "storage", None) == "pyarrow":
        return take_cells(pl.Series(series.array.__arrow_array__()).to_frame(), 0)
    if kind.kind == "M":
        return _from_array(series.dt.tz_localize(None).to_numpy())
    if kind.kind in "iuf":
        return pl.Series(series.to_numpy(np.float64, na_value=np.nan))
    return _from_array(series.to_numpy() if kind.kind == "m" else series.to_numpy(object))


def _from_array(values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "Mm":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    return pl.Series(values) if values.dtype.kind in "biuf" else _spell(values.tolist())


def _spell(values: list[Any]) -> pl.Series:
    """Spell Python values as text, from which numbers and dates are read back without loss."""
    if set(map(type, values)) != {str}:
        values = [value if value is None or type(value) is str else _word(value) for value in values]
    return pl.Series(values, dtype=pl.String)


def _word(value: Any) -> str | None:
    if is_blank(value):
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
