"""Delimited text to blocks of cells: regular stretches through Polars, the rest through the csv module."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from typing import IO

import polars as pl

from fewlabel.io.header import filled_count
from fewlabel.io.table import MAX_CELL_CHARACTERS, oversized_cell
from fewlabel.runtime.errors import InputError

_MAX_LINE_CHARACTERS = 16 * MAX_CELL_CHARACTERS


class Records:
    """Reads a stream's records one by one. `line` counts the lines used; `waiting` come before the stream."""

    def __init__(self, name: str, stream: IO[str], separator: str, spaced: bool = False) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.name, self.stream, self.separator, self.spaced = name, stream, separator, spaced
        self.line = 0
        self.waiting: deque[str] = deque()
        self._taken: list[str] = []
        self._reader = self._new_reader()

    def __iter__(self) -> Iterator[list[str]]:
        return self

    def __next__(self) -> list[str]:
        self._taken.clear()
        try:
            cells = next(self._reader)
        except csv.Error:
            # The quotes do not pair up as CSV's do, so they are ordinary characters, as in `"Hi" she said`.
            self.waiting.extendleft(reversed(self._taken[1:]))
            del self._taken[1:]
            cells = self._taken[0].rstrip("\r\n").split(self.separator)
            if max(map(len, cells)) > MAX_CELL_CHARACTERS:
                raise oversized_cell(f"{self.name}, line {self.line + 1:,}") from None
            self._reader = self._new_reader()
        self.line += len(self._taken)
        return cells

    def read_line(self) -> str:
        """Read the stream's next line, unless it is absurdly long."""
        line = self.stream.readline(_MAX_LINE_CHARACTERS)
        if len(line) == _MAX_LINE_CHARACTERS:
            raise InputError(
                f"{self.name} has a line of over {_MAX_LINE_CHARACTERS:,} characters. That is the limit "
                f"for a line, and {MAX_CELL_CHARACTERS:,} characters is the limit for a cell."
            )
        return line

    def _new_reader(self) -> Iterator[list[str]]:
        lines = iter(self._take_line, "")
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True)

    def _take_line(self) -> str:
        line = self.waiting.popleft() if self.waiting else self.read_line()
        if line:
            self._taken.append(line)
        return line


def parse_regular(text: str, separator: str, columns: list[str]) -> pl.DataFrame | None:
    """Parse whole lines quickly, or return None unless they are standard CSV with all their cells."""
    if text.startswith("\ufeff"):
        return None
    whole, quoted = pl.Series([text]), '"' in text
    if quoted or "\r" in text:
        mark = re.escape(separator)
        if not whole.str.contains(rf'\A(?:(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)(?:{mark}|\r?\n))*\z')[0]:
            return None
    try:
        block = pl.read_csv(
            b"\n" + text.encode(),  # so that no first cell is taken for the signature of a compressed file
            skip_lines=1,
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(columns, pl.String),
        ).rechunk()  # each later step pays for every piece of every column
    except pl.exceptions.PolarsError:
        return None
    bare = whole.str.replace_all('"[^"]*"', "")[0] if quoted else text
    if bare.count(separator) != block.height * (len(columns) - 1):
        return None
    return block.select(pl.when(pl.all() != "").then(pl.all())) if '""' in text else block


def parse_plainly(records: Records, text: str, columns: list[str], short: list[int]) -> pl.DataFrame:
    """Parse the records that begin in `text`, and add the lines of those with too few cells to `short`."""
    width, rows = len(columns), []
    records.waiting.extend(io.StringIO(text, newline=""))
    while records.waiting:
        line, cells = records.line + 1, next(records)
        if len(cells) > width and filled_count(cells[width:]):
            raise InputError(
                f"{records.name}, line {line:,}, has {len(cells):,} cells but the header has {width:,}. "
                f"A cell that holds {records.separator!r} must be in quotes. If the header or the "
                "separator was misread, pass --header-row or --separator."
            )
        if len(cells) < width and filled_count(cells):
            short.append(line)
        rows.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")


def without_empty_rows(block: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows that hold nothing but spaces."""
    empty = block.to_series().str.strip_chars().fill_null("") == ""
    if not empty.any():
        return block
    rest = block.filter(empty).select(pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == ""))
    return block.filter(~empty.scatter(empty.arg_true(), rest.to_series()))
