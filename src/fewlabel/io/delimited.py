"""CSV and TSV files, read and written as text so that every cell comes back as it was."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.io.header import HEAD_ROWS, filled_count, find_header, holds, name_columns, title_note
from fewlabel.io.margins import header_copies, without_margins
from fewlabel.io.records import Records, parse_plainly, parse_regular, without_empty_rows
from fewlabel.io.table import ReadOptions, Table, Write, spelled
from fewlabel.io.text_file import find_encoding, is_gzipped, reading_text, writing_text
from fewlabel.runtime.errors import InputError

_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_CHUNK_CHARACTERS = 12_000_000
_HEAD_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Dialect:
    """How a text file was saved. In a `spaced` one, spaces come between separators and opening quotes."""

    separator: str = ","
    encoding: str = "utf-8"
    byte_order_mark: bool = False
    line_end: str = "\n"
    spaced: bool = False


@dataclass
class DelimitedPart:
    """The rows below a file's header, which ends on line `header_lines`."""

    path: Path
    dialect: Dialect
    columns: list[str]
    header: list[str]
    header_lines: int
    notes: list[str] = field(default_factory=list)
    start: int = 0

    def blocks(self) -> Iterator[pl.DataFrame]:
        return without_margins(self._chunks(), self.notes)

    def _chunks(self) -> Iterator[pl.DataFrame]:
        separator, short = self.dialect.separator, list[int]()
        with reading_text(self.path, self.dialect.encoding) as stream:
            records = Records(str(self.path), stream, separator, self.dialect.spaced)
            for _ in range(self.header_lines):
                records.read_line()
            records.line = self.header_lines
            while text := stream.read(_CHUNK_CHARACTERS) + records.read_line():
                text += "" if text.endswith(("\n", "\r")) else self.dialect.line_end
                block = None if self.dialect.spaced else parse_regular(text, separator, self.columns)
                if block is None:
                    block = parse_plainly(records, text, self.columns, short)
                else:
                    records.line += text.count("\n")
                del text
                copies = header_copies(block, self.header, self.notes)
                yield without_empty_rows(block.filter(~copies) if copies.any() else block)
            if records.line == self.header_lines:
                yield pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        if short:
            note = (
                f"{len(short):,} of the rows had fewer cells than the header, the first on line "
                f"{short[0]:,}. The missing cells at their ends were read as empty."
            )
            self.notes += [] if note in self.notes else [note]


def open_delimited(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    """Work out a file's encoding, separator and header. `wanted` are columns that it should have."""
    name, encoding = str(path), find_encoding(path, options.encoding, options.likely_encoding)
    with reading_text(path, encoding) as stream:
        lines = Records(name, stream, ",")
        text = lines.read_line() + stream.read(_HEAD_CHARACTERS) + lines.read_line()
    byte_order_mark, text = text.startswith("\ufeff"), text.removeprefix("\ufeff")
    stated = _stated_separator(options.separator, text)
    marks = stated or [mark for mark in _SEPARATORS if mark in text] or ","
    heads = [_read_head(name, text, mark, wanted, options) for mark in marks]
    head = max(heads, key=lambda head: head.fit(wanted))
    separator = head.separator
    spaced = f'{separator} "' in text and all(cell.startswith(" ") for cell in head.names[1:])
    if spaced:
        head = _read_head(name, text, separator, wanted, options, spaced)
    columns, headers, notes = name_columns(name, head.names)
    notes += title_note(head.rows, head.header)
    if len(columns) == 1:
        notes.append("If it has more columns, name what separates them with --separator.")
    if not (encoding.startswith("utf") or options.encoding or encoding == options.likely_encoding):
        notes.append(f"The text was read as {encoding}. If letters look wrong, pass --encoding.")
    line_end = re.search(r"\r\n?|\n", text)
    dialect = Dialect(separator, encoding, byte_order_mark, line_end[0] if line_end else "\n", spaced)
    part = DelimitedPart(path, dialect, columns, head.names, head.header_lines, notes)
    return Table(name, columns, [part], path, headers=headers, style=dialect, notes=notes)


@contextmanager
def delimited_writer(temporary: Path, path: Path, source: Table, decimal_comma: bool) -> Iterator[Write]:
    """Write to `temporary` what `path` will hold, in the dialect of `source` if that is a text file."""
    dialect = source.style if isinstance(source.style, Dialect) else Dialect()
    if _is_tsv(path):
        dialect = replace(dialect, separator="\t")
    elif source.path and _is_tsv(source.path) and dialect.separator == "\t":
        dialect = replace(dialect, separator=",")
    started = False

    def write(block: pl.DataFrame, positions: np.ndarray) -> None:
        nonlocal started
        if not started:
            stream.write("\ufeff" if dialect.byte_order_mark else "")
            put(pl.DataFrame({name: [source.headers.get(name, name) or None] for name in block.columns}))
            started = True
        put(block)

    def put(block: pl.DataFrame) -> None:
        typed = [spelled(cells) for cells in block if cells.dtype != pl.String]
        if decimal_comma and isinstance(source.style, Dialect):
            typed = [
                c.str.replace(".", ",", literal=True) if block[c.name].dtype.is_float() else c for c in typed
            ]
        block = block.with_columns(typed)
        text = block.write_csv(
            include_header=False, separator=dialect.separator, line_terminator=dialect.line_end
        )
        try:
            stream.write(text)
        except UnicodeEncodeError as error:
            raise InputError(
                f"Cannot write {path}: the input's encoding, {dialect.encoding}, has no "
                f"{error.object[error.start]!r}. Save the input as UTF-8, or write an .xlsx file."
            ) from error

    with writing_text(temporary, dialect.encoding, is_gzipped(path)) as stream:
        yield write


def _is_tsv(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".tsv")


def _stated_separator(option: str | None, text: str) -> str | None:
    """Return the user's separator, or the one in a first line such as `sep=;`, which Excel reads."""
    if option is None:
        line = re.match(r'"?sep=([ -~\t])"?[\r\n]', text)
        return line[1] if line else None
    separator = _SEPARATOR_NAMES.get(option.lower(), option)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"--separator takes one character, such as ';', or the word tab, not {option!r}.")
    return separator


@dataclass(frozen=True)
class _Head:
    """A file's first rows, as one separator cuts them."""

    separator: str
    rows: list[list[str]]
    header: int
    header_lines: int

    @property
    def names(self) -> list[str]:
        return self.rows[self.header]

    def fit(self, wanted: Sequence[str]) -> tuple[float, ...]:
        """Score the separator: it should give the wanted names, and rows as wide as the header."""
        width = len(self.names)
        widths = [len(row) for row in self.rows[self.header :] if filled_count(row)]
        return holds(self.names, wanted), width > 1, round(widths.count(width) / len(widths), 1), width


def _read_head(
    name: str, text: str, separator: str, wanted: Sequence[str], options: ReadOptions, spaced: bool = False
) -> _Head:
    records = Records(name, io.StringIO(text, newline=""), separator, spaced)
    found = [(cells, records.line) for cells in islice(records, HEAD_ROWS + (options.header_row or 0))]
    rows = [cells for cells, _ in found]
    header = find_header(name, rows, wanted, options.header_row)
    return _Head(separator, rows, header, found[header][1])
