"""From a fitted method to its assessment, by cross-fitting if it has no cheaper held-out scores."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fewlabel.features.table import is_blank, take_rows
from fewlabel.learners.folds import deal_folds
from fewlabel.methods.task import Outcome, Predictor, Task
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.progress import listening, report

PICKS = ("suggested", "audit")


def read_picks(picked: Any, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark those of `rows` that were suggested, and those that were drawn for an audit."""
    if picked is None:
        return np.zeros(len(rows), bool), np.zeros(len(rows), bool)
    cells = np.asarray(picked, object)[rows]
    marks = np.array(["" if is_blank(cell) else str(cell).strip() for cell in cells])
    if unknown := sorted(set(marks.tolist()) - {"", *PICKS}):
        raise InputError(f"`picked` holds {unknown[0]!r}. Each value must be 'suggested', 'audit' or blank.")
    return marks == PICKS[0], marks == PICKS[1]


def cross_fit(learn: Callable[[Task], Outcome], task: Task, fitted: Predictor) -> np.ndarray:
    """Return each labelled row's probabilities from a fit in which its label was blank."""
    folds = deal_folds(task.y, task.n_classes, task.rng)
    held_out = np.empty((len(task.labelled), task.n_classes))
    for fold in np.unique(folds.fold[task.labelled]):
        predictor = fitted
        if fold >= 0:
            report("Checking against hidden labels", int(fold), folds.n_versions - 1)
            with listening(None):
                predictor = learn(replace(task, y=np.where(folds.fold == fold, -1, task.y))).predictor
        hidden = folds.fold[task.labelled] == fold
        held_out[hidden] = normalised(predictor.predict_proba(take_rows(task.X, task.labelled[hidden])))
    return held_out


def proba_and_conflict(predictor: Any, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the probabilities, and the members' conflict if the predictor has members."""
    if hasattr(predictor, "proba_and_conflict"):
        proba, conflict = predictor.proba_and_conflict(X)
        return normalised(proba), conflict
    return normalised(predictor.predict_proba(X)), None


def normalised(proba: Any) -> np.ndarray:
    proba = np.asarray(proba, np.float64)
    return proba / proba.sum(axis=1, keepdims=True)
