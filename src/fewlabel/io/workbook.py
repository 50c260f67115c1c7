"""Reading Excel workbooks, with each cell's type and number format."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import compress, islice
from pathlib import Path
from typing import Any

import openpyxl
import polars as pl
from openpyxl.utils.escape import unescape

from fewlabel.io.header import HEAD_ROWS, filled_count, find_header, holds, name_columns, title_note
from fewlabel.io.margins import footer_rows, header_copies, units_rows
from fewlabel.io.table import FramePart, ReadOptions, Table, check_width, listed, name_key
from fewlabel.runtime.errors import InputError

GENERAL = "General"

# A value and its number format.
Cell = tuple[Any, str]
_EMPTY: Cell = (None, GENERAL)


@dataclass(frozen=True)
class Sheet:
    """A sheet's data rows as the workbook holds them, by column, and as they were read."""

    title: str
    cells: dict[str, Sequence[Cell]]
    frame: pl.DataFrame


def sheet_titles(path: Path) -> list[str]:
    """Return the names of a workbook's sheets."""
    with _reading(path) as book:
        return [sheet.title for sheet in book.worksheets]


def open_workbook(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    """Read the sheet that `options` names, or else the first that has the `wanted` columns."""
    with _reading(path) as book:
        sheet = _choose_sheet(path, book.worksheets, options.sheet, wanted)
        rows = list(_rows(sheet))
        others = [other.title for other in book.worksheets if other is not sheet]
    name = f"{path} (sheet {sheet.title!r})" if others else str(path)
    head = [_texts(row) for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    header = find_header(name, head, wanted, options.header_row)
    data = [row for row in rows[header + 1 :] if any(cell_text(value).strip() for value, _ in row)]
    width = max(map(len, [rows[header], *data]))
    columns, headers, notes = name_columns(name, head[header] + [""] * (width - len(head[header])))
    notes += title_note(head, header)
    if others and options.sheet is None:
        notes.append(f"Only the sheet {sheet.title!r} was read. --sheet chooses another: {listed(others)}.")
    style = _as_sheet(sheet.title, columns, data)
    top, bottom = units_rows(style.frame, notes), footer_rows(style.frame, notes)
    copies = header_copies(style.frame, head[header], notes)
    if top or bottom or copies.any():
        style = _as_sheet(sheet.title, columns, list(compress(data, ~copies[: len(data) - bottom]))[top:])
    notes += _formula_notes(path, style, header)
    return Table(name, columns, [FramePart(style.frame)], path, style.frame.height, headers, style, notes)


def _as_sheet(title: str, columns: list[str], rows: list[list[Cell]]) -> Sheet:
    cells: dict[str, Sequence[Cell]] = {
        column: [row[at] if at < len(row) else _EMPTY for row in rows] for at, column in enumerate(columns)
    }
    frame = pl.DataFrame({column: _series([value for value, _ in cells[column]]) for column in columns})
    return Sheet(title, cells, frame)


def _formula_notes(path: Path, sheet: Sheet, header: int) -> list[str]:
    """A program can write formulas without their results, which then look like empty cells."""
    empty = {at: cells.name for at, cells in enumerate(sheet.frame) if not cells.count()}
    if not empty:
        return []
    with _reading(path, results=False) as book:
        rows = islice(book[sheet.title].iter_rows(min_row=header + 2), HEAD_ROWS)
        formulas = {at for row in rows for at, cell in enumerate(row) if cell.data_type == "f"}
    names = [name for at, name in empty.items() if at in formulas]
    note = (
        f"The formulas in {listed(names)} have no results, so those cells are empty in the output. "
        "If they should have, open the workbook in a spreadsheet program and save it."
    )
    return [note] if names else []


@contextmanager
def _reading(path: Path, results: bool = True) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, not cells
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=results)) as book:
                yield book
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"Cannot read {path} as an Excel workbook: {error}.") from error


def _choose_sheet(path: Path, sheets: list[Any], stated: str | None, wanted: Sequence[str]) -> Any:
    if stated is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        known = numbered | {name_key(sheet.title): sheet for sheet in sheets}
        if name_key(stated) not in known:
            titles = listed([sheet.title for sheet in sheets])
            raise InputError(f"{path} has no sheet {stated!r}. Its sheets are {titles}.")
        return known[name_key(stated)]

    def promise(sheet: Any) -> tuple[bool, ...]:
        head = [row for row in map(_texts, islice(_rows(sheet), HEAD_ROWS)) if filled_count(row) > 1]
        return any(holds(row, wanted) for row in head), sheet.sheet_state == "visible", len(head) > 1

    return max(sheets, key=promise) if len(sheets) > 1 else sheets[0]


def _rows(sheet: Any) -> Iterator[list[Cell]]:
    """Yield each row without the empty cells at its end."""
    sheet.reset_dimensions()  # some programs state a wrong size
    for cells in sheet.iter_rows():
        row = [
            _EMPTY
            if value is None
            else (unescape(value) if type(value) is str else value, cell.number_format)
            for cell in cells
            for value in [cell.value]
        ]
        while row and row[-1] is _EMPTY:
            row.pop()
        check_width(sheet.title, len(row))
        yield row


def _texts(row: list[Cell]) -> list[str]:
    return [cell_text(value) for value, _ in row]


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # A fourth decimal keeps a true number from being taken for typed text with a thousands point.
        return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", str(value)).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _series(values: list[Any]) -> pl.Series:
    """Return a column with its type, or as text if it mixes types."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = [value for value in values if value is not None]
        if all(abs(number) < 2**63 and number == int(number) for number in numbers):
            return pl.Series([None if value is None else int(value) for value in values], dtype=pl.Int64)
        return pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    if kinds == {datetime}:
        moments = pl.Series(values)
        return moments.dt.date() if (moments.dt.time() == time()).all() else moments
    if len(kinds) == 1 and kinds <= {bool, date, time, timedelta}:
        return pl.Series(values)
    return pl.Series([cell_text(value) or None for value in values], dtype=pl.String)
