"""Labelling runs for the report's tests, from the ordinary to the awkward."""

from collections import Counter
from functools import cache

import numpy as np
import polars as pl

from fewlabel.methods.registry import estimator_class
from fewlabel.report.inputs import ROWS_TO_CHECK, ReportInput
from fewlabel.report.page import render_report

MARKUP = [
    "<script>document.title='ran'</script>",
    '"><img src=x onerror="document.title=\'ran\'">',
    "</style></title></svg><b>{{ 7 * 7 }} &amp;",
]
WORLD = ["猫", "собака", "قطة برية", "חתול", "बिल्ली", "แมว", "🐈 Ünïcode"]
LONG = [f"Complaint about {topic}, " * 12 + "x" * 80 for topic in ("delivery", "billing", "quality")]
FLAGS = ("unfamiliar", "conflict", "low_confidence")


def make_table(classes, columns, rows, per_class, distance=3.0):
    """Return a table of overlapping clusters whose last column is noise, and its first rows' labels."""
    rng = np.random.default_rng(0)
    truth = np.arange(rows) % len(classes)
    centres = rng.normal(size=(len(classes), len(columns))) * np.linspace(1, 0, len(columns))
    values = distance * centres[truth] / centres.std() / 2 + rng.normal(size=(rows, len(columns)))
    labels = np.where(np.arange(rows) < per_class * len(classes), np.array(classes, object)[truth], None)
    return pl.DataFrame(values.round(3), columns), labels


def make_run(
    table, labels, method="auto", repeat=1, min_confidence=None, name="pets.csv", target="kind", notes=()
):
    """Label `table`. With `repeat`, it stands for a sample of a table with so many times its blanks."""
    model = estimator_class(method)(unlabeled=None, random_state=0, n_jobs=1).fit_assessed(table, labels)
    review = model.review(table)
    given = np.array([label is not None for label in labels])
    marks = {flag: getattr(review, flag) & ~given for flag in FLAGS}
    marks["suspect_label"] = np.zeros(len(table), bool)
    marks["suspect_label"][given] = model.assessment_.suspect
    confidence = review.proba.max(axis=1)
    kept = given | (confidence >= (min_confidence or 0))
    names = model.transduction_.astype(str)
    rows = table.with_row_index("fewlabel_row", 1).with_columns(
        fewlabel_label=pl.Series(np.where(kept, names, None).tolist(), dtype=pl.String),
        fewlabel_source=np.where(given, "given", "predicted"),
        fewlabel_confidence=confidence,
        fewlabel_runner_up=model.classes_[review.proba.argsort(axis=1)[:, -2]].astype(str),
        fewlabel_flag=pl.Series(
            [";".join(f for f in marks if marks[f][row]) or None for row in range(len(table))],
            dtype=pl.String,
        ),
    )
    doubtful = rows.filter(~given | marks["suspect_label"]).sort("fewlabel_source", "fewlabel_confidence")
    return ReportInput(
        model=model,
        source_name=name,
        target=target,
        method=method,
        sample=table,
        sample_labels=labels,
        n_rows=int(given.sum() + repeat * (~given).sum()),
        label_counts=Counter(names[given].tolist() + names[kept & ~given].tolist() * repeat),
        flag_counts={flag: repeat * int(mark.sum()) for flag, mark in marks.items()},
        to_check=doubtful.head(ROWS_TO_CHECK),
        min_confidence=min_confidence,
        notes=list(notes),
    )


def _numbered(word, count):
    return [f"{word} {number}" for number in range(count)]


def _with_cells(classes, columns):
    """Use the class names as cells too."""
    table, labels = make_table(classes, columns[1:], 280, 6)
    return table.insert_column(0, pl.Series(columns[0], np.resize([*classes, "-"], 280))), labels


CASES = {
    "two classes": lambda: make_run(*make_table(["cat", "dog"], ["weight", "height", "noise"], 400, 15)),
    "fifty classes": lambda: make_run(
        *make_table(_numbered("Breed", 50), _numbered("trait", 40), 1_000, 4, 1.5)
    ),
    "a million rows": lambda: make_run(
        *make_table(_numbered("Breed", 12), _numbered("trait", 8), 4_120, 10), repeat=250, min_confidence=0.75
    ),
    "non-Latin": lambda: make_run(
        *_with_cells(WORLD, ["名前", "вес", "الطول", "आयु", "น้ำหนัก"]), name="动物.xlsx", target="种类"
    ),
    "markup": lambda: make_run(*_with_cells(MARKUP, MARKUP), name=MARKUP[2], target=MARKUP[1], notes=MARKUP),
    "long names": lambda: make_run(*_with_cells(LONG, LONG), name="x" * 200, target=LONG[0]),
    "one label each": lambda: make_run(*make_table([1, 2, 3], ["weight", "noise"], 12, 1)),
    "no blanks": lambda: make_run(*make_table([False, True], ["weight", "noise"], 60, 30)),
    "a published method": lambda: make_run(
        *make_table(["cat", "dog", "fox"], _numbered("trait", 4), 240, 8), method="co-forest"
    ),
}


@cache
def run_of(case):
    return CASES[case]()


@cache
def page_of(case):
    return render_report(run_of(case))
