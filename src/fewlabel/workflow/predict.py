"""Labelling a new table with a saved model."""

import os
from copy import copy
from pathlib import Path
from typing import Any

import polars as pl

from fewlabel.features.kinds import LEFT_OUT
from fewlabel.io.spelling import CONVENTIONS, TEXT, Spelling
from fewlabel.io.table import ReadOptions, Table, listed
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.cluster import workers_for
from fewlabel.workflow.columns import FLAGS, ROW, feature_columns
from fewlabel.workflow.edits import keep_if_edited
from fewlabel.workflow.labeller import Labeller, check_min_confidence
from fewlabel.workflow.output import Pass, choose_output, labelled
from fewlabel.workflow.protect import protect_inputs, protect_labels
from fewlabel.workflow.sample import Gatherer, sample_size
from fewlabel.workflow.source import FilePath, open_source
from fewlabel.workflow.study import gather, spellings_of
from fewlabel.workflow.summary import Summary, counted
from fewlabel.workflow.target import Target

_UNASSESSED = (
    "This model was fitted without an assessment, so its confidences are not calibrated and it raises no "
    "flags. Fit it with `fit_assessed`, or with `fewlabel label`."
)


def predict(
    model: Any,
    table: Any,
    *,
    output: FilePath | None = None,
    min_confidence: float | None = None,
    scheduler: Any = None,
    n_jobs: int | None = -1,
    overwrite: bool = False,
    return_summary: bool = False,
    **reading: Any,
) -> Any:
    """Predict a label for every row of a table with a fitted model.

    Columns are found by name, in any order. Labels that the table has are neither used nor changed.

    Parameters
    ----------
    model : estimator or path
        A fitted fewlabel classifier, or a model file.
    table : pandas, Polars or Dask DataFrame, or path
        As for `label`.
    output : path, optional
        Where the result goes if `table` is a path. By default `NAME.predicted.EXT` beside it.
    min_confidence, scheduler, n_jobs, overwrite, return_summary, **reading
        As for `label`.

    Returns
    -------
    frame or Path
        As for `label`, with every row's `fewlabel_source` "predicted".
    """
    options = ReadOptions(**reading)
    check_min_confidence(min_confidence)
    model_file = Path(model) if isinstance(model, str | os.PathLike) else None
    model = _ready(model, model_file, n_jobs)
    extras = getattr(model, "extras_", {})
    source = open_source(table, options, model.encoder_.used if model.encoder_.by_name else [])
    features = _find_features(model, source)
    path = choose_output(source, output, "predicted", workers=scheduler is not None)
    written = [path] if path else []
    protect_inputs(written, [file for file in (source.path, model_file) if file], overwrite)
    guarded = path if path and path.exists() and not overwrite else None
    own_labels = source.match(extras["target"]) if guarded and "target" in extras else None
    with workers_for(source, scheduler, n_jobs) as workers:
        columns = list(features.values())
        target = Target(own_labels) if own_labels else None
        gatherer = Gatherer(source.name, columns, target, sample_size(len(columns)), 0, source.n_rows, False)
        sample = gather(source, gatherer, workers)
        earlier = options.for_files_from(source)
        if guarded:
            learnt = Target(extras["target"]) if "target" in extras else None
            protect_labels(guarded, learnt, earlier, sample.given)
        spellings = spellings_of(source, options, sample.rows.drop(ROW), _known_spellings(model, features))
        classes = model.classes_.tolist()
        labeller = Labeller(model, features, spellings, pl.Series(classes, strict=False), min_confidence)
        job = Pass(labeller, sample.n_rows, doubts=False)
        with labelled(source, job, path, workers, return_summary) as (result, tally):
            source.notes += keep_if_edited(guarded, earlier) if guarded else []
            if not (return_summary and tally):
                return result
    n_withheld = tally.n_rows - int(tally.labels.sum())
    withheld = f" Left {n_withheld:,} blank, below a confidence of {min_confidence:g}." if n_withheld else ""
    return result, Summary(
        f"Labelled {counted(tally.n_rows - n_withheld, 'row')}.{withheld}",
        model,
        label_counts=dict(zip(map(str, classes), tally.labels.tolist(), strict=True)),
        flag_counts=dict(zip(FLAGS, tally.flags.tolist(), strict=True)),
        notes=[*([] if hasattr(model, "guard_") else [_UNASSESSED]), *source.notes, *tally.notes],
        written=written,
    )


def _ready(model: Any, model_file: Path | None, n_jobs: int | None) -> Any:
    if model_file:
        from fewlabel.io.model_file import load

        return load(model_file).set_params(n_jobs=n_jobs)
    if not hasattr(model, "predictor_"):
        raise InputError("`model` must be a fitted fewlabel classifier or the path of a model file.")
    model = copy(model).set_params(n_jobs=n_jobs)
    vars(model).pop("assessment_", None)  # it describes another table
    return model


def _find_features(model: Any, table: Table) -> dict[str, str]:
    """Return the table's column for each one that the model reads."""
    if not model.encoder_.by_name:
        columns = feature_columns(table)
        if len(columns) != model.n_features_in_:
            raise InputError(
                f"The model was fitted on {model.n_features_in_:,} columns without names, so they are "
                f"matched by position, but {table.name} has {len(columns):,}."
            )
        return dict(zip((f"x{at}" for at in range(len(columns))), columns, strict=True))
    found = {name: table.match(name) for name in model.encoder_.used}
    taken = {column for name, column in found.items() if name == column}
    if missing := [
        name for name, column in found.items() if not column or (name != column and column in taken)
    ]:
        raise InputError(f"{table.name} lacks columns that the model was fitted on: {listed(missing)}.")
    return {name: column for name, column in found.items() if column}


def _known_spellings(model: Any, features: dict[str, str]) -> dict[str, Spelling]:
    """Return how the model read each column, under the new table's names."""
    saved = getattr(model, "extras_", {}).get("spellings", {})
    return {
        features[column.name]: Spelling(**saved[column.name])
        if column.name in saved
        else Spelling(column.kind if column.kind in CONVENTIONS else TEXT)
        for column in model.columns_
        if column.name in features and column.kind != LEFT_OUT
    }
