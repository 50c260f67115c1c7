"""Labels that come back in a file of suggested rows, and the check that those rows still match the table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from fewlabel.features.cells import MISSING_WORDS
from fewlabel.features.notation import read_dates, read_numbers
from fewlabel.io.frames import is_dask
from fewlabel.io.table import ReadOptions
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.columns import ROW, SOURCE, is_own
from fewlabel.workflow.sample import picking
from fewlabel.workflow.source import numbered, open_source
from fewlabel.workflow.target import Target, label_text


@dataclass(frozen=True)
class Answers:
    """One file's answered rows: their numbers, labels and picking in `given`, and their other `cells`."""

    name: str
    path: Path | None
    given: pl.DataFrame
    cells: pl.DataFrame
    notes: list[str]

    def check_against(self, name: str, rows: pl.DataFrame, n_rows: int) -> None:
        """Refuse answers whose cells are not those of the table's `rows` of the same numbers."""
        advice = "The table's rows have changed or moved since they were suggested, or it is another table."
        numbers = self.given[ROW]
        if len(beyond := numbers.filter(numbers > n_rows)):
            raise InputError(
                f"{self.name} answers row {beyond[0]:,}, but {name} has {n_rows:,} rows. {advice}"
            )
        rows = rows[rows[ROW].search_sorted(numbers)]
        for column in [column for column in self.cells.columns if column in rows]:
            theirs, ours = label_text(self.cells[column]), label_text(rows[column])
            if not theirs.equals(ours) and len(wrong := (~same_cells(theirs, ours)).arg_true()):
                at = wrong[0]
                raise InputError(
                    f"{self.name} does not match {name}: in row {numbers[at]:,}, the column {column!r} holds "
                    f"{(theirs[at] or '')[:60]!r} there and {(ours[at] or '')[:60]!r} in the table. {advice}"
                )


def read_answers(source: Any, target: Target, options: ReadOptions) -> Answers:
    """Read a filled-in file of suggestions, or a labelled copy of the table with more labels typed in."""
    source = source.compute() if is_dask(source) else source
    table = open_source(source, options, [target.column], "The answers")
    column = table.find(target.column, " to take the answers from")
    if ROW not in table.columns and SOURCE not in table.columns:
        raise InputError(
            f"{table.name} has no column {ROW!r}, so its rows cannot be found in the table. "
            "--labels takes a file that `fewlabel suggest` wrote."
        )
    others = [name for name in table.columns if name != column and not is_own(name)]
    given, cells = [], []
    for part in table.parts:
        for positions, block in numbered(part):
            labels = target.labels(block[column])
            rows = pl.DataFrame([row_numbers(block, positions), labels, picking(block)])
            given.append(rows.filter(labels.is_not_null()))
            cells.append(block[others].filter(labels.is_not_null()) if others else pl.DataFrame())
    notes = [f"{table.name}: {note}" for note in table.notes]
    answers = Answers(
        table.name, table.path, pl.concat(given), pl.concat(cells, how="vertical_relaxed"), notes
    )
    if len(lost := answers.given.filter(pl.col(ROW).is_null())):
        raise InputError(
            f"{table.name} has an answer, {lost['label'][0]!r}, without a row number in {ROW!r}."
        )
    return answers


def row_numbers(block: pl.DataFrame, positions: Any) -> pl.Series:
    """Return the numbers that a block's rows have in the table: as suggestions state, or else in order."""
    if ROW not in block or SOURCE in block:
        return pl.Series(ROW, positions + 1, pl.Int64)
    digits = label_text(block[ROW]).str.replace(r"[.,]0{1,2}$", "").str.replace_all(r"[.,' ](\d{3})", "$1")
    numbers = digits.cast(pl.Int64, strict=False).alias(ROW)
    return numbers.set((numbers < 1).fill_null(False), None)


def same_cells(theirs: pl.Series, ours: pl.Series) -> pl.Series:
    """Mark the texts that are the same but for what a spreadsheet does on saving, such as 007 to 7."""
    a, b = (cells.fill_null("").str.to_lowercase().str.replace_all(r"\s+", " ") for cells in (theirs, ours))
    same = (a == b) | (a.is_in(MISSING_WORDS) & b.is_in(MISSING_WORDS))
    same |= b.str.contains(r"^(=|[-+@] *\p{L})")  # a spreadsheet takes these for formulas
    # Fractions and long numbers are rounded, and times lose their seconds.
    slack = a.str.contains(r"\d[.,e]\d*[1-9+-]|\d{16}").cast(pl.Float64) * 1e-5
    ours_numbers, ours_dates = read_numbers(b).drop("unit"), read_dates(b).drop("unit")
    for one in read_numbers(a).drop("unit"):
        for other in ours_numbers:
            same |= ((one - other).abs() <= slack * other.abs() + 1e-9).fill_null(False)
    for one in read_dates(a).drop("unit"):
        for other in ours_dates:
            same |= (one.dt.truncate("1m") == other.dt.truncate("1m")).fill_null(False)
    return same
