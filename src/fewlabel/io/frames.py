"""pandas, Polars and Dask frames as tables, and results handed back in the user's kind of frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import polars as pl

from fewlabel.features.cells import as_text
from fewlabel.features.table import column_names, is_pandas, take_cells
from fewlabel.io.table import FramePart, Table, check_width
from fewlabel.runtime.errors import InputError

_INFERRED = {"boolean": pl.Boolean, "integer": pl.Int64}


@dataclass
class PandasPart:
    """A pandas frame, or one partition of a Dask frame."""

    frame: Any
    start: int = 0

    @cached_property
    def converted(self) -> pl.DataFrame:
        return pl.DataFrame({str(name): _cells(self.frame, at) for at, name in enumerate(self.frame.columns)})

    def blocks(self) -> Iterator[pl.DataFrame]:
        return FramePart(self.converted).blocks()


def is_dask(frame: Any) -> bool:
    return hasattr(type(frame), "to_delayed")


def open_frame(frame: Any, name: str = "The frame") -> Table:
    """Return a frame as a table. The parts of a Dask frame are delayed."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    columns = column_names(frame) if isinstance(frame, pl.DataFrame) or is_pandas(frame) else None
    if columns is None:
        raise InputError(
            f"Pass a pandas, Polars or Dask DataFrame, or the path of a file, not a {type(frame).__name__}. "
            "For arrays, use FewLabelClassifier."
        )
    check_width(name, len(columns))
    if not is_dask(frame):
        part = PandasPart(frame) if is_pandas(frame) else FramePart(frame)
        return Table(name, columns, [part], n_rows=len(frame), frame=frame)
    import dask

    pieces = frame.to_delayed()
    *starts, n_rows = accumulate(dask.compute(*map(dask.delayed(len), pieces)), initial=0)
    parts = list(map(dask.delayed(PandasPart), pieces, starts))
    return Table(name, columns, parts, n_rows=n_rows, frame=frame)


def with_columns(frame: Any, new: pl.DataFrame, dropped: Sequence[str], likeness: dict[str, str]) -> Any:
    """Return a copy of `frame` without `dropped` and with the columns `new`.

    In pandas, a new column takes the type of the column that `likeness` names for it, where it can.
    """
    if not is_pandas(frame):
        return frame.drop(dropped, strict=False).with_columns(new)
    keys = {str(key): key for key in frame.columns}
    result = frame.drop(columns=[name for name in dropped if name in keys])
    for cells in new:
        like = frame[keys[likeness[cells.name]]].dtype if cells.name in likeness else None
        result[keys.get(cells.name, cells.name)] = _to_pandas(cells, like, frame.index)
    return result


def as_kind_of(frame: Any, result: pl.DataFrame) -> Any:
    """Return a result as a pandas frame if the user passed pandas or Dask."""
    if not is_pandas(frame):
        return result
    import pandas as pd

    return pd.DataFrame({cells.name: _to_pandas(cells, None, None) for cells in result})


def _cells(frame: Any, at: int) -> pl.Series:
    """Convert a column. Unlike features, labels must stay whole numbers or booleans beside their blanks."""
    from pandas.api.types import infer_dtype

    series = frame.iloc[:, at]
    kind = _INFERRED.get(infer_dtype(series))
    if kind is None:
        return take_cells(frame, at)
    if series.dtype.kind != "O" and not series.hasnans:
        return pl.Series(series.to_numpy())
    return pl.Series(series.to_numpy(object, na_value=None).tolist(), dtype=kind, strict=False)


def _to_pandas(cells: pl.Series, like: Any, index: Any) -> Any:
    import pandas as pd

    if isinstance(like, pd.CategoricalDtype):
        spelled = as_text(take_cells(pd.DataFrame({"level": pd.Categorical(like.categories)}), 0))
        levels, text = dict(zip(spelled, like.categories, strict=True)), as_text(cells)
        added = [name for name in text.drop_nulls().unique().sort() if name not in levels]
        kind = pd.CategoricalDtype([*like.categories, *added], like.ordered)
        return pd.Series([levels.get(name, name) for name in text], index, kind)
    if like is not None and pd.api.types.is_object_dtype(like):
        return pd.Series(cells.to_list(), index, object)
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        if cells.has_nulls() or isinstance(like, pd.api.extensions.ExtensionDtype):
            return pd.Series(cells.to_list(), index, "boolean" if cells.dtype == pl.Boolean else "Int64")
    elif not (cells.dtype.is_float() or cells.dtype.is_temporal()):
        text_kind = like if isinstance(like, pd.StringDtype) else pd.Series([""]).dtype
        return pd.Series(cells.cast(pl.String).to_numpy(), index, text_kind)
    return pd.Series(cells.to_numpy(), index)
