"""The rows that are most worth labelling next, as a small table to fill in."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.io.atomic import check_writable
from fewlabel.io.files import beside, check_output_format, extension, file_format, names_beside, table_writer
from fewlabel.io.frames import as_kind_of
from fewlabel.io.table import ReadOptions
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.cluster import workers_for
from fewlabel.workflow.columns import AUDIT, PICKED, REASON, ROW, SUGGESTED
from fewlabel.workflow.edits import keep_if_edited
from fewlabel.workflow.output import choose_output
from fewlabel.workflow.protect import protect_inputs, protect_labels
from fewlabel.workflow.source import FilePath, as_seed, open_source
from fewlabel.workflow.study import Request, Study, make_request, study_table
from fewlabel.workflow.summary import Summary, counted

_AUDIT_REASON = "drawn at random, to measure the accuracy"


def suggest(
    table: Any,
    target: str,
    n: int = 20,
    *,
    output: FilePath | None = None,
    audit: bool = False,
    random_state: int | None = 0,
    unlabeled: Any = "auto",
    ignore: Any = (),
    labels: Any = None,
    n_jobs: int | None = -1,
    overwrite: bool = False,
    return_summary: bool = False,
    **reading: Any,
) -> Any:
    """Choose the unlabelled rows that are most worth labelling. The table may have no labels yet.

    Parameters
    ----------
    table, target
        As for `label`.
    n : int
        How many rows to choose.
    output : path, optional
        Where the result goes if `table` is a path. By default `NAME.suggested.EXT` beside it, or
        `NAME.audit.EXT`, with a number added if that file is among `labels`.
    audit : bool
        Draw the rows at random instead. They teach the model less, but tighten the accuracy interval.
    random_state, unlabeled, ignore, labels, n_jobs, overwrite, return_summary, **reading
        As for `label`.

    Returns
    -------
    frame or Path
        The chosen rows: `fewlabel_row` (the position in the table, from 1), the empty target column,
        `fewlabel_reason`, the other columns and `fewlabel_picked`. Fill in the target and pass the result
        as `labels`. For a path, the output's path.
    """
    options, seed = ReadOptions(**reading), as_seed(random_state)
    if n < 1:
        raise InputError(f"The number of rows to suggest must be at least 1, not {n}.")
    source = open_source(table, options, [target])
    request = make_request(source, options, target, unlabeled, ignore, labels)
    path = _output_path(request, output, audit, overwrite)
    with workers_for(source, None, n_jobs) as workers:
        study = study_table(request, seed, workers, at_least=n)
    guarded, earlier = None if overwrite else path, options.for_files_from(source)
    if guarded:
        protect_labels(guarded, request.target, earlier)
    chosen = _sheet(request, study, *_choose(study, n, audit, seed, n_jobs), AUDIT if audit else SUGGESTED)
    if path:
        with table_writer(path, source, chosen.height) as write:
            write(chosen, chosen[ROW].to_numpy() - 1)
            source.notes += keep_if_edited(guarded, earlier) if guarded else []
    result = path or _frame(source.frame, chosen, request.target.column)
    headline = (
        f"{'Drew' if audit else 'Chose'} {counted(chosen.height, 'row')} of the "
        f"{study.n_rows - study.given.height:,} without a label. "
        f"Fill in their column {request.target.column!r}."
    )
    notes, written = [*study.notes, *source.notes], [path] if path else []
    summary = Summary(headline, given_counts=study.given_counts, notes=notes, written=written)
    return (result, summary) if return_summary else result


def _output_path(request: Request, output: FilePath | None, audit: bool, overwrite: bool) -> Path | None:
    """People type into this file, so by default it is one that a spreadsheet opens."""
    table = request.table.path
    if table is None:
        return choose_output(request.table, output, SUGGESTED)
    if output is None:
        plain = file_format(table) in ("text", "workbook") and table.is_file()
        ending = extension(beside(table, SUGGESTED)).removesuffix(".gz") if plain else ".csv"
        word, inputs = AUDIT if audit else SUGGESTED, {path.resolve() for path in request.inputs}
        output = next(name for name in names_beside(table, word, ending) if name.resolve() not in inputs)
    path = Path(output)
    check_output_format(path)
    check_writable(path)
    if path.exists() and path.samefile(table):
        raise InputError(
            f"{path} is the table itself, and only a few of its rows are suggested. Choose another name."
        )
    protect_inputs([path], request.inputs, overwrite)
    return path


def _choose(study: Study, n: int, audit: bool, seed: int, n_jobs: int | None) -> tuple[np.ndarray, list[str]]:
    """Return positions among the sampled rows, and a reason for each."""
    blanks = np.flatnonzero([label is None for label in study.y])
    if len(blanks) == 0:
        raise InputError("Every row already has a label, so there is nothing to suggest.")
    n = min(n, len(blanks))
    if audit:
        rng = np.random.default_rng([seed, study.given.height])
        return rng.choice(blanks, n, replace=False), [_AUDIT_REASON] * n
    from fewlabel.methods.suggest import suggest_with_reasons

    positions, reasons = suggest_with_reasons(study.X, study.y, n, seed, unlabeled=None, n_jobs=n_jobs)
    return np.asarray(positions), list(reasons)


def _sheet(
    request: Request, study: Study, positions: np.ndarray, reasons: list[str], picked: str
) -> pl.DataFrame:
    rows, target = study.rows[positions], request.target.column
    blank = pl.lit(None, study.label_type).alias(target)
    rest = rows.drop(ROW, target)
    first = rows.select(ROW, blank, pl.Series(REASON, reasons, pl.String))
    return first.hstack(rest).with_columns(pl.lit(picked).alias(PICKED))


def _frame(frame: Any, chosen: pl.DataFrame, target: str) -> Any:
    """In pandas, the target gets the one type that takes any answer."""
    result = as_kind_of(frame, chosen)
    return result if isinstance(result, pl.DataFrame) else result.astype({target: object})
