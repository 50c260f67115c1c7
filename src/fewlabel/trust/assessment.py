"""Everything that a fit can say about its own trustworthiness, for any method."""

from dataclasses import dataclass

import numpy as np

from fewlabel.trust.accuracy import estimate_accuracy
from fewlabel.trust.calibration import match_accuracy
from fewlabel.trust.guard import Guard, conflict_with_cell
from fewlabel.trust.terrain import survey


@dataclass(frozen=True, eq=False)
class Assessment:
    """What the given labels say about the predicted ones.

    Attributes
    ----------
    accuracy, interval
        The estimated share of predicted rows that are right, and a 90% interval for it.
    basis : str
        What the interval rests on.
    n_checked : int
        The given labels that were predicted while hidden. A class's only label cannot be.
    class_accuracy : ndarray of shape (classes,)
        The share of each class's hidden labels that were predicted right; NaN if unknown.
    confusion : ndarray of shape (classes, classes)
        Hidden labels, by given class (rows) and predicted class (columns).
    held_out : ndarray of shape (labelled rows, classes)
        Calibrated probabilities; for the `checked` rows, made without the row's own label.
    checked, suspect : ndarray of shape (labelled rows,)
        The labels that were hidden, and those that look wrong.
    resembles_rest : bool
        Whether the labelled rows are like the others.
    notes : list of str
        What the user should know.
    """

    accuracy: float
    interval: tuple[float, float]
    basis: str
    n_checked: int
    class_accuracy: np.ndarray
    confusion: np.ndarray
    held_out: np.ndarray
    checked: np.ndarray
    suspect: np.ndarray
    resembles_rest: bool
    notes: list[str]


@dataclass(frozen=True)
class Findings:
    """A method's predictions for the labelled rows and a sample of the others, which `X` encodes.

    `held_out` has the labelled rows' probabilities without their own labels. `suggested` and `audited`
    mark the labelled rows that were chosen by `suggest_rows` and at random.
    """

    X: np.ndarray
    codes: np.ndarray
    proba: np.ndarray
    conflict: np.ndarray | None
    held_out: np.ndarray
    suggested: np.ndarray
    audited: np.ndarray
    n_blank: int


def assess(found: Findings, rng: np.random.Generator) -> tuple[Assessment, Guard]:
    """Judge a fit, and build the guard that reviews its rows."""
    given = found.codes >= 0
    y, k = found.codes[given], found.proba.shape[1]
    checked = np.bincount(y)[y] > 1
    guess = found.held_out.argmax(axis=1)
    rest = found.held_out if given.all() else found.proba[~given]
    accuracy, low, high = estimate_accuracy(
        found.held_out.max(axis=1)[checked], (guess == y)[checked], np.ones(checked.sum()), rest.max(axis=1)
    )
    calibration = match_accuracy(rest, accuracy)
    held_out = calibration.apply(found.held_out)
    terrain = survey(found.X, given, found.proba, rng)
    conflict = found.conflict
    if conflict is None:
        conflict = conflict_with_cell(terrain, terrain.locate(found.X)[0], found.proba)
    confusion = np.bincount((y * k + guess)[checked], minlength=k * k).reshape(k, k)
    totals = confusion.sum(axis=1)
    assessment = Assessment(
        accuracy,
        (low, high),
        f"It rests on {checked.sum():,} given labels, each predicted while it was hidden.",
        int(checked.sum()),
        confusion.diagonal() / np.where(totals > 0, totals, np.nan),
        confusion,
        held_out,
        checked,
        checked & (held_out[np.arange(len(y)), y] < 0.2 * held_out.max(axis=1)),
        True,
        [],
    )
    return assessment, Guard(calibration, terrain, max(0.5, float(np.quantile(conflict, 0.9))))
