"""How many of the predicted rows are right, from given labels that were predicted while hidden."""

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

_INTERCEPTS = np.linspace(-6, 6, 97)
_SLOPES = np.linspace(0, 2, 11)
_LEVELS = np.linspace(0.05, 0.95, 2)


def estimate_accuracy(
    held_confidence: np.ndarray, right: np.ndarray, weight: np.ndarray, confidence: np.ndarray
) -> tuple[float, float, float]:
    """Return the accuracy of rows predicted with `confidence`, and the ends of a 90% interval."""

    def odds(p: np.ndarray) -> np.ndarray:
        return logit(np.clip(p, 0.02, 0.98))

    a, b = (grid.reshape(-1, 1) for grid in np.meshgrid(_INTERCEPTS, _SLOPES))
    x, inverse = np.unique(np.round(odds(held_confidence), 1), return_inverse=True)
    hits, misses = (np.bincount(inverse, weight * r, len(x)) for r in (right, ~right))
    score = log_expit(a + b * x) @ hits + log_expit(-a - b * x) @ misses
    posterior = softmax(score - (a[:, 0] / 1.5) ** 2 / 2 - ((b[:, 0] - 0.7) / 0.5) ** 2 / 2)
    accuracy = expit(a + b * np.quantile(odds(confidence), (np.arange(32) + 0.5) / 32)).mean(axis=1)
    order = np.argsort(accuracy)
    low, high = np.interp(_LEVELS, np.cumsum(posterior[order]), accuracy[order])
    return float(posterior @ accuracy), max(0.0, float(low) - 0.02), min(1.0, float(high) + 0.02)
