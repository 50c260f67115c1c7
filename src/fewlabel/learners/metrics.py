"""Ways to make distance say more about class. Those that are linear are returned as a matrix of axes."""

import numpy as np

from fewlabel.learners.gaussians import Cloud
from fewlabel.learners.neighbours import nearest
from fewlabel.runtime.state import stored

_SHIFTS = (1.0, 0.3, 0.1)
_LOCAL_ROWS = 600
_LOCAL_NEIGHBOURS = 5


@stored("deskew")
class Deskew:
    """Replaces the features `columns` by the standard scores of log(`shift` + their excess over `edge`)."""

    columns: np.ndarray
    sign: np.ndarray
    edge: np.ndarray
    shift: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        if len(self.columns) == 0:
            return X
        excess = np.maximum(X[:, self.columns] * self.sign - self.edge, 0)
        X = X.copy()
        X[:, self.columns] = (np.log(excess + self.shift) - self.centre) / self.scale
        return X


def fit_deskew(X: np.ndarray, numeric: np.ndarray) -> Deskew:
    """Take logarithms of the numeric features with one long tail, at the shift that evens them best."""
    skew = _skewness(X)
    columns = np.flatnonzero(numeric & (np.abs(skew) > 1))
    sign = np.sign(skew[columns])
    edge = (X[:, columns] * sign).min(axis=0)
    excess = X[:, columns] * sign - edge
    remaining = np.abs([_skewness(np.log(excess + np.float32(shift))) for shift in _SHIFTS])
    shift = np.array(_SHIFTS, np.float32)[remaining.argmin(axis=0)]
    logs = np.log(excess + shift)
    return Deskew(columns, sign, edge, shift, logs.mean(axis=0), logs.std(axis=0) + np.float32(1e-6))


def whitening(covariance: np.ndarray, softness: float) -> np.ndarray:
    """Return axes that even out `covariance`, except in directions under `softness` times its mean."""
    variances, axes = np.linalg.eigh(covariance.astype(np.float64))
    variances = np.maximum(variances, 0)
    axes /= np.sqrt((variances + 1e-6) / (variances.mean() + 1e-6) + softness)
    return axes.astype(np.float32)


def local_axes(X: np.ndarray) -> np.ndarray:
    """Shrink the directions in which close neighbours differ: neighbours mostly share a class."""
    rows = X[:: 1 + len(X) // _LOCAL_ROWS]
    positions = nearest(rows, X, _LOCAL_NEIGHBOURS + 1)[0]
    steps = (rows[:, None] - X[positions[:, 1:]]).reshape(-1, X.shape[1])
    return whitening(steps.T @ steps / len(steps), 0.3)


def class_axes(cloud: Cloud, membership: np.ndarray) -> np.ndarray:
    """Shrink the directions in which a class varies, and stretch those in which the classes differ."""
    _, _, between, within = cloud.moments(membership)
    axes = whitening(within, 0.3)
    separation, rotation = np.linalg.eigh(axes.T @ between @ axes)
    separation = np.maximum(separation, 0) + 1e-9
    return (axes @ rotation * np.sqrt(separation / separation.mean() + 0.3)).astype(np.float32)


def _skewness(X: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    squares = centred * centred
    return (squares * centred).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + np.float32(1e-9))
