"""A table of any size: named columns, and parts that are read a block at a time."""

import difflib
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from fewlabel.runtime.errors import InputError

MAX_COLUMNS = 20_000
MAX_CELL_CHARACTERS = 1_000_000
_BLOCK_ROWS = 65_536
_BLOCK_CELLS = 3_000_000

# Writes a block. The second argument holds its rows' positions in the table that they came from.
Write = Callable[[pl.DataFrame, np.ndarray], None]


@dataclass(frozen=True)
class ReadOptions:
    """What a user may say about a file. Whatever is None is worked out from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    likely_encoding: str | None = None

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 1:
            raise InputError("--header-row counts from 1.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "day", "month"):
            raise InputError(
                f"--date-order takes day or month, whichever comes first, not {self.date_order!r}."
            )

    def for_files_from(self, table: "Table") -> "ReadOptions":
        """Return how to read a file that fewlabel made from `table`, and a user may have saved again."""
        return ReadOptions(encoding=self.encoding, likely_encoding=getattr(table.style, "encoding", None))


class Part(Protocol):
    """Consecutive rows that one worker reads, in at least one block. `start` is the first one's position."""

    start: int

    def blocks(self) -> Iterator[pl.DataFrame]: ...


@dataclass
class FramePart:
    """Rows that are in memory."""

    frame: pl.DataFrame
    start: int = 0

    def blocks(self) -> Iterator[pl.DataFrame]:
        size = block_rows(self.frame.width)
        return (self.frame.slice(start, size) for start in range(0, max(1, self.frame.height), size))


@dataclass
class Table:
    """A file, folder or frame.

    `columns` are distinct and have no outer spaces; `headers` holds what the file has instead, where that
    differs. `style` is what a writer needs to give the cells back as they were. `notes` are sentences for the
    user, which grow as the rows are read. `frame` is the user's own, if the table is one.
    """

    name: str
    columns: list[str]
    parts: list[Any]
    path: Path | None = None
    n_rows: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    style: Any = None
    notes: list[str] = field(default_factory=list)
    frame: Any = None

    def find(self, name: str, role: str = "") -> str:
        """Return the column that a user means by `name`, or say that there is none."""
        column = self.match(name)
        if column is None:
            close = difflib.get_close_matches(str(name), self.columns, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            lacking = f"{self.name} has no column {name!r}{role}.{hint}"
            raise InputError(" ".join([lacking, f"Its columns are {listed(self.columns)}.", *self.notes]))
        if any(header.strip() == column and other != column for other, header in self.headers.items()):
            raise InputError(f"{self.name} has more than one column named {column!r}. Rename the others.")
        return column

    def match(self, name: str) -> str | None:
        """Return the column of this name, or the only one that differs from it just in case or spaces."""
        if str(name) in self.columns:
            return str(name)
        alike = [column for column in self.columns if name_key(column) == name_key(name)]
        return alike[0] if len(alike) == 1 else None


def name_key(name: object) -> str:
    """Reduce a column name to what matters when a user types it."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def listed(names: Sequence[object], limit: int = 12) -> str:
    """Quote the first few names."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(repr(str(name)[:60]) for name in names[:limit]) + more


def block_rows(width: int) -> int:
    """Return how many rows of this width make a block."""
    return max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // max(1, width)))


def check_width(name: str, width: int) -> None:
    """Refuse a table with too many columns."""
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_cell_sizes(name: str, block: pl.DataFrame, positions: np.ndarray) -> None:
    """Refuse a block with an oversized text cell."""
    longest = block.select(pl.col(pl.String).str.len_bytes().max())
    for sizes in longest:
        if (sizes[0] or 0) > MAX_CELL_CHARACTERS:
            rows = (block[sizes.name].str.len_chars() > MAX_CELL_CHARACTERS).arg_true()
            if len(rows):
                raise oversized_cell(f"{name}, row {positions[rows[0]] + 1:,}, column {sizes.name!r}")


def oversized_cell(place: str) -> InputError:
    """Return the error for a cell above the limit."""
    return InputError(f"{place}: a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters.")


def spelled(cells: pl.Series) -> pl.Series:
    """Spell a column of any type as text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(cells.name, [None if c is None else str(c) for c in cells.to_list()], pl.String)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)
