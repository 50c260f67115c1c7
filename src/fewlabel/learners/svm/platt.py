"""Platt scaling: a sigmoid from each machine's margin to its probability."""

import numpy as np
from scipy.special import expit

# A normal prior on the slope and the intercept keeps the sigmoid sane with few held-out rows, or none.
_SLOPE, _SLOPE_PRECISION, _INTERCEPT_PRECISION = 3.0, 2.0, 4.0
_LEAST_SLOPE = 0.5
_STEPS = 12


def fit_platt(margins: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each machine's slope and intercept, by Newton's method on all machines at once.

    Both arguments are (rows, machines): held-out margins, and row weights with the sign of the row's side.
    """
    side, weights = weights > 0, np.abs(weights)
    slope, intercept = np.full(margins.shape[1], _SLOPE), np.zeros(margins.shape[1])
    for _ in range(_STEPS):
        p = expit(slope * margins + intercept)
        residual, curvature = weights * (side - p), weights * p * (1 - p)
        by_slope = (residual * margins).sum(axis=0) - _SLOPE_PRECISION * (slope - _SLOPE)
        by_intercept = residual.sum(axis=0) - _INTERCEPT_PRECISION * intercept
        moment = curvature * margins
        a, b = (moment * margins).sum(axis=0) + _SLOPE_PRECISION, moment.sum(axis=0)
        c = curvature.sum(axis=0) + _INTERCEPT_PRECISION
        step = np.array([c * by_slope - b * by_intercept, a * by_intercept - b * by_slope]) / (a * c - b * b)
        size = np.abs(step).max(axis=0)
        step /= np.maximum(1, 2 * size / np.maximum(slope, 1))  # a full step can overshoot
        slope, intercept = slope + step[0], intercept + step[1]
        if size.max() < 0.02:
            break
    return np.maximum(slope, _LEAST_SLOPE).astype(np.float32), intercept.astype(np.float32)
