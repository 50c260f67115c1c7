"""Kernel ridge regression on class indicators, in every version of the labels at once."""

import numpy as np
from scipy.linalg import solve

from fewlabel.learners.folds import Folds
from fewlabel.learners.neighbours import squared_distances
from fewlabel.runtime.state import stored


@stored("kernel_ridge")
class KernelRidge:
    """Sums `coefficients` over `rows`, weighted by a kernel of the squared distance over `spread`."""

    rows: np.ndarray
    spread: float
    coefficients: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return np.exp(-squared_distances(X, self.rows) / np.float32(self.spread)) @ self.coefficients


def fit_ridge(X: np.ndarray, folds: Folds) -> tuple[KernelRidge, np.ndarray]:
    rows = X[folds.labelled]
    distances = squared_distances(X, rows)
    spread = float(distances.mean()) + 1e-6
    kernel = np.exp(-distances / np.float32(spread))
    gram = kernel[folds.labelled] + 0.1 * np.eye(len(rows))
    coefficients = np.zeros_like(folds.targets)
    for version, shown in enumerate(folds.shown.T):
        targets = folds.targets[shown, version] - 1 / folds.n_classes
        coefficients[shown, version] = solve(gram[np.ix_(shown, shown)], targets, assume_a="pos")
    scores = (kernel @ coefficients.reshape(len(rows), -1)).reshape(len(X), folds.n_versions, -1)
    return KernelRidge(rows, spread, coefficients[:, -1].copy()), scores
