"""The report: one HTML page that needs no other file, no network and no script."""

from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from fewlabel.features.encoder import OWN_PREFIX
from fewlabel.report.acceptance import Acceptance, weigh_cuts
from fewlabel.report.classes import class_results, commonest_mix_ups
from fewlabel.report.glimpse import Glimpse, given_codes, take_glimpse
from fewlabel.report.importance import Importance, weigh_columns
from fewlabel.report.inputs import ROWS_TO_CHECK, ReportInput
from fewlabel.report.row_map import draw_map
from fewlabel.report.unlabelled import weigh_unlabelled
from fewlabel.runtime.progress import report
from fewlabel.runtime.threads import single_threaded_blas

MAX_CHARACTERS = 200
COLUMNS_TO_CHECK = 6


def render_report(run: ReportInput) -> str:
    """Return the report on one labelling run as HTML. The same run always gives the same page."""
    report("Writing the report")
    rng = np.random.default_rng(0)
    codes = given_codes(run)
    with single_threaded_blas():
        glimpse = take_glimpse(run, codes, rng)
        importance = weigh_columns(run.model, glimpse, rng)
        row_map = draw_map(glimpse, rng)
    assessment = run.model.assessment_
    classes = class_results(run, codes)
    n_given = int(np.count_nonzero(codes >= 0))
    shown_columns = _columns_to_check(run, importance)
    added_columns = [name for name in run.to_check.columns if name.startswith(OWN_PREFIX)]
    return (
        _templates()
        .get_template("page.html")
        .render(
            run=run,
            assessment=assessment,
            notes=list(dict.fromkeys([*assessment.notes, *run.notes])),
            n_given=n_given,
            n_predicted=run.n_rows - n_given,
            n_left_blank=run.n_rows - sum(run.label_counts.values()) if run.min_confidence else 0,
            map=row_map,
            classes=classes,
            class_by_code={result.code: result for result in classes},
            class_by_name={_cell(run.model.classes_[result.code]): result for result in classes},
            mix_ups=commonest_mix_ups(assessment.confusion),
            acceptance=_acceptance(run, glimpse, codes[codes >= 0]),
            unlabelled=weigh_unlabelled(run, codes),
            importance=importance,
            shown_columns=shown_columns,
            to_check=run.to_check[:ROWS_TO_CHECK, [*added_columns, *shown_columns]].to_dicts(),
        )
    )


def _acceptance(run: ReportInput, glimpse: Glimpse, truth: np.ndarray) -> Acceptance | None:
    checked = run.model.assessment_.checked
    if glimpse.given.all() or not checked.any():
        return None
    held_out = run.model.assessment_.held_out[checked]
    return weigh_cuts(
        glimpse.proba[~glimpse.given].max(axis=1),
        held_out.max(axis=1),
        held_out.argmax(axis=1) == truth[checked],
        run.min_confidence,
    )


def _columns_to_check(run: ReportInput, importance: Importance) -> list[str]:
    """Return the first column, which often names the row, then those that mattered most."""
    present = {name for name in run.to_check.columns if not name.startswith(OWN_PREFIX)}
    wanted = dict.fromkeys([run.sample.columns[0], *importance.shifts])
    return [name for name in wanted if name in present][:COLUMNS_TO_CHECK]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("fewlabel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=lambda count: f"{int(count):,}",
        counted=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        percent=_percent,
        shorten=_shorten,
        cell=_cell,
    )
    return environment


def _percent(share: float) -> str:
    """Round to whole per cent, but never up to everything or down to nothing."""
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
