"""Writing Excel workbooks, in which text stays text and the input's cells keep their type and format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import xlsxwriter

from fewlabel.io.table import Table, Write
from fewlabel.io.workbook import GENERAL, Cell, Sheet, cell_text
from fewlabel.runtime.errors import InputError

_MAX_TEXT = 32_767
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


@contextmanager
def workbook_writer(temporary: Path, path: Path, source: Table) -> Iterator[Write]:
    """Write to `temporary` the workbook that `path` will hold, with the cells of `source` as they were."""
    with TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(temporary, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.remove_timezone = True
        writer = _SheetWriter(book, path, source)
        try:
            yield writer.write
            writer.sheet.autofilter(0, 0, writer.row - 1, writer.width - 1)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            writer.sheet.row_data_fh.close()


class _ExactFloat(float):
    """XlsxWriter would round to 16 digits, and a float can need 17."""

    def __format__(self, format_spec: str) -> str:
        return repr(float(self))


class _SheetWriter:
    def __init__(self, book: Any, path: Path, source: Table) -> None:
        self.book, self.path, self.headers = book, path, source.headers
        self.original = source.style if isinstance(source.style, Sheet) else None
        title = re.sub(r"[\[\]:*?/\\]", " ", self.original.title)[:31].strip("'") if self.original else None
        self.sheet = book.add_worksheet(title)
        self.formats: dict[str, Any] = {GENERAL: None}
        self.row = self.width = 0

    def write(self, block: pl.DataFrame, positions: np.ndarray) -> None:
        if not self.row:
            self._write_header(block.columns)
        for row in zip(*(self._cells(cells, positions) for cells in block), strict=True):
            for column, (value, number_format) in enumerate(row):
                if value is not None:
                    self._write_cell(column, value, number_format)
            self.row += 1

    def _write_header(self, columns: list[str]) -> None:
        self.sheet.set_row(0, None, self.book.add_format({"bold": True}))
        for at, column in enumerate(columns):
            self.sheet.set_column(at, at, min(40, max(12, len(column) + 4)))
            if text := self.headers.get(column, column):
                self._write_cell(at, text, GENERAL)
        self.sheet.freeze_panes(1, 0)
        self.row, self.width = 1, len(columns)

    def _cells(self, cells: pl.Series, positions: np.ndarray) -> list[Cell]:
        """Return the workbook's own cell wherever the value has not changed."""
        values = cells.to_list()
        if self.original is None or cells.name not in self.original.cells:
            return [(value, GENERAL) for value in values]
        own, read = self.original.cells[cells.name], self.original.frame[cells.name].gather(positions)
        return [
            own[at] if value == before or value == cell_text(before) else (value, GENERAL)
            for at, value, before in zip(positions, values, read.to_list(), strict=True)
        ]

    def _write_cell(self, column: int, value: Any, number_format: str) -> None:
        if number_format == GENERAL:
            number_format = _TIME_FORMATS.get(type(value), GENERAL)
        if number_format not in self.formats:
            self.formats[number_format] = self.book.add_format({"num_format": number_format})
        style = self.formats[number_format]
        if isinstance(value, bool):
            self.sheet.write_boolean(self.row, column, value, style)
        elif isinstance(value, date | time | timedelta):
            self.sheet.write_datetime(self.row, column, value, style)
        elif isinstance(value, float | Decimal) and isfinite(value):
            self.sheet.write_number(self.row, column, _ExactFloat(value), style)
        elif isinstance(value, int) and int(float(value)) == value:
            self.sheet.write_number(
                self.row, column, _ExactFloat(value) if abs(value) > 1e15 else value, style
            )
        elif value == value:
            self._write_text(column, str(value), style)

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if len(text) > _MAX_TEXT:
            raise InputError(
                f"Cannot write {self.path}: row {self.row:,} has a cell of {len(text):,} characters, and "
                f"Excel's limit is {_MAX_TEXT:,}. Write a .csv or .parquet file."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass this on as XML
            self.sheet.write_rich_string(self.row, column, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(self.row, column, text, style)
