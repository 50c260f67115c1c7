"""How many of the predicted rows are right, from given labels that were predicted while hidden.

The work is done on angles, arcsin(sqrt(accuracy)), whose sampling error does not depend on the accuracy.
The constants were fitted to runs on public and generated tables; docs/trust.md has the coverage they give.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

# Folds share most of their labels, so their errors are more alike than those of independent rows.
FOLD_INFLATION = 1.35
# A fit that lacks one fold is a little worse than the whole one, however many labels there are.
FOLD_LOSS = 0.006
# A suggested row is a hard one, and the only label of its region. Hiding it understates the accuracy by
# about this many standard errors, and says less.
SUGGESTED_BIAS = 1.5
SUGGESTED_INFLATION = 0.55
# Errors have heavy tails: 90% lie within this many standard errors, from very many labels to none.
REACH = (1.7, 2.5)
# The chance, beforehand, that the columns say nothing about the classes.
NO_SIGNAL = 0.2
_Z = 1.645  # a normal distribution's own reach
_ANGLES = np.linspace(0, np.pi / 2, 1_000)


class Estimate(NamedTuple):
    accuracy: float
    low: float
    high: float

    def doubting(self, drop: float, chance: float) -> "Estimate":
        """Allow for rows that no label speaks for, which have a `chance` of costing as much as `drop`."""
        low = self.accuracy - np.hypot(self.accuracy - self.low, drop)
        return Estimate(self.accuracy - chance * drop, max(0.0, float(low)), self.high)


class Checks(NamedTuple):
    """Hidden labels, with each prediction's confidence, whether it was right, and how the row was picked."""

    label: np.ndarray
    confidence: np.ndarray
    right: np.ndarray
    suggested: np.ndarray

    def among(self, rows: np.ndarray) -> "Checks":
        return Checks(*(column[rows] for column in self))


def estimate_accuracy(checks: Checks, proba: np.ndarray, n_rows: float, agreement: float | None) -> Estimate:
    """Estimate the accuracy on `n_rows` rows, of which a sample got `proba`, with a 90% interval.

    `agreement` is the mean share of unlike members that back the verdict, for a method that has them. Such a
    method's confidence is also taken more nearly at its word.
    """
    angle, error = _carry_over(checks, proba.max(axis=1), trusted=agreement is not None)
    suggested = checks.suggested.mean() if len(checks.right) else 0.0
    angle += FOLD_LOSS + SUGGESTED_BIAS * suggested * error
    error *= FOLD_INFLATION + SUGGESTED_INFLATION * suggested
    expected, spread = _expectation(proba, agreement)
    lean = error**2 / (error**2 + spread**2)
    angle += lean * (expected - angle)
    reach = np.interp(lean, (0, 1), REACH) * np.sqrt(lean * spread**2 + FOLD_LOSS**2 + 1 / (4 * n_rows))

    # The other possibility is that the columns say nothing, and the model is right only by luck.
    luck, doubt = _luck(checks, proba, expected, spread)
    luck_reach = REACH[0] * np.sqrt(0.02**2 + 1 / (4 * n_rows))
    below = ndtr(_Z * (_ANGLES[:, None] - [angle, luck]) / [reach, luck_reach]) @ [1 - doubt, doubt]
    low, high = np.interp([0.05, 0.95], below, _ANGLES)
    angle = np.clip(angle + doubt * (luck - angle), low, high)
    angles = np.clip([angle, low, high], [0.05, 0, 0.05], [1.55, 1.5, np.pi / 2])
    return Estimate(*(np.sin(angles) ** 2).tolist())


def _luck(checks: Checks, proba: np.ndarray, expected: float, spread: float) -> tuple[float, float]:
    """Return the angle that luck alone would give, and the chance that there is no more to it."""
    fair = checks.among(~checks.suggested)
    if len(fair.right) == 0:
        return _angle(1 / proba.shape[1]), 0.0
    predicted = np.bincount(proba.argmax(axis=1), minlength=proba.shape[1]) / len(proba)
    luck, seen = _angle(predicted[fair.label].mean()), _angle(fair.right.mean())
    variances = FOLD_INFLATION**2 / (4 * len(fair.right)) + np.array([0, spread**2])
    fits = -((seen - np.array([luck, expected])) ** 2 / variances + np.log(variances)) / 2
    return luck, float(expit(logit(NO_SIGNAL) + fits[0] - fits[1]))


def _carry_over(checks: Checks, confidence: np.ndarray, trusted: bool) -> tuple[float, float]:
    """Regress being right on confidence, and apply that to the predicted rows. Return an angle and its error.

    So it does not matter if the labelled rows are easier or harder than the rest, as far as confidence shows.
    """
    prior, precision = ([0, 0.7], np.diag([2.0, 11.0])) if trusted else ([0, 0.4], np.diag([0.7, 8.0]))
    held, rest = _with_intercept(checks.confidence), _with_intercept(confidence)
    line = np.zeros(2)
    for _ in range(12):  # Newton's method
        chance = expit(held @ line)
        curvature = precision + (held.T * chance * (1 - chance)) @ held
        line += np.linalg.solve(curvature, held.T @ (checks.right - chance) - precision @ (line - prior))
    chance = expit(rest @ line)
    accuracy = chance.mean()
    slope = (chance * (1 - chance)) @ rest / len(rest)
    variance = slope @ np.linalg.solve(curvature, slope) + chance.var() / len(rest)
    return _angle(accuracy), float(np.sqrt(variance / (4 * accuracy * (1 - accuracy))))


def _expectation(proba: np.ndarray, agreement: float | None) -> tuple[float, float]:
    """Return the angle to expect before any label is checked, and its spread."""
    chance = 1 / proba.shape[1]
    if agreement is None:
        return _angle((1 + chance) / 2), 0.3
    beyond_chance = max(0.0, agreement - chance) / (1 - chance)
    # Members agree cheaply when most rows go to one class.
    skew = proba.mean(axis=0).max() - chance
    return max(_angle(chance + (1 - chance) * beyond_chance**2.25) - 0.6 * skew, _angle(chance / 2)), 0.19


def _with_intercept(confidence: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(confidence)), logit(np.clip(confidence, 0.02, 0.99))])


def _angle(accuracy: float) -> float:
    return float(np.arcsin(np.sqrt(min(accuracy, 1.0))))
