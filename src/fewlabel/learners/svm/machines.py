"""Binary SVMs that share their rows and their kernel, so that distances are computed once for all."""

import numpy as np

from fewlabel.learners.svm.smo import solve
from fewlabel.runtime.state import stored

# Looser than libsvm's 1e-3: held-out accuracy is the same, in about half the steps.
TOLERANCE = 0.03
_BLOCK_CELLS = 1 << 17
_STEPS_PER_ROW = 200


def gram_matrix(X: np.ndarray, gamma: float) -> np.ndarray:
    """Return the kernel of the rows against themselves, block by block while each is in the CPU's cache."""
    rows, points = _as_rows(X), _as_points(X, gamma)
    gram = np.empty((len(X), len(X)), np.float32)
    for block in _blocks(X, len(X)):
        _exponential(np.matmul(rows[block], points, out=gram[block]))
    gram.flat[:: len(X) + 1] = 1
    return gram


def _as_rows(X: np.ndarray) -> np.ndarray:
    """Append the squared norm and 1, so that a product with `_as_points` is -gamma * squared distance."""
    wide = np.ones((len(X), X.shape[1] + 2), np.float32)
    wide[:, :-2] = X
    wide[:, -2] = np.einsum("ij,ij->i", X, X)
    return wide


def _as_points(X: np.ndarray, gamma: float) -> np.ndarray:
    wide = np.full((X.shape[1] + 2, len(X)), -gamma, np.float32)
    wide[:-2] = 2 * gamma * X.T
    wide[-1] *= np.einsum("ij,ij->i", X, X)
    return wide


def _exponential(exponents: np.ndarray) -> np.ndarray:
    # The lower limit keeps clear of subnormal numbers, which are many times slower.
    return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)


def _blocks(X: np.ndarray, n_points: int) -> list[slice]:
    """Cut the rows into whole BLAS tiles. Wide rows get longer blocks, since the product then costs most."""
    step = 48 * max(1, _BLOCK_CELLS // (48 * max(n_points, 1)), X.shape[1] // 48)
    return [slice(start, start + step) for start in range(0, len(X), step)]


@stored("svm_machines")
class Machines:
    """Fitted binary SVMs on one set of support vectors; `coefficients` is (support vectors, machines)."""

    support: np.ndarray
    coefficients: np.ndarray
    biases: np.ndarray
    gamma: float

    def margins(self, X: np.ndarray) -> np.ndarray:
        """Return the decision values, (rows, machines)."""
        rows, points = _as_rows(X), _as_points(self.support, self.gamma)
        margins = np.empty((len(X), len(self.biases)), np.float32)
        for block in _blocks(X, len(self.support)):
            np.matmul(_exponential(rows[block] @ points), self.coefficients, out=margins[block])
        return margins + self.biases


class Solver:
    """Solves any number of binary problems on the rows of `X`, from one cached kernel matrix.

    A problem is a row of `bounds`: C times each row's weight, negative for the negative side and 0 for a
    row that is left out. `cells.fit_machines` keeps the rows, and so the cache, bounded.
    """

    def __init__(self, X: np.ndarray, gamma: float, tolerance: float = TOLERANCE) -> None:
        self.points = np.asarray(X, np.float32)
        self.gamma, self.tolerance = float(gamma), float(tolerance)
        self.gram = gram_matrix(self.points, self.gamma)

    def fit(self, bounds: np.ndarray) -> Machines:
        """Fit one machine per problem."""
        coefficients, biases, _ = self._solve(bounds)
        used = coefficients.any(axis=0)
        weights = np.ascontiguousarray(coefficients[:, used].T, np.float32)
        return Machines(self.points[used], weights, biases.astype(np.float32), self.gamma)

    def held_out(self, bounds: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Return (rows, machines) margins from fits without each row's fold; 0 for the rows of fold -1."""
        margins = np.zeros((len(folds), len(bounds)), np.float32)
        for fold in range(folds.max() + 1):
            hidden = folds == fold
            margins[hidden] = self._solve(bounds * ~hidden)[2].T[hidden]
        return margins

    def _solve(self, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        bounds = np.ascontiguousarray(bounds, np.float64)
        results = np.empty(bounds.shape), np.empty(len(bounds)), np.empty(bounds.shape, np.float32)
        solve(self.gram, bounds, self.tolerance, 10_000 + _STEPS_PER_ROW * len(self.gram), *results)
        return results
