"""Everything that a fit can say about its own trustworthiness, for any method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.trust.accuracy import Checks, Estimate, estimate_accuracy
from fewlabel.trust.calibration import match_accuracy
from fewlabel.trust.guard import Guard, conflict_with_neighbours
from fewlabel.trust.resemblance import unlike_share
from fewlabel.trust.terrain import survey

# A label looks wrong if, when hidden, it got less than this share of the other classes' mean probability.
SUSPECT = 0.5
# Smaller shares of unfamiliar rows are usual, and the interval allows for them already.
_NOTABLE_SHARE = 0.08
_SMALLEST_AUDIT = 10
_COMPARED_ROWS = 600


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
    mark the labelled rows that were chosen by `suggest_rows` and at random. With `unlike_members`, the
    conflict is the share of them that dissent, and says something about the accuracy.
    """

    X: np.ndarray
    codes: np.ndarray
    proba: np.ndarray
    conflict: np.ndarray | None
    held_out: np.ndarray
    suggested: np.ndarray
    audited: np.ndarray
    n_blank: int
    classes: np.ndarray
    unlike_members: bool
    notes: list[str]


def assess(found: Findings, rng: np.random.Generator) -> tuple[Assessment, Guard]:
    """Judge a fit, and build the guard that reviews its rows."""
    given = found.codes >= 0
    y, k = found.codes[given], len(found.classes)
    checked = np.bincount(y)[y] > 1
    rest = found.held_out if given.all() else found.proba[~given]
    terrain = survey(found.X, found.codes, found.proba, rng)
    anchors, unfamiliar = terrain.locate(found.X)
    conflict = found.conflict
    if conflict is None:
        conflict = conflict_with_neighbours(terrain, anchors, found.proba)

    unlike = _unlike_share(found, rng)
    remote = float(unfamiliar[~given].mean()) if found.n_blank else 0.0
    estimate, basis = _estimate(found, checked, rest, unlike, remote)
    calibration = match_accuracy(rest, estimate.accuracy)
    held_out = calibration.apply(found.held_out)
    confusion = np.bincount((y * k + held_out.argmax(axis=1))[checked], minlength=k * k).reshape(k, k)
    totals = confusion.sum(axis=1)
    assessment = Assessment(
        estimate.accuracy,
        (estimate.low, estimate.high),
        basis,
        int(checked.sum()),
        confusion.diagonal() / np.where(totals > 0, totals, np.nan),
        confusion,
        held_out,
        checked,
        checked & _looks_wrong(found.held_out, y, checked),
        unlike == 0,
        [*_notes(unlike, remote, found.classes[totals == 0].tolist()), *found.notes],
    )
    return assessment, Guard(calibration, terrain, max(0.5, float(np.quantile(conflict, 0.9))))


def _estimate(
    found: Findings, checked: np.ndarray, rest: np.ndarray, unlike: float, remote: float
) -> tuple[Estimate, str]:
    """Return the accuracy, and what it rests on. An audit overrules other labels that cannot be trusted."""
    given = found.codes >= 0
    y = found.codes[given]
    agreement = None
    if found.unlike_members and found.conflict is not None and found.n_blank:
        agreement = 1 - float(found.conflict[~given].mean())
    checks = Checks(y, found.held_out.max(axis=1), found.held_out.argmax(axis=1) == y, found.suggested)
    size = found.n_blank or np.inf
    estimate = estimate_accuracy(checks.among(checked), rest, size, agreement)
    unchecked = rest.mean(axis=0)[np.bincount(y) == 1].sum()
    at_stake = max(0.0, estimate.accuracy - 0.5 / len(found.classes))
    if unlike:
        estimate = estimate.doubting(max(unlike * at_stake, remote * estimate.accuracy), 0.45)
    elif remote > _NOTABLE_SHARE:
        estimate = estimate.doubting(remote * estimate.accuracy, 0.15)
    elif unchecked > _NOTABLE_SHARE:
        estimate = estimate.doubting(0.4 * unchecked * at_stake, 0.4)
    if not checked.any():
        return estimate, "No class has two labels, so none could be checked: this is a rough guess."
    audited = found.audited & checked
    if audited.sum() >= _SMALLEST_AUDIT:
        audit = estimate_accuracy(checks.among(audited), rest, size, agreement)
        narrower = audit.high - audit.low < estimate.high - estimate.low
        if narrower or not audit.low <= estimate.accuracy <= audit.high:
            return (
                audit,
                f"It rests on {audited.sum():,} audited rows, each predicted while its label was hidden.",
            )
    basis = f"It rests on {checked.sum():,} given labels, each predicted while it was hidden."
    if suggested := int((found.suggested & checked).sum()):
        basis += f" It allows for the {suggested:,} that were suggested, which are harder than most rows."
    return estimate, basis


def _unlike_share(found: Findings, rng: np.random.Generator) -> float:
    """Suggested rows are meant to be unusual, but they may make up for what the other labels lack."""
    labelled, blanks = np.flatnonzero(found.codes >= 0), np.flatnonzero(found.codes < 0)
    if len(blanks) == 0:
        return 0.0
    rest, shares = found.X[at_most(blanks, _COMPARED_ROWS, rng)], found.proba[blanks].mean(axis=0)

    def share(rows: np.ndarray) -> float:
        rows = at_most(rows, _COMPARED_ROWS, rng)
        return unlike_share(found.X[rows], found.codes[rows], rest, shares)

    unlike = share(labelled[~found.suggested])
    return min(unlike, share(labelled)) if unlike and found.suggested.any() else unlike


def _looks_wrong(held_out: np.ndarray, y: np.ndarray, checked: np.ndarray) -> np.ndarray:
    """Judge by the labelled rows' own calibration, which doubts about the other rows do not soften."""
    if checked.any():
        right = held_out.argmax(axis=1) == y
        held_out = match_accuracy(held_out[checked], (right[checked].sum() + 1) / (checked.sum() + 2)).apply(
            held_out
        )
    own = held_out[np.arange(len(y)), y]
    return own < SUSPECT * (1 - own) / (held_out.shape[1] - 1)


def _notes(unlike: float, remote: float, single: list[Any]) -> list[str]:
    notes = []
    if unlike:
        notes.append(
            "The labelled rows are unlike the rest, as when only the top of a sorted file is labelled, so "
            "the accuracy is less certain. Label some rows from all over the table."
        )
    if remote > _NOTABLE_SHARE:
        notes.append(
            f"About {remote:.0%} of the unlabelled rows are unfamiliar: no labelled row is near them, and "
            "they may belong to a class that has no label yet. Label a few of them."
        )
    if single:
        names = ", ".join(repr(name) for name in single[:5]) + (" and others" if len(single) > 5 else "")
        notes.append(f"The accuracy on {names} is unknown: it takes two labels of a class to check it.")
    return notes
