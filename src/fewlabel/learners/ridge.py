"""Kernel ridge regression on class indicators, in every version of the labels at once."""

import numpy as np
from scipy.linalg import solve
from scipy.special import softmax

from fewlabel.features.sampling import balanced_sample
from fewlabel.learners.folds import Folds
from fewlabel.learners.neighbours import squared_distances
from fewlabel.runtime.state import stored

# With more labels than this, that many of them serve as landmarks for a kernel of low rank. From 20,000
# labels on, the landmarks grow to twice as many.
LANDMARKS = 1_000
PENALTIES = (0.01, 0.05, 0.3)
_LOW_RANK_PENALTY = 0.01
_INTERCEPT = np.float32(0.1)
_BLOCK_ROWS = 4_096


@stored("kernel_ridge")
class KernelRidge:
    """Sums `coefficients` over `rows`, each weighted by 1 / (1 + squared distance / `spread`) + 0.1."""

    rows: np.ndarray
    spread: float
    coefficients: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return _kernel(squared_distances(X, self.rows), self.spread) @ self.coefficients


def fit_ridge(
    X: np.ndarray, folds: Folds, rng: np.random.Generator, penalties: tuple[float, ...] = PENALTIES
) -> tuple[KernelRidge, np.ndarray]:
    """Return the last version's model, and every version's scores for the rows of `X`."""
    landmarks = balanced_sample(folds.y, int(LANDMARKS * np.clip(len(folds.y) / 20_000, 1, 2)), rng)
    rows = X[folds.labelled[landmarks]]
    # The mean squared distance between two rows. It needs no labels, so it is the same in every version.
    spread = 2 * float(X.var(axis=0).sum()) + 1e-6
    features = _kernel(squared_distances(X, rows), spread)
    targets = np.eye(folds.n_classes)[folds.y] - 1 / folds.n_classes
    if len(landmarks) == len(targets):
        coefficients = _solve_exactly(features[folds.labelled], targets, folds, penalties)
    else:
        coefficients = _solve_on_landmarks(features, landmarks, targets, folds)
    coefficients = coefficients.astype(np.float32)
    scores = (features @ coefficients.reshape(len(rows), -1)).reshape(len(X), folds.n_versions, -1)
    return KernelRidge(rows, spread, coefficients[:, -1].copy()), scores


def _kernel(distances: np.ndarray, spread: float) -> np.ndarray:
    """The rational quadratic kernel, in place. It mixes Gaussians of all widths, so none need be tuned."""
    distances += np.float32(spread)
    np.divide(np.float32(spread), distances, out=distances)
    distances += _INTERCEPT
    return distances


def _solve_exactly(
    gram: np.ndarray, targets: np.ndarray, folds: Folds, penalties: tuple[float, ...]
) -> np.ndarray:
    """Average the penalties by their leave-one-out error. One inverse serves all versions."""
    solutions, errors = [], []
    for penalty in penalties:
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
        full = inverse @ targets
        errors.append(np.mean((full / inverse.diagonal()[:, None]) ** 2))
        versions = np.repeat(full[:, None], folds.n_versions, axis=1)
        for version, hidden in enumerate(~folds.shown.T[:-1]):
            columns = inverse[:, hidden]
            versions[:, version] -= columns @ np.linalg.solve(columns[hidden], full[hidden])
        solutions.append(versions)
    return np.tensordot(softmax(-len(gram) / 2 * np.log(np.add(errors, 1e-9))), solutions, 1)


def _solve_on_landmarks(
    features: np.ndarray, landmarks: np.ndarray, targets: np.ndarray, folds: Folds
) -> np.ndarray:
    """Regress all the labels on the landmarks' kernels. Each version leaves out its fold's sums."""
    width = len(landmarks)
    sums = np.zeros((folds.n_versions, width, width + folds.n_classes))
    fold = folds.fold[folds.labelled]
    for version in np.unique(fold):
        where = np.flatnonzero(fold == version)
        for part in np.array_split(where, 1 + len(where) // _BLOCK_ROWS):
            block = features[folds.labelled[part]].astype(np.float64)
            sums[version] += np.hstack([block.T @ block, block.T @ targets[part]])
    total = sums.sum(axis=0)
    total[:, :width] += _LOW_RANK_PENALTY * (features[folds.labelled[landmarks]] + 0.01 * np.eye(width))
    systems = [*(total - sums[:-1]), total]
    return np.stack([solve(s[:, :width], s[:, width:], assume_a="sym") for s in systems], axis=1)
