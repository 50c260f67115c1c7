"""Choosing C and gamma by the leave-one-out loss of the least-squares SVM, which has a closed form."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from fewlabel.features.sampling import balanced_sample
from fewlabel.learners.svm.machines import gram_matrix

# A width is gamma times the rows' total variance, so scikit-learn's gamma="scale" is about 1.
WIDTHS = (0.06, 0.2, 0.6, 1.8, 5.0, 15.0)
COSTS = (1.0, 5.0, 25.0, 125.0)
_START = (2, 1)
# What a step away from the start must save, in rows' worth of loss. It decides when labels are few.
_STEP_PRICE = 0.2


class Kernel(NamedTuple):
    """An SVM's parameters, and the held-out loss that they gave."""

    C: float
    gamma: float
    loss: float


def tuning_rows(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of as many labelled rows as are worth tuning on."""
    labelled = np.flatnonzero(y >= 0)
    limit = min(1_000, max(256, 6 * (y.max() + 1), len(labelled) // 8))
    return labelled[balanced_sample(y[labelled], limit, rng)]


def tune_kernel(
    X: np.ndarray, y: np.ndarray, variance: float, C: float | None = None, gamma: float | None = None
) -> Kernel:
    """Walk downhill on the grid of widths and costs. A parameter that is given stays as it is."""
    gammas = [gamma] if gamma else [width / variance for width in WIDTHS]
    costs = [C] if C else COSTS
    targets = np.where(y[:, None] == np.arange(y.max() + 1), np.float32(1), np.float32(-1))
    judged = np.bincount(y)[y] > 1
    gram = cache(lambda row: gram_matrix(X, gammas[row]) + np.float32(1))  # the 1 stands for the bias

    @cache
    def loss(at: tuple[int, int]) -> float:
        hinge = np.maximum(0, 1 - targets * leave_one_out(gram(at[0]), targets, costs[at[1]]))[judged]
        steps = abs(at[0] - _START[0]) + abs(at[1] - _START[1])
        return float(((hinge**2).sum() / 2 + _STEP_PRICE * steps + 1) / (len(hinge) + 1))

    here, best = None, (0 if gamma else _START[0], 0 if C else _START[1])
    while best != here:
        row, column = here = best
        # Wider kernels want higher costs, so the valley runs along that diagonal.
        for down, across in ((0, 0), (-1, 0), (1, 0), (0, 1), (0, -1), (-1, 1)):
            if 0 <= row + down < len(gammas) and 0 <= column + across < len(costs):
                best = min(best, (row + down, column + across), key=loss)
    return Kernel(costs[best[1]], gammas[best[0]], loss(best))


def leave_one_out(gram: np.ndarray, targets: np.ndarray, cost: float) -> np.ndarray:
    """Return each row's kernel ridge prediction from the other rows."""
    matrix = gram.copy().T
    matrix.flat[:: len(gram) + 1] += max(1 / cost, 1e-3)
    factor, failed = lapack.spotrf(matrix, lower=1, overwrite_a=1)
    if failed:  # rounding has spoilt the kernel, so these parameters predict nothing
        return np.zeros_like(targets)
    inverse = lapack.strtri(factor, lower=1, overwrite_c=1)[0]
    return targets - inverse.T @ (inverse @ targets) / np.einsum("ij,ij->j", inverse, inverse)[:, None]
