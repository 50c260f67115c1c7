"""Every method, cross-validated on a table's own labels."""

from collections.abc import Sequence
from typing import Any

from fewlabel.io.frames import as_kind_of
from fewlabel.io.table import ReadOptions
from fewlabel.workflow.cluster import workers_for
from fewlabel.workflow.source import as_list, as_seed, open_source
from fewlabel.workflow.study import make_request, study_table
from fewlabel.workflow.summary import Summary


def compare(
    table: Any,
    target: str,
    *,
    methods: Sequence[str] | None = None,
    random_state: int | None = 0,
    unlabeled: Any = "auto",
    ignore: Any = (),
    labels: Any = None,
    n_jobs: int | None = -1,
    return_summary: bool = False,
    **reading: Any,
) -> Any:
    """Cross-validate the methods and a labels-only forest on the given labels.

    Parameters
    ----------
    table, target
        As for `label`.
    methods : list of str, optional
        The `--method` names to try; all by default.
    random_state, unlabeled, ignore, labels, n_jobs, **reading
        As for `label`.
    return_summary : bool
        Also return a `Summary`, whose headline says which differences are within noise.

    Returns
    -------
    frame
        Per `method`, best first: `accuracy`, its `standard_error`, `macro_f1`, the `seconds` of one fit and
        prediction, and a `result`: "best", "within noise", "worse", or "failed: " and the cause. It is a
        pandas frame for pandas or Dask, and otherwise a Polars one.
    """
    options, seed = ReadOptions(**reading), as_seed(random_state)
    source = open_source(table, options, [target])
    request = make_request(source, options, target, unlabeled, ignore, labels)
    with workers_for(source, None, n_jobs) as workers:
        study = study_table(request, seed, workers)
    study.check_learnable(request)
    from fewlabel.methods.comparison import compare_methods

    found = compare_methods(
        study.X, study.y, methods=as_list(methods), unlabeled=None, random_state=seed, n_jobs=n_jobs
    )
    result = as_kind_of(source.frame, found.table)
    summary = Summary(found.verdict, given_counts=study.given_counts, notes=[*study.notes, *source.notes])
    return (result, summary) if return_summary else result
