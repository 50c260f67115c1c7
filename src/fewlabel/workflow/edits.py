"""What people type into an output outside its target column: over a guess, or in a column of their own."""

import shutil
from collections.abc import Collection
from pathlib import Path

import polars as pl

from fewlabel.io.atomic import atomic_path, is_as_written
from fewlabel.io.files import names_beside, open_table
from fewlabel.io.table import ReadOptions
from fewlabel.workflow.columns import LABEL, ROW, RUNNER_UP, is_own
from fewlabel.workflow.target import label_text


def keep_if_edited(output: Path, options: ReadOptions) -> list[str]:
    """Copy an earlier output that someone has saved since, before it is replaced. Return a note on that.

    A label typed over a guess can look just like a guess, so no reading of the file could clear it.
    """
    if not (output.is_file() and output.stat().st_size) or is_as_written(output):
        return []
    if not any(map(is_own, open_table(output, options).columns)):
        return []
    copy = next(name for name in names_beside(output, "edited") if not name.exists())
    with atomic_path(copy) as temporary:
        shutil.copymode(output, temporary)
        shutil.copyfile(output, temporary)
    return [f"{output} had been changed since fewlabel wrote it, so that version was kept as {copy}."]


def edited_guesses(block: pl.DataFrame, classes: Collection[str] = ()) -> pl.Series:
    """Return the labels that were plainly typed over a guess: the runner-up, or none of the `classes`."""
    if not {LABEL, RUNNER_UP} <= set(block.columns):
        return pl.Series("label", dtype=pl.String).clear(block.height)
    labels = label_text(block[LABEL])
    guessed = labels.ne_missing(label_text(block[RUNNER_UP]))
    return labels.set(guessed & labels.is_in(list(classes)).fill_null(True) if classes else guessed, None)


def unread_edit_note(rows: pl.DataFrame, target: str, classes: Collection[str]) -> list[str]:
    """Point out, among `rows` without a label, one whose guess was typed over."""
    edits = edited_guesses(rows, classes)
    if not edits.count():
        return []
    at = edits.is_not_null().arg_true()[0]
    return [
        f"Row {rows[ROW][at]:,} has {edits[at]!r} typed over the guess in {LABEL!r}, and that was not used. "
        f"Labels are read only from the column {target!r}: type corrections there."
    ]
