"""Typed labels are costly, so no output replaces an input or a file with labels that it would lack."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import polars as pl

from fewlabel.io.files import file_format, open_table, parquet_files
from fewlabel.io.table import ReadOptions, Table
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.answers import row_numbers
from fewlabel.workflow.columns import LABEL, REASON, ROW, SOURCE
from fewlabel.workflow.edits import edited_guesses
from fewlabel.workflow.sample import GIVEN
from fewlabel.workflow.source import numbered
from fewlabel.workflow.target import Target, class_key, label_text

_OR_OVERWRITE = "Choose another name, or pass --overwrite to replace it."


def protect_inputs(outputs: Sequence[Path], inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuse outputs that clash with each other or with an input, or that would erase more than a table."""
    for one, other in combinations(outputs, 2):
        if _within(one, other) or _within(other, one):
            raise InputError(f"Cannot write both {one} and {other}. Give each output a place of its own.")
    for output in outputs:
        for path in inputs:
            if output.exists() and output.samefile(path):
                if not overwrite:
                    raise InputError(f"{output} is an input of this command. {_OR_OVERWRITE}")
                _check_only_sheet(output, "Choose another name.")
            elif _within(output, path) and file_format(output) in (None, "parquet"):
                raise InputError(f"Cannot write {output} inside the input folder {path}.")
            elif _within(path, output):
                raise InputError(f"Cannot replace the folder {output}: it holds the input {path}.")
        if output.is_dir():
            _check_only_parquet(output)


def protect_labels(
    output: Path, target: Target | None, options: ReadOptions, kept: pl.DataFrame | None = None
) -> None:
    """Refuse to replace `output` if it holds a label that is not among the rows and labels `kept`."""
    if output.is_dir() and not parquet_files(output):
        return
    if not output.is_dir() and not (output.is_file() and output.stat().st_size and file_format(output)):
        return
    _check_only_sheet(output, _OR_OVERWRITE)
    kept = GIVEN.to_frame() if kept is None else kept
    try:
        table = open_table(output, options, [target.column] if target else [])
        lost = next((rows for rows in _lost_labels(table, target, kept) if rows.height), None)
    except InputError as error:
        raise InputError(f"{output} exists, and may hold labels. ({error}) {_OR_OVERWRITE}") from error
    if lost is not None:
        use = "Pass it as --labels to use them" if REASON in table.columns else "Run on that file to use them"
        place = f" in row {lost[ROW][0]:,}" if lost[ROW][0] else ""
        raise InputError(
            f"{output} holds labels that the new output would lack, such as {lost['label'][0]!r}{place}. "
            f"{use}, choose another name, or pass --overwrite to replace it."
        )
    if output.is_dir() and SOURCE not in table.columns:
        raise InputError(f"The folder {output} holds files that fewlabel did not write. {_OR_OVERWRITE}")


def _lost_labels(table: Table, target: Target | None, kept: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield each block's labels that are not `kept`. The file may have been made for another target."""
    columns = [table.match(target.column)] if target else []
    if REASON in table.columns and SOURCE not in table.columns:
        columns.append(table.columns[table.columns.index(REASON) - 1])
    reader = target or Target("")
    for part in table.parts:
        for positions, block in numbered(part):
            found = [reader.labels(block[column]) for column in columns if column and column != ROW]
            if SOURCE in block and LABEL in block:
                guessed = label_text(block[SOURCE]).ne_missing("given")
                found += [reader.labels(block[LABEL]).set(guessed, None), edited_guesses(block)]
            for labels in found:
                rows = pl.DataFrame([row_numbers(block, positions), labels]).drop_nulls("label")
                keys = [pl.col(ROW), class_key(pl.col("label"))]
                yield rows.join(kept, keys, how="anti", maintain_order="left")


def _within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _check_only_sheet(path: Path, advice: str) -> None:
    if file_format(path) == "workbook":
        from fewlabel.io.workbook import sheet_titles

        try:
            titles = sheet_titles(path)
        except InputError:
            return
        if len(titles) > 1:
            raise InputError(f"{path} has {len(titles)} sheets, and the output would have only one. {advice}")


def _check_only_parquet(folder: Path) -> None:
    """A folder is replaced whole, so even --overwrite takes only one that holds nothing but a table."""
    tables = set(parquet_files(folder))
    for file in folder.rglob("*"):
        extra = (
            file.name in ("_SUCCESS", "_metadata", "_common_metadata", ".DS_Store") or file.suffix == ".crc"
        )
        if not (file in tables or file.is_dir() or extra):
            raise InputError(
                f"Cannot replace the folder {folder}: it also holds {file.name}. Choose another name."
            )
