"""Parquet files and folders of them, in bounded batches."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from fewlabel.io.files import parquet_files
from fewlabel.io.table import Table, Write, block_rows, check_width, listed
from fewlabel.runtime.errors import InputError

_BUFFER_BYTES = 1 << 16


@dataclass
class ParquetPart:
    """One file. `place` is its path within its folder, whose `key=value` names are columns too."""

    path: Path
    place: Path
    start: int
    schema: Any

    @property
    def keys(self) -> dict[str, str | None]:
        pairs = [name.split("=", 1) for name in self.place.parent.parts if "=" in name]
        return {
            key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in pairs
            if key not in self.schema.names
        }

    def blocks(self) -> Iterator[pl.DataFrame]:
        keys = [pl.lit(value, pl.String).alias(key) for key, value in self.keys.items()]
        with _reading(self.path) as file:
            batches = file.iter_batches(block_rows(len(self.schema)), use_threads=False)
            for batch in batches if file.metadata.num_rows else [self.schema.empty_table()]:
                yield cast(pl.DataFrame, pl.from_arrow(batch)).with_columns(keys)


def open_parquet(path: Path) -> Table:
    """Open a Parquet file, or the files in a folder as one table, in the order of their names."""
    files = parquet_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"The folder {path} holds no Parquet files.")
    parts: list[ParquetPart] = []
    n_rows = 0
    for file in files:
        with _reading(file) as opened:
            place = file.relative_to(path) if path.is_dir() else Path(file.name)
            parts.append(ParquetPart(file.absolute(), place, n_rows, opened.schema_arrow))
            n_rows += opened.metadata.num_rows
    columns = [*parts[0].schema.names, *parts[0].keys]
    check_width(str(path), len(columns))
    if len(set(columns)) < len(columns):
        raise InputError(f"{path} has more than one column of the same name. Give each its own.")
    for part in parts:
        if unshared := sorted({*part.schema.names, *part.keys} ^ set(columns)):
            raise InputError(f"{files[0]} and {part.path} differ in their columns: {listed(unshared)}.")
    return Table(str(path), columns, parts, path, n_rows, style=parts[0].schema)


@contextmanager
def parquet_writer(temporary: Path, source_schema: Any) -> Iterator[Write]:
    """Write blocks to one file. Columns keep their Arrow types from `source_schema`, if that is one."""
    source = source_schema if isinstance(source_schema, pa.Schema) else pa.schema([])
    writers: list[Any] = []

    def write(block: pl.DataFrame, positions: np.ndarray) -> None:
        if not writers:
            schema = _schema_like(source, block)
            # Dictionaries of floats are slow to build and seldom pay.
            repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
            writers.append(stack.enter_context(pq.ParquetWriter(temporary, schema, use_dictionary=repeating)))
        writers[0].write_table(block.to_arrow().cast(writers[0].schema))

    with ExitStack() as stack:
        yield write


def _schema_like(source: Any, block: pl.DataFrame) -> Any:
    read_as = cast(pl.DataFrame, pl.from_arrow(source.empty_table())).schema
    kept = {name for name, kind in block.schema.items() if read_as.get(name) == kind}
    fields = [source.field(f.name) if f.name in kept else f for f in block.clear().to_arrow().schema]
    # pandas keeps its index and its own types in the metadata, which holds only if the columns do.
    return pa.schema(fields, source.metadata if len(kept) == len(source) else None)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (OSError, pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {str(error).splitlines()[0]}") from error
