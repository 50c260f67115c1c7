"""A table made ready to learn from: its labels and answers, and a sample of its rows read as features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.features.kinds import LEFT_OUT, ColumnReading
from fewlabel.io.spelling import DATE, NUMBER, Spelling, apply_spellings, decide_spellings
from fewlabel.io.table import ReadOptions, Table, listed
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.answers import Answers, read_answers
from fewlabel.workflow.cluster import Workers
from fewlabel.workflow.columns import LABEL, ROW, RUNNER_UP, feature_columns, is_own
from fewlabel.workflow.edits import unread_edit_note
from fewlabel.workflow.sample import GIVEN, Gatherer, Sample, sample_size
from fewlabel.workflow.source import as_list
from fewlabel.workflow.target import Target, class_key, find_target, label_text, model_labels, typed_labels


@dataclass(frozen=True)
class Request:
    """A table with its target, answers and features looked up, before any of its rows are read."""

    table: Table
    options: ReadOptions
    target: Target
    answers: list[Answers]
    features: list[str]
    ignored: list[str]

    @property
    def inputs(self) -> list[Path]:
        return [path for path in [self.table.path, *(answers.path for answers in self.answers)] if path]


@dataclass(frozen=True)
class Study:
    """The sampled `rows` as the table has them, and as `X`, `y` and `picked` for an estimator.

    `given` holds the number, label and picking of every labelled row, and `answered` of those that came
    as answers. `label_type` is the type in which labels are written.
    """

    n_rows: int
    rows: pl.DataFrame
    X: pl.DataFrame
    y: np.ndarray
    picked: np.ndarray
    given: pl.DataFrame
    answered: pl.DataFrame
    label_type: pl.DataType
    spellings: dict[str, Spelling]
    left_out: list[ColumnReading]
    notes: list[str]

    @property
    def given_counts(self) -> dict[str, int]:
        return dict(self.given["label"].value_counts().sort("label").iter_rows())

    def check_learnable(self, request: Request) -> None:
        """Refuse fewer than two classes."""
        place, classes = f"The column {request.target.column!r}", list(self.given_counts)
        if not classes:
            raise InputError(
                f"{place} has no labels. Label at least one row of each of two classes; "
                "`fewlabel suggest` picks good rows to start with."
            )
        if len(classes) == 1:
            raise InputError(
                f"{place} holds only one class, {classes[0]!r}. Label at least one row of another."
            )


def make_request(
    table: Table, options: ReadOptions, target: Any, unlabeled: Any, ignore: Any, labels: Any
) -> Request:
    """Look up what the user named, so that a mistake in it is refused at once."""
    found = find_target(table, target, unlabeled)
    ignored = [table.find(name, " to ignore") for name in as_list(ignore)]
    features = feature_columns(table, [found.column, *ignored])
    if not features:
        raise InputError(
            f"{table.name} has no column to learn from besides {found.column!r}. "
            "Add columns that describe the rows."
        )
    answers = [read_answers(source, found, options.for_files_from(table)) for source in as_list(labels)]
    return Request(table, options, found, answers, features, ignored)


def study_table(request: Request, seed: int, workers: Workers, at_least: int = 0) -> Study:
    """Read the table once, and keep its labelled rows and a sample of `at_least` so many others."""
    table, target = request.table, request.target
    answered = pl.concat([GIVEN.to_frame(), *(answers.given for answers in request.answers)])
    size = max(at_least, sample_size(len(request.features)))
    columns = [column for column in table.columns if not is_own(column) or column in (LABEL, RUNNER_UP)]
    gatherer = Gatherer(table.name, columns, target, size, seed, table.n_rows, True, answered[ROW].to_numpy())
    sample = gather(table, gatherer, workers)
    rows = sample.rows.drop(LABEL, RUNNER_UP, strict=False)
    for answers in request.answers:
        answers.check_against(table.name, rows, sample.n_rows)
    typed = typed_labels(answered["label"], rows[target.column].dtype)
    answered = _spelled_like(answered.with_columns(label_text(typed)), sample.given)
    given = _join_labels(table.name, sample.given, answered)
    notes = target.check(given["label"], sample.n_rows)
    notes += _answer_notes(request.answers, sample.given, answered)
    notes += unread_edit_note(sample.drawn, target.column, given["label"].unique().to_list())

    opaque = [name for name in request.features if rows[name].dtype == pl.Binary]
    cells = rows[request.features].drop(opaque)
    spellings = spellings_of(table, request.options, cells)
    X, _ = apply_spellings(cells, spellings, rows[ROW].to_numpy() - 1)
    labels = rows[[ROW]].join(given, ROW, how="left", maintain_order="left")
    y = model_labels(labels["label"], typed.dtype, from_file=table.path is not None)
    picked = labels["picked"].to_numpy()
    left_out = [ColumnReading(name, LEFT_OUT, "ignored, as asked") for name in request.ignored]
    left_out += [ColumnReading(name, LEFT_OUT, "holds raw bytes") for name in opaque]
    answered = given.filter(pl.col(ROW).is_in(answered[ROW].implode()))
    return Study(sample.n_rows, rows, X, y, picked, given, answered, typed.dtype, spellings, left_out, notes)


def gather(table: Table, gatherer: Gatherer, workers: Workers) -> Sample:
    """Make the first pass, and refuse a table without rows."""
    sample = workers.run(gatherer, table.parts)
    if sample.n_rows == 0:
        raise InputError(f"{table.name} has column names but no rows.")
    return sample


def spellings_of(
    table: Table, options: ReadOptions, cells: pl.DataFrame, known: dict[str, Spelling] | None = None
) -> dict[str, Spelling]:
    """Decide how to read the text columns among `cells`."""
    # Where semicolons or tabs separate the cells, or a workbook holds text, either decimal mark is usual.
    pointed = table.path is None or getattr(table.style, "separator", ",") == ","
    stated = {NUMBER: options.decimal, DATE: options.date_order}
    return decide_spellings(cells, stated, "." if pointed else None, known)


def _spelled_like(answered: pl.DataFrame, typed: pl.DataFrame) -> pl.DataFrame:
    """Spell an answer as its class first appears, unless the table has that very spelling."""
    label = pl.col("label")
    known = label.is_in(typed["label"].unique().implode())
    usual = pl.when(known).then(label).otherwise(label.first().over(class_key(label)))
    return pl.concat([typed, answered]).with_columns(usual)[typed.height :]


def _join_labels(name: str, typed: pl.DataFrame, answered: pl.DataFrame) -> pl.DataFrame:
    """Add the answers to the table's own labels, and refuse two different labels for one row."""
    if answered.is_empty():
        return typed
    groups = pl.concat([typed, answered]).group_by(ROW)
    rows = groups.agg(
        pl.col("label").unique(maintain_order=True), pl.col("picked").drop_nulls().first()
    ).sort(ROW)
    if len(clashes := rows.filter(pl.col("label").list.len() > 1)):
        raise InputError(
            f"Row {clashes[ROW][0]:,} of {name} is given different labels: "
            f"{listed(clashes['label'][0].to_list())}. Correct or empty the wrong one."
        )
    return rows.with_columns(pl.col("label").list.first())


def _answer_notes(files: list[Answers], typed: pl.DataFrame, answered: pl.DataFrame) -> list[str]:
    notes = [note for answers in files for note in answers.notes]
    notes += [f"{answers.name} holds no answers yet." for answers in files if answers.given.is_empty()]
    notes += [
        f"{answers.name} has none of the table's other columns, so its row numbers were taken on trust."
        for answers in files
        if not answers.cells.width
    ]
    new = sorted(set(answered["label"].unique()) - set(typed["label"].unique()))
    if new and typed.height:
        notes.append(f"The answers hold classes that the table did not: {listed(new)}.")
    return notes
