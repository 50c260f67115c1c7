"""The main job: a label for every row of a table."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from fewlabel.io.atomic import atomic_path, check_writable, held_until
from fewlabel.io.table import ReadOptions, listed
from fewlabel.methods.registry import estimator_class
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.cluster import workers_for
from fewlabel.workflow.columns import FLAGS, ROW
from fewlabel.workflow.edits import keep_if_edited
from fewlabel.workflow.labeller import SUSPECT, Labeller, check_min_confidence, verdicts_of
from fewlabel.workflow.output import Pass, choose_output, labelled
from fewlabel.workflow.protect import protect_inputs, protect_labels
from fewlabel.workflow.source import FilePath, as_seed, open_source
from fewlabel.workflow.study import Request, Study, make_request, study_table
from fewlabel.workflow.summary import Summary, counted, described
from fewlabel.workflow.tally import Tally
from fewlabel.workflow.target import label_text, text_of, typed_labels


def label(
    table: Any,
    target: str,
    *,
    output: FilePath | None = None,
    method: str = "auto",
    random_state: int | None = 0,
    unlabeled: Any = "auto",
    ignore: Any = (),
    labels: Any = None,
    class_shares: Mapping[Any, float] | None = None,
    min_confidence: float | None = None,
    report: FilePath | None = None,
    save_model: FilePath | None = None,
    scheduler: Any = None,
    n_jobs: int | None = -1,
    overwrite: bool = False,
    return_summary: bool = False,
    **reading: Any,
) -> Any:
    """Label every row of a table from the few that have a label.

    Parameters
    ----------
    table : pandas, Polars or Dask DataFrame, or path
        A path is a CSV, TSV, Parquet or xlsx file, or a folder of Parquet files.
    target : str
        The column that holds the labels, blank where unknown.
    output : path, optional
        Where the result goes if `table` is a path. By default `NAME.labelled.EXT` beside it.
    method : str
        A `--method` name.
    random_state : int or None
        The same seed gives the same labels. None draws one.
    unlabeled : value or list of values
        What marks unlabelled rows besides blanks; None means nothing does. "auto" is as for the estimators
        in a pandas or Polars frame. Elsewhere it guesses nothing, and refuses what looks like a marker.
    ignore : str or list of str
        Columns not to learn from.
    labels : frame or path, or a list of them
        Filled-in results of `suggest`. The answers go into the result's target column.
    class_shares : dict, optional
        Each class's share of all the rows, if known. Only for the method "auto".
    min_confidence : float, optional
        Predictions below this confidence are left blank.
    report, save_model : path, optional
        Where to write an HTML report, and a model file for `predict`.
    scheduler : str or distributed.Client, optional
        Labels a folder on Dask: a scheduler's address, or "local" to start a cluster.
    n_jobs : int or None
        The number of threads, or of local workers. -1 uses every core.
    overwrite : bool
        Allow an output to replace an input, or a file with labels that it would lack.
    return_summary : bool
        Also return a `Summary`, which holds the fitted model and its estimated accuracy.
    **reading
        `sheet`, `encoding`, `separator`, `header_row`, `decimal` and `date_order`, as in the command.

    Returns
    -------
    frame or Path
        A frame of the same kind, with `fewlabel_label`, `fewlabel_source`, `fewlabel_confidence`,
        `fewlabel_runner_up` and `fewlabel_flag` added; a Dask frame is lazy. For a path, the output's path.

    Raises
    ------
    InputError
        For any mistake in the table or the options. Nothing is written then.
    """
    options, seed = ReadOptions(**reading), as_seed(random_state)
    check_min_confidence(min_confidence)
    source = open_source(table, options, [target])
    request = make_request(source, options, target, unlabeled, ignore, labels)
    path = choose_output(source, output, "labelled", workers=scheduler is not None)
    extras = [Path(extra) for extra in (report, save_model) if extra is not None]
    for extra in extras:
        check_writable(extra)
    written = [path, *extras] if path else extras
    protect_inputs(written, request.inputs, overwrite)
    with workers_for(source, scheduler, n_jobs) as workers, ExitStack() as table_written:
        study = study_table(request, seed, workers)
        earlier = options.for_files_from(source)
        for file in [] if overwrite else written:
            protect_labels(file, request.target, earlier, study.given if file is path else None)
        model = _fit(request, study, method, class_shares, seed, n_jobs)
        labeller = _labeller(request, study, model, min_confidence)
        job = Pass(labeller, study.n_rows, doubts=report is not None)
        with labelled(source, job, path, workers, bool(report or return_summary)) as (result, tally):
            source.notes += keep_if_edited(path, earlier) if path and not overwrite else []
            summary = tally and _summarise(request, study, labeller, tally, written)
            with held_until(table_written):
                if save_model is not None:
                    _save(model, save_model, request, study)
                if report is not None and tally and summary:
                    page = _render(request, study, labeller, tally, summary, method)
                    with atomic_path(report) as temporary:
                        temporary.write_text(page, "utf-8")
    if summary and save_model is not None:
        summary.notes.append("The model file can hold encoded rows, so share it as you would the table.")
    return (result, summary) if return_summary else result


def _fit(
    request: Request,
    study: Study,
    method: str,
    shares: Mapping[Any, float] | None,
    seed: int,
    n_jobs: int | None,
) -> Any:
    study.check_learnable(request)
    model = estimator_class(method)(unlabeled=None, random_state=seed, n_jobs=n_jobs)
    if shares is not None:
        if "class_shares" not in model.get_params():
            raise InputError(f"--class-shares works only with the default method, not with {method}.")
        classes = {text_of(name): name for name in set(study.y) if name is not None}
        if unknown := [name for name in shares if text_of(name) not in classes]:
            known = listed(sorted(map(str, classes)))
            raise InputError(f"--class-shares names {listed(unknown)}, but the labelled classes are {known}.")
        model.set_params(class_shares={classes[text_of(name)]: share for name, share in shares.items()})
    return model.fit_assessed(study.X, study.y, picked=study.picked)


def _labeller(request: Request, study: Study, model: Any, min_confidence: float | None) -> Labeller:
    """A given label's confidence is the probability that it got while it was hidden."""
    names = label_text(pl.Series(model.classes_.tolist()))
    codes = study.given["label"].cast(pl.Enum(names)).to_physical().to_numpy()
    assessment = model.assessment_
    verdicts = verdicts_of(assessment.held_out, codes, SUSPECT * assessment.suspect)
    verdicts["given"] = True
    return Labeller(
        model,
        {name: name for name in model.encoder_.used},
        study.spellings,
        typed_labels(names, study.label_type),
        min_confidence,
        request.target.column,
        study.given[ROW].to_numpy() - 1,
        verdicts,
        study.answered,
    )


def _summarise(
    request: Request, study: Study, labeller: Labeller, tally: Tally, written: list[Path]
) -> Summary:
    model, names = labeller.model, [str(name) for name in labeller.model.classes_.tolist()]
    n_given, n_withheld = study.given.height, study.n_rows - int(tally.labels.sum())
    answers = f" ({study.answered.height:,} from the answers)" if study.answered.height else ""
    predicted = counted(study.n_rows - n_given - n_withheld, "row")
    headline = f"Labelled {predicted} from {n_given:,} given labels{answers}."
    if n_given == study.n_rows:
        headline = f"All {n_given:,} rows already had a label{answers}, so they were only checked."
    elif n_withheld:
        headline += f" Left {n_withheld:,} blank, below a confidence of {labeller.min_confidence:g}."
    return Summary(
        headline,
        model,
        described(model.columns_, study.spellings) + study.left_out,
        dict(zip(names, model.label_counts_.tolist(), strict=True)),
        dict(zip(names, tally.labels.tolist(), strict=True)),
        dict(zip(FLAGS, tally.flags.tolist(), strict=True)),
        [*model.assessment_.notes, *study.notes, *request.table.notes, *tally.notes],
        written,
    )


def _render(
    request: Request, study: Study, labeller: Labeller, tally: Tally, summary: Summary, method: str
) -> str:
    from fewlabel.report.inputs import ReportInput
    from fewlabel.report.page import render_report

    run = ReportInput(
        model=labeller.model,
        source_name=request.table.path.resolve().name if request.table.path else "a DataFrame",
        target=request.target.column,
        method=method,
        sample=study.X,
        sample_labels=study.y,
        n_rows=study.n_rows,
        label_counts=summary.label_counts,
        flag_counts=summary.flag_counts,
        to_check=tally.to_check,
        min_confidence=labeller.min_confidence,
        notes=summary.notes,
    )
    return render_report(run)


def _save(model: Any, path: FilePath, request: Request, study: Study) -> None:
    """Keep what `predict` needs to read new rows as these were read."""
    from fewlabel.io.model_file import save

    used = set(model.encoder_.used)
    extras = {
        "target": request.target.column,
        "spellings": {name: asdict(spelling) for name, spelling in study.spellings.items() if name in used},
    }
    save(model, path, extras)
