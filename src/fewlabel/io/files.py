"""Table files by their names: which reader and writer each takes. Those load only when needed."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path

from fewlabel.io.atomic import atomic_path
from fewlabel.io.table import ReadOptions, Table, Write
from fewlabel.runtime.errors import InputError

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
_FORMATS = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **{ending + packed: "text" for ending in _TEXT for packed in ("", ".gz")},
}
_FOREIGN = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".bz2", ".xz", ".feather", ".pdf")
_SHEET_ROWS, _SHEET_COLUMNS, _ADDED_COLUMNS = 1_048_576, 16_384, 6
_KINDS = "CSV, TSV (gzipped too), Parquet and xlsx"


def extension(path: Path) -> str:
    """Return a file's extension, with the one before `.gz`."""
    return "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix


def file_format(path: Path) -> str | None:
    """Return "text", "parquet" or "workbook", or None for an extension that is no table's."""
    return _FORMATS.get(extension(path).lower())


def beside(path: Path, word: str, ending: str | None = None) -> Path:
    """Return `NAME.word.EXT` beside `path`."""
    path = path if path.name not in ("", "..") else path.resolve()
    own = extension(path) if file_format(path) else ""
    usual = ".xlsx" if own.lower() == ".xlsm" else own
    ending = ending or usual or ("" if path.is_dir() else ".csv")
    return path.with_name(f"{path.name.removesuffix(own)}.{word}{ending}")


def names_beside(path: Path, word: str, ending: str | None = None) -> Iterator[Path]:
    """Yield `NAME.word.EXT`, then `NAME.word-2.EXT` and so on."""
    return (beside(path, f"{word}-{number}" if number > 1 else word, ending) for number in count(1))


def parquet_files(folder: Path) -> list[Path]:
    """Return the Parquet files in and below a folder, with part-2 before part-10."""
    found = [
        file
        for file in folder.rglob("*")
        if file_format(file) == "parquet"
        and file.is_file()
        and not any(name[0] in "._" for name in file.relative_to(folder).parts)
    ]
    return sorted(found, key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)), file))


def open_table(
    path: str | os.PathLike[str], options: ReadOptions | None = None, wanted: Sequence[str] = ()
) -> Table:
    """Open a file or a folder of Parquet files. `wanted` columns help to find the sheet and the header."""
    path, options = Path(path), options or ReadOptions()
    if not os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, this never raises)
        raise InputError(f"There is no file {path}.")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device. Save the table to a file first.")
    if path.suffix.lower() in _FOREIGN:
        raise InputError(f"Cannot read {path}: fewlabel reads {_KINDS}. Save it as one of those.")
    if path.is_dir() or file_format(path) == "parquet":
        from fewlabel.io.parquet import open_parquet

        return open_parquet(path)
    if file_format(path) == "workbook":
        from fewlabel.io.workbook import open_workbook

        return open_workbook(path, options, wanted)
    from fewlabel.io.delimited import open_delimited

    return open_delimited(path, options, wanted)


def check_output_format(path: Path) -> None:
    """Refuse an output name that does not say which format to write."""
    if file_format(path) is None or path.suffix.lower() == ".xlsm":
        raise InputError(f"Cannot write {path}: its name must end in .csv, .tsv, .csv.gz, .parquet or .xlsx.")


@contextmanager
def table_writer(path: Path, source: Table, n_rows: int, decimal_comma: bool = False) -> Iterator[Write]:
    """Write blocks to a file that appears whole or not at all, spelled like `source` where it can be.

    `n_rows` is how many will come, so that too many for the format are refused before any is labelled.
    """
    check_output_format(path)
    too_large = n_rows + 1 > _SHEET_ROWS or len(source.columns) + _ADDED_COLUMNS > _SHEET_COLUMNS
    if too_large and file_format(path) == "workbook":
        raise InputError(
            f"Cannot write {path}: a sheet's limit is {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, "
            "with the header and the added columns. Write a .csv or .parquet file."
        )
    with atomic_path(path) as temporary, _format_writer(temporary, path, source, decimal_comma) as write:
        yield write


def _format_writer(
    temporary: Path, path: Path, source: Table, decimal_comma: bool
) -> AbstractContextManager[Write]:
    if file_format(path) == "parquet":
        from fewlabel.io.parquet import parquet_writer

        return parquet_writer(temporary, source.style)
    if file_format(path) == "workbook":
        from fewlabel.io.workbook_writer import workbook_writer

        return workbook_writer(temporary, path, source)
    from fewlabel.io.delimited import delimited_writer

    return delimited_writer(temporary, path, source, decimal_comma)
